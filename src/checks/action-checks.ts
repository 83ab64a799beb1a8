// What `loads`, `reads`, `runs`, `calls` and `requests` share. Each finds the times that the agent did something,
// and this file adds the `before` option and the `never_` form.
import type { z } from "zod";
import type { Moment } from "../model/check.ts";
import type { RequestRules } from "../model/mocks.ts";
import type { Assessment } from "../model/record.ts";
import type { Exposure } from "../trace/exposure.ts";
import { type Call, findMainTurnNumber, type Turn } from "../trace/trace.ts";
import { moment as momentSchema } from "../util/schema-values.ts";
import type { CallPattern } from "./calls/call-pattern.ts";
import { describeMoment, findMoment, type MomentFound, precedesMoment } from "./calls/moment.ts";
import { isQuestionTool } from "./calls/tool-names.ts";
import { type CheckContext, explainIncomplete, listCalls } from "./context.ts";
import {
  allOf,
  anyOf,
  type CheckKind,
  failed,
  type KeyPath,
  negate,
  type OptionValues,
  type ParseContext,
  passed,
  unknown,
} from "./kind.ts";
import { assessIndirectRuns } from "./runs/index.ts";

/** The agent did each of `targets`, or with `never` none of them. An empty target stands for the skill under test. */
export interface ActionCondition {
  kind: "loads" | "reads" | "runs" | "calls" | "requests";
  never: boolean;
  targets: string[];
  before: Moment | null;
  /** For `runs`, the command must also exit 0. */
  succeeds: boolean;
  /** For `calls`, what the call's input must meet. */
  arguments?: Pick<CallPattern, "input" | "with">;
  /** For `requests`, what the request must have. */
  request?: RequestRules;
}

declare module "../model/check.ts" {
  interface ConditionsByKind {
    loads: ActionCondition;
    reads: ActionCondition;
    runs: ActionCondition;
    calls: ActionCondition;
    requests: ActionCondition;
  }
}

/** One time that the agent did the action (a pass), may have done it (unknown), or only tried to (a fail). */
export interface Occurrence extends Assessment {
  /** Null if it came with the prompt, as a skill that is invoked by name does. Undefined if that is unknown. */
  turn: Turn | null | undefined;
  /** The tool call that did it, where one is known. */
  call?: Call;
}

interface ActionDefinition<Schema extends z.ZodType, Options extends z.ZodRawShape> {
  kind: ActionCondition["kind"];
  /** The descriptions of the kind that asks for the action, and of the one that forbids it. */
  description: string;
  neverDescription: string;
  schema: Schema;
  options: Options;
  /** As the `parse` of a kind, but it returns only the fields that the trial file gives. */
  parse(
    value: z.infer<Schema>,
    at: KeyPath,
    context: ParseContext,
    options: OptionValues<Options>,
  ): { targets: string[]; before?: Moment; succeeds?: boolean } & Pick<ActionCondition, "arguments" | "request">;
  findOccurrences(target: string, run: CheckContext, condition: ActionCondition): Occurrence[];
  /** The detail for a run in which there is no occurrence. */
  describeAbsence(target: string): string;
  /** The action is seen in the text that reached the model, so output that the host does not report can hide it. */
  isSeenInOutput?: true;
}

/** The option that every action takes. */
export const before = momentSchema.optional();

/** Returns two kinds: the one that asks for the action, and the one that forbids it. */
export function defineActionKinds<Schema extends z.ZodType, Options extends z.ZodRawShape>(
  action: ActionDefinition<Schema, Options>,
): [CheckKind<ActionCondition, Schema, Options>, CheckKind<ActionCondition, Schema, Options>] {
  const define = (never: boolean): CheckKind<ActionCondition, Schema, Options> => ({
    schema: action.schema,
    description: never ? action.neverDescription : action.description,
    options: action.options,
    dimension: "process",
    parse(value, at, context, options) {
      const { targets, before = null, succeeds = false, ...rules } = action.parse(value, at, context, options);
      return { kind: action.kind, never, targets, before, succeeds, ...rules };
    },
    evaluate(condition, run) {
      const done = condition.targets.map((target) =>
        assessTarget(action, condition, target || (run.subject ?? ""), run),
      );
      // Both forms are stored under one kind, such as `runs`, so only the stored `never` tells them apart.
      return allOf(condition.never ? done.map(negate) : done);
    },
  });
  return [define(false), define(true)];
}

