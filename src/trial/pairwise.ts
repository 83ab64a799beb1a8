// Resolves a trial file's `pairwise`, and gives each case the questions that are asked about its runs.

import { parseView } from "../checks/kinds/judge.ts";
import { isMeasure } from "../model/measure.ts";
import type { PairQuestion } from "../model/pairwise.ts";
import type { Case, Trial } from "../model/trial.ts";
import { toItemsWithPaths, toList } from "../util/schema-values.ts";
import { parseBoolean } from "../util/text.ts";
import { describeUnknownName, listValidNames } from "./cross-validate.ts";
import { allows } from "./hypotheses.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

const DEFAULT_NAME = "preferred";

/** Adds the questions to their cases, and returns where in the file each name stands. */
export function attachPairQuestions(
  file: TrialFile,
  { cases, observe }: Pick<Trial, "cases" | "observe">,
  sources: Sources,
): Map<string, Path> {
  const { report } = sources;
  const places = new Map<string, Path>();
  const given = toItemsWithPaths(file.pairwise, ["pairwise"]).filter(([input]) => input);
  if (given.length === 0) return places;
  const taken = new Set([...observe, ...cases.flatMap(({ checks }) => checks)].map(({ name }) => name));
  const valid = listValidNames({ hosts: [], arms: [], cases });
  for (const [written, at] of given) {
    const input = typeof written === "string" ? { question: written } : written;
    const { name = DEFAULT_NAME, margin = "clear" } = input;
    if (isMeasure(name) || taken.has(name) || places.has(name))
      report(at, `another measure is called "${name}". Give this question a "name" of its own.`);
    if (typeof input.question === "string" && parseBoolean(input.question) !== null)
      report(at, `"pairwise" takes the question to ask, not ${input.question}. For example: Which answer is clearer?`);
    places.set(name, at);
    const unknown = (["case", "tag"] as const).flatMap((kind) =>
      toItemsWithPaths(input[`${kind}s`], [...at, `${kind}s`])
        .filter(([one]) => one && !valid[kind].includes(one))
        .map(([one, place]) => report(place, describeUnknownName(kind, one, valid[kind]))),
    );
    const isAsked = ({ id, tags, expectation }: Case): boolean =>
      (input.cases ? allows(toList(input.cases), id) : expectation?.should_trigger !== false) &&
      allows(input.tags === undefined ? null : toList(input.tags), ...tags);
    const asked = cases.filter(isAsked);
    if (asked.length === 0 && cases.length > 0 && unknown.length === 0)
      report(at, 'this question is asked of no case. One with "should_trigger: false" must be named under "cases".');
    const workspace = asked.every((one) => one.at === asked[0]?.at) ? asked[0]?.at : undefined;
    const question: PairQuestion = {
      name,
      question: sources.readText(input.question, at) ?? "",
      ...parseView(input.sees, at, { report, workspace }),
      margin,
    };
    for (const one of asked) one.pairwise = [...(one.pairwise ?? []), question];
  }
  return places;
}

/** A question is put to the judge only for a comparison or a gate, so one that has neither would be silently idle. */
export function validatePairQuestions(places: ReadonlyMap<string, Path>, trial: Trial, sources: Sources): void {
  const { compare, gates, arms } = trial;
  for (const [name, at] of places) {
    if ([...(compare ?? []), ...gates].some(({ measure }) => measure === name)) continue;
    const entry = `{ arm: ${arms.at(-1)?.name ?? "ARM"}, measure: ${name} }`;
    if (compare) sources.report(at, `no comparison or gate asks this question. Add ${entry} to "compare".`);
    else if (arms.length < 2)
      sources.notes.push(`"pairwise" compares two arms, and the file has one. Add an arm, or use --against REF.`);
  }
}
