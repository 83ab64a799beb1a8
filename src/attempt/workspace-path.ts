// Shows a workspace at a path that its task expects, such as /app: which paths may be chosen, and the rules for one.
import { readlinkSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Job } from "../model/job.ts";
import type { PathRule } from "../sandbox/policy.ts";
import { getSystemNames } from "../sandbox/system.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { BlockedError } from "../util/errors.ts";
import { distinct, keepLastBy } from "../util/lists.ts";
import { expandHome, isWithin, listEntries, realPath } from "../util/paths.ts";
import { joinSome } from "../util/text.ts";
import type { Machine } from "./machine.ts";

const SYSTEM = getSystemNames("linux");
/** The parts of the system in which projects are commonly kept. */
const FOR_PROJECTS = /^\/(opt\/|usr\/(local\/)?src\/|usr\/(local\/)?app(\/|$))/;
const IN_VAR = /^\/var($|\/(lib|cache|db|run|tmp)(\/|$))/;

/** Says why a workspace cannot be at this path on any machine. */
export function findPathFault(at: string): string | null {
  const example = "such as /app or /root";
  if (!/^\/[^\p{Cc}:]*$/u.test(at) || posix.normalize(at) !== at || /.\/$/.test(at))
    return `must be a plain absolute path, ${example}`;
  const top = at.split("/")[1] ?? "";
  if (top === "run" || at === "/tmp") return `would hide the run's own folders. Choose another path, ${example}`;
  const isSystem = top === "" || IN_VAR.test(at) || (SYSTEM.test(top) && !FOR_PROJECTS.test(at));
  return isSystem ? `would hide the system's own files, which a run needs. Choose another path, ${example}` : null;
}

export const NEEDS_LINUX =
  "Only the Linux sandbox can show a folder at another path. On a Mac, run the trial in a Linux container or virtual machine.";

/** Throws if this machine cannot show the job's workspace at its path. */
export function requireWorkspacePath({ at, sandbox }: Pick<Job, "at" | "sandbox">, machine: Machine): void {
  if (!at) return;
  if (!machine.sandbox?.remapsPaths) {
    const next = process.platform === "linux" ? "That takes the sandbox, so leave out --no-sandbox." : NEEDS_LINUX;
    throw new BlockedError(`A workspace must appear at ${at}. ${next} If the task works anywhere, remove "at".`);
  }
  const opened = [...sandbox.read, ...sandbox.write, ...sandbox.copy].map((one) => expandHome(one, machine.user.home));
  const around = opened.find((path) => isWithin(at, realPath(path)));
  if (around)
    throw new BlockedError(`The workspace at ${at} lies in ${around}, which "sandbox" opens. Change one of the two.`);
  refuseCovered(at, [process.execPath, ...opened]);
}

export function refuseCovered(at: string, needed: readonly string[]): void {
  const covered = needed.find((path) => isWithin(path, at) || isWithin(realPath(path), at));
  if (covered)
    throw new BlockedError(
      `The workspace at ${at} would hide ${covered}, which runs need. Move or install that outside ${at}, or choose another "at".`,
    );
}

/** Checks the path of each job's workspace before anything is run, and says which programs runs will lack. */
export function checkWorkspacePaths(jobs: readonly Job[], machine: Machine, note: (message: string) => void): void {
  for (const job of keepLastBy(jobs, ({ at }) => at)) requireWorkspacePath(job, machine);
  for (const at of distinct(jobs.map((job) => job.at))) {
    const covered = machine.path.filter((folder) => isWithin(folder, at) && listEntries(folder).length > 0);
    if (covered.length > 0) note(`the workspace at ${at} hides ${joinSome(covered, 3)}, so runs lack those programs.`);
  }
}

/**
 * Nothing can be mounted at a new path in a read-only folder. These rules start from an empty root and put the system
 * back, and do the same for a system folder that must hold the workspace. `closed` lists the paths that are hidden.
 */
export function buildRootRules(at: string, closed: readonly string[]): PathRule[] {
  const refill = (folder: string, isWanted: (name: string, isLink: boolean) => boolean): PathRule[] => [
    { path: folder, access: "none" },
    ...listEntries(folder).flatMap((entry): PathRule | [] => {
      const [path, isLink] = [join(folder, entry.name), entry.isSymbolicLink()];
      if (!isWanted(entry.name, isLink) || (isLink && isWithin(at, path))) return [];
      return { path, access: "read", ...(isLink && { link: readlinkSync(path) }) };
    }),
  ];
  const root = refill("/", (name, isLink) => isLink || (SYSTEM.test(name) && !/^(dev|proc)$/.test(name)));
  let holder = at;
  while (!tryLstat(holder)?.isDirectory() || realPath(holder) !== holder) holder = dirname(holder);
  const isShown = SYSTEM.test(holder.split("/")[1] ?? "") && !closed.some((path) => isWithin(holder, path));
  const beside = (name: string): boolean => !isWithin(at, join(holder, name));
  return holder !== at && isShown ? [...root, ...refill(holder, beside)] : root;
}
