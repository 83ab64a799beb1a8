// Walks a script's compound commands, such as pipelines, conditions and loops, without running anything.

import { type Channel, connect, createPipe, createScope, getChannel, type ShellScope } from "./scope.ts";
import { redirect, walkCommand } from "./simple-command.ts";
import { type AndOr, type For, forEachChild, type If, type Pipeline, type SyntaxNode } from "./syntax.ts";
import { Walker } from "./walker.ts";
import { expandText, expandWord } from "./words.ts";

/** Walks a whole script. `screen` is the channel that the agent sees. */
export function walkScript(script: string, cwd = "."): { walker: Walker; screen: Channel } {
  const walker = new Walker(visit);
  const screen: Channel = { kind: "screen", text: "" };
  const scope = createScope(cwd || ".", new Map([createPipe(), screen, screen].entries()));
  try {
    walker.walkText(script, scope);
  } catch {
    // A limit was passed, or the parser ran out of stack. What was found until then still holds.
    walker.understood = false;
  }
  return { walker, screen };
}

function visit(node: SyntaxNode, scope: ShellScope, walker: Walker): void {
  switch (node.type) {
    case "Script":
      if (node.errors?.length) walker.understood = false;
      for (const statement of node.commands) walker.walk(statement, scope);
      break;
    case "Statement":
      walker.walk(node.command, node.background ? walker.fork(scope) : scope);
      break;
    case "Command":
      walkCommand(node, scope, walker);
      break;
    case "Pipeline":
      walkPipeline(node, scope, walker);
      break;
    case "AndOr":
      walkList(node, scope, walker);
      break;
    case "Subshell":
    case "Coproc":
      walker.walk(node.body, walker.fork(scope));
      break;
    case "Redirected": {
      const { descriptors } = scope;
      redirect(node.redirects, scope, walker);
      walker.walk(node.command, scope);
      scope.descriptors = descriptors;
      break;
    }
    case "Function":
      scope.functions.set(node.name.value, node.body);
      break;
    case "If":
      walkIf(node, scope, walker);
      break;
    case "Case":
      walker.walk(node.word, scope);
      walkBranches([...node.items.map((item) => item.body), undefined], scope, walker);
      break;
    case "For":
      walkFor(node, scope, walker);
      break;
    case "While":
      walker.walk(node.clause, scope);
      walkBranches([node.body, undefined], scope, walker);
      break;
    case "Select":
      scope.variables.delete(node.name.value);
      walkBranches([node.body, undefined], scope, walker);
      break;
    case "ArithmeticWord":
      // Arithmetic is not evaluated, and may assign to any variable that it names.
      scope.variables.delete(node.value);
      expandText(node, scope, walker);
      break;
    case "Word":
      expandText(node, scope, walker);
      break;
    case "ArithmeticCommandExpansion": {
      const child = walker.fork(scope);
      connect(child, 1, createPipe());
      walker.walk(node.script, child);
      break;
    }
    default:
      forEachChild(node, (child) => walker.walk(child, scope));
  }
}

function walkPipeline({ commands }: Pipeline, scope: ShellScope, walker: Walker): void {
  let input = getChannel(scope, 0);
  for (const [index, command] of commands.entries()) {
    const child = commands.length > 1 ? walker.fork(scope) : scope;
    connect(child, 0, input);
    input = createPipe();
    if (index < commands.length - 1) connect(child, 1, input);
    walker.walk(command, child);
  }
}

/** Assumes that each step succeeds. What follows `||` is listed, since it may run, but does not change the scope. */
function walkList({ commands, operators }: AndOr, scope: ShellScope, walker: Walker): void {
  let status: boolean | undefined = true;
  for (const [index, command] of commands.entries()) {
    const runsOnSuccess = operators[index - 1] !== "||";
    if (scope.halted || status === !runsOnSuccess) continue;
    const certain: boolean = status === runsOnSuccess;
    if (!certain && !runsOnSuccess) walker.print(getChannel(scope, 1));
    walker.walk(command, certain || runsOnSuccess ? scope : walker.fork(scope));
    if (!certain) scope.halted = undefined;
    status = certain ? findConstantStatus(command) : undefined;
  }
}

function walkIf(node: If, scope: ShellScope, walker: Walker): void {
  const bodies: (SyntaxNode | undefined)[] = [];
  for (const branch of [node, ...node.elif]) {
    walker.walk(branch.clause, scope);
    const status = findConstantStatus(branch.clause.commands.at(-1)?.command);
    if (status !== false) bodies.push(branch.then);
    if (status === true) {
      walkBranches(bodies, scope, walker);
      return;
    }
  }
  walkBranches([...bodies, node.else], scope, walker);
}

/** Returns the exit status of a literal `true` or `false`, and undefined for any other command. */
function findConstantStatus(node: SyntaxNode | undefined): boolean | undefined {
  const name = node?.type === "Command" ? node.name?.value : undefined;
  return name === "true" || name === ":" ? true : name === "false" ? false : undefined;
}

/** Walks branches of which only one runs. Afterwards, only the state that they agree on is known. */
function walkBranches(bodies: (SyntaxNode | undefined)[], scope: ShellScope, walker: Walker): void {
  if (scope.halted) return;
  if (bodies.length > 1) walker.print(getChannel(scope, 1));
  const ends = bodies.map((body) => {
    const child = walker.fork(scope);
    walker.walk(body, child);
    return child;
  });
  const [first, ...others] = ends.filter((end) => !end.halted);
  Object.assign(scope, first ?? ends.find((end) => end.halted === "return") ?? ends[0]);
  for (const other of others) {
    if (other.cwd !== scope.cwd) scope.cwd = walker.mark({ written: "$PWD" });
    if (other.positional !== scope.positional) scope.positional = undefined;
    for (const [name, value] of scope.variables) if (other.variables.get(name) !== value) scope.variables.delete(name);
  }
}

function walkFor(node: For, scope: ShellScope, walker: Walker): void {
  const name = node.name.value;
  const listed = node.wordlist?.flatMap((word) => expandWord(word, scope, walker));
  for (const value of listed ?? scope.positional ?? [walker.mark({ written: `$${name}` })]) {
    if (scope.halted) break;
    scope.variables.set(name, [value]);
    walker.walk(node.body, scope);
  }
}
