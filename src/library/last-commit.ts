// Finds the last commit that touched each skill, which is that skill's version.
import { type LibrarySource, runGit } from "./source.ts";

/**
 * Asking git about one skill is quick, but each question starts a process. After this many, all are found in one pass.
 */
const MOST_ASKED_SINGLY = 8;

/** Returns a function from a skill's name to the commit that `git rev-list -1 COMMIT -- skills/NAME` prints. */
export function makeLastCommitFinder(
  source: LibrarySource,
  commit: string,
  names: readonly string[],
): (name: string) => string {
  let asked = 0;
  let all: Map<string, string> | undefined;
  return (name) => {
    if (++asked > MOST_ASKED_SINGLY) all ??= findAllLastCommits(source, commit, names);
    return all?.get(name) ?? runGit(source, ["rev-list", "-1", commit, "--", `${source.prefix}skills/${name}`]).trim();
  };
}

/** Follows each skill down the history as git would: at a merge, into the first parent that has the skill unchanged. */
function findAllLastCommits(source: LibrarySource, head: string, names: readonly string[]): Map<string, string> {
  const folder = `${source.prefix}skills`;
  const history = runGit(source, ["rev-list", "--parents", "--topo-order", "--full-history", head, "--", folder])
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
  const pairs = history.flatMap(([commit, ...parents]) => parents.map((parent) => `${commit} ${parent}\n`));
  const differences = listChangedSkills(source, folder, pairs).values();
  const found = new Map<string, string>();
  const waiting = new Map([[history[0]?.[0], names]]);
  for (const [commit = "", ...parents] of history) {
    let left = waiting.get(commit) ?? [];
    waiting.delete(commit);
    for (const parent of parents) {
      const changed = differences.next().value ?? new Set();
      waiting.set(parent, [...(waiting.get(parent) ?? []), ...left.filter((name) => !changed.has(name))]);
      left = left.filter((name) => changed.has(name));
    }
    for (const name of left) found.set(name, commit);
  }
  return found;
}

/** For each pair of a commit and one of its parents, lists the skills in which the two differ. */
function listChangedSkills(source: LibrarySource, folder: string, pairs: readonly string[]): Set<string>[] {
  const args = ["diff-tree", "--stdin", "--always", "-r", "-z", "--name-only", "--no-renames", "--", folder];
  const changes: Set<string>[] = [];
  // Git prints the commit's id, and then the paths.
  for (const item of runGit(source, args, pairs.join("")).split("\0")) {
    if (/^[0-9a-f]{40,}$/.test(item)) changes.push(new Set());
    else changes.at(-1)?.add(item.slice(folder.length + 1).split("/")[0] ?? "");
  }
  return changes;
}
