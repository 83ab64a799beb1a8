// What a batch tells its caller: events while it runs, and the reasons for which it stopped.
import type { RunRecord } from "../model/record.ts";

/** In these events, `run` is a run's name: `case.arm.host.N`. */
export type Progress =
  | { type: "note"; message: string }
  | { type: "preflight"; plays: number }
  /** `done` runs of the plan were already in the results folder. With `sequential`, `runs` is the most that are made. */
  | { type: "start"; runs: number; done: number; jobs: number; folder: string; sequential?: true | undefined }
  | { type: "attempt"; run: string }
  | { type: "retry"; run: string; reason: string; seconds: number }
  /** `record` is null for a run that was interrupted. */
  | { type: "run"; run: string; record: RunRecord | null };

/** Why a batch ended with runs left. */
export interface Stop {
  /** `unconfirmed` is a no to a second question, after the batch had made or reused runs. */
  kind: "interrupted" | "declined" | "unconfirmed" | "auth" | "quota" | "down" | "budget" | "guard" | "disk" | "queue";
  message: string;
}
