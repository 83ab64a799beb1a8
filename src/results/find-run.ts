// Finds the record of a run from what a person calls it: its id, or `case.arm.host.N`.
import { formatRunName, type RunRecord, runId } from "../model/record.ts";
import { groupByValue } from "../util/lists.ts";
import { suggestName } from "../util/suggest.ts";
import { clip, joinSome } from "../util/text.ts";
import type { Results } from "./read.ts";

const MOST_CANDIDATES = 500;

/**
 * Returns a function that gives a run's record, or says why there is none. Names may hold dots, so they are matched
 * whole. `byPrefix` accepts the start of an id. That is unsafe in a file, where a stray number would match some run.
 */
export function createRunFinder(results: Results, { byPrefix = false } = {}): (given: string) => RunRecord | string {
  const { records } = results;
  const byId = new Map(records.map((record) => [record.id, record]));
  const byName = groupByValue(records, formatRunName);
  return (given) => {
    const id = given.toLowerCase().replace(/^run-/, "");
    const whole = byId.get(id);
    if (whole) return whole;
    const matches = byName.get(given) ?? (byPrefix && id ? records.filter((run) => run.id.startsWith(id)) : []);
    const [only, other] = matches;
    if (!only) return explainUnknownRun(given, id, results);
    if (!other) return only;
    const choices = joinSome(matches.map((run) => `${run.id} (case ${run.case}, arm ${run.arm})`));
    return `"${clip(given, 80)}" could be any of ${choices}. Give a whole id.`;
  };
}

function explainUnknownRun(given: string, id: string, { records, manifest }: Results): string {
  if (given === "") return "no run is named. Give its id, or case.arm.host.N.";
  const [shown, isId] = [clip(given, 80), /^[\da-f]{16}$/.test(id)];
  const repeat = Number(given.split(".").at(-1));
  const isPlanned = manifest.cells.some((cell) =>
    isId
      ? Array.from({ length: cell.repeats }, (_, index) => runId(cell.key, index + 1)).includes(id)
      : repeat >= 1 && repeat <= cell.repeats && formatRunName({ ...cell, repeat }) === given,
  );
  if (isPlanned && manifest.trial.sequential)
    return `run "${shown}" has not been made. A sequential trial makes no runs after it stops: \`skilltrial report\` says if it has.`;
  if (isPlanned) return `run "${shown}" has not been made yet. \`skilltrial run\` with the same --out makes it.`;
  const next = isId
    ? "Is it of another results folder, or has the trial changed since?"
    : suggestName(given, listClosestNames(given, records), "runs");
  return `there is no run "${shown}". ${next}`;
}

/**
 * Picks the names that share most three-letter pieces with `given`, since edit distance is too slow for a large trial.
 */
function listClosestNames(given: string, records: readonly RunRecord[]): string[] {
  const pieces = [...given.slice(0, 64)].map((_, index) => given.slice(index, index + 3));
  return records
    .map(formatRunName)
    .map((name) => ({ name, shared: pieces.filter((piece) => name.includes(piece)).length }))
    .sort((a, b) => b.shared - a.shared)
    .slice(0, MOST_CANDIDATES)
    .map(({ name }) => name);
}
