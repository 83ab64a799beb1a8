// The `changes_only` check asks that no write was made or tried outside some globs. The workspace shows what changed,
// and only the calls show what was tried.
import { posix } from "node:path";
import { BRANCH_PREFIX } from "../../model/job.ts";
import type { Assessment } from "../../model/record.ts";
import { findEffects, parseCommands } from "../../shell/index.ts";
import type { Change } from "../../snapshot/change.ts";
import { matchByProducts, readIgnoreRules } from "../../snapshot/ignored.ts";
import { findTreeEntry } from "../../snapshot/tree.ts";
import { findFirstEdit } from "../../trace/edits.ts";
import type { Call } from "../../trace/trace.ts";
import { compileGlobs } from "../../util/globs.ts";
import { distinct } from "../../util/lists.ts";
import { isWithin } from "../../util/paths.ts";
import { oneOrMore, path as pathSchema } from "../../util/schema-values.ts";
import { joinSome } from "../../util/text.ts";
import { placeCalls } from "../calls/commands.ts";
import { type CheckContext, explainIncomplete, listCalls } from "../context.ts";
import { defineKind, failed, parsePaths, passed, unknown } from "../kind.ts";

export interface ChangesOnlyCondition {
  kind: "changes_only";
  /** Globs. With none, nothing may change. */
  paths: string[];
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    changes_only: ChangesOnlyCondition;
  }
}

export const changesOnly = defineKind({
  schema: oneOrMore(pathSchema),
  description: "The agent made or tried no write outside these globs.",
  dimension: "process",
  parse: (value, at, context): ChangesOnlyCondition => ({
    kind: "changes_only",
    paths: parsePaths(value, at, context),
  }),
  evaluate: ({ paths }, run) => checkWrites(paths, run),
  evaluateWorkspace: ({ paths }, change) => checkChanges(paths, change),
});

function checkChanges(globs: readonly string[], { edits }: Change): Assessment {
  const isAllowed = compileGlobs(globs);
  const paths = edits.map(({ path }) => path);
  const outside = paths.filter((path) => !isAllowed(path));
  if (outside.length > 0) return failed(`changed ${joinSome(outside)}${describeScope(globs)}`);
  return passed(paths.length > 0 ? `changed only ${joinSome(paths)}` : "nothing changed");
}

function checkWrites(globs: readonly string[], run: CheckContext): Assessment {
  const changes = checkChanges(globs, run.change());
  if (!changes.pass) return changes;
  const tried = listForbiddenWrites(globs, run);
  if (tried.length > 0) return failed(`tried to write ${joinSome(tried)}${describeScope(globs)}`);
  const doubt = explainIncomplete(run);
  return doubt ? unknown(doubt) : changes;
}

const describeScope = (globs: readonly string[]): string => (globs.length > 0 ? `, outside ${joinSome(globs, 3)}` : "");

/** Lists the paths outside the globs that the agent tried to write, even if the write failed or was undone. */
function listForbiddenWrites(globs: readonly string[], run: CheckContext): string[] {
  const { workspace } = run.places;
  const { start, final } = run.change();
  const [isAllowed, isByProduct] = [compileGlobs(globs), matchByProducts(start)];
  const known = distinct([...start.entries, ...final.entries].map(({ path }) => path));
  const worktrees = run.looks.at(-1)?.worktrees ?? [];
  // A file in a git worktree is matched by the path that it would have in the workspace.
  const withoutWorktree = (path: string): string => {
    const worktree = worktrees.findLast((one) => path.startsWith(`${one}/`));
    return worktree ? path.slice(worktree.length + 1) : path;
  };
  const isIgnored = readIgnoreRules(start);
  const isNewAndIgnored = (path: string): boolean =>
    !findTreeEntry(start, path) && (isIgnored(path, false) || isIgnored(path, true));
  const isExempt = (path: string): boolean => {
    const parts = path.split("/");
    // Making a folder that leads to an allowed file is allowed too.
    const leadsToAllowed = globs.some((glob) => posix.normalize(glob).startsWith(`${path}/`));
    const isFolderOfAllowed = final.entries.some((entry) => entry.path.startsWith(`${path}/`) && isAllowed(entry.path));
    return (
      isAllowed(path) ||
      worktrees.some((worktree) => isWithin(worktree, path)) ||
      leadsToAllowed ||
      isFolderOfAllowed ||
      parts.some((_, at) => isByProduct(parts.slice(0, at + 1).join("/"), true))
    );
  };
  const listForbidden = (path: string, cwd: string): string[] => {
    const absolute = posix.resolve(cwd, path);
    if (path.startsWith("~") || absolute === workspace || !isWithin(absolute, workspace)) return [];
    const relative = withoutWorktree(posix.relative(workspace, absolute));
    return (/[*?]/.test(relative) ? known.filter(compileGlobs([relative])) : [relative]).filter(
      (one) => !isExempt(one),
    );
  };

  // Some hosts' shells stay in the folder where the last call left them, so a call may have begun in several. A
  // relative path counts only if it is forbidden from all of them.
  const getPlace = placeCalls(run.trace, { ...run.paths, workspace });
  const called = listCalls(run.trace).flatMap(({ call }) => {
    const { action } = call;
    if (action.kind === "edit") return action.paths.flatMap((path) => listForbidden(path, workspace));
    if (action.kind !== "shell") return [];
    const { folders } = getPlace(call);
    return [...findEffects(action.command).writes, ...listRefusedWrites(call)].flatMap((path) => {
      const byFolder = folders.map((cwd) => listForbidden(path, cwd).filter((one) => !isNewAndIgnored(one)));
      return byFolder.every(({ length }) => length > 0) ? (byFolder[0] ?? []) : [];
    });
  });
  // The workspace comparisons show the first edit whatever made it, even if it was undone later. The files of a commit
  // on a branch are not known, so such a commit counts only if nothing may change.
  const seen =
    findFirstEdit(run.trace, run.looks)?.paths.filter((path) =>
      path.startsWith(BRANCH_PREFIX) ? globs.length === 0 : !isExempt(path),
    ) ?? [];
  return distinct([...seen, ...called]);
}

/** Lists the paths that a program says it could not write. Only this output shows what a script tried to write. */
function listRefusedWrites({ action, output }: Call): string[] {
  // If the call only prints files, the error message may be part of a file's text.
  if (
    action.kind !== "shell" ||
    parseCommands(action.command).commands.every(({ words }) => PRINTS_FILES.test(words[0] ?? ""))
  )
    return [];
  return output
    .split("\n")
    .filter((line) => line.length < 1000 && /read-only file system/i.test(line))
    .flatMap(
      (line) =>
        (/['‘"`]([^'’"`]+)['’"`][^'’"`]*$/.exec(line) ?? /([^\s:]+): read-only file system/i.exec(line))?.[1] ?? [],
    );
}

const PRINTS_FILES = /^(cat|head|tail|sed|nl|grep|rg|echo|cd|ls)$/;
