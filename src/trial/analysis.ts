// Resolves a trial file's `compare` and `gates`, and validates the names in them.

import { AMOUNTS, BASE_ARM, type Gate, type Hypothesis, MEASURES, PASS_K, type Scope } from "../model/measure.ts";
import type { Trial } from "../model/trial.ts";
import { distinct } from "../util/lists.ts";
import { toItemsWithPaths, toList } from "../util/schema-values.ts";
import { describeUnknownName, listValidNames } from "./cross-validate.ts";
import { allows, canMeasure, DEFAULT_FAMILY, hasSkill, isAltered, listPairNames } from "./hypotheses.ts";
import type { GateInput, HypothesisInput } from "./schema/analysis.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Path, Report } from "./yaml.ts";

type TrialParts = Omit<Trial, "compare" | "gates">;

/** What a case needs in order to yield each measure. Any other measure needs "checks". */
const NEEDS: Record<string, string> = {
  trigger: '"should_trigger: true"',
  loaded: '"should_trigger: true"',
  clean: '"should_trigger: false"',
  false_claim: '"checks" and "claim: true"',
};

export function resolveAnalysis(file: TrialFile, trial: TrialParts, report: Report): Pick<Trial, "compare" | "gates"> {
  const listPresent = <T>(given: T | T[] | undefined, key: string): [T, Path][] =>
    toItemsWithPaths(given, [key]).filter(([item]) => item);
  const compare = listPresent(file.compare, "compare").map(([input, at]): Hypothesis => {
    const { arm, alternative = "two-sided", family = DEFAULT_FAMILY } = input;
    const over = resolveOver(arm, input, at, trial, report);
    return { arm, over, ...resolveScope(input, at, trial, report), alternative, family };
  });
  const gates = listPresent(file.gates, "gates").flatMap(([input, at]) => resolveGates(input, at, trial, report));
  return { compare: file.compare ? compare : null, gates };
}

function resolveOver(arm: string, { over }: GateInput, at: Path, { arms }: TrialParts, report: Report): string {
  const chosen = over ?? arms[0]?.name ?? "";
  if (chosen === arm) report(at, `this compares "${arm}" with itself. Name another arm with "over".`);
  return chosen;
}

function resolveScope(
  input: GateInput | HypothesisInput,
  at: Path,
  trial: TrialParts,
  report: Report,
): Scope & Pick<Hypothesis, "measure" | "pairwise"> {
  const isChecked = trial.cases.some(({ checks }) => checks.length > 0);
  const pairNames = listPairNames(trial.cases);
  const { measure = isChecked ? "pass" : (pairNames[0] ?? "trigger"), pool = false } = input;
  const own = [...trial.observe, ...trial.cases.flatMap(({ checks }) => checks)].map(({ name }) => name);
  const valid = {
    ...listValidNames(trial),
    measure: distinct([...MEASURES, ...own, ...pairNames, ...(PASS_K.test(measure) ? [measure] : [])]),
  };
  let isValid = true;
  const readNames = (key: keyof HypothesisInput & keyof GateInput, kind: keyof typeof valid): string[] | null => {
    const given = input[key] as string | string[] | undefined;
    for (const [name, place] of toItemsWithPaths(given, [...at, key]).filter(
      ([one]) => one && !valid[kind].includes(one),
    )) {
      isValid = false;
      report(place, describeUnknownName(kind, name, valid[kind]));
    }
    return given === undefined ? null : toList(given);
  };
  readNames("arm", "arm");
  if (input.over !== BASE_ARM) readNames("over", "arm");
  readNames("measure", "measure");
  const [cases, tags, hosts] = [readNames("cases", "case"), readNames("tags", "tag"), readNames("hosts", "host")];
  const chosen = trial.cases.filter((one) => allows(cases, one.id) && allows(tags, ...one.tags));
  if (isValid && !chosen.some((one) => canMeasure(measure, one, trial)))
    report(
      at,
      `none of these cases measures "${measure}". Give one ${pairNames.includes(measure) ? "that pairwise question" : (NEEDS[measure] ?? '"checks"')}, or choose another measure.`,
    );
  return { measure, cases, tags, hosts, pool, ...(pairNames.includes(measure) && { pairwise: true }) };
}

function resolveGates(input: GateInput, at: Path, trial: TrialParts, report: Report): Gate[] {
  const scope = resolveScope(input, at, trial, report);
  const rules = (["at_least", "at_most", "no_worse_than", "better"] as const).filter((rule) => rule in input);
  if (rules.length === 0) report(at, "a gate needs at_least, at_most, no_worse_than or better. Add one.");
  const isPaired = rules.some((rule) => rule === "better" || rule === "no_worse_than");
  const lone = rules.find((rule) => rule === "at_least" || rule === "at_most");
  if (scope.pairwise && lone)
    report(
      [...at, lone],
      `"${scope.measure}" compares two arms, so no arm has a value of its own. Use better or no_worse_than.`,
    );
  else if (input.over && !isPaired && rules.length > 0)
    report([...at, "over"], `"${rules[0]}" judges one arm's own value. Remove "over", or use no_worse_than or better.`);
  const base = isPaired && (input.over ?? trial.arms[0]?.name);
  const equipped = trial.arms.filter((arm) => arm.name !== base && hasSkill(arm, trial.cases));
  // An arm that lacks parts of the skill may be meant to fail, so by default it is gated only if no arm is whole.
  const usual = equipped.filter((arm) => !isAltered(arm) || equipped.every(isAltered)).map(({ name }) => name);
  if (!input.arm && usual.length === 0) report(at, 'this gate needs "arm". Add it.');
  return (input.arm ? [input.arm] : usual).flatMap((arm) =>
    rules.map((rule): Gate => {
      if (rule === "better")
        return { arm, ...scope, rule, bound: null, over: resolveOver(arm, input, at, trial, report) };
      const bound = input[rule] ?? 0;
      if (bound > 1 && !AMOUNTS.includes(scope.measure))
        report([...at, rule], `"${rule}" is a share from 0 to 1. For ${bound}%, write ${bound / 100}.`);
      return rule === "no_worse_than"
        ? { arm, ...scope, rule, bound, over: resolveOver(arm, input, at, trial, report) }
        : { arm, ...scope, rule, bound, over: null };
    }),
  );
}
