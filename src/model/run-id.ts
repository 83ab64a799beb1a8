import { hashOf } from "./json.ts";

/** `key` is a cell's: a hash of all that its agent is given. */
export function runId(key: string, repeat: number): string {
  return hashOf([key, repeat]);
}

/** What people call a run: `case.arm.host.N`. */
export function nameOf(run: { case: string; arm: string; host: string; repeat: number }): string {
  return [run.case, run.arm, run.host, run.repeat].join(".");
}
