// Decides whether the grader or the agent is at fault when a command could not do its work. An error leaves a run out
// of every rate. So whatever the agent could have caused counts as a failure, unless the command has the same problem
// in the untouched workspace.
import { posix } from "node:path";
import { findProgram } from "../../sandbox/toolchains.ts";
import { isToolOutput } from "../../snapshot/ignored.ts";
import { findTreeFile, listTreeFiles, type Tree } from "../../snapshot/tree.ts";
import { type CommandTask, type ControlRun, couldNotRun, type Execution, runControl } from "./execute.ts";

/** Matches the message of dash, bash or env for a program that does not exist. */
const NOT_FOUND = /(?:^|: )['‘"]?([^\s:'‘’"]+)['’"]?: (?:(?:command )?not found|No such file or directory)\s*$/gm;
/** Matches the errors of javac, Kotlin, rustc, Go, tsc, and C and C# compilers. */
const NOT_COMPILED =
  /COMPILATION ERROR|Compilation (failed|error)|cannot find symbol|could not compile|\[build failed\]|error (TS|CS)\d+|:\d+:\d+: (fatal )?error:|undefined reference/;

/**
 * Returns the user's next step if the grader is at fault, or null if the run is to be graded by what the command did.
 */
export async function findGraderFault(
  task: CommandTask,
  execution: Execution,
  control: ControlRun,
  start: Tree,
): Promise<string | null> {
  if (couldNotRun(execution)) {
    const isBroken = (couldNotRun(control) && !callsUnwrittenFile(control)) || isNotInstalled(task, execution, control);
    if (isBroken)
      return "Install what it needs, or open its folder with sandbox: { read }. A script needs its run bit.";
  }
  if (execution.fault === null || control.fault === null) return null;
  if (callsUnwrittenFile(control)) return null;
  if (execution.code !== 0 && (control.ending === "timeout" || control.excess || NOT_COMPILED.test(control.output)))
    return null;
  // Hidden tests may not even load until the task is done.
  if (task.condition.hidden) {
    const withoutHidden = await runControl({ ...task, condition: { ...task.condition, hidden: null } }, start);
    if (withoutHidden.fault === null) return null;
  }
  return "The untouched workspace gives no report either. Check that the command writes what junit names.";
}

function findMissingProgram({ output }: Execution): string | null {
  return [...output.matchAll(NOT_FOUND)].at(-1)?.[1] ?? null;
}

/** Whether the command calls a file that the untouched workspace lacks. Writing that file may be the task. */
function callsUnwrittenFile(control: ControlRun): boolean {
  const path = couldNotRun(control) ? findMissingProgram(control) : null;
  if (!path || posix.isAbsolute(path) || path.split("/").some(isToolOutput)) return false;
  // Bash also exits with 127 when the script in `sh build.sh` is missing.
  const isFile = path.includes("/") || path.endsWith(".sh");
  return isFile && !findTreeFile(control.workspace.tree, posix.normalize(path));
}

/**
 * Whether the check's command or hidden scripts call a program that is not installed. The control run cannot show this
 * if it failed before it reached that program.
 */
function isNotInstalled(
  { condition, grading: { machine } }: CommandTask,
  execution: Execution,
  { workspace }: ControlRun,
): boolean {
  const name = findMissingProgram(execution);
  if (!name || !/^[\w-]+$/.test(name) || workspace.tree.entries.some(({ path }) => posix.basename(path) === name))
    return false;
  if (findProgram(name, { PATH: machine.path.join(posix.delimiter) })) return false;
  const scripts = listTreeFiles(condition.hidden ? machine.inputs.get(condition.hidden) : { hash: "", entries: [] })
    .filter(({ path, executable }) => executable || path.endsWith(".sh"))
    .map(({ read }) => read().toString());
  // If the script changes PATH, the program may be one that the agent was to build.
  const call = new RegExp(`(^|[;&|(])[ \\t]*${name}(\\s|$)`, "m");
  return [condition.command, ...scripts].some((text) => call.test(text) && !text.includes("PATH="));
}
