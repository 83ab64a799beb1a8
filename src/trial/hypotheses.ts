// Works out which comparisons a trial makes, and on which cells. It needs no results, so `plan` uses it too.
import { BASE_ARM, type Gate, type Hypothesis, isLowerBetter, type Scope } from "../model/measure.ts";
import type { Arm, Case, Trial } from "../model/trial.ts";
import type { PlannedCell, Unasked } from "../results/manifest.ts";
import { hashJson } from "../util/json.ts";
import { distinct, isIn } from "../util/lists.ts";

export type Design = { trial: Trial; cells: readonly PlannedCell[]; unasked?: readonly Unasked[] };

export const EVERYWHERE: Scope = { cases: null, tags: null, hosts: null, pool: false };
export const DEFAULT_FAMILY = "default";

/** Whether an arm installs a skill under test. One that has none, or a placebo, is a baseline, and its misses are expected. */
export function hasSkill({ skills }: Arm, cases: readonly Case[]): boolean {
  const real = skills.filter(({ install, altered }) => install !== "none" && altered !== "placebo");
  const installed = new Set(real.map(({ name }) => name));
  if (installed.size === 0) return false;
  return cases.some(({ skill }) => skill && installed.has(skill.name)) || cases.every(({ skill }) => !skill);
}

/** Whether an arm has a skill that `without` or `placebo` has changed. */
export const isAltered = (arm: Arm): boolean => listAlterations(arm).length > 0;

const listAlterations = ({ skills, ambient = [] }: Arm): string[] =>
  [...skills, ...ambient].flatMap(({ altered }) => altered ?? []);

/** Whether an arm has the real text of an ambient skill of which another arm has a placebo. */
function hasAmbientOriginal({ ambient = [] }: Arm, arms: readonly Arm[]): boolean {
  const placebos = arms.flatMap((arm) => arm.ambient ?? []).filter(({ altered }) => altered === "placebo");
  return ambient.some(({ name, altered }) => altered !== "placebo" && placebos.some((one) => one.name === name));
}

/** Lists the trial's `compare` (by default, each arm against the first), and the test behind each `better` gate. */
export function listHypotheses(design: Design): Hypothesis[] {
  const { compare, gates } = design.trial;
  const asked = compare ?? listDefaultHypotheses(design);
  const all = [...listBaseHypotheses(design), ...asked];
  for (const gate of gates)
    if (gate.rule === "better" && !all.some((one) => isGateHypothesis(one, gate))) all.push(toHypothesis(gate));
  return all;
}

export function toHypothesis(gate: Gate & { over: string }): Hypothesis {
  const { arm, over, measure, cases, tags, hosts, pool, pairwise } = gate;
  return {
    arm,
    over,
    measure,
    cases,
    tags,
    hosts,
    pool,
    alternative: "two-sided",
    family: "gates",
    ...(pairwise && { pairwise }),
  };
}

/** Lists the names of these cases' pairwise questions. */
export function listPairNames(cases: readonly Case[]): string[] {
  return distinct(cases.flatMap(({ pairwise = [] }) => pairwise.map(({ name }) => name)));
}

function listPairHypotheses(cases: readonly Case[], arms: Pick<Hypothesis, "arm" | "over" | "family">): Hypothesis[] {
  return listPairNames(cases).map((measure) => ({
    ...arms,
    measure,
    ...EVERYWHERE,
    alternative: "two-sided",
    pairwise: true,
  }));
}

/** Whether a comparison is the one that a gate rests on. */
export function isGateHypothesis(hypothesis: Hypothesis, gate: Gate): boolean {
  const hashSubject = ({ arm, over, measure, cases, tags, pool }: Hypothesis | Gate): string =>
    hashJson([arm, over, measure, cases?.toSorted(), tags?.toSorted(), pool]);
  const isCovered =
    hashJson([hypothesis.hosts]) === hashJson([gate.hosts]) || (hypothesis.hosts === null && !gate.pool);
  // A one-sided test for harm could never show that an arm is better.
  const isForHarm = hypothesis.alternative === (isLowerBetter(gate.measure) ? "greater" : "less");
  return hashSubject(hypothesis) === hashSubject(gate) && isCovered && !(gate.rule === "better" && isForHarm);
}

/** Compares the skill with `base`, unless `compare` does. These form their own family, so other tests keep power. */
function listBaseHypotheses(design: Design): Hypothesis[] {
  const { against, compare } = design.trial;
  if (!against || compare?.some(({ over }) => over === BASE_ARM)) return [];
  const pair = { arm: against.arm, over: BASE_ARM, ...EVERYWHERE, family: BASE_ARM };
  return ["pass", "trigger", "clean"]
    .map((measure): Hypothesis => ({ ...pair, measure, alternative: "two-sided" }))
    .concat(listPairHypotheses(design.trial.cases, pair))
    .filter((one) => selectCells(one, design).length > 0);
}

