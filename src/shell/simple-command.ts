// Follows one simple command, through its redirections, functions and wrappers, to the program that it really runs.

import { baseName, hasFlag, listValues, type Options, resolvePath } from "./arguments.ts";
import { applyBuiltin, predictOutput } from "./builtins.ts";
import { parseShellCall, type ShellCall, type Unwrapped, unwrap } from "./prefixes.ts";
import { type Channel, connect, createPipe, getChannel, restore, type ShellScope } from "./scope.ts";
import type { Assignment, Command, Redirection, SyntaxNode } from "./syntax.ts";
import { ITEM, isKnown, type Walker } from "./walker.ts";
import { expandAssignment, expandText, expandWord } from "./words.ts";

export function walkCommand(command: Command, scope: ShellScope, walker: Walker): void {
  const words = (command.name ? [command.name, ...command.args] : []).flatMap((word) =>
    word.type === "Word" ? expandWord(word, scope, walker) : declare(word, command, scope, walker),
  );
  const descriptors = scope.descriptors;
  redirect(command.redirects, scope, walker);
  const saved = new Map<string, string[] | undefined>();
  for (const item of command.prefix) {
    if (item.type !== "Assignment") continue;
    if (!saved.has(item.name)) saved.set(item.name, scope.variables.get(item.name));
    scope.variables.set(item.name, expandAssignment(item, scope, walker));
  }
  if (words.length > 0) {
    const temporary = [...saved.keys()].filter((name) => !scope.exported.has(name));
    for (const name of temporary) scope.exported.add(name);
    const body = scope.functions.get(words[0] ?? "");
    if (body) callFunction(body, words, scope, walker);
    else run(words, scope, walker);
    for (const name of temporary) scope.exported.delete(name);
    restore(scope, saved);
  } else if (command.redirects[0]?.operator === "<" && getChannel(scope, 1).kind === "pipe") {
    record([], scope, walker);
  }
  // A bare `exec` exists to make its redirections last.
  if (words.length !== 1 || words[0] !== "exec") scope.descriptors = descriptors;
}

/** Applies an assignment that is given to `export`, `local` or the like, and returns it as a word. */
function declare(assignment: Assignment, command: Command, scope: ShellScope, walker: Walker): string {
  const { name } = assignment;
  const value = expandAssignment(assignment, scope, walker);
  if (command.name?.value === "local" && !scope.shadowed.has(name)) scope.shadowed.set(name, scope.variables.get(name));
  scope.variables.set(name, value);
  return `${name}=${value.join(" ")}`;
}

function callFunction(body: SyntaxNode, words: string[], scope: ShellScope, walker: Walker): void {
  const { positional, shadowed } = scope;
  scope.positional = words.slice(1);
  scope.shadowed = new Map();
  walker.walk(body, scope);
  restore(scope, scope.shadowed);
  Object.assign(scope, { positional, shadowed });
  if (scope.halted === "return") scope.halted = undefined;
}

function run(words: string[], scope: ShellScope, walker: Walker): void {
  const [program = "", ...args] = words;
  const name = baseName(program);
  walker.spend(words.reduce((work, word) => work + 8 + word.length, ITEM + scope.cwd.length));
  if (!isKnown(name)) walker.understood = false;
  const prefix = unwrap(words);
  const shell = parseShellCall(words);
  const outer = scope.via;
  const runWrapped = (follow: () => void): void => {
    walker.spend(ITEM * outer.length);
    scope.via = [...outer, words];
    follow();
    scope.via = outer;
  };
  if (prefix) runWrapped(() => runPrefixed(name, prefix, scope, walker));
  else if (shell && shell.source !== "file") runWrapped(() => runShell(shell, scope, walker));
  else if (program === "eval") runWrapped(() => walker.walkText(args.join(" "), scope));
  else {
    record(words, scope, walker);
    applyBuiltin(words, scope, walker);
    if (program === "trap" && /^[^-]/.test(args[0] ?? "") && args.length > 1) {
      runWrapped(() => walker.walkText(args[0] ?? "", walker.fork(scope)));
    } else if (name === "find") {
      for (const each of listFindCommands(args, walker)) runWrapped(() => run(each, walker.fork(scope), walker));
    } else if (shell || program === "source" || program === ".") {
      // `bash <(curl ...)` runs text that appears nowhere.
      if (args.some((arg) => walker.listUnknowns(arg)[0]?.nameOf)) walker.understood = false;
    }
  }
}

function record(words: string[], scope: ShellScope, walker: Walker): void {
  const [stdin, stdout] = [getChannel(scope, 0), getChannel(scope, 1)];
  walker.spend(ITEM * scope.via.length);
  walker.steps.push({ words, via: scope.via, cwd: scope.cwd, stdin, stdout });
  if (stdout.kind === "pipe") walker.print(stdout, predictOutput(words, scope, walker));
  else if (stdout.written) {
    // A heredoc that is copied to a file has been counted as work already.
    const copies = words.join() === "cat" && stdin.kind === "document";
    stdout.written.pieces.push(copies ? stdin.text : (predictOutput(words, scope, walker) ?? null));
  }
}

