// Rewrites the command line that the user typed into one that is offered as the next step.

import { parseQueueAddress } from "../features/queue/address.ts";
import { InputError } from "../util/errors.ts";
import { shortPath } from "../util/paths.ts";
import { shellJoin } from "../util/text.ts";

interface Changes {
  /** The command to put in place of this one. */
  name?: string;
  /** Flags that take a value. Null removes the flag, and undefined leaves it as it was typed. */
  values: Record<string, string | number | null | undefined>;
  /** Flags that take none, and are to be removed. */
  without?: readonly string[];
  /** The value of --queue, whose password is hidden. */
  queue?: string | true;
}

export function formatCommand({ name, values, without = [], queue }: Changes): string {
  const [typed = "", ...args] = process.argv.slice(2);
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const changed = Object.entries(values).filter(([, value]) => value !== undefined);
  const isChanged = (word = ""): boolean => changed.some(([flag]) => flag === word);
  const kept = args
    .slice(0, end)
    .filter((word, at) => !without.includes(word) && !isChanged(word.split("=")[0]) && !isChanged(args[at - 1]))
    .map((word) => (typeof queue === "string" ? word.replace(queue, () => parseQueueAddress(queue).shown) : word));
  const added = changed.flatMap(([flag, value]) => (value === null ? [] : [flag, String(value)]));
  return shellJoin(["skilltrial", name ?? typed, ...kept, ...added, ...args.slice(end)]);
}

const OFFERED_TOKENS = 1_000_000;

/** Throws `error` again. If it refuses --max-cost for want of a price, the same command with a cap in tokens is added. */
export function offerTokenCap(error: unknown, flags: { maxTokens?: number; queue?: string | true }): never {
  if (!(error instanceof InputError) || !error.problems.some(({ place }) => place === "--max-cost")) throw error;
  const values = { "--max-cost": null, "--max-tokens": flags.maxTokens ?? OFFERED_TOKENS };
  const message = formatCommand({ values, queue: flags.queue });
  throw new InputError(...error.problems, { place: "With a cap in tokens", message });
}

/** Returns this command line as one that resumes in `folder`, with the queue's password hidden. */
export function formatResumeCommand(folder: string, { out, queue }: { out?: string; queue?: string | true }): string {
  return formatCommand({ values: { "--out": out ? undefined : shortPath(folder) }, queue });
}
