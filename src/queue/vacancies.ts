import type { Offered } from "./offer.ts";
import type { Roster } from "./roster.ts";

/** Workers answer an offer at once. One that says nothing for this long is not there. */
const ANSWER_MS = 2000;

interface Patience {
  /** In milliseconds. */
  wait: number;
  /** The queue's, fit to print. */
  address: string;
  note(message: string): void;
}

/** Tells the user of host entries that have no worker, and decides when to stop waiting for one. */
export class Vacancies {
  readonly #lanes: Offered["lanes"];
  readonly #roster: Roster;
  readonly #patience: Patience;
  readonly #noted = new Set<number>();

  constructor(lanes: Offered["lanes"], roster: Roster, patience: Patience) {
    this.#lanes = lanes;
    this.#roster = roster;
    this.#patience = patience;
  }

  /** Why the lane is to be given up, if it is. */
  check(lane: number, isWanted: boolean): string | null {
    const { wait, address, note } = this.#patience;
    const { ms, refusals } = this.#roster.lack(lane);
    const entry = this.#lanes[lane];
    if (ms === 0) this.#noted.delete(lane);
    if (!entry || !isWanted || ms < Math.min(ANSWER_MS, wait)) return null;
    const { name, host, title } = entry;
    if (refusals.length > 0) return [`No worker takes the runs of ${name}.`, ...refusals].join("\n");
    const start = `Start one where ${title} is installed: skilltrial worker --queue ${address} --host ${host}`;
    if (ms >= wait) return `No worker for ${name} came in ${wait / 1000} s. ${start}`;
    if (!this.#noted.has(lane)) note(`No worker for ${name}. Waiting up to ${wait / 1000} s (--queue-wait). ${start}`);
    this.#noted.add(lane);
    return null;
  }
}
