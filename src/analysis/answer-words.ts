// A plain answer to "is the skill needed?", and its wording. answers.ts decides it.
import { countTiedCasesNeeded, FEWEST_CASES } from "../stats/bounds.ts";
import type { Interval, Tally } from "../stats/rate.ts";
import { clip, joinSome, plural } from "../util/text.ts";
import { type Comparison, describeScope } from "./comparisons.ts";
import { formatEffect, formatRange, formatValue } from "./format.ts";

/** How much more the arm with the skill uses in a typical case: 0.25 is a quarter more. */
export interface Extra {
  difference: number;
  interval: Interval;
  excludes_zero: boolean;
}

export interface Answer {
  /** The arm with the skill, and the arm without it. */
  arm: string;
  over: string;
  host: string | null;
  /** `as-well` means that the skill's gain is shown to be under `margin`. */
  verdict: "helps" | "harms" | "as-well" | "not-loaded" | "cannot-tell";
  margin: number;
  /** The skill's largest gain and loss in the pass rate that are left open, whichever way unmeasured runs had gone. */
  most_gain: number | null;
  most_loss: number | null;
  /** Null unless every run measured it. */
  tokens: Extra | null;
  usd: Extra | null;
  sentence: string;
  /** The figures that the sentence rests on. */
  detail: string;
}

type Decided = Omit<Answer, "sentence" | "detail">;

/** What an answer rests on. In each pair, the arm with the skill comes first. */
export interface Grounds {
  rates: [number, number];
  cases: number;
  test: Comparison;
  loads: Tally & { isEnough: boolean };
  /** The runs that are unmeasured, or that failed after the harness had hindered them. */
  unmeasured: number;
  /** The runs of the arm without the skill that failed after the harness had hindered them. They count as failures. */
  hinderedWithout: number;
  obstacle: string | undefined;
  /** Null unless different models answered the arms. */
  models: [string[], string[]] | null;
  /** Whether the skill is the only difference between the arms. */
  isSkillAlone: boolean;
  /** The chance that the comparison's interval misses, which is lower at an early look of a sequential trial. */
  level: number;
  skills: number;
  isReused: boolean;
  /** The arms whose work the pairwise judge was shown to prefer. Null if it does not compare these two. */
  preferred: string[] | null;
  rehearsal: boolean;
}

/** A bound that is wider than this rules out nothing worth saying. */
const WIDEST_BOUND = 0.7;

export function wordAnswer(answer: Decided, grounds: Grounds): Pick<Answer, "sentence" | "detail"> {
  const judged = (grounds.preferred ?? []).map((arm) => `The pairwise judge prefers the work of "${arm}".`);
  return { sentence: [writeSentence(answer, grounds), ...judged].join(" "), detail: writeDetail(answer, grounds) };
}

/** Under the answer "as well", the comparison that it rests on says what it rules out, and not "cannot tell". */
export function restateComparison(test: Comparison, answer: Answer | null | undefined): Comparison {
  if (answer?.verdict !== "as-well" || test.verdict !== "inconclusive" || test.excludes_zero) return test;
  const sentence = `No difference between "${answer.arm}" and "${answer.over}" was shown (${describeScope(test)}), and ${describeRuledOut(answer)}.`;
  return { ...test, sentence };
}

export const describeRuledOut = ({ arm, margin }: Decided): string =>
  `a lead of ${formatPoints(margin)} or more for "${arm}" is ruled out`;

const formatPoints = (share: number): string => formatEffect(Math.abs(share), "points").replace("+", "");
export const formatBound = (share: number): string => plural(Math.max(0, Math.ceil(share * 100 - 1e-9)), "point");

function writeSentence(answer: Decided, grounds: Grounds): string {
  const { verdict, arm, over, most_gain, most_loss } = answer;
  const { test, loads, obstacle, models, isSkillAlone, skills, rehearsal } = grounds;
  const [skill, it, s] = skills > 1 ? ["skills", "them", ""] : ["skill", "it", "s"];
  const model = rehearsal ? "the stand-in" : "this model";
  const [own, other] = models?.map((names) => clip(joinSome(names, 2), 80)) ?? [`"${arm}"`, `"${over}"`];
  const [withIt, without] = [`${own} with the ${skill}`, `${other} without the ${skill}`];
  const cases = test.test === "fisher" ? " on this prompt" : test.cases || test.tags ? " in the cases compared" : "";
  // An answer rests on passes, which are only a part of what a trial with a pairwise question measures.
  const scope = grounds.preferred ? ` on the checks${cases}` : cases;
  const by = `by ${formatPoints(test.difference ?? 0)}${scope}`;
  const price = describePrice(answer, grounds);

  if (verdict === "helps")
    return isSkillAlone
      ? `The ${skill} help${s} ${model}, ${by}${price}.`
      : `${withIt} does better than ${other} without ${it}, ${by}${price}.`;
  if (verdict === "harms")
    return isSkillAlone
      ? `The ${skill} ${s ? "does" : "do"} harm: ${model} does better without ${it}, ${by}${price}.`
      : `${without} does better than ${own} with ${it}, ${by}${price}.`;
  if (verdict === "as-well")
    return isSkillAlone
      ? `T${model.slice(1)} does as well without the ${skill}${scope}${price}.`
      : `${without} does as well as ${own} with ${it}${scope}${price}.`;
  if (verdict === "not-loaded")
    return `This trial cannot tell whether the ${skill} help${s}: "${arm}" was seen to load ${it} in time in ${loads.hits} of ${plural(loads.runs, "run")}.`;

  const question = isSkillAlone || obstacle ? `the ${skill} help${s}` : `${without} does as well as ${own} with ${it}`;
  if (obstacle) return `This trial cannot tell whether ${question}: ${obstacle}.`;
  const ends = [most_gain, most_loss].flatMap((bound, index) => {
    if (bound === null || bound > WIDEST_BOUND) return [];
    const word = (
      isSkillAlone ? ["a gain of", "a loss of"] : ["that the first is behind by", "that the first is ahead by"]
    )[index];
    return `${word} more than ${formatBound(bound)}`;
  });
  return `This trial cannot tell whether ${question}${scope}.${ends.length > 0 ? ` It rules out ${ends.join(", and ")}.` : ""}`;
}

