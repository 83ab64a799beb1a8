// A workspace's `setup` runs once, confined like an agent, and what it makes is kept in the user's cache folder.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { Machine } from "../attempt/machine.ts";
import { registriesOf } from "../attempt/registries.ts";
import { FIXED, makeEmptyRunDirs, type RunDirs, writeHomeFiles } from "../attempt/run-dirs.ts";
import { runShell, type ShellResult } from "../attempt/shell.ts";
import { cacheFolder } from "../attempt/user.ts";
import type { Origin } from "../model/trial.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/git.ts";
import { InputStore } from "../snapshot/inputs.ts";
import { moved } from "../snapshot/relocate.ts";
import { type Tree, treeOf, writeTree } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { BlockedError, errorCode } from "../util/errors.ts";
import { hashOf } from "../util/json.ts";
import { LockHeldError, lockFolder } from "../util/lock.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { clip, plural, some } from "../util/text.ts";
import { withoutLogins } from "../util/url-logins.ts";

/** `name` is what jobs call the workspace that it makes. */
export type Setup = Origin & { name: string; setup: string };

interface Setting {
  plan: Plan;
  machine: Machine;
  signal?: AbortSignal | undefined;
  note(message: string): void;
}

/** What is installed is often built for one version of these. */
const RUNTIMES = ["node", "python3", "ruby"];
const TAIL_LINES = 20;

/** The set-ups that these cells' workspaces need, each once. */
export function setupsOf({ trial }: Plan, cells: readonly { case: string }[]): Setup[] {
  const ids = new Set(cells.map((cell) => cell.case));
  const setups = trial.cases.flatMap(({ id, origin, workspace: [name] }) =>
    ids.has(id) && origin?.setup && name ? [{ ...origin, name, setup: origin.setup }] : [],
  );
  return [...new Map(setups.map((setup) => [setup.name, setup])).values()];
}

/** The workspace as its `setup` leaves it. Throws a BlockedError if that fails. */
export async function setUp(setup: Setup, setting: Setting): Promise<Tree> {
  const { plan, machine } = setting;
  const platform = [
    process.platform,
    process.arch,
    machine.sandbox?.name,
    RUNTIMES.map((name) => stampOf(name, machine)),
  ];
  const folder = join(cacheFolder(machine.user), "setups", hashOf([setup.name, plan.trial.sandbox, platform]));
  const store = new InputStore(folder);
  const cached = store.find(setup.name);
  if (cached) return cached;
  const release = await turnAt(folder, setup, setting);
  const dirs = machine.scratch.newFolder();
  try {
    if (!store.find(setup.name)) store.put(await make(setup, dirs, setting), setup.name);
    return store.get(setup.name);
  } finally {
    release();
    machine.scratch.discard(dirs);
  }
}

function stampOf(name: string, { user }: Machine): string | null {
  const program = findProgram(name, user.env);
  return program && `${realPath(program)} ${statSync(program).size}`;
}

/** Waits for another process that is making the same, as long as that can take. */
async function turnAt(folder: string, setup: Setup, { signal, note }: Setting): Promise<() => void> {
  const deadline = Date.now() + (2 * setup.setup_timeout + 60) * 1000;
  for (let tries = 0; Date.now() < deadline; tries++) {
    try {
      return await lockFolder(folder);
    } catch (error) {
      if (errorCode(error))
        throw new BlockedError(`${folder} cannot be written. Set XDG_CACHE_HOME to a folder that you can write.`);
      if (!(error instanceof LockHeldError)) throw error;
    }
    if (tries === 0) note(`another process is setting up ${labelOf(setup)}. Waiting for it.`);
    await sleep(300, undefined, { signal });
  }
  throw new BlockedError(`Another process is still setting up ${labelOf(setup)}. If it is gone, remove ${folder}.`);
}