function runPrefixed(name: string, prefix: Unwrapped, scope: ShellScope, walker: Walker): void {
  const child = name === "command" || name === "builtin" ? scope : walker.fork(scope);
  if (prefix.folder !== undefined) child.cwd = resolvePath(child.cwd, prefix.folder);
  for (const [variable = "", ...value] of prefix.environment.map((pair) => pair.split("="))) {
    child.variables.set(variable, [value.join("=")]);
    child.exported.add(variable);
  }
  if (prefix.script !== undefined) walker.walkText(prefix.script, child);
  else if (name === "xargs") {
    const input = walker.readChannel(getChannel(scope, 0));
    connect(child, 0, createPipe());
    for (const words of listXargsCommands(prefix.words, prefix.options, input, walker)) run(words, child, walker);
  } else run(prefix.words, child, walker);
}

function runShell({ source, operands }: ShellCall, scope: ShellScope, walker: Walker): void {
  const child = walker.fork(scope);
  child.functions.clear();
  for (const name of scope.variables.keys()) if (!scope.exported.has(name)) child.variables.delete(name);
  child.positional = source === "text" ? operands.slice(2) : operands;
  if (source === "text") {
    if (operands[1] !== undefined) child.variables.set("0", [operands[1]]);
    walker.walkText(operands[0] ?? "", child);
    return;
  }
  const script = walker.readChannel(getChannel(scope, 0));
  connect(child, 0, createPipe());
  walker.walkText(script, child);
}

/** Lists the command lines that xargs builds from `words` and its input. */
function listXargsCommands(words: string[], options: Options, input: string, walker: Walker): string[][] {
  const placeholder =
    listValues(options, "-I -J --replace")[0] ?? (hasFlag(options, "-i --replace") ? "{}" : undefined);
  const plain = isKnown(input) && !/['"\\]/.test(input) && !hasFlag(options, "-0 --null -d --delimiter -a --arg-file");
  const items = plain ? input.split(placeholder ? "\n" : /\s+/).filter(Boolean) : [walker.mark({ written: "{}" })];
  walker.spend(ITEM * items.length);
  if (placeholder) return items.map((item) => fillPlaceholder(words, placeholder, item.trim(), walker));
  const size = Math.max(1, Number(listValues(options, "-n --max-args")[0]) || items.length);
  const length = Math.max(1, Math.ceil(items.length / size));
  walker.spend(length * words.length);
  return Array.from({ length }, (_, batch) => words.concat(items.slice(batch * size, (batch + 1) * size)));
}

/** Lists the commands of find's `-exec`, `-execdir`, `-ok` and `-okdir`. */
function listFindCommands(args: string[], walker: Walker): string[][] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    if (!open) open = /^-(exec|ok)(dir)?$/.test(arg) ? [] : undefined;
    else if (arg === ";" || (arg === "+" && open.at(-1) === "{}")) {
      commands.push(fillPlaceholder(open, "{}", walker.mark({ written: "{}" }), walker));
      open = undefined;
    } else open.push(arg);
  }
  return commands;
}

function fillPlaceholder(words: string[], placeholder: string, item: string, walker: Walker): string[] {
  return words.map((word) => {
    const pieces = word.split(placeholder);
    walker.spend(ITEM + word.length + pieces.length * item.length);
    return pieces.join(item);
  });
}

const STANDARD_STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/** Points the scope's descriptors where the redirections say, left to right, and records the files they write. */
export function redirect(redirections: readonly Redirection[], scope: ShellScope, walker: Walker): void {
  for (const each of redirections) {
    walker.spend(8 * scope.descriptors.size);
    const channel = openChannel(each, scope, walker);
    const both = each.operator.startsWith("&") || (each.operator === ">&" && channel.kind === "file");
    if (each.descriptor?.type === "FileDescriptor") connect(scope, each.descriptor.value, channel);
    else if (!each.descriptor) {
      connect(scope, each.operator.startsWith("<") ? 0 : 1, channel);
      if (both) connect(scope, 2, channel);
    }
  }
}

function openChannel(redirection: Redirection, scope: ShellScope, walker: Walker): Channel {
  if (redirection.type === "HereDoc") {
    const { parts, text } = redirection.body;
    const body = expandText({ parts, value: text }, scope, walker);
    return { kind: "document", text: redirection.operator === "<<-" ? body.replace(/^\t+/gm, "") : body };
  }
  const target = redirection.target ? expandText(redirection.target, scope, walker) : "";
  if (redirection.type === "HereString") return { kind: "document", text: `${target}\n` };
  const duplicates = redirection.operator.endsWith("&") && /^\d*-?$/.test(target);
  if (duplicates || target === "") return getChannel(scope, Number.parseInt(target, 10));
  if (STANDARD_STREAMS.includes(target)) return getChannel(scope, STANDARD_STREAMS.indexOf(target));
  const substituted = walker.listUnknowns(target)[0]?.nameOf;
  if (substituted) return substituted;
  walker.spend(scope.cwd.length);
  const path = resolvePath(scope.cwd, target);
  if (!redirection.operator.includes(">")) return { kind: "file", text: path };
  walker.steps.push(path);
  return { kind: "file", text: path, written: { pieces: [], appends: redirection.operator.endsWith(">>") } };
}
