// Turns the records of an ablation's stages into its result: the parts' verdicts, and how the trimmed skill did.

import { quoteNames } from "../../analysis/format.ts";
import { estimateEffect, readMeasure, tallyRuns } from "../../analysis/measures.ts";
import type { Stop } from "../../batch/progress.ts";
import { explainMixedModels } from "../../batch/stages.ts";
import type { RunRecord, Spend } from "../../model/record.ts";
import { type PartEffect, testParts } from "../../stats/ablation.ts";
import type { Interval, Tally } from "../../stats/rate.ts";
import { findLevel, type Look } from "../../stats/sequential.ts";
import { distinct, groupBy, groupByValue } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import { TRIMMED, WHOLE } from "./stages.ts";
import type { Part } from "./subject.ts";

export interface AblatedPart extends Omit<Part, "pieces">, PartEffect {
  /** Whether the trimmed skill has it: it is needed, no case measured it, or it is a file that the rest refers to. */
  kept: boolean;
}

/** The trimmed skill against the whole one, on runs that played no part in choosing it. */
export interface TrimmedTest {
  /** `no-loss-seen` is no proof that nothing was lost: `interval` says what the runs leave open. */
  outcome: "no-loss-seen" | "worse" | "incomplete";
  /** Why it is `incomplete`, as a sentence. */
  reason: string | null;
  runs: number;
  whole: Tally;
  trimmed: Tally;
  /** The trimmed skill's pass rate less the whole one's. */
  difference: number | null;
  interval: Interval | null;
  /** The cases that passed every time with the whole skill, and never with the trimmed one. */
  lost_cases: string[];
}

/** The output of `ablate --json`. */
export interface Ablated {
  skill: string;
  folder: string;
  /** The path of the ablation's HTML page. Null until the parts have been measured, or if it could not be written. */
  report: string | null;
  rehearsal: boolean;
  /** The skill's own folder. Null where it comes from a git ref or a library. */
  source: string | null;
  /** The runs that have been made, in both stages. */
  runs: number;
  /** Empty until every run on a subset has been made. */
  parts: AblatedPart[];
  /** Each part's `tokens` is a quarter of its bytes, and no model's count. */
  tokens_estimated: true;
  /** Why the runs can say nothing about any part. Null if they can. */
  unmeasured: string | null;
  /** The folder of the trimmed skill. Null if there is nothing to cut, or nothing was measured. */
  trimmed: string | null;
  test: TrimmedTest | null;
  warnings: string[];
  stops: Stop[];
  /** Whether the skill's own folder now holds the trimmed skill. */
  applied: boolean;
  /** Why the trimmed skill may not be applied. Null if it may. */
  blocked: string | null;
  /** The copy of the skill that was made before it was trimmed. */
  original: string | null;
  /** What every invocation on this folder has spent. */
  spent: Spend;
}

const readPass = (record: RunRecord): boolean | null => readMeasure("pass", record) as boolean | null;
/** A run is taken to have seen the skill unless its evidence shows that it did not. */
const sawSkill = ({ loaded, pages }: RunRecord): boolean => loaded !== false || pages.length > 0;

function listUnloadedCases(records: readonly RunRecord[]): string[] {
  const known = records.filter(({ loaded }) => loaded !== null);
  return [...groupByValue(known, (run) => run.case)].flatMap(([id, own]) => (own.some(sawSkill) ? [] : id));
}

export function judgeParts(
  given: readonly Part[],
  records: readonly RunRecord[],
  design: ReadonlyMap<string, boolean[]>,
): Pick<Ablated, "parts" | "unmeasured" | "warnings"> {
  const measured = records.filter((run) => readPass(run) !== null);
  const blocks = [...groupBy(measured, (run) => [run.case, run.host]).values()].map((own) =>
    own.map((run) => ({ kept: design.get(run.arm) ?? [], pass: readPass(run) === true, loaded: sawSkill(run) })),
  );
  const parts = testParts(blocks, given.length).map((found, index): AblatedPart => {
    const { pieces, ...part } = given[index] as Part;
    return { ...part, ...found, kept: found.verdict === "needed" || found.effect === null };
  });
  const [unknown, unloaded] = [records.length - measured.length, measured.filter((run) => !sawSkill(run)).length];
  const ofAll = `of ${plural(records.length, "run")}`;
  const scripted = records.some((run) => run.rehearsal)
    ? 'To have the stand-in do the work, give each case a "script".'
    : null;
  const faults = distinct([
    unknown > 0
      ? `${unknown} ${ofAll} neither passed nor failed, and are in no figure. \`skilltrial show\` says why.`
      : null,
    unloaded > 0
      ? `The skill did not load in ${unloaded} ${ofAll}, and a run cannot show a part that it never saw. ${scripted ?? "Begin the prompts with /NAME to call the skill, or try `skilltrial tune`."}`
      : null,
  ]);
  const isBlind = 2 * (unknown + unloaded) > records.length && parts.every(({ verdict }) => verdict === "not-shown");
  const failing = [...groupByValue(measured, (run) => run.case)].flatMap(([id, own]) => (own.some(readPass) ? [] : id));
  if (isBlind) return { parts, unmeasured: faults.join(" "), warnings: [] };
  if (!measured.some(readPass)) {
    const cause = "No run passed, with any subset of the parts.";
    return {
      parts,
      unmeasured: `${cause} ${scripted ?? "Check with `skilltrial run` that the whole skill passes its cases."}`,
      warnings: faults,
    };
  }
  const never = listUnloadedCases(measured);
  const warnings = distinct([
    ...faults,
    never.length > 0 ? `The skill never loaded in ${quoteNames(never)}.` : null,
    failing.length > 0
      ? `No run of ${quoteNames(failing)} passed, so these runs cannot show which parts are needed there.`
      : null,
  ]);
  return { parts, unmeasured: null, warnings };
}

