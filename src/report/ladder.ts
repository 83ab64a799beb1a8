// Listed, loaded, followed, helped: on which rung does the skill fail, and what might mend it?

import type { Verdict } from "../model/record.ts";
import { clip, some } from "../model/text.ts";
import type { Manifest } from "../results/manifest.ts";
import type { Rate } from "../stats/rate.ts";
import type { Comparison } from "./comparisons.ts";
import { effectText } from "./figures.ts";
import { SLACK } from "./gates.ts";
import { hasSkill } from "./hypotheses.ts";
import type { Row } from "./rows.ts";

export const RUNGS = ["listed", "loaded", "followed", "helped"] as const;

export interface Rung {
  /** `unclear`: measured, and the trial cannot tell. */
  state: "holds" | "fails" | "unclear" | "unmeasured";
  /** A few words, fit for a table's cell. */
  text: string;
  advice: string | null;
}

export interface Ladder extends Record<(typeof RUNGS)[number], Rung> {
  host: string;
  arm: string;
  first_failing: (typeof RUNGS)[number] | null;
  /** What to try next. */
  advice: string | null;
}

/** The rate at which a rung holds, unless a gate of the trial's sets another. */
const BAR = 0.8;

/** The rungs that can be unclear, by how much their advice matters. */
const DOUBTS = ["loaded", "helped", "followed"] as const;

const UNMEASURED: Rung = { state: "unmeasured", text: "-", advice: null };

export function ladderOf(row: Row, manifest: Manifest, comparisons: readonly Comparison[]): Ladder {
  const { host, arm } = row;
  const kind = manifest.trial.hosts.find(({ name }) => name === host)?.host;
  const gates = manifest.trial.gates.filter(
    ({ cases, tags, hosts, ...gate }) =>
      gate.arm === arm && !cases && !tags && (!hosts || hosts.some((name) => name === host || name === kind)),
  );
  const reaches: Reaches = (measure, { rate }) => {
    const boundOf = (rule: string): number | null =>
      gates.find((gate) => gate.rule === rule && gate.measure === measure)?.bound ?? null;
    const most = manifest.trial.observe.some(({ name }) => name === measure) ? boundOf("at_most") : null;
    const least = boundOf("at_least") ?? (most === null ? BAR : 0);
    return rate === null || (rate >= least - SLACK && rate <= (most ?? 1) + SLACK);
  };
  const listing = manifest.listings.find((one) => one.host === host && one.arm === arm);
  const isNameOnly = Boolean(listing?.name_only.length);
  const helped = helpedOf(
    row,
    comparisons.map((one) => skillFirst(one, manifest)),
  );
  const judged = gates.filter(({ over }) => over === null).map(({ measure }) => measure);
  const followed = followedOf(row, judged, reaches);
  // A baseline is not meant to climb.
  const isBaseline = !row.has_skill && helped.state === "unmeasured";
  const rungs = {
    listed:
      row.has_skill && listing
        ? { state: "holds" as const, text: isNameOnly ? "name only" : "yes", advice: null }
        : UNMEASURED,
    loaded: row.has_skill ? loadedOf(row, isNameOnly, reaches) : UNMEASURED,
    followed: isBaseline ? { ...UNMEASURED, text: followed.text } : followed,
    helped,
  };
  const first = RUNGS.find((name) => rungs[name].state === "fails") ?? null;
  const advised = first ?? DOUBTS.find((name) => rungs[name].state === "unclear");
  return { host, arm, ...rungs, first_failing: first, advice: advised ? rungs[advised].advice : null };
}

type Reaches = (measure: string, rate: Pick<Rate, "rate">) => boolean;

const ADVICE: Partial<Record<Verdict, string>> = {
  missed:
    "Open the description with when to use the skill, in the words that such prompts use. `skilltrial tune` tries wordings for you.",
  late: 'It is opened after the work has begun. Say "before ..." in the description, or try an arm with a line of `instructions`.',
  partial:
    "It loads, and its page is not read. Make reading that page its first step, or move what matters into SKILL.md.",
  "loaded-no-moment": "The moment never came. See whether the prompt and the workspace lead to it.",
  "missed-no-moment": "The moment never came. See whether the prompt and the workspace lead to it.",
  misfired: "It loads where it should not. Narrow the description, and say what it is not for.",
};

