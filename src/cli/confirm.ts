import { createInterface } from "node:readline/promises";
import type { RunOptions } from "../batch/run.ts";
import { plural } from "../model/text.ts";
import type { HostEntry } from "../model/trial.ts";

/** Whether to ask before spending: someone is there to answer, and has not said --yes. */
export const asks = ({ yes }: { yes?: boolean }): boolean => !yes && process.stdin.isTTY && process.stderr.isTTY;

/** Asks on the terminal before `what` is paid for. */
export async function confirmSpend(what: string, interruption: AbortController): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => interruption.abort());
  try {
    const question = `${what} will use your quota or credit. Go on? [y/N] `;
    return /^y(es)?$/i.test((await terminal.question(question, { signal: interruption.signal })).trim());
  } catch {
    return false;
  } finally {
    terminal.close();
  }
}

/** Undefined with `--yes`, or with nobody at a terminal. */
export function confirmation(
  flags: { yes?: boolean },
  interruption: AbortController,
  hosts: readonly HostEntry[] = [],
): RunOptions["confirm"] {
  if (!asks(flags)) return undefined;
  return (spending) =>
    confirmSpend(
      "runs" in spending
        ? `${plural(spending.runs, "run")} on ${hosts.map(({ name }) => name).join(", ")}`
        : `Judging stored runs on ${spending.judge.host} (${spending.judge.model})`,
      interruption,
    );
}
