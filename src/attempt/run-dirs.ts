// Makes one attempt's folders (home, workspace, tmp and the edit hook's pipes), and the environment that points at
// them.
import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { Host, Launch } from "../hosts/host.ts";
import type { Job, Places } from "../model/job.ts";
import type { SandboxSettings } from "../model/trial.ts";
import type { PathRule } from "../sandbox/policy.ts";
import { buildJavaHomeEnv } from "../sandbox/toolchains.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { relocateEntries } from "../snapshot/relocate.ts";
import { buildTree, removeFolder, type Tree, type TreeEntry, writeEntry, writeTree } from "../snapshot/tree.ts";
import { expandHome, isWithin, realPath } from "../util/paths.ts";
import { buildInstallEnv, findSetupVenv, type InstallDirs, PYENV_FILES } from "./installs.ts";
import { buildHomeTree } from "./layout.ts";
import type { Machine } from "./machine.ts";
import { choosesPython } from "./own-python.ts";
import { RUN_ID_VARIABLE } from "./processes.ts";
import { requireWorkspacePath } from "./workspace-path.ts";

export interface RunDirs extends InstallDirs {
  /** The folders' paths on this machine. */
  real: Places & { hook: string };
  /** Their paths as the agent sees them, which differ from `real` if the sandbox remaps paths. */
  seen: Places & { hook: string };
  /** The tree that the workspace began as. */
  start: Tree;
  /** The sandbox rules for the paths that the trial opens under `sandbox`. */
  rules: PathRule[];
  /** Set if the trial chooses the workspace's path. */
  at: string | undefined;
}

/** The paths that every run sees, so that two repeats send the same prompt and the provider's cache can hit. */
export const FIXED_PATHS = {
  home: "/run/agent/home",
  workspace: "/run/agent/workspace",
  hook: "/run/agent/hook",
  tmp: "/tmp",
};

export async function prepareRunDirs(folder: string, job: Job, host: Host, machine: Machine): Promise<RunDirs> {
  const real = listRealPaths(folder);
  const template = machine.getTemplate(job);
  writeTree(buildHomeTree(job, host, machine.inputs), real.home);
  const [dirs] = await Promise.all([
    makeEmptyRunDirs(folder, template.start, job, machine),
    template.copyTo(real.workspace),
  ]);
  relocatePaths(dirs);
  return dirs;
}

/** If the sandbox cannot remap paths, rewrites the fixed paths in the files that a `setup` installed. */
export function relocatePaths({ start, real, seen }: RunDirs): void {
  for (const entry of seen.home === FIXED_PATHS.home ? [] : relocateEntries(start, FIXED_PATHS, seen)) {
    const path = join(real.workspace, entry.path);
    // Never write through a link, which an earlier command in this workspace may have made.
    if (!existsSync(dirname(path)) || realPath(dirname(path)) !== dirname(path)) continue;
    replaceEntry(entry, real.workspace);
  }
}

/**
 * Makes the folders with nothing of an arm in them. The caller must write `start` to the workspace. The home gets
 * `installed`, or else what the workspace's `setup` installed.
 */
export async function makeEmptyRunDirs(
  folder: string,
  start: Tree,
  job: Pick<Job, "sandbox" | "at"> & { workspace?: string[] },
  machine: Machine,
  installed?: Tree,
): Promise<RunDirs> {
  requireWorkspacePath(job, machine);
  const { at } = job;
  const real = listRealPaths(folder);
  const fixed = { ...FIXED_PATHS, workspace: at ?? FIXED_PATHS.workspace };
  const seen = machine.sandbox?.remapsPaths ? fixed : real;
  const path = machine.path.filter((one) => !at || !isWithin(one, at));
  for (const path of [real.home, real.tmp, real.hook]) mkdirSync(path, { recursive: true });
  machine.mac?.prepareRun(folder, real.tmp);
  const [name] = job.workspace ?? [];
  const setupInstalls = name ? machine.getSetupInstalls(name) : null;
  const kept = installed ?? setupInstalls?.tree ?? buildTree([]);
  const moved = seen === real ? relocateEntries(kept, fixed, seen, () => true) : [];
  const python = choosesPython(start, path) ? [] : machine.getOwnPython(path);
  if (installed) writeTree(installed, real.home);
  else await setupInstalls?.copyTo(real.home);
  const installs = python.length + moved.length > 0 ? buildTree([...kept.entries, ...moved, ...python]) : kept;
  for (const entry of buildTree([...moved, ...python]).entries) replaceEntry(entry, real.home);
  const venv = name ? findSetupVenv(machine.inputs.get(name), fixed, seen) : null;
  const { rules, opened } = await openPaths(folder, real.home, job.sandbox, machine);
  const dirs = { folder, real, seen, start, rules, opened, at, path, installs, venv };
  if (machine.toolchains.env.PYENV_ROOT) writeHomeFiles(dirs, PYENV_FILES);
  return dirs;
}

