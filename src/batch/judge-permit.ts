import type { HostEntry } from "../model/trial.ts";
import type { Stop } from "./progress.ts";

type Confirm = (spending: { judge: HostEntry }) => boolean | Promise<boolean>;

/** Asks once whether the judge may be paid for stored runs, and only when it has something new to be asked. */
export class JudgePermit {
  /** Set once the answer has been no. */
  stop: Stop | null = null;
  readonly #confirm: Confirm;
  #answer: Promise<boolean> | undefined;

  constructor(confirm: Confirm = () => true) {
    this.#confirm = confirm;
  }

  allows(judge: HostEntry): Promise<boolean> {
    this.#answer ??= this.#ask(judge);
    return this.#answer;
  }

  async #ask(judge: HostEntry): Promise<boolean> {
    if ((await this.#confirm({ judge })) === false)
      this.stop = { kind: "declined", message: "The judge was not asked." };
    return this.stop === null;
  }
}
