// Decides whether a call runs the command that a check or a moment names. That depends on the shell's working folder
// and on where the skill's files are.
import { posix } from "node:path";
import type { Job } from "../../model/job.ts";
import type { ArmSkill } from "../../model/trial.ts";
import { parseCommands, runsCommand } from "../../shell/index.ts";
import type { Call, Trace } from "../../trace/trace.ts";
import { distinct } from "../../util/lists.ts";
import { escapeRegExp } from "../../util/text.ts";

/** How the paths in a run's commands relate to those that a trial file can name. */
export interface RunPaths {
  workspace: string;
  /**
   * Lists the other names of an absolute path: relative to the workspace, relative to the skill under test, and the
   * latter after `{skill}/`.
   */
  listPathAliases(path: string): string[];
}

/** The folders in which a shell call may have begun, and how to name the paths in it. */
export interface CallPlace extends Pick<RunPaths, "listPathAliases"> {
  folders: readonly string[];
}

/** Every run's workspace is a folder of this name, which is matched when the whole path is not known. */
const ANY_WORKSPACE = "/workspace";

/** Works out a job's `RunPaths`. If there is no skill under test, each of the arm's skills counts as one. */
export function describePaths({ subject, skills }: Pick<Job, "subject" | "skills">, workspace?: string): RunPaths {
  const own = subject ? [skills.find(({ name }) => name === subject.name) ?? subject] : skills;
  const skillFolders = own.flatMap(listFolderPatterns);
  const workspaceFolder = new RegExp(workspace ? `^${escapeRegExp(workspace)}/` : `^.*?${ANY_WORKSPACE}/`);
  const inside = (folder: RegExp, path: string): string[] => (folder.test(path) ? [path.replace(folder, "")] : []);
  return {
    workspace: workspace ?? ANY_WORKSPACE,
    listPathAliases: (path) => [
      ...inside(workspaceFolder, path),
      ...skillFolders.flatMap((folder) => inside(folder, path)).flatMap((name) => [name, `{skill}/${name}`]),
    ],
  };
}

/** The paths to use when the job is not known. They are relative to the workspace alone. */
export const NO_SKILL_PATHS = describePaths({ subject: null, skills: [] });

/**
 * Each pattern matches a path up to the skill's folder. That may be the installed folder, a host's link to it, or a
 * host's copy of its plugin.
 */
function listFolderPatterns({ name, plugin }: Pick<ArmSkill, "name" | "plugin">): RegExp[] {
  if (!plugin) return [new RegExp(`^.*?[/-]skills?/${escapeRegExp(name)}/`)];
  const inPlugins = (folder: string): RegExp => new RegExp(`^.*?[/-](plugins|extensions)/(.+/)?${folder}/`);
  // A host's copy lies under the plugin's name and version, so only the end of the path is the same in both.
  const usual = /(?<=^|\/)skills\/.+$/.exec(plugin.path)?.[0];
  if (usual) return [inPlugins(escapeRegExp(usual))];
  // The skill has a folder that the manifest names, or is the plugin's own folder.
  return [
    inPlugins(escapeRegExp(posix.basename(plugin.path))),
    inPlugins(`${escapeRegExp(plugin.name)}(/\\d[^/]*|/local)?`),
  ];
}

/** Finds where each call of a run began. Some hosts' shells stay in the folder where the last call left them. */
export function placeCalls({ turns }: Trace, { workspace, listPathAliases }: RunPaths): (call: Call) => CallPlace {
  const starts = new Map<Call, string[]>();
  let folders = [workspace];
  for (const call of turns.flatMap(({ calls }) => calls)) {
    const { action } = call;
    if (action.kind !== "shell") continue;
    starts.set(call, action.cwd ? [posix.resolve(workspace, action.cwd)] : folders);
    folders = listFoldersAfter(call, action.command, folders, workspace);
  }
  return (call) => ({ folders: starts.get(call) ?? [workspace], listPathAliases });
}

const MAX_FOLDERS = 64;

/** Lists the folders in which the shell may be after a call, given that it was in one of `before`. */
function listFoldersAfter({ outcome }: Call, command: string, before: string[], workspace: string): string[] {
  if (!command.includes("cd")) return before;
  // A `cd` that may have failed, been skipped or stayed in a subshell rules no folder out.
  const isSure = outcome === "ok" && !/[(|&`]|\b(if|case|for|while)\b/.test(command.replaceAll("&&", ";"));
  return parseCommands(command).commands.reduce((folders, { words: [program, folder], via }) => {
    if (program !== "cd" || !folder || folders.length >= MAX_FOLDERS) return folders;
    const kept = isSure && via.length === 0 && posix.isAbsolute(folder) ? [workspace] : folders;
    return distinct([...kept, ...folders.map((cwd) => posix.resolve(cwd, folder))]);
  }, before);
}

/** Whether a call asks for the command `pattern`, by its parsed words, from any folder in which it may have begun. */
export function isCommand({ action }: Call, pattern: string, { folders, listPathAliases }: CallPlace): boolean {
  return (
    action.kind === "shell" && folders.some((cwd) => runsCommand(action.command, pattern, { cwd, listPathAliases }))
  );
}
