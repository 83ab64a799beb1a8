// Imports `evals.json` files and trigger sets. Real files mix the two, so one reader handles both.
import { basename } from "node:path";
import { type Fields, fields, isFields, list } from "../../../util/json.ts";
import { shortPath } from "../../../util/paths.ts";
import { normalizeHeading } from "../../../util/table.ts";
import { clip } from "../../../util/text.ts";
import type { Path } from "../../yaml.ts";
import { CaseList } from "../case-list.ts";
import { describeForeignFile, hasTrialKey } from "../foreign.ts";
import { buildGeneralLoss, type Imported, type ImportOptions } from "../imported.ts";
import { locateSkill, TRIAL_FILES, tryReadDataFile } from "../locate.ts";
import { PROMPT_KEYS, readEval } from "./eval.ts";
import { EvalRow, toScalarText } from "./row.ts";

/** These match the names of lists that say whether their prompts should trigger. */
const POSITIVE = /^(shouldtrigger|positive)/;
const NEGATIVE = /^(shouldnottrigger|negative)/;
/** Other tools write results under these keys. Results repeat the prompts, so they are skipped. */
const RESULTS = /^(results|runs|history)$/;
const OLDER_KEYS = ["ground_truth", "expected_behavior", "expected_skill"];
const GRADING_KEYS = ["expected_output", "assertions", "expectations", "checks", ...OLDER_KEYS];

export function readEvalsJson(path: string, given: ImportOptions): Imported | null {
  const located = TRIAL_FILES.includes(basename(path)) ? null : tryReadDataFile(path, shortPath(path));
  if (!located || !isEvalsFormat(located.value, path)) return null;
  const items = listItems(located.value, []);
  const top = new EvalRow(items[0]?.at.length === 0 ? {} : fields(located.value));
  if (items.length === 0 && !Array.isArray(fields(located.value).evals) && basename(path) !== "evals.json") return null;

  const [named] = [top.take("skill_name", "skill", "skills")].flat();
  const skill = locateSkill(path, given, [toScalarText(named)]);
  const cases = new CaseList(path, skill);
  cases.mistakes.add(...located.problems);
  const hasTools = "tools" in fields(fields(located.value).defaults);
  for (const { at, value } of items)
    readEval(value, { cases, skill, hasTools, place: (...more) => located.place([...at, ...more]) });
  const listUnused = (row: EvalRow, above: Path): void => {
    for (const [key, value] of row.rest()) {
      const at = [...above, key];
      const isRead = items.some((item) => at.every((step, index) => item.at[index] === step));
      const what = `"${clip(key, 60)}" is not used.`;
      if (!isRead) cases.uncarried.push(buildGeneralLoss(located.place(at), what));
      else if (isFields(value)) listUnused(new EvalRow(value), at);
    }
  };
  listUnused(top, []);
  const isTriggerSet = items.every(({ at, value }) => at[0] !== "evals" && !hasAnyKey(value, GRADING_KEYS));
  return cases.finish(isTriggerSet ? "trigger-set" : "evals-json", located.place([]));
}

const hasAnyKey = (value: unknown, keys: readonly string[]): boolean =>
  new EvalRow(fields(value)).takeAll(...keys).length > 0;

/** A trial file must never match, even with a mistake in it, so that it gets a trial file's error messages. */
function isEvalsFormat(value: unknown, path: string): boolean {
  const { evals, cases, skill_name } = fields(value);
  if (describeForeignFile(value)) return false;
  if (evals !== undefined || skill_name !== undefined) return true;
  if (list(cases).some((row) => hasAnyKey(row, OLDER_KEYS))) return true;
  if (!/\.ya?ml$/i.test(path)) return cases === undefined;
  // Many tools keep prompts in YAML, with assertions that mean something else. So a row needs a distinctive key.
  const isEvalRow = (row: unknown): boolean =>
    hasAnyKey(row, ["query", "expectations", ...OLDER_KEYS]) ||
    (hasAnyKey(row, ["should_trigger"]) && !hasAnyKey(row, GRADING_KEYS));
  return !hasTrialKey(value) && listItems(value, []).some((item) => isEvalRow(item.value));
}

/** Lists the rows of every list of prompts, up to two levels down. A whole file may also be one eval. */
function listItems(value: unknown, at: Path): { at: Path; value: unknown }[] {
  const key = normalizeHeading(String(at.at(-1) ?? ""));
  if (RESULTS.test(key)) return [];
  if (at.length === 0 && hasAnyKey(value, PROMPT_KEYS) && hasAnyKey(value, GRADING_KEYS)) return [{ at, value }];
  if (isFields(value))
    return at.length < 2 ? Object.entries(value).flatMap(([name, inner]) => listItems(inner, [...at, name])) : [];
  const implied: Fields | null =
    POSITIVE.test(key) || NEGATIVE.test(key) ? { should_trigger: POSITIVE.test(key) } : null;
  if (!implied && key !== "evals" && !list(value).some((row) => hasAnyKey(row, PROMPT_KEYS))) return [];
  return list(value).map((row, index) => ({
    at: [...at, index],
    value: implied ? { ...implied, ...(isFields(row) ? row : { prompt: row }) } : row,
  }));
}
