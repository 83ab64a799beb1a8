// Builds the workspace in which a check's command runs, from the run's evidence.
import { chmodSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Machine } from "../../attempt/machine.ts";
import type { ConditionOf } from "../../model/check.ts";
import type { Job } from "../../model/job.ts";
import type { Change } from "../../snapshot/change.ts";
import { matchByProducts, REPOSITORY } from "../../snapshot/ignored.ts";
import { HOME_IN_SNAPSHOT, isInSnapshotHome, omitInstalls } from "../../snapshot/installs.ts";
import {
  buildTree,
  findTreeEntry,
  listParents,
  listTreeFiles,
  moveUnder,
  patchTree,
  type Tree,
  type TreeEntry,
  writeTree,
} from "../../snapshot/tree.ts";
import { decodeText } from "../../util/encoding.ts";
import { compileGlobs } from "../../util/globs.ts";
import { foldName } from "../../util/paths.ts";

export interface CommandWorkspace {
  /** The workspace's files, with the packages that were installed in the home. */
  tree: Tree;
  modes: [path: string, mode: number][];
  /** Build output, which is dated before all other files so that no build tool takes it for up to date. */
  stale: string[];
  /** The agent's files whose content the evidence lacks, and which nothing replaced. `tree` does not have them. */
  lost: string[];
}

/** Matches the files that make git run a program, or look for its settings elsewhere. */
const GIT_SETTINGS = /(^|\/)\.git\/((?!refs\/|logs\/).*\/)?(hooks|config|config\.worktree|commondir)(\/|$)/i;

/**
 * Returns the run's final workspace, with the `restore` files put back, the `hidden` files laid over it, and any old
 * report removed.
 */
export function buildWorkspace(
  condition: ConditionOf<"command">,
  change: Change,
  job: Job,
  machine: Machine,
): CommandWorkspace {
  const { start, final, extra } = change;
  const hidden = getHiddenFiles(condition, machine);
  const isRestored = compileGlobs(condition.restore);
  const over = buildTree([...start.entries.filter(({ path }) => isRestored(path)), ...hidden.entries]);
  const isReplaced = (path: string): boolean =>
    isRestored(path) || (findTreeEntry(over, path)?.kind ?? "folder") !== "folder";
  // Where a file system ignores case, files that are written to tests/ would follow a link called Tests.
  const taken = new Set(over.entries.map(({ path }) => foldName(path)));
  const isInTheWay = ({ kind, path }: TreeEntry): boolean => kind === "link" && taken.has(foldName(path));

  const installs = job.workspace[0] ? machine.getSetupInstalls(job.workspace[0])?.tree : null;
  const { repository: startRepository } = machine.getTemplate(job);
  const first = installs
    ? buildTree([...startRepository.entries, ...moveUnder(HOME_IN_SNAPSHOT, installs)])
    : startRepository;
  const repository = extra ? patchTree(first, extra) : first;
  // Lost files are left out, since their old content would be graded as the agent's. The run is still graded: if it
  // were an error, an agent could hide any failure by writing one huge file.
  const lost = new Set(change.lost);
  const fromAgent = [
    ...omitInstalls(final).filter(({ path }) => !isRestored(path) && !lost.has(path)),
    ...repository.entries,
  ];
  const safe = machine.sandbox
    ? fromAgent
    : [...fromAgent.filter((entry) => !isGitSetting(entry)), ...first.entries.filter(isGitSetting)];
  const isReport = compileGlobs(condition.junit);
  const tree = buildTree(
    [...safe.filter((entry) => !isInTheWay(entry)), ...over.entries].filter(
      (entry) => !(isReport(entry.path) && isOldReport(entry)),
    ),
  );
  return {
    tree,
    modes: (extra?.modes ?? []).filter(
      ([path]) =>
        !isRestored(path) &&
        !isInSnapshotHome(path) &&
        !findTreeEntry(over, path) &&
        (findTreeEntry(tree, path)?.kind ?? "link") !== "link",
    ),
    stale: listBuiltFiles(tree, change).filter((path) => !isInSnapshotHome(path) && !findTreeEntry(hidden, path)),
    lost: change.lost.filter((path) => !isReplaced(path)),
  };
}

export function getHiddenFiles({ hidden }: ConditionOf<"command">, machine: Machine): Tree {
  return hidden ? machine.inputs.get(hidden) : buildTree([]);
}

function isGitSetting({ kind, path }: TreeEntry): boolean {
  return GIT_SETTINGS.test(path) || (kind !== "folder" && `/${path}`.toLowerCase().endsWith(`/${REPOSITORY}`));
}

function isOldReport(entry: TreeEntry): boolean {
  return entry.kind === "link" || (entry.kind === "file" && decodeText(entry.read()).includes("<testcase"));
}

/** Lists build output: the by-products of tools, and the binary files that the agent wrote. */
function listBuiltFiles(tree: Tree, { start, edits }: Change): string[] {
  const isByProduct = matchByProducts(start);
  const edited = new Set(edits.map(({ path }) => path));
  const built = listTreeFiles(tree).filter(({ path, read }) =>
    edited.has(path)
      ? read().subarray(0, 8000).includes(0)
      : isByProduct(path, false) || listParents(path).some((parent) => isByProduct(parent, true)),
  );
  return built.map(({ path }) => path);
}

export function writeWorkspace({ tree, modes, stale }: CommandWorkspace, folder: string): void {
  const earlier = new Date(Date.now() - 3_600_000);
  writeTree(buildTree(omitInstalls(tree)), folder);
  for (const path of stale) utimesSync(join(folder, path), earlier, earlier);
  // The deepest paths come first, since a folder's mode may block access to what it holds.
  for (const [path, mode] of modes.toSorted(([a], [b]) => b.length - a.length)) chmodSync(join(folder, path), mode);
}