function loadedOf({ trigger, loaded, clean, verdicts }: Row, isNameOnly: boolean, reaches: Reaches): Rung {
  const [measure, rate] = trigger.runs > 0 ? (["trigger", trigger] as const) : (["loaded", loaded] as const);
  const misfires = clean.runs - clean.hits;
  if (rate.runs + clean.runs === 0)
    return verdicts.unknown > 0
      ? { state: "unclear", text: "unknown", advice: "`skilltrial show` says why a run's verdict is unknown." }
      : UNMEASURED;
  const text = [
    rate.runs > 0 ? `${rate.hits}/${rate.runs}` : "",
    misfires > 0 || rate.runs === 0 ? `${misfires}/${clean.runs} misfired` : "",
  ]
    .filter(Boolean)
    .join(", ");
  if (reaches(measure, rate))
    return reaches("clean", clean)
      ? { state: "holds", text, advice: null }
      : { state: "fails", text, advice: ADVICE.misfired ?? null };
  const [cause = "missed"] = (Object.keys(ADVICE) as Verdict[])
    .filter((one) => one !== "misfired")
    .sort((a, b) => verdicts[b] - verdicts[a]);
  const byName =
    "This host shows only the skill's name. Make the name say when to use it, or try an arm with a line of `instructions`.";
  return { state: "fails", text, advice: cause === "missed" && isNameOnly ? byName : (ADVICE[cause] ?? null) };
}

/** An observation may be of a wanted deed or an unwanted one. Only a gate says which, and those are `judged`. */
function followedOf({ followed, checks }: Row, judged: readonly string[], reaches: Reaches): Rung {
  const observed = followed.filter(({ runs }) => runs > 0);
  const steps = [
    ...observed.filter(({ name }) => judged.includes(name)),
    ...checks
      .filter(({ dimension, measured }) => dimension === "process" && measured > 0)
      .map(({ name, passed, measured }) => ({ name, hits: passed, runs: measured, rate: passed / measured })),
  ];
  const [weakest] = steps.sort(
    (a, b) => Number(reaches(a.name, a)) - Number(reaches(b.name, b)) || (a.rate ?? 0) - (b.rate ?? 0),
  );
  const shown = weakest ?? observed[0];
  if (!shown) return UNMEASURED;
  const text = `${clip(shown.name, 24)} ${shown.hits}/${shown.runs}`;
  if (!weakest) {
    const advice = `Nothing says whether ${clip(shown.name, 48)} is wanted. To have it judged, make it a check, or give it a gate.`;
    return { state: "unclear", text, advice };
  }
  const failing = steps.filter((step) => !reaches(step.name, step)).map(({ name }) => name);
  if (failing.length === 0) return { state: "holds", text, advice: null };
  return {
    state: "fails",
    text,
    advice: `The agent falls short on ${some(failing, 3)}. Make that an early, explicit rule, or enforce it with a hook.`,
  };
}

/** Where the baseline is not the first arm, a comparison may put it over the skill. The ladder is the skill's to climb. */
function skillFirst(test: Comparison, { trial }: Manifest): Comparison {
  const has = (name: string): boolean => trial.arms.some((arm) => arm.name === name && hasSkill(arm, trial.cases));
  if (has(test.arm) || !has(test.over)) return test;
  const { arm, over, values, difference, verdict } = test;
  return {
    ...{ ...test, arm: over, over: arm, values: { arm: values.over, over: values.arm } },
    difference: difference && -difference,
    verdict: verdict === "inconclusive" ? verdict : verdict === "better" ? "worse" : "better",
  };
}

function helpedOf({ host, arm }: Row, comparisons: readonly Comparison[]): Rung {
  const own = comparisons.filter(
    (one) => one.arm === arm && (one.host ?? host) === host && /^(pass|hard_pass)$/.test(one.measure),
  );
  const test = own.find(({ cases, tags }) => !cases && !tags) ?? own[0];
  if (!test || test.difference === null) return UNMEASURED;
  const scope = test.test === "fisher" ? ", this prompt only" : test.cases || test.tags ? ", in some cases" : "";
  const size = `${effectText(test.difference, test.scale)} over ${clip(test.over, 24)}${scope}${test.pool ? ", hosts pooled" : ""}`;
  if (test.verdict === "better") return { state: "holds", text: size, advice: null };
  if (test.verdict === "worse")
    return {
      state: "fails",
      text: size,
      advice: `It does worse than ${test.over}. Read the runs of the cases that it lost, with \`skilltrial show\`.`,
    };
  const advice =
    (test.values.over ?? 0) >= 0.9
      ? `${test.over} already passes nearly everything, which leaves no room to help. Add harder cases.`
      : "To tell whether it helps, add cases: they buy more than repeats. `skilltrial plan` shows how many.";
  return { state: "unclear", text: `cannot tell (${effectText(test.difference, test.scale)})`, advice };
}
