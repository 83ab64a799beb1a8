// Runs a workspace's `setup` command once, in the sandbox, and keeps the workspace that it leaves in the user's cache.

import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { scanInstalls } from "../attempt/installs.ts";
import type { Machine } from "../attempt/machine.ts";
import { describeBlocked, PACKAGES } from "../attempt/network-list.ts";
import { FIXED_PATHS, makeEmptyRunDirs } from "../attempt/run-dirs.ts";
import { runShell, type ShellResult } from "../attempt/shell.ts";
import { getCacheFolder } from "../attempt/user.ts";
import type { Origin } from "../model/trial.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/git.ts";
import { InputStore } from "../snapshot/inputs.ts";
import { HOME_IN_SNAPSHOT, isInstallPath } from "../snapshot/installs.ts";
import { relocateEntries } from "../snapshot/relocate.ts";
import { buildTree, moveUnder, type Tree, writeTree } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { BlockedError, errorCode } from "../util/errors.ts";
import { hashJson } from "../util/json.ts";
import { inParallel, keepLastBy } from "../util/lists.ts";
import { LockHeldError, lockFolder } from "../util/lock.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { clip, joinSome, plural } from "../util/text.ts";
import { stripLogins } from "../util/url-logins.ts";

/** `name` is the name by which jobs refer to the workspace that the set-up makes. */
export type Setup = Origin & { name: string; setup: string; at?: string | undefined };

/** Holds the inputs that are made when a batch begins. It must be what `machine.inputs` reads. */
export interface PreparedInputs {
  find(name: string): unknown;
  put(tree: Tree, name: string): void;
}

export interface SetupContext {
  plan: Plan;
  machine: Machine;
  signal?: AbortSignal | undefined;
  note(message: string): void;
}

/** Installed packages are often built for one version of these, so each one's path and size is in the cache key. */
const RUNTIMES = ["node", "python3", "ruby"];
/** Raise this when more of what a set-up leaves is kept, so that older cache entries, which lack it, are not used. */
const CACHE_VERSION = 2;
const TAIL_LINES = 20;

/** Lists the set-ups that these cells' workspaces need, each once. */
export function listSetups({ trial }: Plan, cells: readonly { case: string }[]): Setup[] {
  const ids = new Set(cells.map((cell) => cell.case));
  const setups = trial.cases.flatMap(({ id, origin, at, workspace: [name] }) =>
    ids.has(id) && origin?.setup && name ? [{ ...origin, name, at, setup: origin.setup }] : [],
  );
  return keepLastBy(setups, ({ name }) => name);
}

/** A set-up that `store` holds is not run again, since the same command may install something else today. */
export async function prepareSetups(
  setups: readonly Setup[],
  store: PreparedInputs,
  jobs: number,
  context: SetupContext,
): Promise<void> {
  const missing = setups.filter(({ name }) => !store.find(name));
  await inParallel(missing, jobs, async (setup) => store.put(await runSetup(setup, context), setup.name));
}

/** Returns the workspace as its `setup` leaves it, with what it installed. Throws a BlockedError if that fails. */
async function runSetup(setup: Setup, context: SetupContext): Promise<Tree> {
  const { plan, machine } = context;
  const runtimes = RUNTIMES.map((name) => {
    const program = findProgram(name, machine.user.env);
    return program && `${realPath(program)} ${statSync(program).size}`;
  });
  const platform = [CACHE_VERSION, process.platform, process.arch, machine.sandbox?.name, runtimes];
  const folder = join(getCacheFolder(machine.user), "setups", hashJson([setup.name, plan.trial.sandbox, platform]));
  const store = new InputStore(folder);
  const cached = store.find(setup.name);
  if (cached) return cached;
  const release = await waitForLock(folder, setup, context);
  const dirs = machine.scratch.newFolder();
  try {
    if (!store.find(setup.name)) store.put(await buildWorkspace(setup, dirs, context), setup.name);
    return store.get(setup.name);
  } finally {
    release();
    machine.scratch.discard(dirs);
  }
}

/** Locks a cache folder. If another process is making the same set-up, this waits for as long as that can take. */
async function waitForLock(folder: string, setup: Setup, { signal, note }: SetupContext): Promise<() => void> {
  const deadline = Date.now() + (2 * setup.setup_timeout + 60) * 1000;
  for (let tries = 0; Date.now() < deadline; tries++) {
    try {
      return await lockFolder(folder);
    } catch (error) {
      if (errorCode(error))
        throw new BlockedError(`${folder} cannot be written. Set XDG_CACHE_HOME to a folder that you can write.`);
      if (!(error instanceof LockHeldError)) throw error;
    }
    if (tries === 0) note(`another process is setting up ${formatWorkspaceSource(setup)}. Waiting for it.`);
    await sleep(300, undefined, { signal });
  }
  throw new BlockedError(
    `Another process is still setting up ${formatWorkspaceSource(setup)}. If it is gone, remove ${folder}.`,
  );
}

