// Decides a run's trigger verdict: whether the skill under test was loaded before the moment that the case names.
import type { RunPaths } from "../checks/calls/commands.ts";
import { describeMoment, findMoment, type MomentFound, precedesMoment } from "../checks/calls/moment.ts";
import type { Look } from "../model/job.ts";
import type { Verdict } from "../model/record.ts";
import type { Expectation } from "../model/trial.ts";
import { findUnansweredQuestion } from "../trace/conversation.ts";
import { listEditedPaths } from "../trace/edits.ts";
import type { Exposure } from "../trace/exposure.ts";
import { findAnswerTurn, findMainTurnNumber, hasGaps, type Trace, type Turn } from "../trace/trace.ts";

/** What the verdict is decided from. The run may still be under way. */
export interface RunSoFar {
  trace: Trace;
  looks: readonly Look[];
  exposures: readonly Exposure[];
  /** The name of the skill under test. A negative case may be about several. */
  subjects: readonly string[];
  /** The pages that `then_reads` names. */
  required: ReadonlySet<string>;
  /** The run's paths, for a moment that names one of the skill's scripts. */
  paths?: RunPaths;
}

export interface TriggerResult {
  verdict: Verdict;
  reason: string;
  /** True once nothing that the agent does can change whether the run counts as fired, or as clean. */
  settled: boolean;
  momentTurn: number | null;
}

type Decision = Omit<TriggerResult, "momentTurn">;

const settled = (verdict: Verdict, reason: string): Decision => ({ verdict, reason, settled: true });
const unsettled = (reason: string): Decision => ({ verdict: "unknown", reason, settled: false });

export const LOAD_MAY_BE_UNSEEN = "part of the host's output was not understood, so a load may have gone unseen";
const UNSEEN = "the host gave the model output that it does not report, so a load may have gone unseen";
const DOUBT = "its text reached the model, but the prompt, the workspace or another skill holds the same text";

/** Early stop and scoring both call this, so a stop that comes late costs tokens but never changes the verdict. */
export function decideTrigger(expectation: Expectation, run: RunSoFar): TriggerResult {
  const moment = expectation.should_trigger ? findMoment(expectation.before, run.trace, run.looks, run.paths) : null;
  let decision = expectation.should_trigger ? decidePositiveCase(expectation, run, moment) : decideNegativeCase(run);
  // A load that was seen did happen. Every other verdict rests on having seen every call.
  if (decision.verdict !== "fired" && decision.verdict !== "misfired") {
    if (hasGaps(run)) decision = unsettled(LOAD_MAY_BE_UNSEEN);
    else if (run.trace.hasUnseen) decision = unsettled(UNSEEN);
    else if (!moment || moment.what === describeMoment("answer"))
      decision = explainMissingAnswer(run.trace) ?? decision;
  }
  if (!decision.settled && run.trace.conversation?.ending === "cannot-tell")
    decision = unsettled("the simulated user could not answer, so the run ended too soon to tell");
  const [turn, other] = moment?.turns ?? [];
  return { ...decision, momentTurn: turn && !other ? findMainTurnNumber(run.trace, turn) : null };
}

/** A host may end normally though its model never answered. The verdict is then open: a load might still have come. */
function explainMissingAnswer(trace: Trace): Decision | null {
  const turn = findAnswerTurn(trace);
  if (!turn || turn.structured) return null;
  // A conversation may end while the agent waits for its question tool.
  if (trace.conversation && turn.calls.length > 0 && findUnansweredQuestion(trace)) return null;
  if (turn.calls.some(({ nested }) => !nested))
    return unsettled("the host ended the run while the model was still making calls, as it does when they repeat");
  return turn.text.trim() === "" ? unsettled("the model's last reply was empty") : null;
}

