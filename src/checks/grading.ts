import type { Asking } from "../attempt/ask-model.ts";
import type { Job } from "../model/job.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { GradeStore } from "../results/grades.ts";
import type { Change } from "../snapshot/change.ts";
import type { Trace } from "../trace/trace.ts";

/** A run that has ended, as its evidence gives it back. */
export interface FinishedRun {
  /** The run's id, and the number of the attempt that is scored. */
  id: string;
  attempt: number;
  case: string;
  arm: string;
  /** As the trial now stands. */
  job: Job;
  trace: Trace;
  /** Null if the agent never gave one. */
  answer: string | null;
  change: Change;
}

/** A command needs no judge and no budget. */
export type WorkspaceGradingContext = Pick<GradingContext, "site" | "store" | "signal">;

/** What graders work with. */
export interface GradingContext extends Asking {
  store: GradeStore;
  trial: Trial;
  /** Where nobody has agreed to pay for the judge yet. */
  permit?: { allows(judge: HostEntry): Promise<boolean> };
}
