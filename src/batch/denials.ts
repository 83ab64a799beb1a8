// Holds back a host entry's requests from the moment that one of its runs is denied, by a refused login or a spent
// quota, until that run's evidence has been read and the batch has decided whether to stop.
import type { PlannedRun } from "./order.ts";

export class Denials {
  readonly #open = new Map<PlannedRun, { settled: Promise<void>; settle(): void }>();

  note(run: PlannedRun): void {
    if (this.#open.has(run)) return;
    let settle = (): void => {};
    const settled = new Promise<void>((resolve) => {
      settle = resolve;
    });
    this.#open.set(run, { settled, settle });
  }

  settle(run: PlannedRun): void {
    this.#open.get(run)?.settle();
    this.#open.delete(run);
  }

  /** A run that has itself been denied does not wait, or two such runs could wait for each other. */
  async waitForOthers(run: PlannedRun): Promise<void> {
    if (this.#open.has(run)) return;
    for (const [{ cell }, { settled }] of this.#open) if (cell.host === run.cell.host) await settled;
  }
}
