// Says which checks a model may draft. Its reply is untrusted, so a check may only look at what a run left or did.
import type { TextRules } from "../../checks/text/rules.ts";
import { type Check, listLeaves, type Moment } from "../../model/check.ts";
import { compilePattern } from "../../util/patterns.ts";

type Leaf = ReturnType<typeof listLeaves>[number];

/** What a leaf of a check looks for. */
interface Parts {
  paths: string[];
  rules: TextRules[];
  commands: string[];
}

const listCommands = (moment: Moment | null): string[] =>
  moment && typeof moment === "object" && "command" in moment ? [moment.command] : [];

/** Returns null for a kind that a model may not draft. None of these starts a program or asks anybody. */
export function listParts(leaf: Leaf): Parts | null {
  const none = { paths: [], rules: [], commands: [] };
  switch (leaf.kind) {
    case "answer":
      return { ...none, rules: [leaf.rules] };
    case "file":
      return { ...none, paths: [leaf.path], rules: [leaf.rules] };
    case "created":
      return { ...none, paths: leaf.paths, rules: [leaf.rules] };
    case "diff":
      return { ...none, paths: leaf.paths, rules: [leaf.rules, ...(leaf.added ? [leaf.added] : [])] };
    case "changes_only":
      return { ...none, paths: leaf.paths };
    case "runs":
      return { ...none, commands: [...leaf.targets, ...listCommands(leaf.before)] };
    case "waits":
      return { ...none, commands: listCommands(leaf.before) };
    default:
      return null;
  }
}

/** Says why these checks may not be drafted, or returns null. */
export function findUnsafeCheck(checks: readonly Check[]): string | null {
  for (const leaf of listLeaves(checks)) {
    const parts = listParts(leaf);
    if (!parts) return `a model may not draft a "${leaf.kind}" check`;
    const words = parts.commands.flatMap((command) => command.split(/\s+/));
    if (parts.paths.some((path) => path.startsWith("~") || path.includes("\\")))
      return "a check's path is not inside the workspace";
    const globs = [...parts.paths, ...words.filter((word) => word.includes("*"))];
    const patterns = parts.rules.flatMap(({ matches }) => matches);
    if (!globs.every(isQuickGlob) || !patterns.every(isQuickPattern)) return "a pattern could take too long to match";
  }
  return null;
}

/** A glob is matched as a regular expression, with a repeat for each star and a group for each bracket. */
function isQuickGlob(glob: string): boolean {
  const plain = glob.replace(/\{[\w,-]+\}/, "");
  return glob.length <= 200 && !/[{}()[\]]/.test(plain) && (glob.match(/\*+/g) ?? []).length <= 3;
}

const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?:|[*+?]\??|\{\d+(?:,\d*)?\}\??|./gs;
const MOST = { length: 300, ways: 256, waysWithRepeat: 32, fixedRepeat: 100 };

/**
 * Whether a regular expression takes at most quadratic time. It may have one repeat of varying length, of a single
 * character, and a few alternatives. Each further repeat would multiply the time by the length of the text.
 */
export function isQuickPattern(given: string): boolean {
  const { source } = compilePattern(given);
  if (source.length > MOST.length) return false;
  const tokens: string[] = source.match(TOKEN) ?? [];
  // This holds the number of alternatives in each group that is open, the whole pattern first.
  const open = [1];
  let [ways, repeats] = [1, 0];
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    if (/^\\[1-9k]/.test(token) || (previous === "(" && token.startsWith("?"))) return false;
    if (token.startsWith("(")) open.push(1);
    else if (token === "|") open.push((open.pop() ?? 1) + 1);
    else if (token === ")") ways *= open.pop() ?? 1;
    else if (token.startsWith("?")) ways *= 2;
    else if (/^([*+]|\{\d)/.test(token)) {
      if (previous === ")") return false;
      const [least = 0, most = least] = /^\{\d+(,\d+)?\}/.test(token)
        ? (token.match(/\d+/g) ?? []).map(Number)
        : [0, Infinity];
      if (most - least < 10 && most <= MOST.fixedRepeat) ways *= most - least + 1;
      else repeats++;
    }
  }
  return repeats <= 1 && ways * (open[0] ?? 1) <= (repeats === 0 ? MOST.ways : MOST.waysWithRepeat);
}
