import { Reading } from "./reading.ts";
import { redirect } from "./redirects.ts";
import { type Channel, channelOf, connect, newPipe, newScope, type Scope } from "./scope.ts";
import { walkCommand } from "./simple-command.ts";
import { type AndOr, type For, forEachChild, type If, type Pipeline, type SyntaxNode } from "./syntax.ts";
import { expandText, expandWord } from "./words.ts";

/** Reads a script without running it. `screen` is the channel that the agent sees. */
export function readScript(script: string, cwd = "."): { reading: Reading; screen: Channel } {
  const reading = new Reading(visit);
  const screen: Channel = { kind: "screen", text: "" };
  const scope = newScope(cwd || ".", new Map([newPipe(), screen, screen].entries()));
  try {
    reading.walkText(script, scope);
  } catch {
    // A bound was passed, or the parser ran out of stack. What was found until then still holds.
    reading.understood = false;
  }
  return { reading, screen };
}

function visit(node: SyntaxNode, scope: Scope, reading: Reading): void {
  switch (node.type) {
    case "Script":
      if (node.errors?.length) reading.understood = false;
      for (const statement of node.commands) reading.walk(statement, scope);
      break;
    case "Statement":
      reading.walk(node.command, node.background ? reading.fork(scope) : scope);
      break;
    case "Command":
      walkCommand(node, scope, reading);
      break;
    case "Pipeline":
      walkPipeline(node, scope, reading);
      break;
    case "AndOr":
      walkList(node, scope, reading);
      break;
    case "Subshell":
    case "Coproc":
      reading.walk(node.body, reading.fork(scope));
      break;
    case "Redirected": {
      const { descriptors } = scope;
      redirect(node.redirects, scope, reading);
      reading.walk(node.command, scope);
      scope.descriptors = descriptors;
      break;
    }
    case "Function":
      scope.functions.set(node.name.value, node.body);
      break;
    case "If":
      walkIf(node, scope, reading);
      break;
    case "Case":
      reading.walk(node.word, scope);
      walkEither([...node.items.map((item) => item.body), undefined], scope, reading);
      break;
    case "For":
      walkFor(node, scope, reading);
      break;
    case "While":
      reading.walk(node.clause, scope);
      walkEither([node.body, undefined], scope, reading);
      break;
    case "Select":
      scope.variables.delete(node.name.value);
      walkEither([node.body, undefined], scope, reading);
      break;
    case "ArithmeticWord":
      // Arithmetic is not evaluated, and may assign to any variable that it names.
      scope.variables.delete(node.value);
      expandText(node, scope, reading);
      break;
    case "Word":
      expandText(node, scope, reading);
      break;
    case "ArithmeticCommandExpansion": {
      const child = reading.fork(scope);
      connect(child, 1, newPipe());
      reading.walk(node.script, child);
      break;
    }
    default:
      forEachChild(node, (child) => reading.walk(child, scope));
  }
}

function walkPipeline({ commands }: Pipeline, scope: Scope, reading: Reading): void {
  let input = channelOf(scope, 0);
  for (const [index, command] of commands.entries()) {
    const child = commands.length > 1 ? reading.fork(scope) : scope;
    connect(child, 0, input);
    input = newPipe();
    if (index < commands.length - 1) connect(child, 1, input);
    reading.walk(command, child);
  }
}

/** Each step is taken to succeed: what follows `||` is listed, as it may run, but leaves no trace on the shell. */
function walkList({ commands, operators }: AndOr, scope: Scope, reading: Reading): void {
  let status: boolean | undefined = true;
  for (const [index, command] of commands.entries()) {
    const needs = operators[index - 1] !== "||";
    if (scope.halted || status === !needs) continue;
    const certain: boolean = status === needs;
    if (!certain && !needs) reading.print(channelOf(scope, 1));
    reading.walk(command, certain || needs ? scope : reading.fork(scope));
    if (!certain) scope.halted = undefined;
    status = certain ? constant(command) : undefined;
  }
}

function walkIf(node: If, scope: Scope, reading: Reading): void {
  const bodies: (SyntaxNode | undefined)[] = [];
  for (const branch of [node, ...node.elif]) {
    reading.walk(branch.clause, scope);
    const status = constant(branch.clause.commands.at(-1)?.command);
    if (status !== false) bodies.push(branch.then);
    if (status === true) {
      walkEither(bodies, scope, reading);
      return;
    }
  }
  walkEither([...bodies, node.else], scope, reading);
}

/** The exit status of a literal `true` or `false`. */
function constant(node: SyntaxNode | undefined): boolean | undefined {
  const name = node?.type === "Command" ? node.name?.value : undefined;
  return name === "true" || name === ":" ? true : name === "false" ? false : undefined;
}

/** Walks branches of which one runs. Afterwards only what they agree on is known. */
function walkEither(bodies: (SyntaxNode | undefined)[], scope: Scope, reading: Reading): void {
  if (scope.halted) return;
  if (bodies.length > 1) reading.print(channelOf(scope, 1));
  const ends = bodies.map((body) => {
    const child = reading.fork(scope);
    reading.walk(body, child);
    return child;
  });
  const [first, ...others] = ends.filter((end) => !end.halted);
  Object.assign(scope, first ?? ends.find((end) => end.halted === "return") ?? ends[0]);
  for (const other of others) {
    if (other.cwd !== scope.cwd) scope.cwd = reading.mark({ written: "$PWD" });
    if (other.positional !== scope.positional) scope.positional = undefined;
    for (const [name, value] of scope.variables) if (other.variables.get(name) !== value) scope.variables.delete(name);
  }
}

function walkFor(node: For, scope: Scope, reading: Reading): void {
  const name = node.name.value;
  const listed = node.wordlist?.flatMap((word) => expandWord(word, scope, reading));
  for (const value of listed ?? scope.positional ?? [reading.mark({ written: `$${name}` })]) {
    if (scope.halted) break;
    scope.variables.set(name, [value]);
    reading.walk(node.body, scope);
  }
}
