import { baseName } from "./paths.ts";
import { type Command, forEachChild, isQuickToParse, parse, type SyntaxNode } from "./syntax.ts";

/** A simple command whose exit status shows in its script's. */
export interface Shown {
  text: string;
  /** Nothing follows it, so if the script fails, it did not succeed either. */
  isLast: boolean;
}

/** The commands that must have succeeded if the script did. A pipe, `;`, `||` or `&` hides a status. */
export function statusesShown(script: string, depth = 3): Shown[] {
  if (depth === 0 || !isQuickToParse(script)) return [];
  const isStrict = stopsOnError(script);
  const pipesFail = /set\s+(-\w+\s+)*-\w*o\s+pipefail/.test(script);
  const inOrder = (nodes: readonly SyntaxNode[], isLast: boolean): Shown[] =>
    nodes.flatMap((node, index) => visit(node, isLast && index === nodes.length - 1));
  const visit = (node: SyntaxNode, isLast: boolean): Shown[] => {
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        // `set -e` passes over a failure in the middle of an && list.
        const stops = node.commands.slice(0, -1).filter(({ command }) => isStrict && command.type !== "AndOr");
        return inOrder([...stops, ...node.commands.slice(-1)], isLast);
      }
      case "Statement":
        return node.background ? [] : visit(node.command, isLast);
      case "AndOr": {
        const lastOr = node.operators.lastIndexOf("||");
        return inOrder(node.commands.slice(lastOr < 0 ? 0 : lastOr + 2), isLast);
      }
      case "Pipeline":
        if (node.prefixes.some(({ type }) => type === "Negation")) return [];
        return pipesFail
          ? node.commands.flatMap((one) => visit(one, isLast))
          : inOrder(node.commands.slice(-1), isLast);
      case "Redirected":
        return visit(node.command, isLast);
      case "Subshell":
      case "BraceGroup":
        return visit(node.body, isLast);
      case "Command": {
        const inner = shellArgument(node);
        if (inner === null) return [{ text: script.slice(node.pos, node.end), isLast }];
        return statusesShown(inner, depth - 1).map((one) => ({ ...one, isLast: isLast && one.isLast }));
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

export function stopsOnError(script: string): boolean {
  return /(^|[;&\n(])\s*set\s+(-[a-z]*e|-o\s+errexit)/.test(script) && !/set\s+\+/.test(script);
}

/** The script that a command hands to a shell, as `bash -c` and `eval` do. */
export function shellArgument(node: Command): string | null {
  const words: string[] = [];
  forEachChild(node, (child) => void (child.type === "Word" && words.push(child.value)));
  const shell = words.findIndex((word) => /^((ba|z|da|k)?sh|eval)$/.test(baseName(word)));
  const flag = words.findIndex((word, at) => shell >= 0 && at >= shell && /^(-\w*c|eval)$/.test(word));
  return flag < 0 ? null : (words[flag + 1] ?? "");
}
