// Writes other tools' regular expressions and plain texts as the patterns of a check.
import { escapeRegExp } from "../../util/text.ts";

export const TEXT_START = String.raw`(?<![\s\S])`;
export const TEXT_END = String.raw`(?![\s\S])`;

/**
 * Converts another tool's regular expression to a check's pattern. In a check, ^ and $ match at every line, and \p{...}
 * is always a Unicode class. Elsewhere that needs the flag `m` or `u`, so a pattern without it is rewritten.
 */
export function toCheckPattern(source: string, flags = ""): string {
  const rewriteEscape = (part: string): string => (/^\\p$/i.test(part) && !flags.includes("u") ? part.slice(1) : part);
  const rewritten = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|[$^]/gs, (part) => {
    if (part !== "^" && part !== "$") return part.replace(/\\./gs, rewriteEscape);
    return flags.includes("m") ? part : part === "^" ? TEXT_START : TEXT_END;
  });
  return `/${rewritten || "(?:)"}/${flags.replace(/[^isu]/g, "")}`;
}

/** Uses a pattern where `contains` would refuse `part`: if it is blank, or looks like a file name such as README.md. */
export function buildContainsRule(part: string, flags: "" | "i" = ""): { contains: string } | { matches: string } {
  const isPlain = flags === "" && /\S/.test(part) && !/^\S*[./]\S*$/.test(part);
  return isPlain ? { contains: part } : { matches: toCheckPattern(escapeRegExp(part), flags) };
}
