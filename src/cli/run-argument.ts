// Reads the arguments `[results] <run>`, which `show` and `files` share.

import { existsSync } from "node:fs";
import type { Results } from "../index.ts";
import { formatRunName } from "../model/record.ts";
import { InputError } from "../util/errors.ts";
import { shellJoin } from "../util/text.ts";

export const RUN_USAGE = "[options] [results] <run>";
export const FIRST_ARGUMENT = ["[results]", "a results folder (if left out: the newest under .skilltrial)"] as const;
export const RUN_ARGUMENT = ["[run]", "its id, the start of its id, or case.arm.host.N"] as const;

/** `folder` is the results folder as it was typed, if it was. */
export async function readRunArguments(
  command: string,
  first: string | undefined,
  second: string | undefined,
): Promise<{ results: Results; folder: string | undefined; run: string }> {
  const { readResults } = await import("../results/read.ts");
  // A single argument names the run, unless it is a path that exists. `files` names its folder after the run.
  const isPath = first !== undefined && existsSync(first) && !(isRunName(first) && !existsSync(`${first}/trial.json`));
  const [folder, run] = second === undefined && !isPath ? [undefined, first] : [first, second];
  const results = readResults(folder);
  if (run !== undefined) return { results, folder, run };
  const [example] = results.records;
  const words = [...(folder === undefined ? [] : [folder]), ...(example ? [formatRunName(example)] : [])];
  const next = example ? `, as in: skilltrial ${command} ${shellJoin(words)}` : ".";
  const message = `name a run${folder === undefined ? "" : " too"}, by its id or case.arm.host.N${next}`;
  throw new InputError({ place: folder ?? command, message });
}

const isRunName = (word: string): boolean => /^([\da-f]{16}|[^/]+\.[^/]+\.[^/]+\.\d+)$/.test(word);
