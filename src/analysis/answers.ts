// Decides the plain answer to "is the skill needed?" for each arm that has the skill and is compared with one that lacks
// it. answer-words.ts puts each in a sentence.
import { AMOUNTS, type Hypothesis, isLowerBetter } from "../model/measure.ts";
import type { RunRecord } from "../model/record.ts";
import type { Arm, Trial } from "../model/trial.ts";
import { boundDifference } from "../stats/bounds.ts";
import { findLevel } from "../stats/sequential.ts";
import { ALPHA } from "../stats/sign-flip.ts";
import { type Design, hasSkill } from "../trial/hypotheses.ts";
import { hashJson } from "../util/json.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { type Answer, type Extra, type Grounds, wordAnswer } from "./answer-words.ts";
import { type Comparison, compareRuns } from "./comparisons.ts";
import { isHindered } from "./hindrances.ts";
import { readMeasure } from "./measures.ts";
import type { RunsIn } from "./pairing.ts";
import { describeUnmeasured, type Extreme, UnmeasuredRuns } from "./unmeasured.ts";

/** A loss of this share of passes is taken to matter. */
const MARGIN = 0.1;
/** A skill that loads less often than this has not been tried, so nothing shows that it is not needed. */
const LEAST_LOADED = 0.8;

export interface AnswerContext {
  design: Design & { rehearsal: boolean };
  runsIn: RunsIn;
  /** All the tests, since a finding depends on the others of its family. */
  comparisons: readonly Comparison[];
  /** Set if the arms come from different results folders or host entries. */
  isApart?: boolean;
  /** Why the arms' passes cannot be compared, as the end of a sentence. */
  obstacle?: string | undefined;
}

/** Answers once for each pair of arms and host, from the widest of its comparisons on passes. */
export function findAnswers(context: AnswerContext): Map<Comparison, Answer> {
  const rank = ({ measure, cases, tags }: Comparison): number => (cases || tags ? 2 : 0) + (measure === "pass" ? 0 : 1);
  const groups = groupBy(context.comparisons.filter(isOnPasses), ({ arm, over, host }) => [[arm, over].sort(), host]);
  const answers = new Map<Comparison, Answer>();
  for (const own of groups.values()) {
    const [test] = own.sort((a, b) => rank(a) - rank(b));
    const answer = findAnswer(test, context);
    if (answer) answers.set(test, answer);
  }
  return answers;
}

/**
 * Says why a finding cannot be relied on: the unmeasured runs could undo it, or it rests on failures that the harness
 * may have caused. Undefined if it stands, or is no finding.
 */
export function doubtFinding(test: Comparison, unmeasured: UnmeasuredRuns): string | undefined {
  const { verdict, measure, arm, over } = test;
  // An unmeasured amount has no bound, so one such run would put any finding in doubt. The caveats count those runs.
  if (verdict === "inconclusive" || AMOUNTS.includes(measure)) return undefined;
  const against = (verdict === "better") === isLowerBetter(measure) ? "highest" : "lowest";
  const stands = (runs: UnmeasuredRuns): boolean => runs.compareAt(against, test)?.verdict === verdict;
  const lacking = unmeasured.countIn(test);
  if (lacking.runs > 0 && !stands(unmeasured)) return `But ${describeUnmeasured(lacking)}, which could change that.`;
  const loser = verdict === "better" ? over : arm;
  const fair = unmeasured.without((run) => run.arm === loser && readMeasure(measure, run) === false && isHindered(run));
  const hindered = fair.countIn(test).runs - lacking.runs;
  if (hindered === 0 || stands(fair)) return undefined;
  return `But the trial's set-up may be why ${plural(hindered, "run")} of "${loser}" failed, which could change that.`;
}

const isOnPasses = ({ measure }: Comparison): boolean => measure === "pass" || measure === "hard_pass";

