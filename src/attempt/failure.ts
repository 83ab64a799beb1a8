// Decides whether an attempt failed and why. A failure is the host's, the provider's or ours, never a task done badly.
import { type Fault, type FaultKind, MAIN } from "../model/event.ts";
import type { AttemptOutcome, Job } from "../model/job.ts";
import type { RunError, Status } from "../model/record.ts";
import type { Call, Trace } from "../trace/trace.ts";
import { clip } from "../util/text.ts";

/** What went wrong in an attempt. `silent` is a model that never answered; `harness` is our own failure. */
export interface Failure {
  kind: FaultKind | "silent" | "limit" | "harness";
  message: string;
}

/** Returns null if the agent ended normally, was stopped early, or worked until its time ran out. */
export function findFailure(outcome: AttemptOutcome, trace: Trace, stderr: string): Failure | null {
  const { ending, detail } = outcome;
  const notice: Fault | null = trace.unansweredNotice ?? trace.notices.at(-1) ?? null;
  switch (ending) {
    case "settled":
    case "answered":
      return null;
    case "limit":
      return { kind: "limit", message: detail ?? "" };
    case "harness":
    case "interrupted":
      return { kind: "harness", message: detail ?? "The attempt was interrupted." };
    case "fault":
      return trace.end?.fault ?? notice ?? { kind: "host", message: detail ?? "The attempt was ended for a fault." };
    case "timeout":
      return trace.end ? trace.end.fault : (trace.unansweredNotice ?? findSilence(outcome, trace));
    case "exit": {
      if (trace.end?.fault) return trace.end.fault;
      // If a host exits 0 and we did not understand its output, we may have missed its end. That is not an error.
      const isNormalExit = outcome.exit_code === 0 || outcome.exit_code === trace.end?.exitCode;
      if (isNormalExit && (trace.end || trace.unknownLines > 0)) return null;
      const how = outcome.signal ? `was ended by ${outcome.signal}` : `exited with ${outcome.exit_code}`;
      const lastWords = clip(stderr.trim().split("\n").slice(-3).join(" "), 300);
      return (
        trace.unansweredNotice ?? {
          kind: "host",
          message: `The host ${how} before the run was over. ${lastWords}`.trim(),
        }
      );
    }
  }
}

/** After a timeout, returns a failure if the host was waiting for the model. Otherwise the agent used up the time. */
function findSilence({ seconds, silent_seconds }: AttemptOutcome, trace: Trace): Failure | null {
  // If sub-agents' turns are in the trace, they show what a delegating call was waiting for.
  const seesChildren = trace.turns.some(({ agent }) => agent !== MAIN);
  const isRunning = ({ outcome, action }: Call): boolean =>
    outcome === null && !(seesChildren && action.kind === "delegate");
  const open = trace.turns.filter(({ endedAt, dropped, awaited }) => endedAt === null && !dropped && !awaited);
  const hasWaitedLong = silent_seconds >= seconds / 2;
  // With the wire, a long wait means that a request got no whole response. The open calls of that response then do not
  // show that the agent was working.
  const mayBeWorking = !(hasWaitedLong && trace.evidence === "wire");
  if (mayBeWorking && open.some(({ calls }) => calls.some(isRunning))) return null;
  if (trace.turns.length > 0 && !hasWaitedLong) return null;
  // Most hosts show nothing of a reply until it is whole, so a model that writes on and on looks like a silent one.
  const message =
    trace.turns.length === 0
      ? `The model had not finished its first reply when the time ran out, after ${Math.round(seconds)} s.`
      : `The model finished no reply in the last ${Math.round(silent_seconds)} s before the time ran out.`;
  return { kind: "silent", message };
}

export function decideStatus(outcome: AttemptOutcome, trace: Trace, failure: Failure | null): Status {
  if (failure) return "error";
  return outcome.ending === "timeout" && !trace.end ? "timeout" : "ok";
}

const ERROR_KINDS: Record<Failure["kind"], RunError["kind"]> = {
  auth: "auth",
  quota: "rate-limit",
  "rate-limit": "rate-limit",
  provider: "provider",
  request: "provider",
  refusal: "refusal",
  "output-cap": "output-cap",
  silent: "provider",
  limit: "limit",
  host: "host",
  harness: "harness",
};

const ADVICE_ON_SILENCE =
  " It may be stuck, or repeating itself. If it is only slow, raise the trial's timeout, or lower --jobs.";

export function toRunError({ kind, message }: Failure, advice: string | null = null): RunError {
  const said = clip(kind === "silent" ? message + ADVICE_ON_SILENCE : message, 500);
  return { kind: ERROR_KINDS[kind], message: advice ? `${said.replace(/(?<![.!?…])$/, ".")} ${advice}` : said };
}

/** A host is allowed to wait this long before a retry, so that the turns already paid for are not lost. */
const LONGEST_RETRY_WAIT_SECONDS = 30;

/** Whether it is useless to wait for the host's own retries, which can take minutes. Its first notice often tells. */
export function isRetryUseless(job: Job, { unansweredNotice: notice, notices, turns, retryAfter }: Trace): boolean {
  if (!notice) return false;
  // In the user's own home, a host answers its first 401 by renewing the login.
  if (notice.kind === "auth") return job.home === "fresh" || notices.filter(({ kind }) => kind === "auth").length > 1;
  // After one response is cut at the output limit, a host asks the model to go on. If the second is cut too, so would
  // the rest be.
  if (notice.kind === "output-cap") return notices.filter(({ kind }) => kind === "output-cap").length > 1;
  if (notice.kind === "refusal") return true;
  if (notice.kind === "rate-limit" && turns.length === 0) return true;
  return notice.kind === "quota" || (retryAfter ?? 0) > LONGEST_RETRY_WAIT_SECONDS;
}
