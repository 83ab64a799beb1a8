// Converts one eval, or one query of a trigger set, to a case.
import type { CheckInput } from "../../../checks/schema.ts";
import { fields } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { toItemsWithPaths } from "../../../util/schema-values.ts";
import { clip, parseBoolean } from "../../../util/text.ts";
import type { Path } from "../../yaml.ts";
import { TOLD } from "../arms.ts";
import { type CaseList, toListName } from "../case-list.ts";
import { readDeclaredName } from "../locate.ts";
import { convertEvalAssertion } from "./assertions.ts";
import { placeFiles } from "./files.ts";
import { EvalRow, isEmptyValue, toScalarText } from "./row.ts";
import { type ConvertedAssertion, convertStatement, type EvalContext } from "./statements.ts";

export const PROMPT_KEYS = ["prompt", "query", "question"];
const ASSERTION_KEYS = [
  "expectations",
  "assertions",
  "expected_behavior",
  "expected_behaviors",
  "checks",
  "tool_assertions",
];
/** Matches an unknown key whose name suggests that it is graded. */
const GRADED = /expect|assert|must|should|check|forbid|require|criteri|rubric|contract|grad|verif/i;

interface Context {
  cases: CaseList;
  /** The skill's folder. */
  skill: string | null;
  /** The file defines tools of its own, which no host has. */
  hasTools: boolean;
  place(...at: Path): string;
}

export function readEval(value: unknown, context: Context): void {
  const { cases, skill, place } = context;
  const row = new EvalRow(fields(value));
  const reportMistake = (message: string): void => cases.mistakes.add({ place: place(), message });
  const written = row.text(...PROMPT_KEYS);
  if (written === "") {
    reportMistake('this eval needs a "prompt" (or "query") that is text. Add one.');
    return;
  }
  const [given, title] = [row.text("id", "eval_id"), row.text("name", "eval_name")];
  const id = cases.reserveId(given || title, written);
  const lose = (what: string, graded: boolean, ...at: Path): void =>
    void cases.uncarried.push({ place: place(...at), case: id, what, graded });

  const name = skill && readDeclaredName(skill);
  const stated = readStatedTrigger(row, name, reportMistake);
  const { files, prompt } = placeFiles(row.take("files", "input_files"), written, cases.base, skill, (what) =>
    lose(what, false, "files"),
  );
  const hasTools = context.hasTools || !isEmptyValue(fields(value).tools);
  const evalContext: EvalContext = { skill, name, inputs: Object.keys(files), isNegative: stated === false, hasTools };
  const carried = convertAssertions(row, evalContext);
  const should = stated ?? carried.find(([{ loads }]) => loads !== undefined)?.[0].loads;
  for (const [{ lost, note, loads }, at] of carried) {
    if (lost) lose(lost, true, ...at);
    if (note) lose(note, false, ...at);
    const claim = `This says that the skill ${loads ? "loads" : "does not load"}`;
    if (loads !== undefined && loads !== should) lose(`${claim}, and the eval expects the opposite.`, false, ...at);
  }
  const checks = carried.flatMap(([{ check }]): CheckInput[] => (check ? [check] : []));
  const isGraded = carried.some(([{ check, lost }]) => check ?? lost);
  for (const [key, named] of row.takeAll("skills", "skill", "skill_name")) {
    const others = [named].flat().filter((one) => !isEmptyValue(one) && !isNameOf(one, name));
    if (others.length > 0) lose(`"${key}" is not used: no run gets ${clip(JSON.stringify(others), 100)}.`, false, key);
  }
  if (should === undefined && !isGraded && new EvalRow(fields(value)).take("prompt") === undefined)
    reportMistake('this query needs "should_trigger": true or false. Add it.');

  const forced = row.text("force_skill_invocation");
  const isTold = parseBoolean(forced) === true;
  if (!isEmptyValue(forced) && parseBoolean(forced) === null)
    reportMistake('"force_skill_invocation" must be true or false.');
  const labels = row.takeAll("tags", "category", "side_effect_level").flatMap(([, tags]) => [tags].flat());
  const tags = distinct([...labels.map((tag) => toListName(toScalarText(tag)) || null), isTold ? TOLD : null]);
  for (const [key, rest] of row.rest()) {
    if (isGraded && GRADED.test(key)) lose(`"${clip(key, 60)}": ${clip(JSON.stringify(rest), 300)}.`, true, key);
    else lose(`"${clip(key, 60)}" is not used.`, false, key);
  }
  // An eval with nothing else to measure is still a task for the skill, so it expects the skill to load.
  const should_trigger = should ?? (isGraded ? undefined : true);
  cases.add(
    {
      id,
      prompt,
      ...(should_trigger !== undefined && { should_trigger }),
      ...(tags.length > 0 && { tags }),
      ...(evalContext.inputs.length > 0 && { files }),
      ...(isGraded && { checks }),
    },
    place(),
  );
}

/** A skill of a plugin may be called `plugin:name`. */
const isNameOf = (given: unknown, name: string | null): boolean => toScalarText(given).split(":").at(-1) === name;

/** `should_trigger` outranks `expected_skill`. A case that expects another skill is a negative for this one. */
function readStatedTrigger(
  row: EvalRow,
  name: string | null,
  reportMistake: (message: string) => void,
): boolean | undefined {
  const [given, expected] = [row.take("should_trigger"), row.take("expected_skill")];
  const acceptable = [row.take("acceptable_skills")].flat().map(toScalarText);
  if (given !== undefined && given !== null) {
    const should = parseBoolean(toScalarText(given));
    if (should === null)
      reportMistake(`"should_trigger" must be true or false, not ${clip(JSON.stringify(given), 40)}.`);
    return should ?? false;
  }
  if (expected === undefined) return undefined;
  const isOurs = (one: unknown): boolean => isNameOf(one, name);
  return [expected].flat().some(isOurs) || (acceptable.some(isOurs) ? undefined : false);
}

/** Converts the assertions. If there are none, the description of success becomes the only one. */
function convertAssertions(row: EvalRow, evalContext: EvalContext): [ConvertedAssertion, Path][] {
  const takeItems = (...keys: string[]): [unknown, Path][] =>
    row
      .takeAll(...keys)
      .flatMap(([key, value]) => toItemsWithPaths(value, [key]).filter(([one]) => !isEmptyValue(one)));
  const described = takeItems("expected_output", "ground_truth");
  const asserted = [
    ...takeItems(...ASSERTION_KEYS).map(([one, at]): [ConvertedAssertion, Path] => [
      convertEvalAssertion(one, evalContext),
      at,
    ]),
    ...takeItems("must_not").map(([one, at]): [ConvertedAssertion, Path] => [
      convertEvalAssertion(
        typeof one === "string" ? `The agent does not do this: ${one}` : { must_not: one },
        evalContext,
      ),
      at,
    ]),
  ];
  // Beside assertions, other tools also treat `expected_output` as a note for people. They do grade `ground_truth`.
  const unchecked = described
    .filter(([, [key]]) => /^ground/i.test(String(key)))
    .map(([, at]): [ConvertedAssertion, Path] => [
      { note: `"${String(at[0])}" is not checked: the assertions are.` },
      at,
    ]);
  if (asserted.length > 0) return [...asserted, ...unchecked];
  return described.map(([one, at]) => [
    convertStatement(
      toScalarText(one) || JSON.stringify(one),
      evalContext,
      "Does the work match this description of success?",
    ),
    at,
  ]);
}
