// What `run`, `tune` and `ablate` do around their runs: they ask for consent, show progress, and end cleanly on Ctrl-C.
import type { Plan, RunOptions } from "../index.ts";
import { offerTokenCap } from "./command-line.ts";
import { confirmSpend, requirePlanConsent } from "./confirm.ts";
import { catchInterrupt, listenForInterrupt } from "./interrupt.ts";
import { ProgressView } from "./progress.ts";

type BatchFlags = Pick<RunOptions, "jobs" | "maxCost" | "maxTokens" | "sandbox">;
type SessionFlags = BatchFlags & { yes?: boolean; json?: boolean; queue?: string | true };

interface RunSession {
  view: ProgressView;
  interruption: AbortController;
  /** The options that every batch of the command takes. */
  options: BatchFlags & { signal: AbortSignal };
  /** Asks whether `what` may be paid for. */
  confirm(what: string): Promise<boolean>;
  /** Calls `work` once the user has agreed to what the plan asks for. Returns null if it fails by an interruption. */
  run<T>(work: () => Promise<T>): Promise<T | null>;
}

export async function openRunSession(plan: Plan, flags: SessionFlags): Promise<RunSession> {
  const interruption = listenForInterrupt();
  const { signal } = interruption;
  const view = await ProgressView.open(plan);
  const { jobs, maxCost, maxTokens, sandbox } = flags;
  return {
    view,
    interruption,
    options: { jobs, maxCost, maxTokens, sandbox, signal },
    confirm: (what) => confirmSpend(what, flags, interruption),
    run(work) {
      const running = requirePlanConsent(plan, flags, interruption)
        .then(work)
        .catch((error) => offerTokenCap(error, flags))
        .finally(() => view.close());
      return catchInterrupt(running, signal, flags);
    },
  };
}
