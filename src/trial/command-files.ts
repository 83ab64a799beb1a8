// Runs cannot read the trial's folder, so the files that a hook or an MCP server names are snapshotted.
import { statSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { isFile, isWithin } from "../model/paths.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { treeOf } from "../snapshot/tree.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** How Claude Code's files begin a path in the project, or in the plugin. */
export const ROOT_VARIABLE = /\$(?:\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}|CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT))/;
const ROOTED = new RegExp(`^${ROOT_VARIABLE.source}/`);
const SCRIPT = /\.(m?js|cjs|ts|py|sh|rb)$/;

/**
 * If a word of a command names a file of the trial's, a snapshot that holds it. Its folder comes along, for what it
 * imports, unless that holds the trial file or a skill. `folder` is that of the JSON file with the command in it.
 */
export function commandFile(
  word: string,
  folder: string | null,
  at: Path,
  sources: Sources,
): { input: string; path: string } | null {
  const path = fileNamed(word, folder, sources);
  if (!path || sources.isExcluded(path) || sources.opened.some((open) => isWithin(path, open))) return null;
  const parent = dirname(path);
  const isOwn = isWithin(parent, sources.base) && parent !== sources.base && !parent.includes("/node_modules");
  const whole = isOwn ? sources.entries(parent, null, at) : [];
  const isWhole = whole.length > 0 && !whole.some((entry) => basename(entry.path) === SKILL_FILE);
  return { input: sources.keep(treeOf(isWhole ? whole : sources.entries(path, null, at))), path: basename(path) };
}

function fileNamed(word: string, folder: string | null, sources: Sources): string | null {
  if (word.length > 1024 || !/^[^\0\n]*[./][^\0\n]*$/.test(word)) return null;
  const given = word.replace(ROOTED, "");
  // The root is above .claude/settings.json, and above a plugin's hooks/hooks.json.
  const bases = folder === null ? [] : given === word ? [folder] : [dirname(folder), folder];
  const path = [...bases.map((base) => resolve(base, given)), sources.resolve(given)].find(isFile);
  if (!path) return null;
  // A program of the machine's is readable where it is.
  if (isAbsolute(word)) return isWithin(path, sources.base) || SCRIPT.test(path) ? path : null;
  // Commands run in the workspace: `test -f package.json` asks about the one there, and not the trial's.
  const isScript = SCRIPT.test(path) || (statSync(path).mode & 0o100) !== 0;
  const mayBeWorkspace = given === word ? !isScript : word.includes("PROJECT_DIR");
  return mayBeWorkspace && sources.workspaces.some((one) => isFile(resolve(one, given))) ? null : path;
}