/** Writes an entry over whatever is at its path. A folder that is there already is kept. */
function replaceEntry(entry: TreeEntry, root: string): void {
  const path = join(root, entry.path);
  if (entry.kind === "folder" && lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  removeFolder(path);
  writeEntry(entry, root);
}

function listRealPaths(folder: string): RunDirs["real"] {
  const at = (name: string): string => join(folder, name);
  return { home: at("home"), workspace: at("workspace"), tmp: at("tmp"), hook: at("hook") };
}

/** Builds a run's variables. Of the user's environment it keeps only what the programs on PATH need. */
export function buildRunEnv(dirs: RunDirs, machine: Machine): Record<string, string> {
  const { folder, seen, at } = dirs;
  return {
    ...Object.fromEntries(Object.entries(machine.toolchains.env).filter(([, root]) => !at || !isWithin(root, at))),
    ...buildInstallEnv(dirs, machine),
    ...buildJavaHomeEnv(seen.home),
    ...machine.mac?.buildEnv(folder, seen.tmp),
    ...buildAccountEnv(machine.user.env),
    HOME: seen.home,
    TMPDIR: seen.tmp,
    // zsh writes here-documents to this prefix, which is /tmp/zsh whatever TMPDIR is.
    TMPPREFIX: join(seen.tmp, "zsh"),
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    [RUN_ID_VARIABLE]: basename(folder),
  };
}

/** Claude Code names its Keychain item by USER, and finds no login without it. */
function buildAccountEnv(env: NodeJS.ProcessEnv): Record<string, string> {
  try {
    const name = env.USER || env.LOGNAME || userInfo().username;
    return { USER: name, LOGNAME: env.LOGNAME || name };
  } catch {
    // A container may run under an id that has no account.
    return {};
  }
}

/** Links to the folder that a host was unpacked into, whose own path names skilltrial. Returns the link's path. */
export function linkUnpacked({ real, seen }: RunDirs, unpacked: string): string {
  const link = ".run/host";
  mkdirSync(dirname(join(real.home, link)), { recursive: true });
  symlinkSync(unpacked, join(real.home, link));
  return join(seen.home, link);
}

/** Opens the trial's `sandbox` paths. One in the user's home appears in the run's too, where tools look for it. */
async function openPaths(
  folder: string,
  home: string,
  sandbox: SandboxSettings,
  machine: Machine,
): Promise<Pick<RunDirs, "rules" | "opened">> {
  const { user } = machine;
  const opened: string[] = [];
  const rules: PathRule[] = [];
  for (const access of ["copy", "read", "write"] as const) {
    for (const path of sandbox[access].map((given) => expandHome(given, user.home))) {
      const inHome = isWithin(path, user.home) ? join(home, relative(user.home, path)) : null;
      // Nothing is made through a link, which a `setup` may have installed.
      const isFree = inHome !== null && !tryLstat(inHome) && isWithin(realPath(inHome), realPath(home));
      if (isFree) mkdirSync(dirname(inHome), { recursive: true });
      if (isFree) opened.push(relative(home, inHome));
      if (access === "copy") {
        const copy = isFree ? inHome : join(folder, `copy-${rules.length}`);
        await machine.scratch.exec("cp", ["-RpH", path, copy]);
        rules.push({ path, access: "write", source: copy });
      } else {
        if (isFree) symlinkSync(realPath(path), inHome);
        rules.push({ path, access });
      }
    }
  }
  return { rules, opened };
}

/** Writes what the host's launch and login need into the run's home. */
export function writeHomeFiles(
  dirs: RunDirs,
  files: Readonly<Record<string, string>>,
  links: Launch["links"] = [],
): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dirs.real.home, path);
    mkdirSync(dirname(file), { recursive: true });
    // Never write through a link: `sandbox: { write }` may have put the user's own file there.
    if (!lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, content, { mode: 0o600 });
  }
  for (const { from, into } of links) {
    mkdirSync(join(dirs.real.home, into), { recursive: true });
    for (const name of existsSync(from) ? readdirSync(from) : []) {
      const link = join(dirs.real.home, into, name);
      // An entry whose name begins with a dot is not linked, because the host must be able to write its own.
      if (!name.startsWith(".") && !existsSync(link)) symlinkSync(join(from, name), link);
    }
  }
}
