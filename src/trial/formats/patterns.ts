// Other tools' texts and regular expressions, as the rules of a check.
import { literally } from "../../model/text.ts";

const START = String.raw`(?<![\s\S])`;
const END = String.raw`(?![\s\S])`;

/**
 * In ours, ^ and $ match at every line, and \p{...} is always a Unicode class. In theirs, that takes the flag `m` or `u`,
 * so the pattern is rewritten where it lacks the flag.
 */
export function patternFor(source: string, flags = ""): string {
  const rewriteEscape = (part: string): string => (/^\\p$/i.test(part) && !flags.includes("u") ? part.slice(1) : part);
  const rewritten = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|[$^]/gs, (part) => {
    if (part !== "^" && part !== "$") return part.replace(/\\./gs, rewriteEscape);
    return flags.includes("m") ? part : part === "^" ? START : END;
  });
  return `/${rewritten || "(?:)"}/${flags.replace(/[^isu]/g, "")}`;
}

/** The rule that a text holds `part`. `contains` would refuse a blank, and take a name such as README.md for a slip. */
export function ruleToHold(part: string, flags: "" | "i" = ""): { contains: string } | { matches: string } {
  const isPlain = flags === "" && /\S/.test(part) && !/^\S*[./]\S*$/.test(part);
  return isPlain ? { contains: part } : { matches: patternFor(literally(part), flags) };
}
