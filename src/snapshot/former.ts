// Where a folder of the working tree was at an earlier commit.
import { existsSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { git } from "./git.ts";
import { revisionOf } from "./revision.ts";

/**
 * Null if the folder is new since `ref`. Only files called `name` are followed: a licence that two folders share says
 * nothing. `marker` is a path that the folder holds, then and now.
 */
export function formerFolder(now: string, ref: string, name: string, marker = name): string | null {
  const { repository, commit, folder } = revisionOf(now, ref);
  const read = (...args: string[]): string => git(repository, args).toString();
  const held = (one: string): boolean =>
    read("--literal-pathspecs", "ls-tree", commit, "--", posix.join(one, marker)) !== "";
  if (held(folder)) return join(repository, folder);

  const diff = (filter: string): string =>
    read("diff", "--name-status", "-z", "--find-renames", `--diff-filter=${filter}`, commit, "--", `:(glob)**/${name}`);
  const prefix = folder ? `${folder}/` : "";
  const moved = [...diff("R").matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].flatMap(([, from = "", to = ""]) => {
    const inside = `/${to.slice(prefix.length)}`;
    return to.startsWith(prefix) && `/${from}`.endsWith(inside) ? [`/${from}`.slice(1, -inside.length)] : [];
  });
  // Git sees no rename where the files were rewritten too, or are not yet added.
  const namesakes = [...diff("D").matchAll(/D\0([^\0]+)\0/g)]
    .map(([, path = ""]) => posix.dirname(path))
    .filter((one) => basename(one) === basename(folder));
  const former = [...moved, ...namesakes].find((one) => !existsSync(join(repository, one, marker)) && held(one));
  return former === undefined ? null : join(repository, former);
}
