import { hashOf } from "./json.ts";

/** `key` is a cell's: a hash of all that its agent is given. */
export function runId(key: string, repeat: number): string {
  return hashOf([key, repeat]);
}