/** Says what the trimmed skill may lack although its test cannot show that. `untried` are cases that were not run. */
export function warnOfCut(dangling: readonly string[], untried: readonly string[]): string[] {
  return distinct([
    dangling.length > 0
      ? `The trimmed skill still refers to ${quoteNames(dangling)}, which it lacks. Reword that, or put it back.`
      : null,
    untried.length > 0
      ? `This command left out ${quoteNames(untried)}, so the trimmed skill may lack a part that is needed there.`
      : null,
  ]);
}

/**
 * Any loss counts as worse, whether or not it is beyond chance: a test of a few cases could never show that half of them
 * broke. `earlier` are the runs on subsets, which tell in which cases the skill loads at all. `look` is where a
 * sequential test ended.
 */
export function judgeTrimmed(records: readonly RunRecord[], earlier: readonly RunRecord[], look?: Look): TrimmedTest {
  // Both skills have one description, so a run that loads neither is no evidence about the cut.
  const never = listUnloadedCases([...earlier, ...records]);
  const relevant = records.filter((run) => sawSkill(run) || never.includes(run.case));
  const measured = relevant.filter((run) => readPass(run) !== null);
  const inArm = (runs: readonly RunRecord[], name: string): RunRecord[] => runs.filter(({ arm }) => arm === name);
  const pairs = [...groupBy(measured, (run) => [run.case, run.host]).values()]
    .map((own) => ({ id: own[0].case, arm: inArm(own, TRIMMED), over: inArm(own, WHOLE) }))
    .filter(({ arm, over }) => arm.length > 0 && over.length > 0);
  const cases = groupByValue(pairs, ({ id }) => id);
  const effect =
    cases.size > 0 ? estimateEffect("pass", [...cases.values()], "two-sided", look && findLevel(look, 2)) : null;
  const lost = distinct(pairs.map(({ id, arm, over }) => (over.every(readPass) && !arm.some(readPass) ? id : null)));
  const [whole, trimmed] = [tallyRuns("pass", inArm(measured, WHOLE)), tallyRuns("pass", inArm(measured, TRIMMED))];
  const untested = distinct(records.map((run) => (cases.has(run.case) ? null : run.case)));
  const unknown = inArm(relevant, TRIMMED).length - trimmed.runs;
  const mixed = explainMixedModels(measured);
  const [reason = null] = distinct([
    mixed,
    untested.length > 0
      ? `${quoteNames(untested)} had no loaded, measured run with one of the skills. Raise --repeats.`
      : null,
    unknown > 0
      ? `${plural(unknown, "run")} of the trimmed skill neither passed nor failed. \`skilltrial show\` says why.`
      : null,
    whole.hits + trimmed.hits === 0 ? "Neither skill passed any run, so no loss could have shown." : null,
  ]);
  const isWorse = !mixed && (lost.length > 0 || (effect?.difference ?? 0) < -1e-9);
  return {
    outcome: isWorse ? "worse" : reason ? "incomplete" : "no-loss-seen",
    reason: isWorse ? null : reason,
    ...{ runs: records.length, whole, trimmed, lost_cases: lost },
    ...{ difference: effect?.difference ?? null, interval: effect?.interval ?? null },
  };
}

export function findApplyBlocker(
  found: Pick<Ablated, "rehearsal" | "source" | "parts" | "unmeasured" | "trimmed" | "test">,
): string | null {
  const { rehearsal, source, parts, unmeasured, trimmed, test } = found;
  if (rehearsal) return "a rehearsal says nothing about a model";
  if (parts.length === 0 || unmeasured) return "the parts have not been measured";
  if (!trimmed) return "there is nothing to cut";
  if (!test || test.outcome === "incomplete") return "the test of the trimmed skill is incomplete";
  if (test.outcome === "worse") return "the trimmed skill did worse than the whole one";
  if (parts.every(({ verdict }) => verdict !== "needed")) return "no part was shown to be needed";
  return source ? null : "the skill has no folder of its own here";
}
