// Lists what to do next about each failure of one arm on one host, and picks the run that shows that failure best.

import { formatRunName, type RunRecord } from "../../model/record.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { clip, plural } from "../../util/text.ts";
import type { Answer } from "../answer-words.ts";
import { quoteNames } from "../format.ts";
import { HINDRANCES, isHindered } from "../hindrances.ts";
import { readMeasure } from "../measures.ts";
import { describeCheck, listFailedRuns } from "./followed.ts";
import type { Context, Rung, RungName } from "./rung.ts";

export interface NextStep {
  /** Null for a failure that no rung stands for, such as a failed test in an arm that still helps. */
  rung: RungName | null;
  state: "fails" | "unclear";
  /** What went wrong, as a clause. */
  finding: string;
  advice: string;
  /** A run to read with `skilltrial show`, as `case.arm.host.N`. Null if no run shows the failure. */
  run: string | null;
}

const listRuns = ({ cells, runsIn }: Context): RunRecord[] => cells.flatMap(runsIn);
const nameRun = (run: RunRecord | undefined): string | null => (run ? formatRunName(run) : null);

const findRowAnswer = ({ answers, row }: Context): Answer | undefined =>
  answers.find(({ arm, host }) => arm === row.arm && (host ?? row.host) === row.host);

/** The step for a rung that fails or is unclear. */
export function buildRungStep(name: RungName, { state, advice }: Rung, context: Context): NextStep[] {
  if (!advice || (state !== "fails" && state !== "unclear")) return [];
  const skill = context.skill ? `the skill "${context.skill}"` : "the skill";
  const { has_skill } = context.row;
  const findings: Record<RungName, [fails: string, unclear: string]> = {
    listed: [`${skill} is not listed`, `${skill} is listed`],
    loaded: [`${skill} does not load as it should`, `${skill} loads as it should`],
    followed: has_skill
      ? [`${skill} is not followed`, `${skill} is followed`]
      : ["the agent does not work as the trial asks", "the agent works as the trial asks"],
    helped: ["the results are worse", has_skill ? `${skill} helps` : "the results are better"],
  };
  const isAsWell = name === "helped" && findRowAnswer(context)?.verdict === "as-well";
  const doubt = isAsWell ? `${skill} helps little, if at all` : `it is not clear whether ${findings[name][1]}`;
  const finding = state === "fails" ? findings[name][0] : doubt;
  const run = state === "fails" ? findFailedRun(name, context) : findDoubtfulRun(name, context);
  const where = state === "fails" ? describeFailedCases(name, context) : [];
  return [{ rung: name, state, finding, advice: [advice, ...where].join(" "), run: nameRun(run) }];
}

function describeFailedCases(name: RungName, context: Context): string[] {
  if (name === "loaded") return describeWrongLoads(listRuns(context).filter(isWronglyLoaded));
  return name === "followed" ? nameCases("It went wrong", listFailedRuns(context)) : [];
}

function describeWrongLoads(runs: readonly RunRecord[]): string[] {
  const groups = groupByValue(runs, ({ should_trigger }) => should_trigger === false);
  return [
    ...nameCases("The skill was not read in time", groups.get(false) ?? []),
    ...nameCases("The skill was loaded needlessly", groups.get(true) ?? []),
  ];
}

/** Returns a sentence that says in which cases these runs were, or none if there are no runs. */
function nameCases(what: string, runs: readonly RunRecord[]): string[] {
  const ids = distinct(runs.map((run) => run.case));
  return ids.length > 0 ? [`${what} in the ${ids.length === 1 ? "case" : "cases"} ${quoteNames(ids, 3)}.`] : [];
}

function findFailedRun(name: RungName, context: Context): RunRecord | undefined {
  const runs = listRuns(context).toSorted((a, b) => Number(isHindered(a)) - Number(isHindered(b)));
  if (name === "loaded") return findWrongLoad(runs);
  if (name === "followed") return listFailedRuns(context)[0];
  if (name === "listed") return undefined;
  const isPassedElsewhere = ({ case: id, host }: RunRecord): boolean =>
    context.manifest.trial.arms.some(({ name: arm }) =>
      context.runsIn({ case: id, arm, host }).some(({ pass }) => pass),
    );
  const failed = runs.filter(({ pass }) => pass === false);
  return (
    failed.find(isPassedElsewhere) ??
    failed[0] ??
    runs.find(({ pairs = [] }) => pairs.some(({ outcome }) => outcome === "loss"))
  );
}

