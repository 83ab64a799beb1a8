// Points package managers at the run's home, and collects what a setup or an agent has installed there.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { Places } from "../model/job.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { type StoredDifference, WorkspaceDiffer } from "../snapshot/differ.ts";
import { scanFolder, tryLstat } from "../snapshot/folder.ts";
import { GEM_HOME, HOME_IN_SNAPSHOT, isInstallPath, PNPM_HOME, PROGRAM_FOLDERS } from "../snapshot/installs.ts";
import { readTreeText, type Tree } from "../snapshot/tree.ts";
import { LIMITS } from "../util/limits.ts";
import { isWithin } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import type { Machine } from "./machine.ts";

/** The part of a run's folders that installs depend on. */
export interface InstallDirs {
  folder: string;
  real: Places;
  seen: Places;
  /** The paths that the trial's `sandbox` opens in the run's home, relative to it. */
  opened: string[];
  /** The machine's folders on PATH that the run can see. */
  path: readonly string[];
  /** The packages that the home began with. */
  installs: Tree;
  /** The virtual environment that the workspace's `setup` made, as the agent sees it. */
  venv: string | null;
}

const PYENV_HOOKS = ".run/pyenv";

/** After an install pyenv rewrites its shims, and makes pip fail if they are read-only. This hook turns that off. */
export const PYENV_FILES = {
  [`${PYENV_HOOKS}/exec/no-rehash.bash`]: "pyenv-rehash() { :; }\nexport -f pyenv-rehash\n",
};

/** Cargo, Go and Bun need no variable, since they install into the home by themselves. */
export function buildInstallEnv(
  { seen: { home }, venv }: InstallDirs,
  { sandbox, toolchains }: Machine,
): Record<string, string> {
  const local = join(home, ".local");
  return {
    NPM_CONFIG_PREFIX: local,
    NODE_PATH: [join(local, "lib/node_modules"), join(local, "share/yarn/node_modules")].join(delimiter),
    YARN_GLOBAL_FOLDER: join(local, "share/yarn"),
    PNPM_HOME: join(home, PNPM_HOME),
    GEM_HOME: join(home, GEM_HOME),
    // A Mac's Python and pipx would otherwise use folders under ~/Library.
    PYTHONUSERBASE: local,
    PIPX_HOME: join(local, "share/pipx"),
    UV_TOOL_BIN_DIR: join(local, "bin"),
    // The sandbox keeps pip from the system's packages, and pip then installs into the home.
    ...(sandbox && { PIP_BREAK_SYSTEM_PACKAGES: "1" }),
    ...(toolchains.env.PYENV_ROOT && { PYENV_HOOK_PATH: join(home, PYENV_HOOKS) }),
    ...(venv && { VIRTUAL_ENV: venv }),
  };
}

/** Lists the folders that go on PATH before the machine's. */
export function listInstallPath({ seen, venv }: InstallDirs): string[] {
  return [...(venv ? [join(venv, "bin")] : []), ...PROGRAM_FOLDERS.map((folder) => join(seen.home, folder))];
}

/** Builds the files that restore PATH in a login shell, which would otherwise get it from the system's profile. */
export function buildProfiles(path: string): Record<string, string> {
  const profile = `export PATH=${shellQuote(path)}\n`;
  return { ".profile": profile, ".zprofile": profile };
}

/**
 * Finds the virtual environment that a setup made at the top of the workspace or the home. `made` has the paths that
 * the setup's snapshot names. One that was copied in with the workspace names another folder, and would not work.
 */
export function findSetupVenv(snapshot: Tree, made: Omit<Places, "tmp">, seen: Places): string | null {
  const settings = snapshot.entries.filter(({ path }) => path.endsWith("/pyvenv.cfg"));
  const found = settings.flatMap(({ path }) => {
    const [, inHome, name] = /^(\.skilltrial\/home\/)?([^/]+)\/pyvenv\.cfg$/.exec(path) ?? [];
    const root = inHome ? "home" : "workspace";
    if (!name) return [];
    return readTreeText(snapshot, `${dirname(path)}/bin/activate`)?.includes(join(made[root], name))
      ? join(seen[root], name)
      : [];
  });
  return found.find((folder) => dirname(folder) === seen.workspace) ?? found[0] ?? null;
}

const isKept = ({ opened }: InstallDirs, path: string, isFolder: boolean): boolean =>
  isInstallPath(path, isFolder) && !opened.some((folder) => isWithin(path, folder));

/** Reads what a setup has installed in its home. */
export function scanInstalls(dirs: InstallDirs): Tree {
  const given = new Set(dirs.installs.entries.map(({ path }) => path));
  const skip = (path: string, _: string, isFolder: boolean): boolean =>
    !isKept(dirs, path, isFolder) || (!isFolder && given.has(path));
  return scanFolder(dirs.real.home, { skip });
}

/**
 * Lists what the agent has installed, which its work may need when it is tested. A program that would take the place of
 * the setup's or the machine's is left out, so that the agent does not choose what a `command` check runs.
 */
export function listAgentInstalls(dirs: InstallDirs): StoredDifference[] {
  const { home } = dirs.real;
  if (!tryLstat(home)?.isDirectory()) return [];
  const isProgram = (path: string): boolean => PROGRAM_FOLDERS.includes(dirname(path));
  const given = new Set(dirs.installs.entries.flatMap(({ path }) => (isProgram(path) ? basename(path) : [])));
  const isTaken = (name: string): boolean =>
    given.has(name) || findProgram(name, { PATH: dirs.path.join(delimiter) }) !== null;
  const differ = new WorkspaceDiffer(home, dirs.installs, join(dirs.folder, "stamp"), [], true);
  const found = differ.compare(undefined, ({ path, change }, isFolder) => {
    if (!isKept(dirs, path, isFolder || change === "deleted")) return true;
    return !isFolder && isProgram(path) && isTaken(basename(path));
  });
  return found.map(({ path, change }) => {
    if (change === "added" && isProgram(path) && dirs.seen.home === home) rewriteShebang(join(home, path), home);
    return { path: `${HOME_IN_SNAPSHOT}/${path}`, change, source: join(home, path) };
  });
}

/**
 * Makes a script that pip installed take its Python from PATH. Where the sandbox cannot remap paths, its first line
 * names a Python in this run's home, which is removed with the run.
 */
function rewriteShebang(file: string, home: string): void {
  const stats = tryLstat(file);
  if (!stats?.isFile() || stats.nlink > 1 || stats.size > LIMITS.documentBytes) return;
  try {
    const text = readFileSync(file, "latin1");
    const moved = text.replace(/^#!(\S+)\/(python[\d.]*)$/m, (line, folder: string, name: string) =>
      text.startsWith(line) && isWithin(folder, home) ? `#!/usr/bin/env ${name}` : line,
    );
    if (moved !== text) writeFileSync(file, moved, "latin1");
  } catch {
    // The agent may have locked the file, which is then stored as it is or left out.
  }
}
