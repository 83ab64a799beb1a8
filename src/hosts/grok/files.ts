import { randomUUID } from "node:crypto";
import { MAIN } from "../../model/event.ts";

/** Nothing in a session's files (1.0.41) says that it is a sub-agent's, so we give the main one an id that tells. */
const MARK = "5c111742";

export const mainSessionId = (): string => MARK + randomUUID().slice(MARK.length);

/** Under the sessions folder. `updates.jsonl` lags by a line, and is read only for the main agent's retries. */
export const SESSION_FILES = new RegExp(`(/(chat_history|events)|/${MARK}[^/]*/updates)\\.jsonl$`);

export function agentOf(source: string): string {
  const session = source.split("/").at(-2) ?? "";
  return session.startsWith(MARK) ? MAIN : session;
}