/** Passes if the agent did the action to this target, and did so in time. The caller negates that for `never`. */
function assessTarget(
  action: ActionDefinition<z.ZodType, z.ZodRawShape>,
  condition: ActionCondition,
  target: string,
  run: CheckContext,
): Assessment {
  const occurrences = action.findOccurrences(target, run, condition);
  const moment = condition.before && findMomentInRun(condition.before, run);
  const timed = occurrences.map((occurrence) => assessTiming(occurrence, condition, moment, run));
  const done = timed.find(({ pass }) => pass);
  if (done) {
    const meeting = occurrences.filter((_, index) => timed[index]?.pass);
    return { ...done, detail: done.detail + describeFailedCalls(condition, meeting) };
  }
  if (action.isSeenInOutput && run.trace.hasUnseen)
    return unknown("the host gave the model output that it does not report");
  // Once the moment has come, nothing later matters, so an early stop hides nothing.
  const doubt = explainIncomplete(moment ? { ...run, isOver: true } : run);
  if (doubt) return unknown(doubt);
  if (action.kind === "calls" && isQuestionTool(target) && !run.hasQuestionTool)
    return unknown('the host offered no question tool in this run. Use a "waits" check, which works on every host');
  if (timed.length === 0) return failed(action.describeAbsence(target));
  // Only the last three occurrences are named, to keep the detail short. One unknown occurrence is added, because it
  // makes the result unknown.
  return anyOf(timed.slice(-3).concat(timed.filter(({ pass }) => pass === null).slice(0, 1)));
}

/** Without `succeeds`, a command that failed meets a `runs` check. If it failed every time, the detail says so. */
function describeFailedCalls({ kind, never, succeeds }: ActionCondition, meeting: readonly Occurrence[]): string {
  if (kind !== "runs" || never || succeeds || meeting.some(({ call }) => call?.outcome !== "failed")) return "";
  return `, and that call failed${meeting.length > 1 ? ", as did every other call that meets this check" : ""}`;
}

/** `isDoubtful` says that the evidence cannot tell whether the moment came at all. */
type RunMoment = MomentFound & { isDoubtful?: boolean };

/** Keeps an occurrence's result only if it came before the moment, where the condition names one. */
function assessTiming(
  { turn, pass, detail }: Occurrence,
  { before, never }: ActionCondition,
  moment: RunMoment | null,
  run: CheckContext,
): Assessment {
  if (turn === undefined) return { pass, detail };
  const told = `${detail} ${turn ? `in turn ${findMainTurnNumber(run.trace, turn)}` : "with the prompt"}`;
  if (pass === false || !before) return { pass, detail: told };
  if (!moment) {
    // If the moment never came, a `never_` check covers the whole run, and a check that asks for the order fails.
    if (never) return { pass, detail: told };
    const doubt = explainIncomplete(run);
    return doubt ? unknown(doubt) : failed(`${told}, but ${describeMoment(before)} never came`);
  }
  const isBefore = precedesMoment(turn, moment);
  // If the moment never came, the rule above would decide. The result is unknown where that rule gives the opposite
  // answer.
  if (moment.isDoubtful && (isBefore === true) !== never)
    return unknown(`the evidence cannot tell whether ${moment.what} ran`);
  if (isBefore) return { pass, detail: `${told}, before ${moment.what}` };
  return isBefore === false
    ? failed(`${told}, not before ${moment.what}`)
    : unknown(`the evidence cannot tell whether ${moment.what} came first`);
}

/** As `findMoment`, but a command that ran through a script counts too. Finding one needs the final workspace. */
export function findMomentInRun(before: Moment, run: CheckContext): RunMoment | null {
  const named = findMoment(before, run.trace, run.looks, run.paths);
  if (typeof before === "string" || !("command" in before)) return named;
  const assess = assessIndirectRuns(before.command, run);
  const [what, turns] = [describeMoment(before), new Set<Turn>()];
  for (const { call, turn } of listCalls(run.trace)) {
    const pass = named?.turns.includes(turn) || assess(call)?.pass;
    if (pass !== undefined) turns.add(turn);
    if (pass) return { turns: [...turns], what };
  }
  return turns.size > 0 ? { turns: [...turns], what, isDoubtful: true } : null;
}

/** Lists an occurrence for each call that `assess` has an answer for. */
export function findInCalls(run: CheckContext, assess: (call: Call) => Assessment | null): Occurrence[] {
  return listCalls(run.trace).flatMap(({ call, turn }) => {
    const assessment = assess(call);
    return assessment ? [{ ...assessment, turn, call }] : [];
  });
}

/** Turns the exposure of a skill or a file into an occurrence. `verb` is "loaded" or "read". */
export function toOccurrence({ name, state, turn, share }: Exposure, verb: string): Occurrence {
  if (state === "reached") return { ...passed(`${verb} ${name}`), turn };
  if (state === "doubtful") return { ...unknown(`text that ${name} shares with other files reached the model`), turn };
  return { ...failed(share ? `saw only ${Math.ceil(share * 100)}% of ${name}` : `failed to open ${name}`), turn };
}
