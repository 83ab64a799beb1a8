// Builds a run's sandbox policy. A run may touch its own folders, the programs that it needs, and what the trial opens.
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { OwnHome } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import type { PathRule, Policy, Sandbox } from "../sandbox/policy.ts";
import { listProgramPaths } from "../sandbox/toolchains.ts";
import { distinct } from "../util/lists.ts";
import { isWithin, realPath } from "../util/paths.ts";
import type { Installation } from "./installation.ts";
import type { Machine } from "./machine.ts";
import type { RunNetwork } from "./network.ts";
import type { RunDirs } from "./run-dirs.ts";
import { listLinkTargets } from "./user.ts";
import { buildRootRules, refuseCovered } from "./workspace-path.ts";

export function buildPolicy(
  job: Pick<Job, "sandbox"> & { bare?: boolean },
  dirs: RunDirs,
  machine: Machine,
  installation: Installation | null,
  ownHome: OwnHome | null,
  network?: RunNetwork,
): Policy {
  const { real, seen } = dirs;
  const remapsPaths = machine.sandbox?.remapsPaths ?? false;
  const rules = (access: PathRule["access"], paths: readonly string[]): PathRule[] =>
    paths.map((path) => ({ path, access }));
  const { hidden, system, secrets } = machine.readable;
  const needed = [
    ...system,
    ...machine.toolchains.paths,
    ...(installation ? listProgramPaths(installation.program, hidden) : []),
    ...(installation?.node ? listProgramPaths(installation.node, hidden) : []),
    ...(installation?.unpacked ? [installation.unpacked] : []),
    // This is often a link to a file under /run, which is hidden.
    realPath("/etc/resolv.conf"),
  ];
  const masked = (job.bare && remapsPaths && ownHome?.masked) || [];
  const settings = (ownHome?.settings ?? []).filter((path) => !masked.some((mask) => isWithin(path, mask)));
  const open: PathRule[] = [
    ...rules("read", [...needed, ...(ownHome ? [...settings, ...ownHome.state, ...listLinkTargets(settings)] : [])]),
    ...rules("write", ownHome?.write ?? []),
    ...(ownHome && remapsPaths
      ? ownHome.history.map((path, index) => mountEmptyFolder(path, join(dirs.folder, `history-${index}`)))
      : []),
    ...masked.map((path, index) => mountBlank(path, join(dirs.folder, `masked-${index}`))),
    ...dirs.rules.filter((rule) => remapsPaths || !rule.source),
  ];
  const folders: PathRule[] = [
    { path: seen.home, source: real.home, access: "write" },
    { path: seen.workspace, source: real.workspace, access: job.sandbox.workspace === "write" ? "write" : "read" },
    { path: seen.tmp, source: real.tmp, access: "write" },
    { path: seen.hook, source: real.hook, access: "write" },
    ...(network?.rules ?? []),
  ];
  const targets = open.map((rule) => ({ ...rule, path: realPath(rule.path) }));
  const opened = [...(remapsPaths ? replaceHiddenLinks(open, hidden.all) : []), ...targets];
  const closed = [...rules("none", [...hidden.all, machine.scratch.folder]), ...secrets];
  // Nothing can be mounted on a path that has been removed since the batch began.
  const present = closed.filter(({ path }) => existsSync(path));
  const byTrial = dirs.rules.flatMap(({ path, source }) => (source ? [] : realPath(path)));
  const forMac = (machine.mac?.buildRules(dirs.folder) ?? []).filter(
    ({ path, access }) => access !== "none" || !byTrial.some((folder) => isWithin(path, folder)),
  );
  const { at } = dirs;
  const hostPaths = [installation?.program, installation?.node, installation?.unpacked, ...(ownHome?.write ?? [])];
  if (at) refuseCovered(at, distinct(hostPaths));
  const root = at
    ? buildRootRules(
        at,
        present.map(({ path }) => path),
      )
    : [];
  // A mount under the workspace's path would show in the workspace.
  const machineRules = [...root, ...present, ...forMac, ...opened].filter(({ path }) => !at || !isWithin(path, at));
  return {
    cwd: seen.workspace,
    rules: [...machineRules, ...folders],
    sockets: [dirs.folder, ...(machine.mac?.listRunFolders(dirs.folder) ?? []), ...byTrial],
    rlimits: machine.rlimits,
    ...(network?.closed && { network: network.closed }),
  };
}

/** These make a program load other code, so the sandbox's own program must never be started with them. */
const LOADER_VARIABLE = /^(LD_|DYLD_|GCONV_PATH$|GLIBC_TUNABLES$|LOCPATH$|NLSPATH$|MALLOC_TRACE$)/;
/** The shell that opens a closed network's ports would obey, change or drop these. */
const SHELL_VARIABLE = /^(SHELLOPTS|BASHOPTS|IFS|OPTIND)$|^\d|\W/;

/** Wraps `argv` and its variables in the sandbox. Those that could affect a wrapper are set only for the command. */
export function confineCommand(
  sandbox: Sandbox,
  policy: Policy,
  argv: readonly string[],
  env: Readonly<Record<string, string>>,
): { argv: string[]; env: Record<string, string> } {
  const isDeferred = (name: string): boolean => LOADER_VARIABLE.test(name) || SHELL_VARIABLE.test(name);
  const inside = Object.entries(env).filter(([name]) => isDeferred(name));
  const prefix = inside.length > 0 ? ["/usr/bin/env", ...inside.map((pair) => pair.join("="))] : [];
  const outside = Object.entries(env).filter(([name]) => !isDeferred(name));
  return { argv: sandbox.wrap(policy, [...prefix, ...argv]), env: Object.fromEntries(outside) };
}

/** A link inside a hidden folder is hidden with it, so these rules mount the link's target in the link's place. */
function replaceHiddenLinks(open: readonly PathRule[], hidden: readonly string[]): PathRule[] {
  const resolveVisibleLinks = (path: string): string => {
    if (dirname(path) === path) return path;
    const folder = resolveVisibleLinks(dirname(path));
    const next = join(folder, basename(path));
    return hidden.some((root) => isWithin(folder, root)) ? next : realPath(next);
  };
  const rules = open.map((rule) => ({ ...rule, path: resolveVisibleLinks(rule.path) }));
  // A link in an open folder is already there, and cannot be mounted over: its target's own rule covers it.
  const isLinkBelow = (path: string, folder: string): boolean =>
    isWithin(dirname(path), folder) && realPath(path) !== join(realPath(folder), relative(folder, path));
  return rules.filter(({ path }) => realPath(path) !== path && !rules.some((other) => isLinkBelow(path, other.path)));
}

function mountEmptyFolder(path: string, source: string): PathRule {
  mkdirSync(source, { recursive: true });
  return { path, source, access: "write" };
}

function mountBlank(path: string, source: string): PathRule {
  if (statSync(path).isDirectory()) return mountEmptyFolder(path, source);
  writeFileSync(source, "");
  return { path, source, access: "read" };
}

/** Finds the real path behind a path that the agent sees. */
export function findOutsidePath(path: string, policy: Policy | null): string {
  for (const spelling of [path, realPath(path)]) {
    const rule = policy?.rules
      .filter((candidate) => candidate.source && existsSync(candidate.source) && isWithin(spelling, candidate.path))
      .sort((a, b) => b.path.length - a.path.length)[0];
    if (rule?.source) return join(rule.source, relative(rule.path, spelling));
  }
  return path;
}