async function make(setup: Setup, folder: string, { plan, machine, signal, note }: Setting): Promise<Tree> {
  note(`setting up ${labelOf(setup)}, once: ${clip(setup.setup.trim().replace(/\s*\n/g, "; "), 200)}`);
  const { env, read, files, withheld } = registriesOf(machine.user);
  const dirs = await makeEmptyRunDirs(folder, plan.sources.get(setup.input), plan.trial, machine);
  dirs.rules.push(...read.map((path) => ({ path, access: "read" as const })));
  furnishSetup(dirs, files);
  writeTree(dirs.start, dirs.real.workspace);
  // Installers ask git for a version, and put hooks in it.
  initRepository(dirs.real.workspace);
  const { sandbox } = plan.trial;
  // The trial, which is stored, has it less the logins in its URLs.
  const command = plan.sources.setups.get(setup.name)?.command ?? setup.setup;
  const result = await runShell({ command, sandbox, timeout: setup.setup_timeout, env, signal }, dirs, machine);
  signal?.throwIfAborted();
  if (result.ending !== "exit" || result.code !== 0) throw new BlockedError(failure(setup, result, withheld, machine));
  // The command may have put a link in the workspace's place, where no mount prevents it.
  if (realPath(dirs.real.workspace) !== dirs.real.workspace)
    throw new BlockedError(`The setup of ${labelOf(setup)} replaced the workspace's folder. It must work inside it.`);

  const tree = scanFolder(dirs.real.workspace, { skip: (path) => /(^|\/)\.git$/.test(path) });
  const dangling = danglingIn(tree, dirs);
  if (dangling.length > 0)
    note(`setup left links into its own home or temporary folder, which runs do not get: ${some(dangling, 3)}.`);
  return machine.sandbox?.remapsPaths
    ? tree
    : treeOf([...tree.entries, ...moved(tree, dirs.seen.workspace, FIXED.workspace)]);
}

/** A folder that `sandbox` opens is the user's own, reached through a link, and nothing is to be written there. */
function furnishSetup(dirs: RunDirs, files: Record<string, string>): void {
  const isOpened = (path: string): boolean => !isWithin(realPath(join(dirs.real.home, dirname(path))), dirs.real.home);
  writeHomeFiles(dirs, Object.fromEntries(Object.entries(files).filter(([path]) => !isOpened(path))));
}

function danglingIn({ entries }: Tree, { seen }: RunDirs): string[] {
  const isLost = (target: string): boolean => isWithin(target, seen.home) || isWithin(target, seen.tmp);
  return entries.filter((entry) => entry.kind === "link" && isLost(entry.target)).map(({ path }) => path);
}

function failure(
  setup: Setup,
  { ending, code, output }: ShellResult,
  withheld: string[],
  { sandbox }: Machine,
): string {
  const what = {
    timeout: `did not end in ${plural(setup.setup_timeout, "second")}`,
    unstarted: "could not be started",
    interrupted: "was interrupted",
    exit: code === null ? "was killed" : `failed with exit code ${code}`,
  }[ending];
  const lines = withoutLogins(stripVTControlCharacters(output))
    .split(/\r\n?|\n/)
    .filter((line) => line.trim() !== "");
  const confined = sandbox ? ' To open a path to it, use "sandbox: { read }".' : "";
  return [
    `The setup of ${labelOf(setup)} ${what}:`,
    `  $ ${setup.setup.trim().replaceAll("\n", "\n    ")}`,
    ...lines.slice(-TAIL_LINES).map((line) => `  ${line.slice(0, 300)}`),
    ending === "timeout"
      ? 'Raise the workspace\'s "setup_timeout" if it needs longer. It gets no input, so it must ask no question.'
      : `Mend the workspace's "setup". It runs with an empty home and none of your keys, before a case's "files" are there.${confined}`,
    ...(withheld.length > 0 ? [`It was not given ${some(withheld)}, where there is a login.`] : []),
    "Nothing was cached, so the next try runs it again.",
  ].join("\n");
}

function labelOf({ git, path, ref }: Origin): string {
  return `${git ?? path}${ref ? ` at ${ref}` : ""}`;
}
