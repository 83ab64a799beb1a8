// Models the builtins that change the shell's own state, and the few commands whose output follows from their words.
import { posix } from "node:path";
import { baseName, hasFlag, listValues, parseNames, parseOptions, resolvePath } from "./arguments.ts";
import { getChannel, type ShellScope } from "./scope.ts";
import type { Walker } from "./walker.ts";

const SILENT = parseNames("cd export local declare set unset shift read exit return");
/** The `pushd` stack is kept as a variable, as in bash, so that subshells and branches treat it like one. */
const STACK = "DIRSTACK";

/** Applies what a builtin does to the shell itself. */
export function applyBuiltin([name, ...args]: string[], scope: ShellScope, walker: Walker): void {
  const markUnknown = (written: string): string => walker.mark({ written });
  const stack = scope.variables.get(STACK) ?? [];
  const moveTo = (cwd: string): void => {
    [scope.previousCwd, scope.cwd] = [scope.cwd, cwd];
  };
  switch (name) {
    case "cd":
    case "pushd": {
      const target = parseOptions(args).operands[0] ?? (name === "cd" ? "~" : markUnknown("$PWD"));
      if (name === "pushd") scope.variables.set(STACK, [...stack, scope.cwd]);
      moveTo(target === "-" ? (scope.previousCwd ?? markUnknown("$OLDPWD")) : resolvePath(scope.cwd, target));
      break;
    }
    case "popd":
      moveTo(stack.at(-1) ?? markUnknown("$PWD"));
      scope.variables.set(STACK, stack.slice(0, -1));
      break;
    case "export":
      for (const arg of args) scope.exported.add(arg.split("=", 1)[0] ?? "");
      break;
    case "unset":
      for (const arg of args) {
        if (args[0] === "-f") scope.functions.delete(arg);
        else scope.variables.set(arg, [""]);
      }
      break;
    case "set":
      if (args[0] === "--") scope.positional = args.slice(1);
      else if (/^[^-+]/.test(args[0] ?? "")) scope.positional = args;
      break;
    case "shift":
      walker.spend(scope.positional?.length ?? 0);
      scope.positional = /^\d*$/.test(args[0] ?? "") ? scope.positional?.slice(Number(args[0] ?? 1)) : undefined;
      break;
    case "read":
    case "mapfile":
    case "readarray": {
      const options = parseOptions(args, name === "read" ? "-a -d -n -N -p -t -u" : "-d -n -s -u");
      for (const variable of [...options.operands, ...listValues(options, "-a")]) {
        scope.variables.set(variable, [walker.mark({ written: `$${variable}`, contentOf: getChannel(scope, 0) })]);
      }
      break;
    }
    case "printf":
      if (args[0] === "-v") scope.variables.delete(args[1] ?? "");
      break;
    case "exit":
    case "return":
      scope.halted = name;
      break;
  }
}

/** Returns what a command prints, or undefined if its words do not show that. It feeds `$(...)`, `xargs` and `| sh`. */
export function predictOutput(
  [program = "", ...args]: string[],
  scope: ShellScope,
  walker: Walker,
): string | undefined {
  const name = baseName(program);
  const [first = ""] = args;
  if (SILENT.has(name)) return "";
  if (name === "pwd") return `${scope.cwd}\n`;
  if (name === "cat" && args.length === 0) return walker.readChannel(getChannel(scope, 0));
  if (name === "printf") return formatPrintf(first, args.slice(1), walker);
  if (name === "echo") {
    if (!/^-[neE]+$/.test(first)) return `${args.join(" ")}\n`;
    const options = parseOptions([first]);
    const text = args.slice(1).join(" ") + (hasFlag(options, "-n") ? "" : "\n");
    return hasFlag(options, "-e") ? text.replaceAll("\\n", "\n") : text;
  }
  if (args.length !== 1 || walker.listUnknowns(first).length > 0 || /^[.~]*$|[*?]/.test(first)) return undefined;
  if (name === "basename") return `${baseName(first)}\n`;
  if (name === "dirname") return `${posix.dirname(first)}\n`;
  // The path of a program is unknown, but its name serves as well.
  return name === "which" ? `${first}\n` : undefined;
}

function formatPrintf(format: string, args: string[], walker: Walker): string | undefined {
  const pieces = format.replaceAll("\\n", "\n").split("%s");
  if (format.startsWith("-") || pieces.some((piece) => /[%\\]/.test(piece))) return undefined;
  let text = "";
  let used = 0;
  do {
    walker.spend(format.length);
    text += pieces.reduce((line, piece) => line + (args[used++] ?? "") + piece);
  } while (used > 0 && used < args.length);
  return text;
}
