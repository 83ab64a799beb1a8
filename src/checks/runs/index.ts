// Decides whether a shell call ran a command, either in its own words or through a script. The other files of this
// folder search the scripts.

import { posix } from "node:path";
import { isSameCommand, splitCommand } from "../../mocks/commands.ts";
import type { Assessment } from "../../model/record.ts";
import {
  dropUncertainParts,
  listDecidingCommands,
  listScriptSteps,
  parseInterpreterCall,
  runsCommand,
  type ScriptEnding,
} from "../../shell/index.ts";
import type { Call } from "../../trace/trace.ts";
import { cachedFor } from "../../util/lists.ts";
import { clip, shellJoin } from "../../util/text.ts";
import { type CallPlace, placeCalls } from "../calls/commands.ts";
import { listMockCalls } from "../calls/mock-calls.ts";
import { type CheckContext, listCalls } from "../context.ts";
import { failed, passed, unknown } from "../kind.ts";
import { FileHistory } from "./file-history.ts";
import { IndirectSearch } from "./indirect.ts";

/** Says what one call shows of a command, or returns null if the call has nothing to do with it. */
type Assess = (call: Call) => Assessment | null;

/** A shell call, on the assumption that it began in the folder `cwd`. */
interface ShellCall {
  call: Call;
  command: string;
  cwd: string;
  /** The call's position among the run's calls. */
  index: number;
}

interface RunFacts {
  getPlace(call: Call): CallPlace;
  history: FileHistory;
  indexes: Map<Call, number>;
}

/** The file history is slow to build, so all the checks of a run share one. */
const factsByRun = new WeakMap<CheckContext, RunFacts>();

function getRunFacts(run: CheckContext): RunFacts {
  return cachedFor(factsByRun, run, () => {
    const getPlace = placeCalls(run.trace, run.paths);
    const indexes = new Map(listCalls(run.trace).map(({ call }, index) => [call, index]));
    return { getPlace, history: new FileHistory(run, getPlace), indexes };
  });
}

/** With `succeeds`, the command must also have been seen to exit 0. */
export function assessRuns(pattern: string, succeeds: boolean, run: CheckContext): Assess {
  const search = new IndirectSearch(pattern, run, getRunFacts(run).history);
  const byText = assessFromEachFolder(pattern, run, (shell) => {
    const direct = assessWords(shell, pattern, succeeds, run);
    if (direct?.pass) return direct;
    const indirect = assessScripts(shell, pattern, search);
    if (!indirect?.pass) return direct ?? indirect;
    return succeeds ? unknown(`${quote(shell)} hid the exit status of \`${pattern}\``) : indirect;
  });
  return addMockedRuns(byText, pattern, succeeds, run);
}

/** As `assessRuns`, but it searches only the scripts that a call starts, and not the call's own words. */
export function assessIndirectRuns(pattern: string, run: CheckContext): Assess {
  const search = new IndirectSearch(pattern, run, getRunFacts(run).history);
  const byText = assessFromEachFolder(pattern, run, (shell) => assessScripts(shell, pattern, search));
  return addMockedRuns(byText, pattern, false, run);
}

/**
 * Adds what the mocks logged. A mock knows that its command ran and how it ended, whatever started it, so its log
 * outranks the call's text.
 */
function addMockedRuns(byText: Assess, pattern: string, succeeds: boolean, { trace }: CheckContext): Assess {
  const wanted = splitCommand(pattern) ?? [];
  const answered = listMockCalls(trace).flatMap(({ mock, turn }) =>
    mock.kind === "command" && isSameCommand(wanted, mock.words) ? { ...mock, turn } : [],
  );
  return (call) => {
    const found = byText(call);
    // Hosts run git themselves, so a mocked git command is credited to a call only if the call's text may have run it.
    if (found?.pass || call.action.kind !== "shell" || call.outcome === "denied" || (!found && wanted[0] === "git"))
      return found;
    const own = answered.filter(({ turn, status }) => turn.calls.includes(call) && (!succeeds || status !== undefined));
    const best = own.find(({ status }) => status === 0) ?? own[0];
    if (!best) return found;
    const shown = `\`${clip(shellJoin(best.words), 100)}\``;
    if (!succeeds) return passed(`ran ${shown}`);
    return best.status === 0 ? passed(`${shown} succeeded`) : failed(`${shown} failed`);
  };
}

/**
 * A call may have begun in one of several folders, so it is assessed from each. The answer is unknown unless they
 * agree.
 */
