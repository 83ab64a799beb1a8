import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { OwnHome } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import { isWithin, realPath } from "../model/paths.ts";
import type { Policy, Rule } from "../sandbox/policy.ts";
import { installOf } from "../sandbox/toolchains.ts";
import { linkTargets } from "./own-home.ts";
import type { Room } from "./room.ts";
import type { Site } from "./site.ts";

/** What a run may touch: its own folders, the programs that it needs, and what the trial opens. */
export function policyFor(job: Job, room: Room, site: Site, program: string, own: OwnHome | null): Policy {
  const { real, seen } = room;
  const moves = site.sandbox?.moves ?? false;
  const rules = (access: Rule["access"], paths: readonly string[]): Rule[] => paths.map((path) => ({ path, access }));
  // Name servers are often set in a file under /run.
  const needed = [...site.toolchains.paths, ...installOf(program, site.hidden), realPath("/etc/resolv.conf")];
  const open: Rule[] = [
    ...rules("read", [...needed, ...(own ? [...own.settings, ...own.state, ...linkTargets(own.settings)] : [])]),
    ...rules("write", own?.write ?? []),
    ...(own && moves ? own.history.map((path, index) => emptied(path, join(room.folder, `history-${index}`))) : []),
    ...room.rules.filter((rule) => moves || !rule.source),
  ];
  const isHidden = (path: string): boolean => site.hidden.some((root) => isWithin(path, root));
  // A link in an open folder is already there, and cannot be mounted over: its target's own rule covers it.
  const isOpenLink = (path: string): boolean =>
    realPath(path) !== path && (!isHidden(dirname(path)) || open.some((rule) => isWithin(dirname(path), rule.path)));
  const folders: Rule[] = [
    { path: seen.home, source: real.home, access: "write" },
    { path: seen.workspace, source: real.workspace, access: job.sandbox.workspace === "write" ? "write" : "read" },
    { path: seen.tmp, source: real.tmp, access: "write" },
    { path: seen.hook, source: real.hook, access: "write" },
  ];
  const opened = open.flatMap((rule) => {
    const target = { ...rule, path: realPath(rule.path) };
    return moves && !isOpenLink(rule.path) ? [rule, target] : [target];
  });
  return { cwd: seen.workspace, rules: [...rules("none", [...site.hidden, site.scratch]), ...opened, ...folders] };
}

function emptied(path: string, source: string): Rule {
  mkdirSync(source, { recursive: true });
  return { path, source, access: "write" };
}

/** Where a path that the agent sees really is. */
export function outside(path: string, policy: Policy | null): string {
  const rule = policy?.rules
    .filter((candidate) => candidate.source && existsSync(candidate.source) && isWithin(path, candidate.path))
    .sort((a, b) => b.path.length - a.path.length)[0];
  return rule?.source ? join(rule.source, relative(rule.path, path)) : path;
}
