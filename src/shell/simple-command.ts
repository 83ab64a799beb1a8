import { applyBuiltin, outputOf } from "./builtins.ts";
import { hasFlag, type Options, valuesOf } from "./options.ts";
import { baseName, resolvePath } from "./paths.ts";
import { type ShellCall, shellCall, type Unwrapped, unwrap } from "./prefixes.ts";
import { ITEM, isKnown, type Reading } from "./reading.ts";
import { redirect } from "./redirects.ts";
import { channelOf, connect, newPipe, restore, type Scope } from "./scope.ts";
import type { Assignment, Command, SyntaxNode } from "./syntax.ts";
import { assignedValue, expandWord } from "./words.ts";

/** Expands one simple command and follows it to whatever it really runs. */
export function walkCommand(command: Command, scope: Scope, reading: Reading): void {
  const words = (command.name ? [command.name, ...command.args] : []).flatMap((word) =>
    word.type === "Word" ? expandWord(word, scope, reading) : declare(word, command, scope, reading),
  );
  const descriptors = scope.descriptors;
  redirect(command.redirects, scope, reading);
  const saved = new Map<string, string[] | undefined>();
  for (const item of command.prefix) {
    if (item.type !== "Assignment") continue;
    if (!saved.has(item.name)) saved.set(item.name, scope.variables.get(item.name));
    scope.variables.set(item.name, assignedValue(item, scope, reading));
  }
  if (words.length > 0) {
    const lent = [...saved.keys()].filter((name) => !scope.exported.has(name));
    for (const name of lent) scope.exported.add(name);
    const body = scope.functions.get(words[0] ?? "");
    if (body) callFunction(body, words, scope, reading);
    else run(words, scope, reading);
    for (const name of lent) scope.exported.delete(name);
    restore(scope, saved);
  } else if (command.redirects[0]?.operator === "<" && channelOf(scope, 1).kind === "pipe") {
    record([], scope, reading);
  }
  // A bare `exec` exists to make its redirections last.
  if (words.length !== 1 || words[0] !== "exec") scope.descriptors = descriptors;
}

/** An assignment given to `export`, `local` and the like. */
function declare(assignment: Assignment, command: Command, scope: Scope, reading: Reading): string {
  const { name } = assignment;
  const value = assignedValue(assignment, scope, reading);
  if (command.name?.value === "local" && !scope.hidden.has(name)) scope.hidden.set(name, scope.variables.get(name));
  scope.variables.set(name, value);
  return `${name}=${value.join(" ")}`;
}

function callFunction(body: SyntaxNode, words: string[], scope: Scope, reading: Reading): void {
  const { positional, hidden } = scope;
  scope.positional = words.slice(1);
  scope.hidden = new Map();
  reading.walk(body, scope);
  restore(scope, scope.hidden);
  Object.assign(scope, { positional, hidden });
  if (scope.halted === "return") scope.halted = undefined;
}

function run(words: string[], scope: Scope, reading: Reading): void {
  const [program = "", ...args] = words;
  const name = baseName(program);
  reading.spend(words.reduce((work, word) => work + 8 + word.length, ITEM + scope.cwd.length));
  if (!isKnown(name)) reading.understood = false;
  const prefix = unwrap(words);
  const shell = shellCall(words);
  const outer = scope.via;
  const within = (follow: () => void): void => {
    reading.spend(ITEM * outer.length);
    scope.via = [...outer, words];
    follow();
    scope.via = outer;
  };
  if (prefix) within(() => runPrefixed(name, prefix, scope, reading));
  else if (shell && shell.source !== "file") within(() => runShell(shell, scope, reading));
  else if (program === "eval") within(() => reading.walkText(args.join(" "), scope));
  else {
    record(words, scope, reading);
    applyBuiltin(words, scope, reading);
    if (program === "trap" && /^[^-]/.test(args[0] ?? "") && args.length > 1) {
      within(() => reading.walkText(args[0] ?? "", reading.fork(scope)));
    } else if (name === "find") {
      for (const each of findCommands(args, reading)) within(() => run(each, reading.fork(scope), reading));
    } else if (shell || program === "source" || program === ".") {
      // `bash <(curl ...)` runs text that appears nowhere.
      if (args.some((arg) => reading.unknownsIn(arg)[0]?.nameOf)) reading.understood = false;
    }
  }
}

