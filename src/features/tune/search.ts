// The search: measure the original, race the candidates on the training cases, and test the winner on the held-out
// ones. It is pure, since the caller's backend makes the runs and proposals.
import { mean } from "../../stats/distributions.ts";
import { comparePooledRates, type Effect } from "../../stats/effect.ts";
import { computeHitRate, type Tally } from "../../stats/rate.ts";
import { adjustForLooks, type Decision, decide, findLevel, type Look } from "../../stats/sequential.ts";
import { ALPHA } from "../../stats/sign-flip.ts";
import { groupBy, groupByValue, sum } from "../../util/lists.ts";
import { countOnSide, type SplitCase, type SplitSide } from "./split.ts";

export const ORIGINAL = "original";

/** The result of one run. */
export interface TuneRun {
  wording: string;
  case: string;
  host: string;
  /** Whether a positive case fired or a negative one misfired. Null (an error or unknown) is in no figure. */
  triggered: boolean | null;
}

/** Rates averaged over cases. Each is null if no run was measured. */
interface Rates {
  fired: number | null;
  misfired: number | null;
}

export interface SearchStage {
  side: SplitSide;
  wordings: readonly string[];
  /** The round of the race, from 1. Null for a stage that uses the trial's own repeats. */
  round: number | null;
  /** The round of a sequential test, from 1. It sets the repeats of the positive cases alone. */
  look?: Look;
}

/** A case that ought to load another skill, its `owner`. A run of it has `triggered` if the tuned skill loaded. */
export interface SiblingCase {
  id: string;
  owner: string;
}

/** How the winner and the original did on the siblings' cases. */
interface SiblingResult {
  /** How much more often the winner loaded on them. Null if that was not measured. */
  taken: Effect | null;
  /** The siblings whose prompts the winner takes. If there are any, it is not better. */
  taken_from: string[];
}

/** A training prompt on which the original went wrong in `wrong` of `runs` measured runs. */
export interface FailedPrompt {
  prompt: string;
  positive: boolean;
  wrong: number;
  runs: number;
}

export interface TuneBackend {
  /** Runs a stage, and returns all of its runs, including those of earlier rounds. */
  measure(stage: SearchStage): Promise<readonly TuneRun[]>;
  /** Returns the names of the candidates that are fit to race, the preferred first. */
  propose(failures: readonly FailedPrompt[]): Promise<readonly string[]>;
}

interface RaceResult extends Rates {
  wording: string;
  /** How many rounds it ran. */
  rounds: number;
  /** How often it loaded on the siblings' cases, if there are any. */
  taken?: number | null;
}

export interface SearchResult {
  outcome: "better" | "not-better" | "no-miss" | "no-candidate" | "unmeasured";
  /** The original's rates on the training cases. */
  baseline: Rates;
  race: RaceResult[];
  winner: string | null;
  /** The winner over the original, on the held-out positives and negatives. */
  trigger: Effect | null;
  misfires: Effect | null;
  misfires_rose: boolean;
  /** The round after which the test ended. `trigger` allows for all the looks. Absent if the test had only one. */
  look?: Look;
  /** How many held-out runs measured nothing. */
  unknown: { original: number; winner: number };
  /** How many of the original's positive training runs measured nothing. */
  training_unknown?: number;
  /** What the unknown runs of the test could change. If set, nothing is applied. */
  undecided?: "gain" | "misfires" | "siblings" | null;
  /** It is absent if no sibling has a case, or no winner was tested. */
  siblings?: SiblingResult;
}

