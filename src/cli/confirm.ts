// Asks the user before anything is paid for.
import { createInterface } from "node:readline/promises";
import type { Caps } from "../batch/budget.ts";
import type { RunOptions } from "../batch/run.ts";
import { InputError } from "../model/errors.ts";
import { plural } from "../model/text.ts";
import type { HostEntry } from "../model/trial.ts";

type SpendFlags = Caps & { yes?: boolean };

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Anything but "y" or "yes" is a no. So is Ctrl-C, which also aborts `interruption`. */
export async function askYesOrNo(question: string, interruption: AbortController): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => interruption.abort());
  try {
    const reply = await terminal.question(`${question} [y/N] `, { signal: interruption.signal });
    return /^y(es)?$/i.test(reply.trim());
  } catch {
    return false;
  } finally {
    terminal.close();
  }
}

/** Whether `what` may be paid for. With no terminal to ask on, that takes `--yes` or a cap. */
export async function confirmSpend(what: string, flags: SpendFlags, interruption: AbortController): Promise<boolean> {
  if (flags.yes) return true;
  if (hasTerminal()) return askYesOrNo(`${what} will use your quota or credit. Go on?`, interruption);
  if (flags.maxCost !== undefined || flags.maxTokens !== undefined) return true;
  const next = "Nothing was spent. Add a cap (--max-tokens N or --max-cost USD), or --yes to go on without one.";
  throw new InputError({
    place: what,
    message: `this would use your quota or credit, and there is no terminal to ask on. ${next}`,
  });
}

export function confirmation(
  flags: SpendFlags,
  interruption: AbortController,
  hosts: readonly HostEntry[] = [],
): RunOptions["confirm"] {
  return (spending) =>
    confirmSpend(
      "runs" in spending
        ? `${plural(spending.runs, "run")} on ${hosts.map(({ name }) => name).join(", ")}`
        : `Judging stored runs on ${spending.judge.host} (${spending.judge.model})`,
      flags,
      interruption,
    );
}
