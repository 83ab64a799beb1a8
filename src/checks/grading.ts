// What a grader is given. A grader decides a check that the evidence alone cannot, by running a command or by asking a
// model or a person.
import type { AskContext } from "../attempt/ask-model.ts";
import type { Job } from "../model/job.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { GradeStore } from "../results/grades.ts";
import type { Change } from "../snapshot/change.ts";
import type { Trace } from "../trace/trace.ts";

/** A run that has ended, as it is read back from its evidence. */
export interface FinishedRun {
  /** The run's id, and the number of the attempt that is scored. */
  id: string;
  attempt: number;
  case: string;
  arm: string;
  /** The job as the trial now defines it, which after a `rescore` may differ from the one that ran. */
  job: Job;
  trace: Trace;
  /** Null if the agent never gave one. */
  answer: string | null;
  change: Change;
}

/** The part of the context that a grader of a workspace needs. It asks no model, so it has no budget. */
export type WorkspaceGradingContext = Pick<GradingContext, "machine" | "store" | "signal">;

/** What all the graders of a batch share. */
export interface GradingContext extends AskContext {
  store: GradeStore;
  trial: Trial;
  /** Asks the user to confirm the cost of the judge. It is absent if the user has already agreed. */
  confirmation?: { allows(judge: HostEntry): Promise<boolean> };
}
