// Notices a host that keeps running after the agent's answer. Some do so for as long as a server that the agent started
// is running.

import { findLastMainTurn, listLastTurns, type Trace } from "../trace/trace.ts";

const CHECK_EVERY_MS = 2000;
/** A command in the background may yet end and wake the agent, so the host must be idle for this many checks. */
const IDLE_CHECKS = 5;
/** The share of one core above which a run's processes are at work, as on a build or a test suite. */
const BUSY_SHARE = 0.1;

export class IdleWatch {
  readonly #timer: NodeJS.Timeout;

  constructor(readTrace: () => Trace, readCpuSeconds: () => number | null, onIdle: () => void) {
    let idle: { turns: number; cpuSeconds: number; checks: number } | null = null;
    this.#timer = setInterval(() => {
      const trace = readTrace();
      const cpuSeconds = isOnlyBackgroundLeft(trace) ? (readCpuSeconds() ?? 0) : null;
      if (cpuSeconds === null) idle = null;
      else if (idle?.turns !== trace.turns.length) idle = { turns: trace.turns.length, cpuSeconds, checks: 0 };
      else if (++idle.checks < IDLE_CHECKS) return;
      else if (cpuSeconds - idle.cpuSeconds < (BUSY_SHARE * IDLE_CHECKS * CHECK_EVERY_MS) / 1000) onIdle();
      else idle = { ...idle, cpuSeconds, checks: 0 };
    }, CHECK_EVERY_MS);
  }

  close(): void {
    clearInterval(this.#timer);
  }
}

/** Whether every agent has finished, and only a command in the background explains why the host has not exited. */
function isOnlyBackgroundLeft(trace: Trace): boolean {
  // In a conversation, the agent is also idle while it waits for the user.
  return trace.evidence === "wire" && trace.conversation?.ending !== null && isIdle(trace) && hasBackground(trace);
}

/** Whether the main agent has answered, and no agent has a request or a call under way. */
export function isIdle(trace: Trace): boolean {
  if (trace.pendingRequests || trace.unansweredNotice) return false;
  const isWorking = listLastTurns(trace).some(({ calls }) => calls.some(({ outcome }) => outcome === null));
  return findLastMainTurn(trace)?.calls.length === 0 && !isWorking;
}

export const hasBackground = ({ turns }: Trace): boolean =>
  turns.some(({ calls }) => calls.some(({ background }) => background));
