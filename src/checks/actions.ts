// `loads`, `reads`, `runs`, `calls`, and each with `never_`.
import type { DeedCondition, Moment } from "../model/check.ts";
import type { Assessment } from "../model/record.ts";
import { effectsOf } from "../trace/shell/index.ts";
import type { Sighting } from "../trace/sightings.ts";
import { type Call, mainTurn, precedes, type Turn } from "../trace/trace.ts";
import { describeMoment, findMoment, type MomentFound } from "./calls/moment.ts";
import { isTool } from "./calls/tool-names.ts";
import { allOf, anyOf, blindSpot, type Conduct, callsIn, failed, held, negated, unknown } from "./context.ts";
import { assessIndirectRuns, assessRuns } from "./runs/index.ts";

/** One time that the agent did it, may have, or only tried to. */
interface Occasion extends Assessment {
  turn: Turn | null;
}

export function checkDeeds(condition: DeedCondition, run: Conduct): Assessment {
  const assessments = condition.targets.map((target) => did(condition, target || (run.subject ?? ""), run));
  return allOf(condition.never ? assessments.map(negated) : assessments);
}

const VERBS = { loads: "loaded", reads: "read", runs: "ran", calls: "called" } as const;

function did(condition: DeedCondition, target: string, run: Conduct): Assessment {
  const { kind, before, never } = condition;
  const occasions = occasionsOf(condition, target, run);
  const moment = before && findMomentOfRun(before, run);
  const timed = occasions.map(({ turn, pass, detail }): Assessment => {
    const told = `${detail} ${turn ? `in turn ${mainTurn(run.trace, turn)}` : "with the prompt"}`;
    if (pass === false || !before) return { pass, detail: told };
    if (!moment) {
      const absent = `${told}, but ${describeMoment(before)} never came`;
      // A run that never gets to its moment has not done things in the right order. Nor is it let off a `never_`.
      if (never) return { pass, detail: told };
      const blind = blindSpot(run);
      return blind ? unknown(blind) : failed(absent);
    }
    const earlier = moment.turns.filter((candidate) => precedes(turn, candidate)).length;
    // A moment that may never have come would fail one kind of check, and widen the other to the whole run.
    const isBefore = earlier === moment.turns.length;
    if (moment.isDoubtful && isBefore !== never) return unknown(`the evidence cannot tell whether ${moment.what} ran`);
    if (isBefore) return { pass, detail: `${told}, before ${moment.what}` };
    return earlier === 0
      ? failed(`${told}, not before ${moment.what}`)
      : unknown(`the evidence cannot tell whether ${moment.what} came first`);
  });
  const done = timed.find(({ pass }) => pass);
  if (done) return done;
  const isHidden = run.trace.hasUnseen && (kind === "loads" || kind === "reads");
  const blind = isHidden
    ? "the host gave the model output that it does not report"
    : blindSpot(moment ? { ...run, isOver: true } : run);
  if (blind) return unknown(blind);
  const name = kind === "runs" ? `\`${target}\`` : target;
  return timed.length > 0
    ? anyOf(timed.slice(-3).concat(timed.filter(({ pass }) => pass === null).slice(0, 1)))
    : failed(`never ${VERBS[kind]} ${name}`);
}

/** Once a run is over, a command that it ran through a script can be its moment too. */
function findMomentOfRun(before: Moment, run: Conduct): (MomentFound & { isDoubtful?: boolean }) | null {
  const named = findMoment(before, run.trace, run.looks, run.paths);
  if (typeof before === "string" || !("command" in before)) return named;
  const assess = assessIndirectRuns(before.command, run);
  const [what, turns] = [describeMoment(before), new Set<Turn>()];
  for (const { call, turn } of callsIn(run.trace)) {
    const pass = named?.turns.includes(turn) || assess(call)?.pass;
    if (pass !== undefined) turns.add(turn);
    if (pass) return { turns: [...turns], what };
  }
  return turns.size > 0 ? { turns: [...turns], what, isDoubtful: true } : null;
}

function occasionsOf({ kind, succeeds }: DeedCondition, target: string, run: Conduct): Occasion[] {
  if (kind === "loads") {
    const wanted = target.slice(target.lastIndexOf(":") + 1);
    return run.skills
      .filter((one) => one.kind === "skill" && [target, wanted].includes(one.name))
      .map((one) => sighted(one, "loaded"));
  }
  const calls = callsIn(run.trace);
  const each = (judge: (call: Call) => Assessment | null): Occasion[] =>
    calls.flatMap(({ call, turn }) => {
      const assessment = judge(call);
      return assessment ? [{ ...assessment, turn }] : [];
    });
  if (kind === "calls") return each((call) => (isTool(call, target) ? called(call, target) : null));
  if (kind === "runs") return each(assessRuns(target, succeeds, run));
  const { sightings, isUnwatched } = run.files(target);
  const opened = each(({ action, outcome }) => {
    const paths =
      action.kind === "shell"
        ? effectsOf(action.command, action.cwd).reads
        : action.kind === "read"
          ? [action.path]
          : [];
    const path = outcome === "ok" && paths.find(isUnwatched);
    return path ? held(`read ${path}`) : null;
  });
  return [...sightings.map((one) => sighted(one, "read")), ...opened];
}

function sighted({ name, state, turn, share }: Sighting, verb: string): Occasion {
  if (state === "reached") return { ...held(`${verb} ${name}`), turn };
  if (state === "doubtful") return { ...unknown(`text that ${name} shares with other files reached the model`), turn };
  return { ...failed(share ? `saw only ${Math.ceil(share * 100)}% of ${name}` : `failed to open ${name}`), turn };
}

function called({ outcome }: Call, name: string): Assessment {
  if (outcome === null) return unknown(`a call of ${name} was still open`);
  return outcome === "ok"
    ? held(`called ${name}`)
    : failed(`a call of ${name} ${outcome === "denied" ? "was refused" : "failed"}`);
}
