// The workspace that a command is run in.

import { chmodSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Site } from "../../attempt/site.ts";
import type { ConditionOf } from "../../model/check.ts";
import { decodeText } from "../../model/encoding.ts";
import { globMatcher } from "../../model/globs.ts";
import type { Job } from "../../model/job.ts";
import { folded } from "../../model/paths.ts";
import { byProducts, REPOSITORY } from "../../snapshot/by-products.ts";
import type { Change } from "../../snapshot/change.ts";
import { type Entry, entryAt, filesOf, parentsOf, patched, type Tree, treeOf, writeTree } from "../../snapshot/tree.ts";

export interface Workspace {
  tree: Tree;
  modes: [path: string, mode: number][];
  /** Files that are dated before all others, so that no build tool takes them for up to date. */
  stale: string[];
  /** The agent's files whose content is not known, less those that were replaced anyway. `tree` lacks them. */
  lost: string[];
}

/** What makes git run a program, or look for its settings elsewhere. */
const GIT_SETTINGS = /(^|\/)\.git\/((?!refs\/|logs\/).*\/)?(hooks|config|config\.worktree|commondir)(\/|$)/i;

/** The run's final workspace, with `restore` undone, `hidden` laid over it, and no report. */
export function workspaceFor(condition: ConditionOf<"command">, change: Change, job: Job, site: Site): Workspace {
  const { start, final, beyond } = change;
  const hidden = hiddenFilesOf(condition, site);
  const isRestored = globMatcher(condition.restore);
  const over = treeOf([...start.entries.filter(({ path }) => isRestored(path)), ...hidden.entries]);
  const isReplaced = (path: string): boolean =>
    isRestored(path) || (entryAt(over, path)?.kind ?? "folder") !== "folder";
  // Where a file system ignores case, a link called Tests would take in what is written to tests/.
  const taken = new Set(over.entries.map(({ path }) => folded(path)));
  const isInTheWay = ({ kind, path }: Entry): boolean => kind === "link" && taken.has(folded(path));

  const first = site.template(job).repository;
  const repository = beyond ? patched(first, beyond) : first;
  // Their old content would be graded as the agent's. And were the run an error, a dump would hide any failure.
  const lost = new Set(change.lost);
  const agents = [...final.entries.filter(({ path }) => !isRestored(path) && !lost.has(path)), ...repository.entries];
  const safe = site.sandbox
    ? agents
    : [...agents.filter((entry) => !steersGit(entry)), ...first.entries.filter(steersGit)];
  const isReport = globMatcher(condition.junit);
  const tree = treeOf(
    [...safe.filter((entry) => !isInTheWay(entry)), ...over.entries].filter(
      (entry) => !(isReport(entry.path) && isOldReport(entry)),
    ),
  );
  return {
    tree,
    modes: (beyond?.modes ?? []).filter(([path]) => {
      return !isRestored(path) && !entryAt(over, path) && (entryAt(tree, path)?.kind ?? "link") !== "link";
    }),
    stale: builtFiles(tree, change).filter((path) => !entryAt(hidden, path)),
    lost: change.lost.filter((path) => !isReplaced(path)),
  };
}

export function hiddenFilesOf({ hidden }: ConditionOf<"command">, site: Site): Tree {
  return hidden ? site.inputs.get(hidden) : treeOf([]);
}

function steersGit({ kind, path }: Entry): boolean {
  return GIT_SETTINGS.test(path) || (kind !== "folder" && `/${path}`.toLowerCase().endsWith(`/${REPOSITORY}`));
}

function isOldReport(entry: Entry): boolean {
  return entry.kind === "link" || (entry.kind === "file" && decodeText(entry.read()).includes("<testcase"));
}

/** By-products, and the binary files that the agent wrote. */
function builtFiles(tree: Tree, { start, edits }: Change): string[] {
  const isByProduct = byProducts(start);
  const edited = new Set(edits.map(({ path }) => path));
  const built = filesOf(tree).filter(({ path, read }) =>
    edited.has(path)
      ? read().subarray(0, 8000).includes(0)
      : isByProduct(path, false) || parentsOf(path).some((parent) => isByProduct(parent, true)),
  );
  return built.map(({ path }) => path);
}

export function layOut({ tree, modes, stale }: Workspace, folder: string): void {
  const earlier = new Date(Date.now() - 3_600_000);
  writeTree(tree, folder);
  for (const path of stale) utimesSync(join(folder, path), earlier, earlier);
  // The deepest first, since a folder's mode may shut us out.
  for (const [path, mode] of modes.toSorted(([a], [b]) => b.length - a.length)) chmodSync(join(folder, path), mode);
}
