// Reads the arguments `[results] <run>`, which `show` and `files` share.

import { existsSync } from "node:fs";
import type { Results } from "../index.ts";
import { formatRunName } from "../model/record.ts";
import { InputError } from "../util/errors.ts";
import { shortPath } from "../util/paths.ts";
import { clip, shellJoin } from "../util/text.ts";
import { printMessage } from "./output.ts";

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
  if (run !== undefined && folder === undefined) await announceDefaultFolder(command, results, run);
  if (run !== undefined) return { results, folder, run };
  const [example] = results.records;
  const words = [...(folder === undefined ? [] : [folder]), ...(example ? [formatRunName(example)] : [])];
  const next = example ? `, as in: skilltrial ${command} ${shellJoin(words)}` : ".";
  const message = `name a run${folder === undefined ? "" : " too"}, by its id or case.arm.host.N${next}`;
  throw new InputError({ place: folder ?? command, message });
}

/**
 * Says that the folder was chosen by default, since the user may have meant the `--out` folder of a later trial.
 * Throws if the run is not there.
 */
async function announceDefaultFolder(command: string, results: Results, run: string): Promise<void> {
  const { createRunFinder } = await import("../results/find-run.ts");
  const found = createRunFinder(results, { byPrefix: true })(run.trim());
  const place = shortPath(results.folder);
  if (typeof found !== "string") return printMessage(`Reading ${place}, the newest results folder under .skilltrial.`);
  const next = `To read another, such as the --out folder of a run, name it first: skilltrial ${command} FOLDER ${shellJoin([clip(run, 80)])}`;
  throw new InputError(
    { place, message: found },
    { place: command, message: `no results folder was named, so the newest under .skilltrial was read. ${next}` },
  );
}

const isRunName = (word: string): boolean => /^([\da-f]{16}|[^/]+\.[^/]+\.[^/]+\.\d+)$/.test(word);