/** With `thorough`, every stage is run even if the original never misses. */
export async function searchWordings(
  cases: readonly SplitCase[],
  backend: TuneBackend,
  { thorough = false, siblings = [] }: { thorough?: boolean; siblings?: readonly SiblingCase[] } = {},
): Promise<SearchResult> {
  const training = cases.filter(({ side }) => side === "training");
  const first = await backend.measure({ side: "training", wordings: [ORIGINAL], round: null });
  const baseline = computeRates(ORIGINAL, training, first);
  const positives = new Set(training.filter(({ positive }) => positive).map(({ id }) => id));
  const training_unknown = first.filter((run) => run.triggered === null && positives.has(run.case)).length;
  const untested = { baseline, race: [], winner: null, trigger: null, misfires: null, misfires_rose: false };
  const early = (outcome: SearchResult["outcome"]): SearchResult => ({
    outcome,
    ...untested,
    unknown: { original: 0, winner: 0 },
    training_unknown,
    undecided: null,
  });
  if (baseline.fired === null) return early("unmeasured");
  const failures = listFailedPrompts(training, first);
  if (!thorough && !failures.some(({ positive }) => positive)) return early("no-miss");

  const siblingCases = siblings.map(
    (one, group): SiblingNegative => ({ ...one, prompt: "", positive: false, side: "held-out", group }),
  );
  const { winner, race } = await runRace(await backend.propose(failures), training, siblingCases, backend);
  if (winner === undefined) return early("no-candidate");

  const heldOut = cases.filter(({ side }) => side === "held-out");
  const { runs: last, look } = await runTest(winner, heldOut, siblingCases, backend);
  const testGain = (runs: readonly TuneRun[]): Effect | null => {
    const gain = testWinner(winner, heldOut, runs, true, findLevel(look, 2));
    return gain && { ...gain, p: adjustForLooks(gain.p, look, 1), p_floor: adjustForLooks(gain.p_floor, look, 1) };
  };
  const trigger = testGain(last);
  const misfires = testWinner(winner, heldOut, last, false);
  const countUnknown = (name: string): number =>
    last.filter(({ wording, triggered }) => wording === name && triggered === null).length;
  // With every negative unknown, a wording that loads everywhere would pass.
  const lacksMisfireRate = misfires === null && heldOut.some(({ positive }) => !positive);
  const assume = (hasTriggered: boolean): TuneRun[] => fillUnknown(last, hasTriggered);
  const testMisfires = (hasTriggered: boolean): Effect | null =>
    testWinner(winner, heldOut, assume(hasTriggered), false);
  const taken_from = listSiblingsTakenFrom(winner, siblingCases, assume(false));
  const couldTake = listSiblingsTakenFrom(winner, siblingCases, assume(true)).length > 0;
  const hasLost = (trigger !== null && trigger.p > ALPHA) || taken_from.length > 0;
  const outcome = hasLost ? "not-better" : trigger === null || lacksMisfireRate ? "unmeasured" : "better";
  const misfires_rose = hasRisen(misfires) && hasRisen(testMisfires(false));
  const couldRise = !misfires_rose && (hasRisen(misfires) || hasRisen(testMisfires(true)));
  const isGainSure = (testGain(assume(false))?.p ?? 1) <= ALPHA;
  return {
    ...{ outcome, baseline, race, winner, trigger, misfires, misfires_rose, training_unknown },
    ...(look.rounds > 1 && { look }),
    undecided:
      outcome !== "better" ? null : !isGainSure ? "gain" : couldRise ? "misfires" : couldTake ? "siblings" : null,
    ...(siblingCases.length > 0 && { siblings: { taken: testWinner(winner, siblingCases, last, false), taken_from } }),
    unknown: { original: countUnknown(ORIGINAL), winner: countUnknown(winner) },
  };
}

/** Gives each unknown run a result: `hasTriggered` if it is the winner's, and the opposite if it is the original's. */
function fillUnknown(runs: readonly TuneRun[], hasTriggered: boolean): TuneRun[] {
  return runs.map((run) =>
    run.triggered === null ? { ...run, triggered: (run.wording !== ORIGINAL) === hasTriggered } : run,
  );
}

const TEST_ROUNDS = 4;

