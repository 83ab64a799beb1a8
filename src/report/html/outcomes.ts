// Says what happened in a run, as the values by which the HTML report's outcome filter and its links find the run.
import { wasBlocked } from "../../analysis/blocked.ts";
import { wasLeftWaiting } from "../../analysis/conversations.ts";
import { findBaseMeasure, readMeasure } from "../../analysis/measures.ts";
import { hasUnmatched } from "../../analysis/mocks.ts";
import { listFirstLoaded } from "../../analysis/rows.ts";
import { type RunRecord, VERDICTS } from "../../model/record.ts";
import type { Trial } from "../../model/trial.ts";
import type { Results } from "../../results/read.ts";
import { isWanted } from "../sections/triggers.ts";
import { makePairReader } from "../timeline/pairs.ts";

/** What a cell and a run's line say besides their result, since the result alone would hide it. */
export const ASIDES = {
  "not-loaded": "not loaded",
  timeout: "timed out",
  blocked: "blocked",
  unmatched: "lacked a mock",
  unanswered: "left waiting",
};

/** The filter's fixed choices, in order. */
export const OUTCOME_LABELS: Record<string, string> = {
  wrong: "anything wrong",
  ...{ passed: "passed", failed: "failed", error: "error", unknown: "unknown", missing: "not run" },
  unloaded: "no load expected",
  ...ASIDES,
  ...Object.fromEntries(VERDICTS.map((verdict) => [verdict, verdict])),
  "wrong-load": "any fault in loading",
  "not-followed": "not followed",
  "failed-check": "failed any check",
  "false-claim": "false claim",
  lost: "lost to the other arm",
};

/** The choices that name something are written `KIND:NAME`. These are the labels of the kinds. */
export const OUTCOME_KINDS: Record<string, string> = {
  check: "failed",
  yes: "observed",
  no: "not observed",
  taken: "taken by",
};

export function makeOutcomeReader(results: Results): (record: RunRecord, hasSkill: boolean) => string[] {
  const { trial, rehearsal } = results.manifest;
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  const expected = new Set(
    trial.cases.filter((one) => one.expectation?.should_trigger).map(({ skill }) => skill?.name),
  );
  const readPairs = makePairReader(results);
  return (record, hasSkill) => {
    const { trigger, status, should_trigger, observed = {} } = record;
    const one = cases.get(record.case);
    const subject = one?.skill?.name;
    const loaded = readMeasure("loaded", record);
    const failed = status === "error" ? [] : record.checks.filter(({ pass }) => pass === false);
    const isUnloaded = hasSkill && should_trigger === null && loaded === false;
    // The ladder counts such a run only if the skill has no positive case, and in a rehearsal only if it has a script.
    const isCounted = !expected.has(subject) && (!rehearsal || Object.hasOwn(one?.scripts ?? {}, record.arm));
    const isAstray = trigger !== null && trigger !== "unknown" && !isWanted(trigger);
    const wrong = Object.entries({
      timeout: status === "timeout",
      "wrong-load": (isUnloaded && isCounted) || trigger === "misfired" || (hasSkill && isAstray),
      "not-followed":
        failed.some(({ dimension }) => dimension === "process") || (hasSkill && breaksGate(record, trial)),
      "failed-check": record.pass === false || failed.length > 0,
      "false-claim": record.false_claim,
      lost: readPairs(record).some(({ outcome }) => outcome === "loss"),
      blocked: wasBlocked(record),
      unmatched: hasUnmatched(record),
      unanswered: wasLeftWaiting(record),
    }).flatMap(([value, isSo]) => (isSo ? value : []));
    const canBeTaken = hasSkill && subject !== undefined && should_trigger !== false && loaded !== null;
    const first = canBeTaken ? listFirstLoaded(record, subject, trial.routers ?? []) : [];
    return [
      ...(wrong.length > 0 || status === "error" ? ["wrong", ...wrong] : []),
      ...(isUnloaded ? ["not-loaded"] : []),
      ...(trigger ? [trigger] : []),
      ...failed.map(({ name }) => `check:${name}`),
      ...Object.entries(observed).flatMap(([name, held]) => (held === null ? [] : `${held ? "yes" : "no"}:${name}`)),
      ...(first.some((name) => name === subject) ? [] : first.map((name) => `taken:${name}`)),
    ];
  };
}

/** Whether an observation went the way that a gate on the run's arm counts against it. */
function breaksGate({ arm, observed = {} }: RunRecord, { gates }: Trial): boolean {
  return gates.some((gate) => gate.arm === arm && !gate.over && observed[gate.measure] === (gate.rule === "at_most"));
}

/** The outcomes of the runs that fail each rung of the ladder, the likeliest first. */
export const RUNG_OUTCOMES = {
  listed: ["wrong-load"],
  loaded: ["wrong-load"],
  followed: ["not-followed"],
  helped: ["failed-check", "lost"],
};

/** The outcomes of the runs that leave a trial incomplete. */
export const UNFINISHED = ["error", "missing"];

const AGAINST = new Map([
  ["pass", "failed-check"],
  ["hard_pass", "failed-check"],
  ["trigger", "wrong-load"],
  ["loaded", "wrong-load"],
  ["clean", "misfired"],
]);

/** The outcomes that may be those of the runs which count against a gate or a comparison, the likeliest first. */
export function listOutcomesAgainst(question: { measure: string; pairwise?: true; rule?: string }): string[] {
  const { measure, pairwise, rule } = question;
  if (pairwise) return ["lost"];
  if (measure === "false_claim") return ["false-claim"];
  if (rule === "at_most") return [`yes:${measure}`];
  const known = AGAINST.get(findBaseMeasure(measure));
  return known ? [known] : [`no:${measure}`, `check:${measure}`];
}