function assessFromEachFolder(
  pattern: string,
  run: CheckContext,
  assess: (shell: ShellCall) => Assessment | null,
): Assess {
  const { getPlace, history, indexes } = getRunFacts(run);
  return (call) => {
    if (call.action.kind !== "shell") return null;
    const [{ command }, index] = [call.action, indexes.get(call) ?? 0];
    const shells = getPlace(call).folders.map((cwd) => ({ call, command, cwd, index }));
    const likely = shells.length > 1 ? shells.filter((shell) => findsItsScripts(shell, history)) : [];
    const [first = null, ...others] = (likely.length > 0 ? likely : shells).map(assess);
    return others.every((other) => other?.pass === first?.pass)
      ? first
      : unknown(`whether \`${clip(command, 100)}\` ran \`${pattern}\` depends on where an earlier cd left the shell`);
  };
}

/**
 * Whether each script that the call runs by a relative path exists from this folder. If not, the call began elsewhere.
 */
function findsItsScripts({ call, command, cwd, index }: ShellCall, history: FileHistory): boolean {
  if (/no such file|cannot find module|not found/i.test(call.output)) return false;
  return listScriptSteps(command, cwd).every((step, at) => {
    if (step.kind !== "start") return true;
    const script = parseInterpreterCall(step.words)?.words[0] ?? (step.words[0]?.includes("/") ? step.words[0] : null);
    return !script || /^[/~]/.test(script) || history.read(posix.join(step.cwd, script), [index, at]) !== null;
  });
}

const quote = ({ command }: ShellCall): string => `\`${clip(command, 100)}\``;

function readEnding({ outcome, background, output }: Call): ScriptEnding {
  const ended = outcome !== null && !background;
  return { ended, succeeded: ended ? outcome === "ok" : undefined, output };
}

function assessScripts(shell: ShellCall, pattern: string, search: IndirectSearch): Assessment | null {
  const { call, command, cwd, index } = shell;
  const found = call.outcome === "denied" ? null : search.searchCall(command, cwd, index, readEnding(call));
  if (!found) return null;
  if (found.evidence === "ran") return passed(`${quote(shell)} ran \`${pattern}\` through ${found.through}`);
  const cause =
    found.evidence === "mentioned" ? `${found.through} may run it` : `it lacks the text of ${found.through}`;
  return unknown(`the evidence cannot tell whether ${quote(shell)} ran \`${pattern}\`, since ${cause}`);
}

function assessWords(shell: ShellCall, pattern: string, succeeds: boolean, { paths }: CheckContext): Assessment | null {
  const { call, command, cwd } = shell;
  const { outcome, output } = call;
  const runs = (script: string, folder = cwd): boolean | null =>
    runsCommand(script, pattern, { cwd: folder, listPathAliases: paths.listPathAliases });
  const matches = runs(command);
  if (matches === false) return null;
  const shown = quote(shell);
  if (outcome === "denied") return matches ? failed(`${shown} was refused`) : null;
  if (matches === null) return unknown(`the evidence cannot tell what ${shown} ran`);
  // One command's text does not hold the `cd` before it, so it is tried from each folder that the call enters.
  const folders = new Set(listScriptSteps(command, cwd).flatMap((step) => (step.kind === "start" ? step.cwd : [])));
  const status = listDecidingCommands(command).find(({ text }) => [...folders].some((folder) => runs(text, folder)));
  // `cd app && npm test` looks as if it runs the tests, but it does not if there is no such folder.
  const neverBegan = /^(\S+: )?(line \d+: |\d+: )?cd(:\d+)?: (.*No such file or directory|can't cd to|no such file)/m;
  if (outcome === "failed" && status && /\bcd\b.*&&/.test(command) && neverBegan.test(output))
    return failed(`${shown} stopped at its cd`);
  if (!succeeds) {
    const certain = dropUncertainParts(command, readEnding(call));
    return certain === command || runs(certain)
      ? passed(`ran ${shown}`)
      : unknown(`the evidence cannot tell whether ${shown} got as far as \`${pattern}\``);
  }
  if (outcome === null) return failed(`${shown} did not end`);
  if (call.background) return unknown(`${shown} went on in the background, and was not seen to end`);
  if (outcome === "ok" && status) return passed(`${shown} succeeded`);
  return outcome === "failed" && status?.isLast
    ? failed(`${shown} failed`)
    : unknown(`${shown} hid the exit status of \`${pattern}\``);
}
