// The two questions that the CLI asks: whether a trial may have its grants, and whether money may be spent.
import type { Grant, Plan, RunOptions, Spending } from "../index.ts";
import { BlockedError, errorMessage, InputError } from "../util/errors.ts";
import { shortPath } from "../util/paths.ts";
import { escapeControls, plural } from "../util/text.ts";
import { printMessage } from "./output.ts";

type SpendFlags = Pick<RunOptions, "maxCost" | "maxTokens"> & { yes?: boolean };

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Anything but "y" or "yes" is a no. So is Ctrl-C, which also aborts `interruption`. */
async function askYesOrNo(question: string, interruption: AbortController): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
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

/** Asks whether `what` may be paid for. With no terminal to ask on, that takes `--yes` or a cap. */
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

export function describeSpending(spending: Spending): string {
  if ("judge" in spending) return `Judging stored runs on ${spending.judge.host} (${spending.judge.model})`;
  const hosts = spending.quote.hosts.map(({ host, model }) => (model ? `${host} (${escapeControls(model)})` : host));
  return `${spending.quote.sequential ? "At most " : ""}${plural(spending.runs, "run")} on ${hosts.join(", ")}`;
}

/** Throws unless the user agrees to the plan's grants. Call it before anything of the trial runs. */
export async function requirePlanConsent(
  plan: Plan,
  flags: { yes?: boolean; validate?: boolean },
  interruption: AbortController,
): Promise<void> {
  if (flags.yes || plan.file === null) return;
  const { listGrantsToConfirm } = await import("../trial/consent.ts");
  await requireConsent(listGrantsToConfirm(plan, flags.validate ?? false), plan.file, flags, interruption);
}

/** Throws unless the user agrees to these grants of `file`, or has agreed before. */
export async function requireConsent(
  requested: readonly Grant[],
  file: string,
  flags: { yes?: boolean },
  interruption: AbortController,
): Promise<void> {
  if (flags.yes) return;
  const { dropAgreedGrants, saveAgreedGrants } = await import("../trial/consent.ts");
  const grants = dropAgreedGrants(requested, file);
  if (grants.length === 0) return;
  const request = ["asks for more than a fresh home, its own files and the model:", ...formatGrants(grants)].join("\n");
  if (!hasTerminal()) {
    const next =
      "Nothing was run. If you trust it, add --yes, or run this once on a terminal to have your answer remembered.";
    throw new InputError({ place: shortPath(file), message: `${request}\n${next}` });
  }
  printMessage(`${shortPath(file)} ${request}`);
  if (!(await askYesOrNo("Allow this, now and whenever this file asks for the same?", interruption)))
    throw new BlockedError("Nothing was run.");
  try {
    saveAgreedGrants(grants, file);
  } catch (error) {
    printMessage(`Note: your answer could not be saved, so you will be asked again: ${errorMessage(error)}`);
  }
}

/** Each grant stays on one line, so that a path with a line break in it cannot pass for other text. */
export function formatGrants(grants: readonly Grant[]): string[] {
  return grants.map((grant) => `  - ${escapeControls(grant.text).replaceAll("\n", "\\n")}`);
}
