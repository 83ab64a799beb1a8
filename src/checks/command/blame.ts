// Who is at fault when a command could not do its work. An error leaves a run out of every rate, so what the agent
// could have caused is a failure, unless the untouched workspace shows the same.
import { posix } from "node:path";
import { findProgram } from "../../sandbox/programs.ts";
import { isToolsOwn } from "../../snapshot/by-products.ts";
import { fileAt, filesOf, type Tree } from "../../snapshot/tree.ts";
import { type ControlRun, controlOf, couldNotRun, type Execution, type Task } from "./execute.ts";

/** As dash, bash and env say it. */
const MISSING = /(?:^|: )['‘"]?([^\s:'‘’"]+)['’"]?: (?:(?:command )?not found|No such file or directory)\s*$/gm;
/** From javac, Kotlin, rustc, Go, tsc, C and C# compilers. */
const NOT_COMPILED =
  /COMPILATION ERROR|Compilation (failed|error)|cannot find symbol|could not compile|\[build failed\]|error (TS|CS)\d+|:\d+:\d+: (fatal )?error:|undefined reference/;

/** The next step, if the grader is at fault. Null if the run is to be judged by what the command did. */
export async function graderFault(
  task: Task,
  own: Execution,
  control: ControlRun,
  start: Tree,
): Promise<string | null> {
  if (couldNotRun(own)) {
    const isBroken = (couldNotRun(control) && !isAgentsToWrite(control)) || isNotInstalled(task, own, control);
    if (isBroken)
      return "Install what it needs, or open its folder with sandbox: { read }. A script needs its run bit.";
  }
  if (own.fault === null || control.fault === null) return null;
  if (isAgentsToWrite(control)) return null;
  if (own.code !== 0 && (control.ending === "timeout" || NOT_COMPILED.test(control.output))) return null;
  // Hidden tests may not even load until the task is done.
  if (task.condition.hidden) {
    const bare = await controlOf({ ...task, condition: { ...task.condition, hidden: null } }, start);
    if (bare.fault === null) return null;
  }
  return "The untouched workspace gives no report either. Check that the command writes what junit names.";
}

function missingIn({ output }: Execution): string | null {
  return [...output.matchAll(MISSING)].at(-1)?.[1] ?? null;
}

/** The command calls a file that the workspace does not have yet: writing it may be the task. */
function isAgentsToWrite(control: ControlRun): boolean {
  const path = couldNotRun(control) ? missingIn(control) : null;
  if (!path || posix.isAbsolute(path) || path.split("/").some(isToolsOwn)) return false;
  // Bash gives 127 for `sh build.sh` too.
  const isFile = path.includes("/") || path.endsWith(".sh");
  return isFile && !fileAt(control.workspace.tree, posix.normalize(path));
}

/** The author's own lines call a program that is nowhere. The control may have failed before it got that far. */
function isNotInstalled({ condition, grading: { site } }: Task, own: Execution, { workspace }: ControlRun): boolean {
  const name = missingIn(own);
  if (!name || !/^[\w-]+$/.test(name) || workspace.tree.entries.some(({ path }) => posix.basename(path) === name))
    return false;
  if (findProgram(name, { PATH: site.path.join(posix.delimiter) })) return false;
  const scripts = filesOf(condition.hidden ? site.inputs.get(condition.hidden) : { hash: "", entries: [] })
    .filter(({ path, executable }) => executable || path.endsWith(".sh"))
    .map(({ read }) => read().toString());
  // With PATH changed, the program may be one that the agent was to build.
  const call = new RegExp(`(^|[;&|(])[ \\t]*${name}(\\s|$)`, "m");
  return [condition.command, ...scripts].some((text) => call.test(text) && !text.includes("PATH="));
}