/** How many rounds the test may take. With too few positives for an early round to show a gain, it has just one. */
export function countTestRounds(cases: readonly SplitCase[]): number {
  const smallestP = 0.5 ** countOnSide(cases, "held-out", true);
  return smallestP <= findLevel({ round: 1, rounds: TEST_ROUNDS }, 1) ? TEST_ROUNDS : 1;
}

/** How many runs a held-out positive cell that has `repeats` in the trial has had at this look. */
export function repeatsAtLook(repeats: number, { round, rounds }: Look): number {
  return rounds > 1 ? round * Math.ceil(repeats / 2) : repeats;
}

/** Runs the held-out cases, and then more rounds of the positive ones until the test is decided. */
async function runTest(
  winner: string,
  heldOut: readonly SplitCase[],
  siblingCases: readonly SiblingNegative[],
  backend: TuneBackend,
): Promise<{ runs: readonly TuneRun[]; look: Look }> {
  const [rounds, cases] = [countTestRounds(heldOut), countOnSide(heldOut, "held-out", true)];
  for (let round = 1; ; round++) {
    const look = { round, rounds, cases };
    const runs = await backend.measure({ side: "held-out", wordings: [ORIGINAL, winner], round: null, look });
    const against = fillUnknown(runs, false);
    const decideOn = (own: readonly TuneRun[]): Decision => {
      const gain = testWinner(winner, heldOut, own, true);
      return gain ? decide(gain.p, look, 1) : "futile";
    };
    if (round === rounds || listSiblingsTakenFrom(winner, siblingCases, against).length > 0) return { runs, look };
    const decision = decideOn(runs);
    if (decision === "futile" || (decision === "found" && decideOn(against) === "found")) return { runs, look };
  }
}

/** Any rise counts, because with only a few negatives no rise could be significant. */
const hasRisen = (misfires: Effect | null): boolean => (misfires?.difference ?? 0) > 1e-9;

/** A sibling's case, which is run as a negative case of the tuned skill. */
type SiblingNegative = SplitCase & SiblingCase;

/** A rise this large on one sibling's prompts counts even if falls on the others' make up for it. */
const LARGE_RISE = 0.3;

/** Lists the siblings on whose cases the winner loads more than the original. Other cases cannot offset that. */
function listSiblingsTakenFrom(
  winner: string,
  siblingCases: readonly SiblingNegative[],
  runs: readonly TuneRun[],
): string[] {
  const measureRise = (cases: readonly SiblingNegative[]): number =>
    testWinner(winner, cases, runs, false)?.difference ?? 0;
  const least = measureRise(siblingCases) > 1e-9 ? 1e-9 : LARGE_RISE;
  return [...groupByValue(siblingCases, ({ owner }) => owner)].flatMap(([owner, own]) =>
    measureRise(own) > least ? owner : [],
  );
}

function listFailedPrompts(training: readonly SplitCase[], seen: readonly TuneRun[]): FailedPrompt[] {
  const byCase = groupBy(seen, (run) => run.case);
  return training.flatMap(({ id, prompt, positive }) => {
    const { hits, runs } = tallyTriggered(byCase.get(JSON.stringify(id)) ?? []);
    const wrong = positive ? runs - hits : hits;
    return wrong > 0 ? [{ prompt, positive, wrong, runs }] : [];
  });
}

function tallyTriggered(runs: readonly TuneRun[]): Tally {
  const measured = runs.filter(({ triggered }) => triggered !== null);
  return { hits: measured.filter(({ triggered }) => triggered).length, runs: measured.length };
}

/** Groups the measured runs of positives or of negatives by case, then by cell. Near-duplicates are one case. */
function groupByCase(cases: readonly SplitCase[], runs: readonly TuneRun[], positive: boolean): TuneRun[][][] {
  const groups = new Map(cases.filter((one) => one.positive === positive).map(({ id, group }) => [id, group]));
  const measured = runs.filter((run) => run.triggered !== null && groups.has(run.case));
  return [...groupBy(measured, (run) => groups.get(run.case)).values()].map((own) => [
    ...groupBy(own, (run) => [run.case, run.host]).values(),
  ]);
}

