// What a case's run starts from.
import { basename, join, relative, resolve } from "node:path";
import { isFile, isFolder, isWithin } from "../../../model/paths.ts";
import { listOf } from "../../../model/schema-values.ts";
import { shellWord } from "../../../model/text.ts";
import type { CaseInput } from "../../schema/case.ts";
import { pathFrom } from "../locate.ts";
import type { Suite } from "../suite.ts";
import type { CaseFiles } from "./case-files.ts";

/** Their limit. */
const SCAFFOLD_SECONDS = 120;
/** A script finds its fixtures beside itself, and must start in an empty folder. So the evals are moved out of its way. */
const MOVE_AWAY = 'evals=$(mktemp -d) && find . -mindepth 1 -maxdepth 1 -exec mv {} "$evals" \\;';

export function scaffoldOf(one: CaseFiles, evals: string, base: string, suite: Suite): CaseInput["workspace"] {
  const { id, folder, settings, place } = one;
  const { scaffold_script: script } = settings;
  if (!script) return undefined;
  const [path, at] = [resolve(folder, script), place("scaffold_script")];
  const isInline = !isFile(path) && /\s/.test(script);
  if (!isInline && !(isFile(path) && isWithin(path, evals)))
    suite.refuse(at, `${script} is not a file in the eval folder (looked for ${path}). Check the path.`);
  const lost = "all but the files that a scaffold script leaves, such as git history and its home.";
  suite.lose(at, `${lost} It runs once, in the sandbox, and can read only the eval folder.`, id);
  const run = isInline ? `-c ${shellWord(script)}` : `"$evals"/${shellWord(relative(evals, path))}`;
  return { path: pathFrom(base, evals), setup: `${MOVE_AWAY} && bash ${run}`, setup_timeout: SCAFFOLD_SECONDS };
}

export function addedFolders(
  { id, folder, settings, place }: CaseFiles,
  base: string,
  suite: Suite,
): CaseInput["files"] {
  const at = place("add_dirs");
  const entries = listOf(settings.add_dirs).map((given) => {
    const path = resolve(folder, given);
    if (!isFolder(path)) suite.refuse(at, `${given} is not a folder (looked for ${path}). Check the path.`);
    else if (isWithin(join(folder, "graders"), path))
      suite.refuse(at, `${given} would let the agent read the graders. Name a folder of fixtures.`);
    suite.lose(at, '"add_dirs" as folders outside the workspace: each is copied into it, under its own name.', id);
    return [isWithin(path, folder) ? relative(folder, path) : basename(path), { file: pathFrom(base, path) }] as const;
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
