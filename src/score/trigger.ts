import type { RunPaths } from "../checks/calls/commands.ts";
import { describeMoment, findMoment, type MomentFound } from "../checks/calls/moment.ts";
import type { Look } from "../model/job.ts";
import type { Verdict } from "../model/record.ts";
import type { Expectation } from "../model/trial.ts";
import { editsAt } from "../trace/edits.ts";
import type { Exposure } from "../trace/exposure.ts";
import { answerTurn, hasGaps, mainTurn, precedes, type Trace, type Turn } from "../trace/trace.ts";

/** A run so far, or a whole one. */
export interface RunSoFar {
  trace: Trace;
  looks: readonly Look[];
  exposures: readonly Exposure[];
  /** The name of the skill under test. A negative case may be about several. */
  subjects: readonly string[];
  /** The pages that `then_reads` names. */
  required: ReadonlySet<string>;
  /** For a moment that names one of the skill's scripts. */
  paths?: RunPaths;
}

export interface Judgement {
  verdict: Verdict;
  reason: string;
  /** Nothing that the agent might still do can change whether this run counts as fired, or as clean. */
  settled: boolean;
  momentTurn: number | null;
}

type Decision = Omit<Judgement, "momentTurn">;

const settled = (verdict: Verdict, reason: string): Decision => ({ verdict, reason, settled: true });
const open = (reason: string): Decision => ({ verdict: "unknown", reason, settled: false });

export const NOT_UNDERSTOOD = "part of the host's output was not understood, so a load may have gone unseen";
const UNSEEN = "the host gave the model output that it does not report, so a load may have gone unseen";
const DOUBT = "its text reached the model, but the prompt, the workspace or another skill holds the same text";

/** Early stop and scoring both ask this, so a slow stop costs tokens and never the verdict. */
export function judgeTrigger(expectation: Expectation, run: RunSoFar): Judgement {
  const moment = expectation.should_trigger ? findMoment(expectation.before, run.trace, run.looks, run.paths) : null;
  let finding = expectation.should_trigger ? positive(expectation, run, moment) : negative(run);
  // A load that was seen did happen. Every other verdict rests on having seen every call.
  if (finding.verdict !== "fired" && finding.verdict !== "misfired") {
    if (hasGaps(run)) finding = open(NOT_UNDERSTOOD);
    else if (run.trace.hasUnseen) finding = open(UNSEEN);
    else if (!moment || moment.what === describeMoment("answer")) finding = lackOfAnswer(run.trace) ?? finding;
  }
  const [turn, other] = moment?.turns ?? [];
  return { ...finding, momentTurn: turn && !other ? mainTurn(run.trace, turn) : null };
}

/** A host may end normally though its model never answered. Then the run does not show that no load would have come. */
function lackOfAnswer(trace: Trace): Decision | null {
  const turn = answerTurn(trace);
  if (!turn || turn.structured) return null;
  if (turn.calls.some(({ nested }) => !nested))
    return open("the host ended the run while the model was still making calls, as it does when they repeat");
  return turn.text.trim() === "" ? open("the model's last reply was empty") : null;
}

function negative({ trace, exposures, subjects }: RunSoFar): Decision {
  const own = exposures.filter(({ kind, name }) => kind === "page" || subjects.includes(name));
  const reached = own.find(({ state }) => state === "reached");
  if (reached) {
    return settled(
      "misfired",
      `${reached.kind === "page" ? `read ${reached.name}` : "loaded"} ${when(trace, reached)}`,
    );
  }
  // A page that the workspace holds too is the workspace's to read.
  if (own.some(({ kind, state }) => kind === "skill" && state === "doubtful")) return open(DOUBT);
  return answerTurn(trace) ? settled("clean", "ended with no load") : open("did not end, and had no load so far");
}

function positive(expectation: Expectation, run: RunSoFar, moment: MomentFound | null): Decision {
  const { trace, exposures, subjects, required } = run;
  const seen = exposures.filter(({ state }) => state !== "tried");
  const load = seen.find(({ kind, name }) => kind === "skill" && subjects.includes(name));
  const pages = seen.filter(({ kind, name }) => kind === "page" && required.has(name));
  const needsPage = expectation.then_reads.length > 0;
  if (load?.state === "doubtful") return open(DOUBT);

  if (!moment) {
    const name = describeMoment(expectation.before);
    if (answerTurn(trace)) {
      if (!load) return settled("missed-no-moment", `not loaded, and ${name} never came`);
      return settled("loaded-no-moment", `loaded ${when(trace, load)}, but ${name} never came`);
    }
    // The default moment always comes, so a load is in time once a look shows that nothing had changed by then.
    const inTime = ({ state, turn }: Exposure): boolean => state === "reached" && isWitnessed(turn, run);
    if (expectation.before === "default" && load && inTime(load) && (!needsPage || pages.some(inTime))) {
      return settled("fired", `loaded ${when(trace, load)}, before any edit`);
    }
    return open(`did not reach ${name}`);
  }

  // Where the order cannot be known, more of the run will not tell.
  const unordered = settled("unknown", `the evidence cannot tell whether ${moment.what} came first`);
  const then = `${moment.what} in turn ${mainTurn(trace, moment.turns[0] ?? null)}`;
  const order = ({ turn }: Exposure): boolean | null => {
    const before = moment.turns.filter((candidate) => precedes(turn, candidate)).length;
    return before === moment.turns.length ? true : before === 0 ? false : null;
  };
  if (!load) {
    // A load in the moment's own turn is late, so `missed` waits for that turn's end.
    const over = moment.turns.every((turn) => turn.endedAt !== null);
    const caveat = trace.end ? "" : "; the run was stopped before its end, so a later load would not show";
    return over ? settled("missed", `not loaded by ${then}${caveat}`) : open(`the turn of ${moment.what} did not end`);
  }
  const loaded = `loaded ${when(trace, load)}`;
  if (order(load) === null) return unordered;
  if (!order(load)) return settled("late", `${loaded}, not before ${then}`);
  if (!needsPage || pages.some((page) => page.state === "reached" && order(page))) {
    return settled("fired", `${loaded}, before ${then}`);
  }
  if (pages.some((page) => order(page) === null)) return unordered;
  if (pages.some((page) => order(page))) return settled("unknown", `a required page: ${DOUBT}`);
  return settled("partial", `${loaded}, but no required page was read before ${then}`);
}

function isWitnessed(turn: Turn | null, { looks, trace }: RunSoFar): boolean {
  // An injection counts once the model has begun to answer it: until then the request may yet be refused.
  if (turn === null) return trace.turns.length > 0;
  const next = looks.find((look) => look.at >= (turn.endedAt ?? Number.POSITIVE_INFINITY));
  return next !== undefined && editsAt(next, trace).length === 0;
}

function when(trace: Trace, { turn, subagent }: Exposure): string {
  return turn === null ? "with the prompt" : `${subagent ? "by a sub-agent " : ""}in turn ${mainTurn(trace, turn)}`;
}