function listDefaultHypotheses({ trial, cells }: Design): Hypothesis[] {
  const listCaseIds = (arm: Arm): Set<string> =>
    new Set(cells.filter((cell) => cell.arm === arm.name).map((cell) => cell.case));
  const [first, ...others] = trial.arms.filter(
    (arm) => cells.some((cell) => cell.arm === arm.name) && !(trial.against && arm.name === BASE_ARM),
  );
  if (!first) return [];
  // A placebo is there to be compared with the whole skill, whichever arm comes first.
  const hasOriginal = (arm: Arm): boolean => hasSkill(arm, trial.cases) || hasAmbientOriginal(arm, trial.arms);
  const wholes = others.filter((arm) => !isAltered(arm) && hasOriginal(arm));
  const placebos = hasOriginal(first) ? [] : others.filter((arm) => listAlterations(arm).includes("placebo"));
  const pairs = [
    ...others.map((arm) => ({ arm, over: first })),
    ...placebos.flatMap((over) => wholes.map((arm) => ({ arm, over }))),
  ];
  return pairs.flatMap(({ arm, over }) => {
    const [own, base] = [listCaseIds(arm), listCaseIds(over)];
    const shared = trial.cases.filter(({ id }) => own.has(id) && base.has(id));
    const expects = (wanted: boolean): boolean =>
      shared.some(({ expectation }) => expectation?.should_trigger === wanted);
    const isChecked = shared.some(({ checks }) => checks.length > 0);
    const pair = { arm: arm.name, over: over.name };
    const compareOn = (measure: string): Hypothesis => ({
      ...pair,
      measure,
      ...EVERYWHERE,
      alternative: "two-sided",
      family: DEFAULT_FAMILY,
    });
    const judged = listPairHypotheses(shared, { ...pair, family: DEFAULT_FAMILY });
    // An altered skill keeps its description, so it loads as often as the whole one does.
    if (isAltered(arm) || isAltered(over)) return isChecked ? [compareOn("pass"), ...judged] : judged;
    // To show that a skill loads more often than an absent one would only cost the other tests power.
    const bothHaveIt = [arm, over].every((one) => hasSkill(one, trial.cases));
    const measures = [
      ...(isChecked ? ["pass"] : []),
      ...(expects(true) && (bothHaveIt || !(isChecked || judged.length > 0)) ? ["trigger"] : []),
    ];
    return [
      ...(measures.length + judged.length === 0 && expects(false) ? ["clean"] : measures).map(compareOn),
      ...judged,
    ];
  });
}

/** Whether a filter lets any of the `own` names through. With no filter, everything passes. */
export function allows(filter: readonly string[] | null | undefined, ...own: string[]): boolean {
  return !filter || own.some((name) => isIn(filter, name));
}

export function selectCaseIds({ measure, cases, tags }: Hypothesis | Gate, trial: Trial): Set<string> {
  const isAsked = (one: Case): boolean =>
    allows(cases, one.id) && allows(tags, ...one.tags) && canMeasure(measure, one, trial);
  return new Set(trial.cases.filter(isAsked).map(({ id }) => id));
}

/** Selects the cells that a comparison or a gate measures: one group for each host, or one in all if it pools. */
export function selectCells(
  question: Hypothesis | Gate,
  { trial, cells }: Design,
): { host: string | null; cells: PlannedCell[] }[] {
  const [{ arm, over, ...scope }, cases] = [question, selectCaseIds(question, trial)];
  const hosts = trial.hosts.filter(({ name, host }) => allows(scope.hosts, name, host)).map(({ name }) => name);
  const own = cells.filter(
    (cell) => (cell.arm === arm || cell.arm === over) && cases.has(cell.case) && hosts.includes(cell.host),
  );
  const groups = scope.pool
    ? [{ host: null, cells: own }]
    : distinct(own.map(({ host }) => host)).map((host) => ({ host, cells: own.filter((cell) => cell.host === host) }));
  return groups.filter((group) => [arm, over ?? arm].every((name) => group.cells.some((cell) => cell.arm === name)));
}

export function canMeasure(
  measure: string,
  { expectation, checks, claim, skill, pairwise = [] }: Case,
  { observe }: Pick<Trial, "observe">,
): boolean {
  if (measure === "trigger" || measure === "clean") return expectation?.should_trigger === (measure === "trigger");
  if (measure === "loaded") return expectation ? expectation.should_trigger : skill !== null;
  if (["tokens", "seconds", "usd"].includes(measure)) return true;
  if (/^(pass|hard_pass|cost_per_pass|false_claim|pass[@^]\d+)$/.test(measure))
    return checks.length > 0 && (claim || measure !== "false_claim");
  return [...checks, ...observe, ...pairwise].some(({ name }) => name === measure);
}
