// Infers from how a script ended which of its commands surely started, and which must have succeeded.
import { baseName } from "./arguments.ts";
import {
  type AndOr,
  type Command,
  type CompoundList,
  forEachChild,
  isQuickToParse,
  parse,
  type SyntaxNode,
} from "./syntax.ts";

export interface ScriptEnding {
  /** False if the script was cut off, or is still running. */
  ended: boolean;
  succeeded: Status;
  output: string;
}

/** Commands that only prepare for another. They count as successful unless the output has an error from one. */
const PREPARES = /^(cd|pushd|source|\.|export|unset|set|mkdir|echo|printf|pwd|true|:)$/;
const PREPARE_ERROR =
  /^\S*(sh|cd|pushd|source|mkdir|eval\)|\.)(:\d+)?: .*(no such|not found|not a dir|can't|cannot|denied|exists)/im;

/** Whether a command succeeded, or undefined if that is not known. */
type Status = boolean | undefined;

/** Returns the script with an empty command in place of each part that may have been skipped. */
export function dropUncertainParts(script: string, ending: ScriptEnding, depth = 3): string {
  if (depth === 0 || !isQuickToParse(script)) return "";
  const edits: { pos: number; end: number; text: string }[] = [];
  const dropCommand = ({ pos, end }: SyntaxNode): void => void edits.push({ pos, end, text: " : " });
  const readSource = ({ pos, end }: SyntaxNode): string => script.slice(pos, end);
  const [isQuiet, isStrict] = [!PREPARE_ERROR.test(ending.output), stopsOnError(script)];

  const surelySucceeds = (node: SyntaxNode): boolean => {
    if (node.type === "Statement") return node.background === true || surelySucceeds(node.command);
    if (node.type === "AndOr") return node.commands.every(surelySucceeds);
    if (node.type !== "Command" || !isQuiet || node.redirects.length > 0) return false;
    return node.name ? PREPARES.test(node.name.value) : !/\$\(|`/.test(readSource(node));
  };
  const mayEnd = (node: SyntaxNode, status: Status): boolean => {
    if (surelySucceeds(node)) return false;
    const bare = readSource(node).replace(/"[^"]*"|'[^']*'/g, "");
    if (/\b(exit|return) +0/.test(bare)) return true;
    return status !== true && (isStrict || !ending.ended || /\b(exit|return)\b/.test(bare));
  };
  const visitList = ({ commands, operators }: AndOr, status: Status): void => {
    let isSure = true;
    for (const [index, command] of commands.entries()) {
      const before = commands[index - 1];
      if (before) isSure &&= operators[index - 1] === "&&" && surelySucceeds(before);
      // If this command had been skipped, the list would have ended with the opposite status.
      const decidesStatus =
        status !== undefined && operators.slice(Math.max(0, index - 1)).every((one) => one === (status ? "&&" : "||"));
      if (isSure || decidesStatus) visit(command, decidesStatus || index === commands.length - 1 ? status : undefined);
      else dropCommand(command);
    }
  };
  const visit = (node: SyntaxNode, status: Status): void => {
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        const last = node.commands.findIndex((one) => mayEnd(one, status));
        for (const [index, one] of node.commands.entries()) {
          if (last >= 0 && index > last) dropCommand(one.command);
          else if (index === node.commands.length - 1) visit(one, status);
          else visit(one, (status && isStrict && one.command.type !== "AndOr") || undefined);
        }
        return;
      }
      case "Statement":
        visit(node.command, node.background ? undefined : status);
        return;
      case "Redirected":
        visit(node.command, status);
        return;
      case "Subshell":
      case "BraceGroup":
        visit(node.body, status);
        return;
      case "AndOr":
        visitList(node, status);
        return;
      case "Pipeline":
        for (const one of node.commands) {
          const isShown = one === node.commands.at(-1) && !node.prefixes.some(({ type }) => type === "Negation");
          visit(one, isShown ? status : undefined);
        }
        return;
      case "If":
      case "While":
      case "Case":
        if (node.type !== "Case") visit(node.clause, undefined);
        for (const branch of listBranches(node)) for (const { command } of branch?.commands ?? []) dropCommand(command);
        return;
      case "Command": {
        const inner = findInnerScript(node);
        if (inner === null) return;
        const text = dropUncertainParts(inner, { ...ending, succeeded: status }, depth - 1);
        if (text !== inner) edits.push({ pos: node.pos, end: node.end, text: `(\n${text}\n)` });
        return;
      }
      default:
        forEachChild(node, (child) => void (child.type !== "Word" && visit(child, undefined)));
    }
  };
  try {
    visit(parse(script), ending.succeeded);
  } catch {
    // The parser ran out of stack.
    return "";
  }
  const parts = edits.map(({ pos, text }, index) => script.slice(edits[index - 1]?.end ?? 0, pos) + text);
  return parts.join("") + script.slice(edits.at(-1)?.end ?? 0);
}

function listBranches(node: Extract<SyntaxNode, { type: "If" | "While" | "Case" }>): (CompoundList | undefined)[] {
  if (node.type === "While") return [node.body];
  if (node.type === "Case") return node.items.map(({ body }) => body);
  return [node.then, ...node.elif.flatMap((one) => [one.clause, one.then]), node.else];
}

/** A simple command whose failure would make its script fail. */
interface DecidingCommand {
  text: string;
  /** Whether nothing follows the command, so that if the script failed, the command did not succeed either. */
  isLast: boolean;
}

/** Lists the commands that must have succeeded if the script did. A pipe, `;`, `||` or `&` hides a status. */
export function listDecidingCommands(script: string, depth = 3): DecidingCommand[] {
  if (depth === 0 || !isQuickToParse(script)) return [];
  const isStrict = stopsOnError(script);
  const pipesFail = /set\s+(-\w+\s+)*-\w*o\s+pipefail/.test(script);
  const visitInOrder = (nodes: readonly SyntaxNode[], isLast: boolean): DecidingCommand[] =>
    nodes.flatMap((node, index) => visit(node, isLast && index === nodes.length - 1));
  const visit = (node: SyntaxNode, isLast: boolean): DecidingCommand[] => {
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        // `set -e` ignores a failure in the middle of an && list.
        const fatal = node.commands.slice(0, -1).filter(({ command }) => isStrict && command.type !== "AndOr");
        return visitInOrder([...fatal, ...node.commands.slice(-1)], isLast);
      }
      case "Statement":
        return node.background ? [] : visit(node.command, isLast);
      case "AndOr": {
        const lastOr = node.operators.lastIndexOf("||");
        return visitInOrder(node.commands.slice(lastOr < 0 ? 0 : lastOr + 2), isLast);
      }
      case "Pipeline":
        if (node.prefixes.some(({ type }) => type === "Negation")) return [];
        return pipesFail
          ? node.commands.flatMap((one) => visit(one, isLast))
          : visitInOrder(node.commands.slice(-1), isLast);
      case "Redirected":
        return visit(node.command, isLast);
      case "Subshell":
      case "BraceGroup":
        return visit(node.body, isLast);
      case "Command": {
        const inner = findInnerScript(node);
        if (inner === null) return [{ text: script.slice(node.pos, node.end), isLast }];
        return listDecidingCommands(inner, depth - 1).map((one) => ({ ...one, isLast: isLast && one.isLast }));
      }
      default:
        return [];
    }
  };
  try {
    return visit(parse(script), true);
  } catch {
    // The parser ran out of stack.
    return [];
  }
}

function stopsOnError(script: string): boolean {
  return /(^|[;&\n(])\s*set\s+(-[a-z]*e|-o\s+errexit)/.test(script) && !/set\s+\+/.test(script);
}

/** Returns the script that a command hands to a shell, as `bash -c` and `eval` do, or null if there is none. */
function findInnerScript(node: Command): string | null {
  const words: string[] = [];
  forEachChild(node, (child) => void (child.type === "Word" && words.push(child.value)));
  const shell = words.findIndex((word) => /^((ba|z|da|k)?sh|eval)$/.test(baseName(word)));
  const flag = words.findIndex((word, at) => shell >= 0 && at >= shell && /^(-\w*c|eval)$/.test(word));
  return flag < 0 ? null : (words[flag + 1] ?? "");
}
