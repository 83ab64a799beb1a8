// Compiles the regular expressions that users write, and runs them within a time limit.
import { runInNewContext } from "node:vm";
import { errorCode } from "./errors.ts";

/** The time limit for one match, so that a pattern which backtracks cannot hang a batch on one agent's answer. */
export const MATCH_SECONDS = 2;

/** `^` and `$` match at each line. Flags may be written as `/text/i` or `(?i)text`. Throws if the pattern is invalid. */
export function compilePattern(given: string): RegExp {
  const slashed = /^\/(.+)\/([imsu]*)$/s.exec(given);
  const prefixed = /^\(\?([ims]+)\)(.*)$/s.exec(given);
  const [source = given, flags = ""] = slashed?.slice(1) ?? prefixed?.slice(1).reverse() ?? [];
  return new RegExp(source, [...new Set(`m${flags}${/\\p\{/i.test(source) ? "u" : ""}`)].join(""));
}

/** Returns the first match, or with `all` every one. Returns null if the search took too long. */
export function findMatches(pattern: RegExp, text: string, all: boolean): string[] | null {
  const code = all ? 'text.match(RegExp(pattern, pattern.flags + "g"))' : "pattern.exec(text)?.slice(0, 1)";
  return search(code, pattern, text);
}

/** Returns where each of the first `most` matches starts and ends, or null if the search took too long. */
export function findMatchSpans(pattern: RegExp, text: string, most: number): [number, number][] | null {
  const code = `const spans = [];
    for (const { index, 0: found } of text.matchAll(RegExp(pattern, pattern.flags + "g")))
      if (spans.push([index, index + found.length]) >= ${most}) break;
    spans`;
  return search(code, pattern, text);
}

function search<T>(code: string, pattern: RegExp, text: string): T[] | null {
  try {
    return runInNewContext(code, { pattern, text }, { timeout: MATCH_SECONDS * 1000 }) ?? [];
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT" && !/timed out/.test(String(error))) throw error;
    return null;
  }
}
