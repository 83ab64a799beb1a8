// The rung "helped": more tasks pass with the skill than without it, beyond chance. With no checks, the pairwise
// judge prefers its work.

import type { RunRecord } from "../../model/record.ts";
import type { Manifest } from "../../results/manifest.ts";
import { hasSkill } from "../../trial/hypotheses.ts";
import { clip, plural } from "../../util/text.ts";
import { type Answer, describeRuledOut, formatBound } from "../answer-words.ts";
import type { Comparison } from "../comparisons.ts";
import { formatEffect } from "../format.ts";
import { SLACK } from "../gates.ts";
import { HINDRANCES } from "../hindrances.ts";
import { readMeasure } from "../measures.ts";
import type { PairedCell } from "../pairing.ts";
import { doubtTies } from "../preferences.ts";
import { adviseOnUnmeasured, describeUnmeasured, FAMILY_DOUBT } from "../unmeasured.ts";
import { type Context, findAlteration, type Rung, UNMEASURED } from "./rung.ts";

const armHasSkill = ({ trial }: Manifest, name: string): boolean =>
  trial.arms.some((arm) => arm.name === name && hasSkill(arm, trial.cases));

/** If the baseline is not the first arm, a comparison may have it as its `arm`. This puts the skill's arm there. */
function putSkillFirst(test: Comparison, manifest: Manifest): Comparison {
  if (armHasSkill(manifest, test.arm) || !armHasSkill(manifest, test.over)) return test;
  const { arm, over, values, difference, verdict } = test;
  return {
    ...{ ...test, arm: over, over: arm, values: { arm: values.over, over: values.arm } },
    difference: difference && -difference,
    verdict: verdict === "inconclusive" ? verdict : verdict === "better" ? "worse" : "better",
  };
}

/** Where a skill with `without` is compared with the whole one, names its arm. Such a test asks what the cut costs. */
function findCutArm({ arm, over }: Comparison, manifest: Manifest): string | undefined {
  const equipped = [arm, over].filter((name) => armHasSkill(manifest, name));
  const cut = equipped.filter((name) => findAlteration(manifest, name) === "without");
  return equipped.length === 2 && cut.length === 1 ? cut[0] : undefined;
}

/** A baseline that passes this share of its runs leaves little room to help. */
const CEILING = 0.9;

export function evaluateHelped(context: Context, comparisons: readonly Comparison[]): Rung {
  const { row, manifest, unmeasured } = context;
  if (!row.has_skill && findAlteration(manifest, row.arm) === "placebo") return UNMEASURED;
  const all = comparisons.filter(
    (one) => (one.host ?? row.host) === row.host && putSkillFirst(one, manifest).arm === row.arm,
  );
  const checked = all.filter(({ measure }) => /^(pass|hard_pass)$/.test(measure));
  const own = checked.length > 0 ? checked : all.filter(({ pairwise }) => pairwise);
  const given = own.find(({ cases, tags }) => !cases && !tags) ?? own[0];
  const test = given && putSkillFirst(given, manifest);
  if (!given || !test || test.difference === null) return UNMEASURED;
  const effect = formatEffect(test.difference, test.scale);
  const scope = test.test === "fisher" ? ", this prompt only" : test.cases || test.tags ? ", in some cases" : "";
  const size = `${effect} over "${clip(test.over, 24)}"${test.pairwise ? ", by the judge" : ""}${scope}${test.pool ? ", hosts pooled" : ""}`;
  const answer = context.answers.find(
    ({ arm, over, host }) => arm === test.arm && over === test.over && host === test.host,
  );
  if (answer?.verdict === "as-well" && test.verdict === "inconclusive") {
    const advice = `Arm "${test.over}" does as well: ${describeRuledOut(answer)}. If the skill is meant for harder work than these cases, add cases of that.`;
    const text = `by at most ${formatBound(answer.most_gain ?? 0)} over "${clip(test.over, 24)}"`;
    return { state: "unclear", text, advice };
  }
  if (test.models_differ) {
    const advice = `Other models answered it than answered "${test.over}", so the skill is not the only difference. The comparison's caveat names them.`;
    return { state: "unclear", text: `cannot tell (${effect}), models differ`, advice };
  }
  const cut = findCutArm(test, manifest);
  const lacking = unmeasured.countIn(given);
  const unmeasuredAdvice = `In the comparison with "${test.over}", ${describeUnmeasured(lacking)}, which could change the difference. ${adviseOnUnmeasured(lacking)}`;
  if (test.verdict === "inconclusive") {
    const doesMatter =
      lacking.runs > 0 &&
      (test.left_out.length > 0 ||
        (["lowest", "highest"] as const).some((end) => unmeasured.compareAt(end, given)?.verdict !== "inconclusive"));
    const [hindered] = HINDRANCES.flatMap(({ field, affects, advise }) => {
      const isExcused = (run: RunRecord): boolean =>
        affects(run) && (test.pairwise ?? readMeasure(test.measure, run) === false);
      const runs = row[field] ? unmeasured.without(isExcused).countIn(given).runs - lacking.runs : 0;
      return runs > 0 ? advise(runs) : [];
    });
    const advice =
      hindered ??
      adviseOnJudge(given, context) ??
      (cut ? null : adviseOnCeiling(test, unmeasured.findCells(given), context)) ??
      (doesMatter
        ? unmeasuredAdvice
        : cut && !hasNoPass(test)
          ? `This trial cannot tell whether what "${cut}" lacks is needed, so that cut is not known to be safe. Add cases that call for those parts.`
          : adviseOnCases(test, answer, manifest));
    return { state: "unclear", text: `cannot tell (${effect})`, advice };
  }
  if (unmeasured.compareAt(given.verdict === "better" ? "lowest" : "highest", given)?.verdict !== given.verdict) {
    return lacking.runs > 0
      ? { state: "unclear", text: `${size}, ${lacking.runs} unmeasured`, advice: unmeasuredAdvice }
      : { state: "unclear", text: size, advice: FAMILY_DOUBT };
  }
  if (test.verdict === "better") return { state: "holds", text: size, advice: null };
  const next =
    cut === test.arm
      ? "Keep what it lacks, or learn which of those parts are needed with `skilltrial ablate`."
      : "Read the runs of the cases that it lost, with `skilltrial show`.";
  const advice = `It does worse than "${test.over}"${scope}${test.pool ? ", with hosts pooled" : ""}. ${next}`;
  return { state: "fails", text: size, advice };
}

