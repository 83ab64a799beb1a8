// Converts the simple expressions of waza's `code` grader, in Python or JavaScript, without running them.
import type { CheckInput } from "../../../checks/schema.ts";
import { buildContainsRule } from "../check-patterns.ts";
import { negateIf } from "./checks.ts";
import { convertPattern } from "./patterns.ts";
import { Unconvertible } from "./scope.ts";

/** A quoted text. One with a backslash is left alone, since the two languages read those differently. */
const TEXT = String.raw`(?:'([^'\\]+)'|"([^"\\]+)")`;
const LENGTH = /^(?:len\(output\)|output\.length) *([<>]=?) *(\d{1,9})$/;
const PYTHON_IN = new RegExp(String.raw`^${TEXT} (not )?in output(\.lower\(\))?$`);
const INCLUDES = new RegExp(String.raw`^(!)?output(\.toLowerCase\(\))?\.includes\(${TEXT}\)$`);
const SEARCH = /^(not )?re\.search\(r(?:'([^']+)'|"([^"]+)"), *output(, *re\.I(?:GNORECASE)?)?\)(?: is (not )?None)?$/;

/** Takes lengths, substrings and `re.search` of the output, joined by `and` and `or`. Throws `Unconvertible` otherwise. */
export function convertExpression(written: string): CheckInput {
  const join = (key: "any" | "all", parts: CheckInput[]): CheckInput =>
    (parts.length === 1 && parts[0]) || { [key]: parts };
  const convertAll = (choice: string): CheckInput => join("all", split(choice, / and | && /).map(convertTerm));
  return join("any", split(written.trim(), / or | \|\| /).map(convertAll));
}

/** Splits at an operator that is outside quotation marks. */
function split(source: string, operator: RegExp): string[] {
  const parts = [""];
  for (const [token] of source.matchAll(new RegExp(`'[^']*'|"[^"]*"|${operator.source}|.`, "gs"))) {
    if (!/^['"]/.test(token) && operator.test(token)) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

function convertTerm(term: string): CheckInput {
  const [, sign, amount] = LENGTH.exec(term) ?? [];
  if (sign) {
    const least = Number(amount) + (sign === ">" || sign === "<=" ? 1 : 0);
    return negateIf(sign.startsWith("<"), { answer: { matches: String.raw`/(?<![\s\S])[\s\S]{${least}}/u` } });
  }
  const [python, script, search] = [PYTHON_IN.exec(term), INCLUDES.exec(term), SEARCH.exec(term)];
  const [part, isNegated, isLowered] = python
    ? [python[1] ?? python[2], python[3], python[4]]
    : [script?.[3] ?? script?.[4], script?.[1], script?.[2]];
  // A text with capitals is never found in the lowered output, which is not what ignoring capitals would give.
  if (part && (!isLowered || part === part.toLowerCase()))
    return negateIf(Boolean(isNegated), { answer: buildContainsRule(part, isLowered ? "i" : "") });
  if (!search) throw new Unconvertible("whose code is more than a test of the output's length or words");
  const matches = convertPattern(search[2] ?? search[3] ?? "", ".NET", search[4] ? "i" : "");
  return negateIf(Boolean(search[1]) !== term.endsWith(" is None"), { answer: { matches } });
}
