// Logs what a run's attempts have used while they are under way, so that the figure survives a kill or a lost worker.
// `spend/<id>.jsonl` gains a line at each change, and is removed once the run's record and evidence account for it.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { RunRecord, Spend } from "../model/record.ts";
import { errorCode } from "../util/errors.ts";
import { count, fields, parseJson } from "../util/json.ts";

export const SPEND = "spend";

export const spendFile = (folder: string, id: string): string => `${folder}/${SPEND}/${id}.jsonl`;

/** What one start of the agent had used. Each line replaces the earlier ones with the same `start`. */
export interface LoggedSpend extends Spend {
  start: number;
  /** The number that its evidence gets if it is committed. If it is lost, the next start takes the same number. */
  attempt: number;
}

const NO_SPEND: Spend = { tokens: null, cost_usd: null, partial: false };

const hasUsage = ({ tokens, partial }: Spend): boolean => tokens !== null || partial;

/** Writes the log of one attempt. With a queue, an attempt has a new start for each worker that loses it. */
export class SpendLog {
  readonly #path: string;
  readonly #attempt: number;
  #start: number;
  #line = "";

  constructor(folder: string, id: string, attempt: number, earlier: readonly LoggedSpend[]) {
    this.#path = spendFile(folder, id);
    this.#attempt = attempt;
    this.#start = (earlier.at(-1)?.start ?? 0) + 1;
  }

  /** The line is not flushed: the system keeps it if we are killed, and waiting for the disk would delay each request. */
  write(spend: Spend): void {
    const line = JSON.stringify({ start: this.#start, attempt: this.#attempt, ...spend } satisfies LoggedSpend);
    if (line === this.#line) return;
    if (this.#line === "") mkdirSync(dirname(this.#path), { recursive: true });
    // The line break comes first, so that a line that a full disk cut short does not spoil the next.
    appendFileSync(this.#path, `\n${line}`);
    this.#line = line;
  }

  /**
   * Begins a new start, whose usage counts from zero. What has been written so far stays in the log as a lost start.
   */
  restart(): void {
    this.#start++;
    this.#line = "";
  }

  /**
   * Call this before the attempt's evidence is committed. If this start had no line in the log, its evidence would be
   * credited to an earlier start that was lost.
   */
  claimAttempt(): void {
    if (this.#start > 1 && this.#line === "") this.write(NO_SPEND);
  }
}

/** Lists the ids of the runs that have a log. */
export function listLoggedRuns(folder: string): string[] {
  const names = existsSync(`${folder}/${SPEND}`) ? readdirSync(`${folder}/${SPEND}`) : [];
  return names.flatMap((name) => /^([0-9a-f]{16})\.jsonl$/.exec(name)?.[1] ?? []);
}

/** Returns the last line of each start, oldest first. A damaged line is passed over. */
export function readSpendLog(folder: string, id: string): LoggedSpend[] {
  const starts = new Map<number, LoggedSpend>();
  for (const line of readIfThere(spendFile(folder, id)).split("\n")) {
    const given = fields(parseJson(line));
    const [start, attempt, partial] = [count(given.start), count(given.attempt), given.partial === true];
    if (start !== null && attempt !== null)
      starts.set(start, { start, attempt, tokens: count(given.tokens), cost_usd: count(given.cost_usd), partial });
  }
  return [...starts.values()];
}

/** A batch may remove a log while a report reads the folder. */
function readIfThere(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return "";
    throw error;
  }
}

/** Lists the starts that used something, and whose evidence is not among the run's first `attempts` attempts. */
export function listLost(log: readonly LoggedSpend[], attempts: number): LoggedSpend[] {
  const isCommitted = ({ attempt }: LoggedSpend, index: number): boolean =>
    attempt <= attempts && log[index + 1]?.attempt !== attempt;
  return log.filter((entry, index) => hasUsage(entry) && !isCommitted(entry, index));
}

/**
 * Lists the lost starts that a record does not count. A record counts all that were lost before it was saved, so these
 * are the latest ones.
 */
export function listUnrecorded(log: readonly LoggedSpend[], record: RunRecord | null): LoggedSpend[] {
  return listLost(log, record?.attempts ?? 0).slice(record?.lost_attempts ?? 0);
}
