// Works out which turn made the first edit, by matching the looks at the workspace with the times of turns and calls.

import { posix } from "node:path";
import type { Look, PreparedPath } from "../model/job.ts";
import { findEffects, parseCommands } from "../shell/index.ts";
import { isLockFile } from "../snapshot/preparation.ts";
import { cachedFor } from "../util/lists.ts";
import type { Call, Trace, Turn } from "./trace.ts";

export interface FirstEdit {
  /** The turn that made the edit. If the hook was skipped or agents overlapped, every turn that may have made it. */
  turns: Turn[];
  paths: string[];
}

/**
 * Finds the first edit. The first look after a turn's end shows the workspace as that turn left it, because the
 * agent's next request, or its next call, is held until the look is done.
 * Looks in the middle of a turn decide nothing.
 */
export function findFirstEdit(trace: Trace, looks: readonly Look[]): FirstEdit | null {
  const isHooked = looks.some((look) => !look.final);
  let previousAt = Number.NEGATIVE_INFINITY;
  let lastCleanAt = Number.NEGATIVE_INFINITY;
  for (const look of looks) {
    const isOver = (turn: Turn): boolean => turn.endedAt !== null && turn.endedAt <= look.at;
    const isDeciding = look.final || trace.turns.some((turn) => isOver(turn) && (turn.endedAt ?? 0) > previousAt);
    previousAt = look.at;
    if (!isDeciding) continue;
    const paths = listEditedPaths(look, trace);
    if (paths.length === 0) {
      lastCleanAt = look.at;
      continue;
    }
    const since = trace.turns.filter((turn) => turn.endedAt === null || turn.endedAt > lastCleanAt);
    // A call that was never answered has run only if it got past the hook, which would have taken a look first.
    const isHeld = (turn: Turn): boolean =>
      isHooked && !look.late && since.some((other) => other.agent === turn.agent && isOver(other));
    const ranSince = ({ endedAt }: Call, turn: Turn): boolean => {
      // A request holds only its own agent, so another's call may be under way at the look.
      if (trace.evidence === "wire") return turn.startedAt < look.at && (endedAt ?? look.at) > lastCleanAt;
      return endedAt === null ? look.final && !isHeld(turn) : endedAt > lastCleanAt && endedAt <= look.at;
    };
    // A background job's write needs no call, and counts in the first turn that it may have landed in. That is
    // the first to end: a turn that awaits a sub-agent begins before the sub-agent's turns, and ends after them.
    const earliest = since.filter(isOver).sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))[0] ?? since[0];
    const turns = since.filter((turn) => turn === earliest || turn.calls.some((c) => mayWrite(c) && ranSince(c, turn)));
    return turns.length > 0 ? { turns, paths } : null;
  }
  return null;
}

/**
 * Whether a call may have written a file. Hosts skip the edit hook for calls that they reject or that run nothing, so
 * those must not be suspected of an edit.
 */
function mayWrite({ action, outcome }: Call): boolean {
  if (outcome === "denied") return false;
  if (action.kind === "edit" || action.kind === "other") return outcome !== "failed";
  return action.kind === "shell" || action.kind === "mcp";
}

/** Lists the paths that a look found edited. A `prepared` path counts if a call before the look wrote it directly. */
export function listEditedPaths({ at, changed, prepared }: Look, trace: Trace): string[] {
  if (!prepared) return changed;
  const writes = findDirectWrites(trace, at);
  return [...changed, ...prepared.filter((one) => isWrittenDirectly(one, writes)).map(({ path }) => path)];
}

/** What the agent's calls say that they write. The paths are as the calls spell them. */
interface DirectWrites {
  /** Files whose content the agent typed: by an edit tool, a here-document, or a redirect into a .env file. */
  authored: string[];
  byShell: string[];
  /** Commands that we could not parse, and that may have written a lock file. Empty once a package manager has run. */
  scripts: string[];
}

const INSTALLS_PACKAGES =
  /^(np[mx]|pnp[mx]|yarn|bunx?|deno|corepack|pip[\d.]*|pipenv|uvx?|poetry|pdm|pixi|cargo|go|bundler?|composer|mix|dart|flutter|pod|swift|dotnet|gradlew?|nix|terraform|make|just)$/;

/** Caches each parsed command, because early stop asks again on every line of output. */
const parsed = new WeakMap<Call, ReturnType<typeof parseShell>>();

export function findDirectWrites({ turns }: Trace, until = Number.POSITIVE_INFINITY): DirectWrites {
  const found: DirectWrites = { authored: [], byShell: [], scripts: [] };
  let hasInstalled = false;
  for (const call of turns.flatMap(({ calls }) => calls)) {
    const { action, endedAt } = call;
    if (!mayWrite(call) || (endedAt ?? Number.POSITIVE_INFINITY) > until) continue;
    if (action.kind === "edit") found.authored.push(...action.paths);
    if (action.kind !== "shell") continue;
    const shell = cachedFor(parsed, call, () => parseShell(action.command));
    found.byShell.push(...shell.writes);
    found.authored.push(...shell.writes.filter((path) => isAuthoredBy(action.command, path)));
    if (shell.isOpaque) found.scripts.push(action.command);
    hasInstalled ||= shell.installs;
  }
  return hasInstalled ? { ...found, scripts: [] } : found;
}

/** Whether the command types the file's content, as some agents do for all files. Redirected output does not count. */
function isAuthoredBy(command: string, path: string): boolean {
  const name = posix.basename(path);
  const lines = command.split("\n").filter((line) => line.includes(name));
  if (lines.some((line) => /(?<!<)<<(?!<)/.test(line))) return true;
  return /^\.env/.test(name) && lines.some((line) => /\b(echo|printf)\b.*(>|\btee\b)/.test(line));
}

function parseShell(command: string): { writes: string[]; installs: boolean; isOpaque: boolean } {
  const { writes, understood } = findEffects(command);
  const programs = parseCommands(command).commands.flatMap(({ words: [program = ""], via }) => [program, ...via]);
  return {
    writes,
    installs: programs.some((one) => INSTALLS_PACKAGES.test(posix.basename(one))),
    isOpaque: !understood,
  };
}

/** Whether a call wrote this path. Only its end is compared, since a call may name it from any folder or worktree. */
export function isWrittenDirectly({ path, kind }: PreparedPath, { authored, byShell, scripts }: DirectWrites): boolean {
  const isAtPath = (written: string): boolean => {
    const normal = posix.normalize(written).replace(/^(\.\.\/)+|\/$/g, "");
    return `/${normal}/`.includes(`/${path}/`) || (!posix.isAbsolute(normal) && `/${path}`.endsWith(`/${normal}`));
  };
  if (authored.some(isAtPath)) return true;
  if (kind === "left-behind") return false;
  return byShell.some(isAtPath) || (isLockFile(path) && scripts.some((one) => one.includes(posix.basename(path))));
}
