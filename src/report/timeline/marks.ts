// Finds the turns of the events that a timeline marks: loads, page reads, the first edit, the moment and blocked connections.
import { formatPercent } from "../../analysis/format.ts";
import type { RunPaths } from "../../checks/calls/commands.ts";
import { describeMoment, findMoment } from "../../checks/calls/moment.ts";
import { MAIN } from "../../model/event.ts";
import type { AttemptOutcome, Look } from "../../model/job.ts";
import type { RunRecord, SkillUse } from "../../model/record.ts";
import type { Arm, Case, Expectation } from "../../model/trial.ts";
import { findFirstEdit } from "../../trace/edits.ts";
import type { Exposure } from "../../trace/exposure.ts";
import type { Trace, Turn } from "../../trace/trace.ts";
import { hasSkill } from "../../trial/hypotheses.ts";
import { joinSome } from "../../util/text.ts";
import type { Mark } from "./model.ts";

/** What could be read of a run's evidence. */
export interface TimelineEvidence {
  trace: Trace;
  outcome: AttemptOutcome;
  looks: readonly Look[];
  exposures: readonly Exposure[];
  required: ReadonlySet<string>;
  paths: RunPaths;
}

/** A mark has no turn if it came with the prompt, or if only the record knows of it. */
export type PlacedMark = Mark & { turn: Turn | null };

const VIA = { tool: "by the skill tool", injection: "by the host", read: "by reading it" } as const;

export function placeMarks(
  record: RunRecord,
  expectation: Expectation | null,
  seen: TimelineEvidence | null,
): PlacedMark[] {
  const findExposedTurn = (kind: Exposure["kind"], name: string): Turn | undefined =>
    seen?.exposures.find((one) => one.kind === kind && one.name === name)?.turn ?? undefined;
  const loads = record.skills.map((use): PlacedMark => {
    const turn =
      findExposedTurn("skill", use.name) ??
      seen?.trace.turns.find(({ agent, number }) => agent === MAIN && number === use.turn);
    const when = turn ? "" : use.turn === 0 ? ", with the prompt" : `, in turn ${use.turn}`;
    return { kind: use.failed ? "no-load" : "load", text: describeLoad(use) + when, turn: turn ?? null };
  });
  const pages = record.pages.map((page): PlacedMark => {
    const text = seen?.required.has(page) ? `${page}, a required page` : page;
    return { kind: "page", text, turn: findExposedTurn("page", page) ?? null };
  });
  const edit = seen && findFirstEdit(seen.trace, seen.looks);
  const moment =
    seen && expectation?.should_trigger && findMoment(expectation.before, seen.trace, seen.looks, seen.paths);
  const recalled: PlacedMark[] =
    !moment && record.moment_turn !== null
      ? [{ kind: "moment", text: `in turn ${record.moment_turn}`, turn: null }]
      : [];
  return [
    ...loads,
    ...pages,
    ...(seen ? markBlocked(seen) : []),
    ...(edit ? markEachTurn(edit.turns, "edit", joinSome(edit.paths, 3)) : []),
    ...(moment
      ? markEachTurn(moment.turns, "moment", `${moment.what}; only a load in an earlier turn is in time`)
      : recalled),
  ];
}

/**
 * Marks the turn during which each address was first refused. A refusal gets no mark if no turn, or more than one, was
 * under way. Without the wire, the times of turns are the host's own, and too rough for this.
 */
export function markBlocked({ trace, outcome }: Pick<TimelineEvidence, "trace" | "outcome">): PlacedMark[] {
  const { blocked = [], blocked_at: times = [] } = outcome;
  if (trace.evidence !== "wire") return [];
  // A turn that only waits for sub-agents lasts through all of theirs.
  const working = trace.turns.filter(
    ({ calls }) => calls.length === 0 || calls.some(({ action }) => action.kind !== "delegate"),
  );
  return blocked.flatMap((address, index): PlacedMark[] => {
    const at = times[index];
    if (at === undefined) return [];
    const [turn, other] = working.filter(({ startedAt, endedAt }) => startedAt <= at && at <= (endedAt ?? at));
    return turn && !other ? [{ kind: "blocked", text: `the sandbox refused a connection to ${address}`, turn }] : [];
  });
}

function markEachTurn(turns: readonly Turn[], kind: Mark["kind"], text: string): PlacedMark[] {
  const doubt =
    turns.length > 1
      ? `; it is marked in ${turns.length} turns, since the evidence does not show which of them made it`
      : "";
  return turns.map((turn) => ({ kind, text: text + doubt, turn }));
}

function describeLoad({ name, share, failed, via, subagent }: SkillUse): string {
  const seen = share ? `${formatPercent(share)} of its body` : failed ? "" : "share unknown";
  const how = failed ? `was ${via === "tool" ? "called" : "opened"}, and too little reached the model` : VIA[via];
  return `${name} ${how}${subagent ? ", in a sub-agent" : ""}${seen && ` (${seen})`}`;
}

export function describeExpected(one: Case, arm: Arm | undefined): string | null {
  const [expectation, skill] = [one.expectation, one.skill?.name];
  if (!expectation) return null;
  const { should_trigger, before, then_reads } = expectation;
  if (!should_trigger) return skill ? `Expected: ${skill} is not loaded.` : "Expected: no skill is loaded.";
  const isPlacebo = arm?.skills.some(({ name, altered }) => name === skill && altered === "placebo");
  const lack = isPlacebo ? " This arm has a placebo in its place." : " This arm does not install it.";
  const aside = arm && !hasSkill(arm, [one]) ? lack : "";
  const pages = then_reads.length > 0 ? `, and ${then_reads.join(" or ")} is read,` : "";
  return `Expected: ${skill ?? "the skill"} is loaded${pages} before ${describeMoment(before)}.${aside}`;
}