async function buildWorkspace(
  setup: Setup,
  folder: string,
  { plan, machine, signal, note }: SetupContext,
): Promise<Tree> {
  note(`setting up ${formatWorkspaceSource(setup)}, once: ${clip(setup.setup.trim().replace(/\s*\n/g, "; "), 200)}`);
  const dirs = await makeEmptyRunDirs(
    folder,
    plan.sources.get(setup.input),
    { sandbox: plan.trial.sandbox, at: setup.at },
    machine,
  );
  writeTree(dirs.start, dirs.real.workspace);
  // The workspace must be a repository, since installers ask git for a version and add hooks to it.
  initRepository(dirs.real.workspace);
  const listed = plan.trial.sandbox.network ?? [];
  const sandbox = { ...plan.trial.sandbox, network: [PACKAGES, ...listed] };
  // The trial is stored, so its copy of the command lacks the logins in its URLs. The sources have the real one.
  const command = plan.sources.setups.get(setup.name)?.command ?? setup.setup;
  const result = await runShell({ command, sandbox, timeout: setup.setup_timeout, signal }, dirs, machine);
  signal?.throwIfAborted();
  if (result.ending !== "exit" || result.code !== 0)
    throw new BlockedError(describeFailure(setup, result, listed, machine));
  // The command may have put a link in the workspace's place, where no mount prevents it.
  if ([dirs.real.workspace, dirs.real.home].some((path) => realPath(path) !== path))
    throw new BlockedError(
      `The setup of ${formatWorkspaceSource(setup)} replaced the workspace's folder or its home. It must work inside them.`,
    );

  const tree = scanFolder(dirs.real.workspace, { skip: (path) => /(^|\/)\.git$/.test(path) });
  const installs = scanInstalls(dirs);
  const { home, tmp, workspace } = dirs.seen;
  const isLost = (target: string): boolean =>
    isWithin(target, home)
      ? !isInstallPath(relative(home, target), true)
      : isWithin(target, tmp) && !isWithin(target, workspace);
  const dangling = tree.entries.flatMap((entry) => (entry.kind === "link" && isLost(entry.target) ? entry.path : []));
  if (dangling.length > 0)
    note(`setup left links into its own home or temporary folder, which runs do not get: ${joinSome(dangling, 3)}.`);
  const toFixedPaths = (made: Tree, isMoved?: () => boolean): Tree =>
    machine.sandbox?.remapsPaths
      ? made
      : buildTree([...made.entries, ...relocateEntries(made, dirs.seen, FIXED_PATHS, isMoved)]);
  const inHome = moveUnder(
    HOME_IN_SNAPSHOT,
    toFixedPaths(installs, () => true),
  );
  return buildTree([...toFixedPaths(tree).entries, ...inHome.filter(({ kind }) => kind !== "folder")]);
}

function describeFailure(setup: Setup, result: ShellResult, listed: string[], machine: Machine): string {
  const { ending, code, output, blocked } = result;
  const { withheld } = machine.getMirrors();
  const what = {
    timeout: `did not end in ${plural(setup.setup_timeout, "second")}`,
    limit: "took too much of the machine",
    unstarted: "could not be started",
    interrupted: "was interrupted",
    exit: code === null ? "was killed" : `failed with exit code ${code}`,
  }[ending];

  const confined = machine.sandbox ? ' To open a path to it, use "sandbox: { read }".' : "";
  return [
    `The setup of ${formatWorkspaceSource(setup)} ${what}:`,
    `  $ ${setup.setup.trim().replaceAll("\n", "\n    ")}`,
    ...quoteLastLines(output, TAIL_LINES),
    ...(blocked.length > 0 ? [describeBlocked(blocked, listed)] : []),
    result.excess ??
      (ending === "timeout"
        ? 'Raise the workspace\'s "setup_timeout" if it needs longer. It gets no input, so it must ask no question.'
        : `Mend the workspace's "setup". It runs with an empty home and none of your keys, before a case's "files" are there.${confined}`),
    ...(withheld.length > 0 ? [`It was not given ${joinSome(withheld)}, where there is a login.`] : []),
    "Nothing was cached, so the next try runs it again.",
  ].join("\n");
}

function formatWorkspaceSource({ git, path, ref }: Origin): string {
  return `${git ?? path ?? "the workspace"}${ref ? ` at ${ref}` : ""}`;
}

/** Returns the end of a command's output as indented lines for an error message, without the logins in its URLs. */
export function quoteLastLines(output: string, count: number): string[] {
  const lines = stripLogins(stripVTControlCharacters(output)).split(/\r\n?|\n/);
  return lines.flatMap((line) => (line.trim() ? `  ${line.slice(0, 300)}` : [])).slice(-count);
}
