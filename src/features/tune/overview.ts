// Splits the cases, and works out the warnings and the most runs that the user is shown before anything is spent.
import { decodeText } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { sum } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";
import { countTestRounds, listRoundSizes, repeatsAtLook, repeatsInRound } from "./search.ts";
import { countOnSide, normalizeWords, type SplitCase, type SplitSide, splitCases } from "./split.ts";
import type { SplitHistory } from "./split-history.ts";
import type { TuneState } from "./state.ts";
import type { TuneSubject } from "./subject.ts";

/** With fewer held-out positives than ENOUGH, a 30-point gain is often missed. Under FEWEST, p cannot reach 0.05. */
const [ENOUGH, FEWEST] = [8, 5];

export interface TuneOverview {
  skill: string;
  hosts: string[];
  skipped_hosts: TuneState["hosts"]["skipped"];
  /** The counts treat near-duplicates as one case. */
  split: Record<"training" | "held_out", { positives: number; negatives: number; cases: string[] }>;
  /** The cases of other skills, which a wording must not take. It is absent if there are none. */
  sibling_cases?: string[];
  /** The runs needed if no stage ends early and none is retried, including those of an earlier invocation. */
  most_runs: { baseline: number; race: number; held_out: number; total: number };
  warnings: string[];
}

export function assignSides(subject: TuneSubject, share: number, seed: number, history: SplitHistory): SplitCase[] {
  const given = subject.cases.map(({ id, prompt, expectation }) => ({
    id,
    prompt,
    positive: expectation?.should_trigger === true,
  }));
  // The proposer reads the skill, and so has seen any prompt that the skill quotes.
  const words = normalizeWords(decodeText(subject.bytes));
  const quoted = given
    .filter(({ prompt }) => words.includes(normalizeWords(prompt)))
    .map(({ prompt }) => ({ prompt, side: "training" as const }));
  const cases = splitCases(given, share, seed, [...history.settled, ...quoted]);
  const lacking = (["held-out", "training"] as const).find((side) => countOnSide(cases, side, true) === 0);
  if (!lacking) return cases;
  const rules =
    "Near-duplicates count as one, and a prompt that SKILL.md quotes or that was trained on is not held out";
  const message = `leaves no ${lacking} positive case. ${rules}. Add prompts that ought to load the skill, in different words: ${Math.ceil(ENOUGH / share)} in all is a good start.`;
  throw new InputError({ place: "the trial", message });
}

export function listSplitWarnings(cases: readonly SplitCase[], share: number, used: readonly SplitCase[]): string[] {
  const positives = countOnSide(cases, "held-out", true);
  const warnings: string[] = [];
  if (positives < ENOUGH) {
    const cost =
      positives < FEWEST
        ? `no wording can be shown better on fewer than ${FEWEST}`
        : "with so few a real gain is often missed";
    warnings.push(
      `Only ${plural(positives, "held-out positive")} will test the winner, and ${cost}. Add prompts that ought to load the skill, until ${ENOUGH} are held out.`,
    );
  }
  if (Math.abs(positives - share * (positives + countOnSide(cases, "training", true))) > 1) {
    warnings.push(
      `The held-out share is not the ${Math.round(share * 100)}% that was aimed at: a prompt keeps its side from an earlier tuning, and one that SKILL.md quotes is used for training.`,
    );
  }
  if (used.length > 0) {
    const ids = joinSome(used.map(({ id }) => id));
    warnings.push(
      `${plural(used.length, "held-out case")} used before, by another tuning (${ids}). Each reuse is another chance of a false "better". Replace them with new prompts.`,
    );
  }
  if (countOnSide(cases, "held-out", false) === 0)
    warnings.push(
      'No held-out case is negative, so a wording that loads everywhere would pass. Add "should_trigger: false" cases.',
    );
  return warnings;
}

export function buildOverview(
  { skill, cells, siblings }: TuneSubject,
  { cases, hosts, warnings }: TuneState,
  candidates: number,
): TuneOverview {
  const summarizeSide = (side: SplitSide): TuneOverview["split"]["training"] => ({
    positives: countOnSide(cases, side, true),
    negatives: countOnSide(cases, side, false),
    cases: cases.filter((one) => one.side === side).map(({ id }) => id),
  });
  const parts = { training: summarizeSide("training"), held_out: summarizeSide("held-out") };
  const repeatsIn = (ids: readonly string[]): number[] =>
    cells.filter((cell) => hosts.kept.includes(cell.host) && ids.includes(cell.case)).map(({ repeats }) => repeats);
  const training = repeatsIn(parts.training.cases);
  const siblingRepeats = siblings.cells.filter((cell) => hosts.kept.includes(cell.host)).map(({ repeats }) => repeats);
  const heldOut = (positive: boolean): number[] =>
    repeatsIn(cases.filter((one) => one.side === "held-out" && one.positive === positive).map(({ id }) => id));
  const rounds = countTestRounds(cases);
  const tested = heldOut(true).map((repeats) => repeatsAtLook(repeats, { round: rounds, rounds }));
  const most = {
    baseline: sum(training),
    race: sum([...training, ...siblingRepeats].map(repeatsInRound)) * sum(listRoundSizes(candidates)),
    held_out: 2 * sum([...tested, ...heldOut(false), ...siblingRepeats]),
  };
  return {
    skill: skill.name,
    hosts: hosts.kept,
    skipped_hosts: hosts.skipped,
    split: parts,
    ...(siblingRepeats.length > 0 && { sibling_cases: siblings.cases.map(({ id }) => id) }),
    most_runs: { ...most, total: sum(Object.values(most)) },
    warnings,
  };
}