/** Null unless the test is on passes, and just one of its arms has the skill. */
export function findAnswer(test: Comparison, context: AnswerContext): Answer | null {
  const { design, runsIn, comparisons } = context;
  const { trial } = design;
  const equipped = trial.arms.filter((arm) => hasSkill(arm, trial.cases));
  const pair = trial.arms.filter(({ name }) => name === test.arm || name === test.over);
  const [skill, baseline] = [true, false].map((wanted) => pair.find((arm) => equipped.includes(arm) === wanted));
  if (!skill || !baseline || !isOnPasses(test) || test.difference === null) return null;

  const all = new UnmeasuredRuns(design, runsIn, comparisons);
  // A failure that the harness may have caused is not held against the skill.
  const fair = all.without(
    (run) => run.arm === skill.name && readMeasure(test.measure, run) === false && isHindered(run),
  );
  // The cases in which the skill must stay unloaded would only dilute its effect.
  const negatives = new Set(trial.cases.flatMap((one) => (one.expectation?.should_trigger === false ? one.id : [])));
  const cells = all.findCells(test).filter((cell) => !negatives.has(cell.case));
  const onHost = { ...design, cells: design.cells.filter(({ host }) => host === (test.host ?? host)) };
  const compare = (measure: string): Comparison | undefined => {
    const { family, pool } = test;
    const scope = { cases: distinct(cells.map((cell) => cell.case)), hosts: test.hosts, tags: null, pool };
    const asked: Hypothesis = {
      arm: skill.name,
      over: baseline.name,
      measure,
      alternative: "two-sided",
      family,
      ...scope,
    };
    return compareRuns([asked], onHost, runsIn)[0];
  };
  const passes = compare(test.measure);
  if (!passes || passes.difference === null) return null;

  const boundAt = (extreme: Extreme): ReturnType<typeof boundDifference> => {
    const worst = fair.compareAt(extreme, passes);
    return worst && boundDifference(worst);
  };
  const findExtra = (measure: string): Extra | null => {
    const amounts = compare(measure);
    if (!amounts?.interval || amounts.difference === null || all.countIn(amounts).runs > 0) return null;
    return { difference: amounts.difference, interval: amounts.interval, excludes_zero: amounts.excludes_zero };
  };
  const listRuns = ({ name }: Arm): RunRecord[] =>
    cells.flatMap((cell) => (cell.arm === name ? runsIn(cell) : [])).filter(({ status }) => status !== "error");
  const [own, other] = [listRuns(skill), listRuns(baseline)];
  const loads = own.filter(({ loaded, trigger }) => loaded && trigger !== "late").length;
  const obstacle = test.models_differ ? "the provider answered the arms with different models" : context.obstacle;
  const isFinding =
    test.verdict !== "inconclusive" &&
    fair.compareAt(test.verdict === "better" ? "lowest" : "highest", test)?.verdict === test.verdict;
  const isTried = !obstacle && loads >= LEAST_LOADED * own.length;
  const nonePassed = passes.values.arm === 0 && passes.values.over === 0;
  const [highest, lowest] = isTried && !nonePassed ? [boundAt("highest"), boundAt("lowest")] : [];

  let verdict: Answer["verdict"] = "cannot-tell";
  if (!obstacle && isFinding && own.some(({ loaded }) => loaded))
    verdict = (test.verdict === "better") === (test.arm === skill.name) ? "helps" : "harms";
  else if (!obstacle && !isTried) verdict = "not-loaded";
  else if (highest && highest.high < MARGIN) verdict = "as-well";

  const [ownModels = [], otherModels = []] = [own, other].map((runs) =>
    distinct(runs.map(({ model }) => model)).sort(),
  );
  const isOneModel = ownModels.some((model) => otherModels.includes(model)) || !ownModels[0] || !otherModels[0];
  const decided = {
    ...{ arm: skill.name, over: baseline.name, host: test.host, verdict, margin: MARGIN },
    ...{ most_gain: highest?.high ?? null, most_loss: lowest ? -lowest.low : null },
    ...{ tokens: obstacle ? null : findExtra("tokens"), usd: obstacle ? null : findExtra("usd") },
  };
  // A finding is the test's own, so its figures are those of all the test's cases.
  const shown = verdict === "helps" || verdict === "harms" ? test : passes;
  const { arm, over } = shown.values;
  const grounds: Grounds = {
    rates: shown.arm === skill.name ? [arm ?? 0, over ?? 0] : [over ?? 0, arm ?? 0],
    cases: shown.better + shown.same + shown.worse,
    test,
    loads: { hits: loads, runs: own.length, isEnough: isTried },
    unmeasured: fair.countIn(passes).runs,
    hinderedWithout: other.filter((run) => readMeasure(test.measure, run) === false && isHindered(run)).length,
    obstacle: obstacle ?? (nonePassed ? "no run passed in either arm" : undefined),
    models: isOneModel ? null : [ownModels, otherModels],
    isSkillAlone:
      isOneModel && !context.isApart && !test.pool && equipped.length === 1 && areAlike(skill, baseline, trial),
    level: passes.look ? findLevel({ round: 1, rounds: passes.look.rounds }, 2) : ALPHA,
    skills: distinct(trial.cases.map((one) => one.skill?.name)).length,
    isReused: [...own, ...other].some(({ reused }) => reused),
    preferred: listPreferred(test, comparisons),
    rehearsal: design.rehearsal,
  };
  return { ...decided, ...wordAnswer(decided, grounds) };
}

function listPreferred(test: Comparison, comparisons: readonly Comparison[]): string[] | null {
  const arms = [test.arm, test.over];
  const judged = comparisons.filter(
    ({ pairwise, arm, over, host }) =>
      pairwise && arms.includes(arm) && arms.includes(over) && (!host || !test.host || host === test.host),
  );
  if (judged.length === 0) return null;
  return distinct(judged.map(({ verdict, arm, over }) => ({ better: arm, worse: over, inconclusive: null })[verdict]));
}

/** Whether two arms differ in nothing but the skills under test, and the plugins that bring them. A placebo is a difference. */
function areAlike(a: Arm, b: Arm, { cases }: Trial): boolean {
  const tested = new Set(cases.map(({ skill }) => skill?.name));
  // A prefix that only calls a skill under test, as `/name` does, is how that skill is used.
  const isCall = (prefix: string): boolean => tested.has(/^[/$](?:[^\s:]+:)?(\S+)$/.exec(prefix)?.[1] ?? "");
  const hashRest = ({ name, skills, plugins, collection, repeats, only, prompt_prefix, ...rest }: Arm): string => {
    const prefix = prompt_prefix?.trim() ?? "";
    const others = skills.filter((skill) => skill.altered || !tested.has(skill.name));
    return hashJson([rest, others, isCall(prefix) ? "" : prefix]);
  };
  return hashRest(a) === hashRest(b);
}
