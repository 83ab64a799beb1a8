import { setTimeout as sleep } from "node:timers/promises";
import type { BatchResult } from "../../batch/finish.ts";
import type { Preflight } from "../../batch/preflight/index.ts";
import { type RunOptions, runTrial } from "../../batch/run.ts";
import type { Runner, RunnerContext, Watch } from "../../batch/runner.ts";
import { needsSandbox } from "../../checks/table.ts";
import type { Job } from "../../model/job.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError } from "../../util/errors.ts";
import { addressOf } from "./address.ts";
import { type Offered, offerOf } from "./batch-spec.ts";
import { Connection } from "./connection.ts";
import { Dispatch } from "./dispatch.ts";
import type { Made } from "./pending-attempt.ts";
import type { Ready } from "./worker-registry.ts";

export interface QueueOptions extends Omit<RunOptions, "runner"> {
  /** `redis://` or `rediss://`. Without `jobs`, as many runs are under way as the workers have room for. */
  queue: string;
  /** Seconds for which a host may have no worker, or Redis be away, before its runs are given up. Default: 60. */
  wait?: number;
  /** Seconds for which a worker may be silent before its runs move on. Default: 15. */
  lock?: number;
}

/** `runTrial`, with the agents on workers. Setup, commands and the judge still run here. */
export async function runQueued(
  plan: Plan,
  { queue, wait = 60, lock = 15, ...options }: QueueOptions,
): Promise<BatchResult> {
  const address = addressOf(queue);
  if (plan.trial.home === "own")
    throw new InputError({ place: "--queue", message: "a worker never opens its own home. Pass --home fresh." });
  if (!(lock >= 1 && lock <= 3600)) throw new InputError({ place: "--queue-lock", message: "must be from 1 to 3600." });
  const connection = await Connection.open(address, (message) => options.onProgress?.({ type: "note", message }));
  let runner: QueueRunner | undefined;
  try {
    return await runTrial(plan, {
      ...options,
      sandbox: runsAnythingHere(plan) && options.sandbox,
      runner(context) {
        const open = (offered: Offered): Dispatch =>
          new Dispatch(connection, offered, context, Math.round(lock * 1000), wait * 1000);
        runner = new QueueRunner(context, open);
        return runner;
      },
    });
  } finally {
    await runner?.close();
    connection.close();
  }
}

/** If not, the coordinator needs no sandbox. */
function runsAnythingHere({ trial: { cases, observe, imported } }: Plan): boolean {
  const grades = needsSandbox([...cases.flatMap(({ checks }) => checks), ...observe]);
  return grades || imported !== undefined || cases.some(({ origin }) => origin?.setup);
}

const POLL_MS = 25;

class QueueRunner implements Runner {
  readonly #context: RunnerContext;
  readonly #open: (offered: Offered) => Dispatch;
  #batch: { offered: Offered; dispatch: Dispatch } | null = null;
  /** By lane. */
  readonly #proved: Ready[] = [];

  constructor(context: RunnerContext, open: (offered: Offered) => Dispatch) {
    this.#context = context;
    this.#open = open;
  }

  get jobs(): number {
    return this.#context.jobs ?? Math.max(1, this.#batch?.dispatch.room ?? 0);
  }

  /** A host with few workers must not take the places of the others. With none, one run waits for one. */
  jobsOf(host: string): number {
    const lane = this.#batch?.offered.lanes.findIndex(({ name }) => name === host) ?? -1;
    const slots = this.#batch?.dispatch.roster.slots([lane]) ?? 0;
    return slots === 0 ? 1 : (this.#context.jobs ?? slots);
  }

  get sandbox(): string | null {
    return this.#proved[0]?.sandbox ?? null;
  }

  /** Offers the cells, and waits until each host entry has passed some worker's preflight. */
  async versions(cells: readonly Cell[]): Promise<Record<string, string>> {
    const { machine, signal, tell } = this.#context;
    const offered = offerOf(cells, machine.inputs);
    const dispatch = this.#open(offered);
    this.#batch = { offered, dispatch };
    tell({ type: "note", message: "Waiting for a worker to fetch the inputs and pass its preflight." });
    const versions: [string, string][] = [];
    for (const [lane, { name }] of offered.lanes.entries()) {
      let ready = dispatch.roster.proved(lane);
      for (; !ready; ready = dispatch.roster.proved(lane)) {
        if (dispatch.failure) throw dispatch.failure;
        await sleep(POLL_MS, null, { signal });
      }
      this.#proved.push(ready);
      versions.push([name, ready.version]);
    }
    dispatch.proving = false;
    return Object.fromEntries(versions);
  }

  async preflight(): Promise<Preflight> {
    return {
      listings: this.#proved.flatMap(({ proof }) => proof?.listings ?? []),
      modelOf: ({ job }) => {
        const place = this.#batch?.offered.placeOf(job);
        return (place && this.#proved[place.lane]?.proof?.models[place.cell]) ?? "";
      },
    };
  }

  attempt(job: Job, watch: Watch): Promise<Made> {
    if (!this.#batch) throw new Error("No cell has been offered.");
    return this.#batch.dispatch.attempt(job, watch);
  }

  async close(): Promise<void> {
    await this.#batch?.dispatch.close();
  }
}