function record(words: string[], scope: Scope, reading: Reading): void {
  const [stdin, stdout] = [channelOf(scope, 0), channelOf(scope, 1)];
  reading.spend(ITEM * scope.via.length);
  reading.steps.push({ words, via: scope.via, cwd: scope.cwd, stdin, stdout });
  if (stdout.kind === "pipe") reading.print(stdout, outputOf(words, scope, reading));
  else if (stdout.written) {
    // A heredoc that is copied to a file has been counted as work already.
    const copies = words.join() === "cat" && stdin.kind === "document";
    stdout.written.pieces.push(copies ? stdin.text : (outputOf(words, scope, reading) ?? null));
  }
}

function runPrefixed(name: string, prefix: Unwrapped, scope: Scope, reading: Reading): void {
  const child = name === "command" || name === "builtin" ? scope : reading.fork(scope);
  if (prefix.folder !== undefined) child.cwd = resolvePath(child.cwd, prefix.folder);
  for (const [variable = "", ...value] of prefix.environment.map((pair) => pair.split("="))) {
    child.variables.set(variable, [value.join("=")]);
    child.exported.add(variable);
  }
  if (prefix.script !== undefined) reading.walkText(prefix.script, child);
  else if (name === "xargs") {
    const input = reading.contentOf(channelOf(scope, 0));
    connect(child, 0, newPipe());
    for (const words of xargsCommands(prefix.words, prefix.options, input, reading)) run(words, child, reading);
  } else run(prefix.words, child, reading);
}

function runShell({ source, operands }: ShellCall, scope: Scope, reading: Reading): void {
  const child = reading.fork(scope);
  child.functions.clear();
  for (const name of scope.variables.keys()) if (!scope.exported.has(name)) child.variables.delete(name);
  child.positional = source === "text" ? operands.slice(2) : operands;
  if (source === "text") {
    if (operands[1] !== undefined) child.variables.set("0", [operands[1]]);
    reading.walkText(operands[0] ?? "", child);
    return;
  }
  const script = reading.contentOf(channelOf(scope, 0));
  connect(child, 0, newPipe());
  reading.walkText(script, child);
}

// Programs that build command lines from data: xargs and find.

/** The command lines that xargs makes of `words` and its input. */
function xargsCommands(words: string[], options: Options, input: string, reading: Reading): string[][] {
  const placeholder = valuesOf(options, "-I -J --replace")[0] ?? (hasFlag(options, "-i --replace") ? "{}" : undefined);
  const plain = isKnown(input) && !/['"\\]/.test(input) && !hasFlag(options, "-0 --null -d --delimiter -a --arg-file");
  const items = plain ? input.split(placeholder ? "\n" : /\s+/).filter(Boolean) : [reading.mark({ written: "{}" })];
  reading.spend(ITEM * items.length);
  if (placeholder) return items.map((item) => fill(words, placeholder, item.trim(), reading));
  const size = Math.max(1, Number(valuesOf(options, "-n --max-args")[0]) || items.length);
  const length = Math.max(1, Math.ceil(items.length / size));
  reading.spend(length * words.length);
  return Array.from({ length }, (_, batch) => words.concat(items.slice(batch * size, (batch + 1) * size)));
}

/** The commands of find's `-exec` and its relatives. */
function findCommands(args: string[], reading: Reading): string[][] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    if (!open) open = /^-(exec|ok)(dir)?$/.test(arg) ? [] : undefined;
    else if (arg === ";" || (arg === "+" && open.at(-1) === "{}")) {
      commands.push(fill(open, "{}", reading.mark({ written: "{}" }), reading));
      open = undefined;
    } else open.push(arg);
  }
  return commands;
}

function fill(words: string[], placeholder: string, item: string, reading: Reading): string[] {
  return words.map((word) => {
    const pieces = word.split(placeholder);
    reading.spend(ITEM + word.length + pieces.length * item.length);
    return pieces.join(item);
  });
}