const hasNoPass = ({ pairwise, values }: Comparison): boolean => !pairwise && values.arm === 0 && values.over === 0;

/** More cases help only if the skill was tried and the checks can pass. */
function adviseOnCases(test: Comparison, answer: Answer | undefined, { rehearsal }: Manifest): string {
  if (answer?.verdict === "not-loaded") {
    const step = rehearsal ? "To have the stand-in load it, give the cases a `script`." : "Read a run to see why.";
    return `The skill was seldom seen to load in time, so more cases would not tell. ${step}`;
  }
  if (hasNoPass(test)) return "No run passed in either arm. Read a failed run, and make sure that the checks can pass.";
  return `To tell whether it helps, add cases, which tell more than repeats do.${test.pairwise ? "" : " `skilltrial plan` shows how many."}`;
}

/** More cases do not help while the judge goes by the order of the two runs, or is shown no difference between them. */
function adviseOnJudge({ measure, arm, over, host }: Comparison, { pairwise = [] }: Context): string | null {
  const pairs = pairwise
    .filter((one) => one.measure === measure && one.arm === arm && one.over === over && one.host === (host ?? one.host))
    .flatMap((one) => one.pairs);
  const same = pairs.filter(({ outcome, orders }) => outcome === "tie" && orders.length === 0).length;
  const unseen = `The two runs looked the same in ${same} of ${plural(pairs.length, "pair")}, so the judge was not asked. If their work differs, have "sees" name it.`;
  return doubtTies(pairs) ?? (same > pairs.length / 2 ? unseen : null);
}

/**
 * Null unless the baseline passed nearly all of its planned runs. The comparison's own value will not do: it leaves out
 * the cases that the other arm did not measure, and those may be the ones that the baseline fails.
 */
function adviseOnCeiling(
  test: Comparison,
  paired: readonly PairedCell[],
  { manifest, unmeasured }: Context,
): string | null {
  const { over, measure } = test;
  const cells = paired.filter(({ arm }) => arm === over);
  const { hits, runs } = unmeasured.tallyPlanned(measure, cells);
  const isLow = (rate: number | null): boolean => (rate ?? 0) < CEILING - SLACK;
  if (isLow(hits / runs) || isLow(unmeasured.computeValueAt("lowest", measure, cells))) return null;
  const hosts = new Set(cells.map(({ host }) => host));
  const checked = new Set(manifest.trial.cases.flatMap(({ id, checks }) => (checks.length > 0 ? id : [])));
  const all = manifest.cells.filter((cell) => cell.arm === over && hosts.has(cell.host) && checked.has(cell.case));
  const where = [
    all.length > cells.length && " in the cases compared",
    measure === "hard_pass" && " by the hard checks",
    test.pool && " on all hosts together",
  ];
  return `Arm "${over}" already passes nearly everything${where.filter(Boolean).join(",")} (${hits} of ${plural(runs, "run")}), which leaves little room to help. Add harder cases.`;
}
