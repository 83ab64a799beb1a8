import { STDERR, STREAM } from "../../model/event.ts";
import { isLoginRefusal } from "./faults.ts";

/** Pieces of what a later line holds whole. They are most of the stream, and could split a secret in two. */
const PIECE =
  /^\{"type":"(assistant\.\w+_delta|tool\.(shell_output|execution_partial_result)|session\.background_tasks_changed)"/;

/** All that the session's file adds to the stream, and the calls by which a skill's body is placed. */
const ADDED = /^\{"type":"(session\.usage_record"|skill\.invoked"|tool\.execution_start",.*"toolName":"skill")/;

export function condense(line: string, source: string): string | null {
  if (source === STREAM) return PIECE.test(line) ? null : line;
  if (source === STDERR) return isLoginRefusal(line) ? JSON.stringify({ login_refused: line }) : line;
  return !source.endsWith(".jsonl") || ADDED.test(line) ? line : null;
}