/** The price is that of the arm that the sentence favours. */
function orient({ verdict }: Decided, extra: Extra): Extra {
  if (verdict !== "as-well" && verdict !== "harms") return extra;
  const invert = (difference: number): number => 1 / (1 + difference) - 1;
  const [low, high] = extra.interval;
  return { ...extra, difference: invert(extra.difference), interval: [invert(high), invert(low)] };
}

/** Between two models tokens do not say what a run costs, so the cost is given too. A rehearsal's amounts are made up. */
function listAmounts(answer: Decided, { models, rehearsal }: Grounds): [unit: "tokens" | "money", Extra][] {
  if (rehearsal) return [];
  const amounts = [["tokens", answer.tokens] as const, ["money", models && answer.usd] as const];
  return amounts.flatMap(([unit, extra]) => (extra ? [[unit, orient(answer, extra)]] : []));
}

/** Names only an amount whose own interval excludes zero. */
function describePrice(answer: Decided, grounds: Grounds): string {
  const parts = listAmounts(answer, grounds).flatMap(([unit, { difference, excludes_zero }]) => {
    const way = difference > 0 ? "more" : unit === "tokens" ? "fewer" : "less";
    const size = formatEffect(Math.abs(difference), "ratio").replace("+", "");
    return excludes_zero && size !== "0%" ? `${size} ${way} ${unit}` : [];
  });
  return parts.length > 0 ? `, for ${parts.join(" and ")}` : "";
}

function writeDetail(answer: Decided, grounds: Grounds): string {
  const { verdict, arm, over, host, margin, most_gain, tokens } = answer;
  const { rates, cases, test, loads, unmeasured, hinderedWithout, obstacle, isReused, rehearsal } = grounds;
  const [own, other] = rates.map((rate) => formatValue("pass", rate));
  const where = `${plural(cases, "case")}${host ? ` on ${host}` : test.pool ? " with hosts pooled" : ""}`;
  const checks = test.measure === "hard_pass" ? " by the hard checks" : "";
  const isFinding = verdict === "helps" || verdict === "harms";
  const payer = verdict === "as-well" || verdict === "harms" ? over : arm;
  const amounts = listAmounts(answer, grounds).map(([unit, extra]) => {
    const [change, range] = [formatEffect(extra.difference, "ratio"), formatRange({ ...extra, scale: "ratio" })];
    const what = unit === "tokens" ? "Tokens" : "Cost";
    return extra.excludes_zero
      ? `${what} in "${payer}": ${change} (95% interval ${range}).`
      : cases < FEWEST_CASES
        ? `The cases are too few to show a difference in ${what.toLowerCase()}.`
        : `No difference in ${what.toLowerCase()} was shown.`;
  });
  const needed = countTiedCasesNeeded(margin, grounds.level);
  const isOpen = verdict === "cannot-tell" && !obstacle;
  return [
    `In ${where}, "${arm}" passed ${own}${checks} and "${over}" ${other}.`,
    verdict === "as-well" &&
      `"As well" means that ${describeRuledOut(answer)}: it is at most ${formatBound(most_gain ?? 0)}.`,
    verdict === "as-well" &&
      Math.max(...rates) < 0.5 &&
      "Both arms failed most of their runs, so make sure that the checks can pass.",
    isFinding && !loads.isEnough && `"${arm}" loaded in time in only ${loads.hits} of ${plural(loads.runs, "run")}.`,
    verdict === "helps" &&
      hinderedWithout > 0 &&
      `The trial's set-up may be why ${plural(hinderedWithout, "run")} of "${over}" failed, as a note says.`,
    ...amounts,
    !tokens && cases > 1 && !obstacle && !rehearsal && "Tokens are not compared, since some runs did not measure them.",
    isOpen &&
      unmeasured > 0 &&
      `That allows for ${plural(unmeasured, "run")} that ${unmeasured === 1 ? "was" : "were"} unmeasured, or hindered by the harness.`,
    isOpen &&
      cases < needed &&
      rates[0] - rates[1] < margin &&
      `To show that "${over}" does as well, within ${formatPoints(margin)}, usually takes ${needed} cases or more.`,
    isReused && "Some of the runs were reused, and so not interleaved.",
  ]
    .filter(Boolean)
    .join(" ");
}