function computeRates(wording: string, cases: readonly SplitCase[], runs: readonly TuneRun[]): Rates {
  const own = runs.filter((run) => run.wording === wording);
  const rate = (positive: boolean): number | null => {
    const rates = groupByCase(cases, own, positive).map((cells) => mean(cells.map(tallyTriggered).map(computeHitRate)));
    return rates.length > 0 ? mean(rates) : null;
  };
  return { fired: rate(true), misfired: rate(false) };
}

/** Tests the winner over the original, one-sided and paired by case. Null if no case was measured with both. */
function testWinner(
  winner: string,
  cases: readonly SplitCase[],
  runs: readonly TuneRun[],
  positive: boolean,
  level = ALPHA,
): Effect | null {
  const tallyFor = (wording: string, cell: readonly TuneRun[]): Tally =>
    tallyTriggered(cell.filter((run) => run.wording === wording));
  const pairs = groupByCase(cases, runs, positive)
    .map((cells) => cells.map((cell) => ({ arm: tallyFor(winner, cell), over: tallyFor(ORIGINAL, cell) })))
    .map((cells) => cells.filter(({ arm, over }) => arm.runs > 0 && over.runs > 0))
    .filter((cells) => cells.length > 0);
  if (pairs.length === 0) return null;
  // By default a lone case would get Fisher's test, which says nothing about other prompts.
  return comparePooledRates(pairs, "greater", {
    hostsAlike: true,
    level,
    statistic: pairs.length === 1 ? computeHitRate : undefined,
  });
}

/** Lists how many candidates run in each round. Each drops the worst third, so close contenders get most runs. */
export function listRoundSizes(candidates: number): number[] {
  return candidates < 2 ? [] : [candidates, ...listRoundSizes(candidates - Math.max(1, Math.floor(candidates / 3)))];
}

/** How many runs each round adds to a cell that has `repeats` in the trial. */
export function repeatsInRound(repeats: number): number {
  return Math.max(1, Math.floor(repeats / 2));
}

async function runRace(
  candidates: readonly string[],
  training: readonly SplitCase[],
  siblingCases: readonly SiblingNegative[],
  backend: TuneBackend,
): Promise<{ winner: string | undefined; race: RaceResult[] }> {
  const owners = [...groupByValue(siblingCases, ({ owner }) => owner).values()];
  // The score is rounded, so that floating-point error does not break a tie.
  const computeScore = ({ wording, fired, misfired }: RaceResult, seen: readonly TuneRun[]): number => {
    // Each sibling counts as much as the skill itself, so that many untouched ones do not hide the one that loses.
    const taken = sum(owners.map((own) => computeRates(wording, own, seen).misfired ?? 0));
    return Math.round(((fired ?? -2 - owners.length) - (misfired ?? 0) - taken) * 1e9);
  };
  const sizes = listRoundSizes(candidates.length);
  const race = new Map<string, RaceResult>();
  let racing = candidates;
  for (let round = 1; round <= sizes.length; round++) {
    const seen = await backend.measure({ side: "training", wordings: racing, round });
    const standings = racing.map((wording) => ({
      wording,
      rounds: round,
      ...computeRates(wording, training, seen),
      ...(siblingCases.length > 0 && { taken: computeRates(wording, siblingCases, seen).misfired }),
    }));
    for (const raced of standings) race.set(raced.wording, raced);
    const kept = standings.sort((a, b) => computeScore(b, seen) - computeScore(a, seen)).slice(0, sizes[round] ?? 1);
    racing = racing.filter((name) => kept.some(({ wording }) => wording === name));
  }
  return { winner: racing[0], race: [...race.values()] };
}