const isWronglyLoaded = (run: RunRecord): boolean =>
  ["trigger", "clean", "loaded"].some((measure) => readMeasure(measure, run) === false);

/** A run in error is not among them, since the report names one beside each error. */
function findDoubtfulRun(name: RungName, context: Context): RunRecord | undefined {
  const isUnmeasured = ({ status, trigger, checks, pass }: RunRecord): boolean =>
    status !== "error" && (trigger === "unknown" || (checks.length > 0 && pass === null));
  const runs = listRuns(context);
  const hasNoPass = name === "helped" && context.row.pass.hits === 0;
  return (
    runs.find((run) => isHindered(run) && run.pass !== true) ??
    runs.find(isUnmeasured) ??
    runs.find(({ pass }) => hasNoPass && pass === false)
  );
}

/** A run with the commonest wrong verdict. Among equals a miss comes first, as it does in the advice. */
function findWrongLoad(runs: readonly RunRecord[]): RunRecord | undefined {
  const groups = [...groupByValue(runs.filter(isWronglyLoaded), ({ trigger }) => trigger).values()];
  const isMiss = ([{ trigger }]: readonly [RunRecord, ...RunRecord[]]): number => Number(trigger === "missed");
  return groups.sort((a, b) => b.length - a.length || isMiss(b) - isMiss(a))[0]?.[0];
}

/** The steps for the failed runs that the rungs' own steps, in `given`, do not speak of. */
export function listRunSteps(context: Context, given: readonly NextStep[]): NextStep[] {
  const runs = listRuns(context).filter(({ status }) => status !== "error");
  const hasStep = (name: RungName): boolean => given.some(({ rung }) => rung === name);
  const build = (what: string, own: readonly RunRecord[], of: number, advice: string): NextStep[] => {
    const finding = `${what} in ${own.length} of ${plural(of, "run")}`;
    return own[0] ? [{ rung: null, state: "fails", finding, advice, run: nameRun(own[0]) }] : [];
  };
  const isRated = (run: RunRecord): boolean => run.trigger !== null && run.trigger !== "unknown";
  const rated = context.row.has_skill && !hasStep("loaded") ? runs.filter(isRated) : [];
  const strays = rated.filter((run) => isWronglyLoaded(run) && !isHindered(run));
  const late = runs.filter(({ status, pass }) => status === "timeout" && pass === false);
  const failed = runs.filter(({ status, pass }) => status !== "timeout" && pass === false);
  const hindered = HINDRANCES.flatMap(({ affects, advise }): NextStep[] => {
    const own = failed.filter(affects);
    const isAdvised = given.some(({ advice }) => advice.includes(advise(own.length)));
    if (!own[0] || isAdvised) return [];
    const finding = `${plural(own.length, "run")} failed for what may be no fault of the skill's`;
    return [{ rung: null, state: "unclear", finding, advice: advise(own.length), run: nameRun(own[0]) }];
  });
  const failures = failed
    .filter((run) => !isHindered(run))
    .flatMap((run) => run.checks.flatMap((check) => (check.pass === false ? { run, check } : [])))
    .filter(({ check }) => check.dimension !== "process" || !hasStep("followed"));
  const checks = [...groupByValue(failures, ({ check }) => check.name).values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((own) => {
      const [{ run, check }] = own;
      const { passed = 0, measured = own.length } = context.row.checks.find(({ name }) => name === check.name) ?? {};
      const finding = `the check "${clip(check.name, 48)}" failed in ${measured - passed} of ${plural(measured, "run")}`;
      const advice = `It passes if ${describeCheck(check.name, run, context)}. In the case "${run.case}" it reported: ${endSentence(clip(check.detail, 300))}`;
      return { rung: null, state: "fails", finding, advice, run: nameRun(run) } as const;
    });
  return [
    ...build(
      "the skill did not load as it should",
      strays,
      rated.length,
      ["The rung allows that many, but the run shows what the agent did.", ...describeWrongLoads(strays)].join(" "),
    ),
    ...build("the agent ran out of time", late, runs.length, 'If the task needs longer, raise "timeout".'),
    ...hindered,
    ...checks,
  ];
}

const endSentence = (text: string): string => text.replace(/(?<![.!?…])$/, ".");