function decideNegativeCase({ trace, exposures, subjects }: RunSoFar): Decision {
  const own = exposures.filter(({ kind, name }) => kind === "page" || subjects.includes(name));
  const reached = own.find(({ state }) => state === "reached");
  if (reached) {
    const what = reached.kind === "page" ? `read ${reached.name}` : "loaded";
    return settled("misfired", `${what} ${describeWhen(trace, reached)}`);
  }
  // A doubtful page is ignored, because the agent may rightly have read the workspace's copy of it.
  if (own.some(({ kind, state }) => kind === "skill" && state === "doubtful")) return unsettled(DOUBT);
  return findAnswerTurn(trace)
    ? settled("clean", "ended with no load")
    : unsettled("did not end, and had no load so far");
}

function decidePositiveCase(expectation: Expectation, run: RunSoFar, moment: MomentFound | null): Decision {
  const { trace, exposures, subjects, required } = run;
  const seen = exposures.filter(({ state }) => state !== "tried");
  const load = seen.find(({ kind, name }) => kind === "skill" && subjects.includes(name));
  const pages = seen.filter(({ kind, name }) => kind === "page" && required.has(name));
  const needsPage = expectation.then_reads.length > 0;
  if (load?.state === "doubtful") return unsettled(DOUBT);

  if (!moment) {
    const name = describeMoment(expectation.before);
    if (findAnswerTurn(trace)) {
      if (!load) return settled("missed-no-moment", `not loaded, and ${name} never came`);
      return settled("loaded-no-moment", `loaded ${describeWhen(trace, load)}, but ${name} never came`);
    }
    // The default moment always comes, so a load is in time once a look shows that nothing had changed by then.
    const inTime = ({ state, turn }: Exposure): boolean => state === "reached" && isUneditedAfter(turn, run);
    if (expectation.before === "default" && load && inTime(load) && (!needsPage || pages.some(inTime))) {
      return settled("fired", `loaded ${describeWhen(trace, load)}, before any edit`);
    }
    return unsettled(`did not reach ${name}`);
  }

  // If the order cannot be known now, more of the run will not reveal it.
  const unordered = settled("unknown", `the evidence cannot tell whether ${moment.what} came first`);
  const momentText = `${moment.what} in turn ${findMainTurnNumber(trace, moment.turns[0] ?? null)}`;
  const isBeforeMoment = ({ turn }: Exposure): boolean | null => precedesMoment(turn, moment);
  if (!load) {
    // A load in the moment's own turn is late, so `missed` waits for that turn's end.
    const over = moment.turns.every((turn) => turn.endedAt !== null);
    const caveat = trace.end ? "" : "; the run was stopped before its end, so a later load would not show";
    return over
      ? settled("missed", `not loaded before ${momentText}${caveat}`)
      : unsettled(`the turn of ${moment.what} did not end`);
  }
  const loaded = `loaded ${describeWhen(trace, load)}`;
  if (isBeforeMoment(load) === null) return unordered;
  if (!isBeforeMoment(load)) return settled("late", `${loaded}, not before ${momentText}`);
  if (!needsPage || pages.some((page) => page.state === "reached" && isBeforeMoment(page))) {
    return settled("fired", `${loaded}, before ${momentText}`);
  }
  if (pages.some((page) => isBeforeMoment(page) === null)) return unordered;
  if (pages.some((page) => isBeforeMoment(page))) return settled("unknown", `a required page: ${DOUBT}`);
  return settled("partial", `${loaded}, but no required page was read before ${momentText}`);
}

/** Whether the first look after `turn` found no edit. */
function isUneditedAfter(turn: Turn | null, { looks, trace }: RunSoFar): boolean {
  // An injection counts once the model has begun to answer it: until then the request may yet be refused.
  if (turn === null) return trace.turns.length > 0;
  const next = looks.find((look) => look.at >= (turn.endedAt ?? Number.POSITIVE_INFINITY));
  return next !== undefined && listEditedPaths(next, trace).length === 0;
}

function describeWhen(trace: Trace, { turn, subagent }: Exposure): string {
  return turn === null
    ? "with the prompt"
    : `${subagent ? "by a sub-agent " : ""}in turn ${findMainTurnNumber(trace, turn)}`;
}
