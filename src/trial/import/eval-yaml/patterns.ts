// Rewrites the regular expressions of Vally (JavaScript), waza (Go) and dotnet/skills (.NET) as a check's patterns.
import { clip, escapeRegExp } from "../../../util/text.ts";
import { TEXT_END, TEXT_START, toCheckPattern } from "../check-patterns.ts";
import { Unconvertible } from "./scope.ts";

export type Dialect = "JavaScript" | "Go" | ".NET";

const END_OF_LAST_LINE = String.raw`(?=\n?${TEXT_END})`;
const ESCAPES: Record<string, string> = { A: TEXT_START, z: TEXT_END, Z: END_OF_LAST_LINE };

const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  blank: String.raw` \t`,
  digit: "0-9",
  lower: "a-z",
  punct: String.raw`!-\/:-@\[-\x60{-~`,
  space: String.raw`\s`,
  upper: "A-Z",
  word: String.raw`\w`,
  xdigit: "0-9A-Fa-f",
};

/** The parts of a pattern that may mean something else in JavaScript: escapes, classes, flags, names and `$`. */
const PARTS =
  /\\Q.*?(?:\\E|$)|\\x\{\w+\}|\\[pP][A-Z]|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?[a-zA-Z-]+[:)]|\(\?P<|\(\?#[^)]*\)|\$/gs;

/** Escapes, classes, the starts and ends of groups, and letters. */
const TOKENS =
  /\\Q.*?(?:\\E|$)|\\[pPxu]\{\w+\}|\\k<\w+>|\\u\w{4}|\\x..|\\[pPc].|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?P?<\w+>|\(\?[a-z-]+[:)]|[()]|\p{L}/gsu;

/** `always` is the flags that the tool adds to every pattern. Throws `Unconvertible` if JavaScript has no equal. */
export function compileForeignPattern(written: string, dialect: Dialect, always = ""): RegExp {
  const refuse = (): never => {
    throw new Unconvertible(`whose pattern ${clip(written, 100)} cannot be read as JavaScript's`);
  };
  const [lead = ""] = /^(?:\(\?[ims]+\))+/.exec(written) ?? [];
  const flags = new Set(always + lead.replace(/[(?)]/g, ""));
  const rewriteEscape = (part: string): string => {
    if (part.startsWith("\\Q")) return escapeRegExp(part.slice(2).replace(/\\E$/, ""));
    if (/^\\(p|x\{)/i.test(part)) flags.add("u");
    if (part.length > 2) return part[1] === "x" ? `\\u${part.slice(2)}` : `${part.slice(0, 2)}{${part[2]}}`;
    return ESCAPES[part.slice(1)] ?? (/\\[aeCGhHKRX]/.test(part) ? refuse() : part);
  };
  const rewriteClass = (part: string): string => {
    // In .NET, [a-z-[aeiou]] takes one class from another.
    if (dialect === ".NET" && /[^\\[]-\[/.test(part)) refuse();
    return part
      .replace(/\\x\{\w+\}|\\[pP][A-Z]|\\./gs, rewriteEscape)
      .replace(/^(\[\^?)\]/, "$1\\]")
      .replace(/\[:(\^?\w+):\]/g, (_, name: string) => POSIX_CLASSES[name] ?? refuse());
  };
  const rewrite = (part: string): string => {
    if (part === "$") return dialect === ".NET" && !flags.has("m") ? END_OF_LAST_LINE : part;
    if (part.startsWith("\\")) return rewriteEscape(part);
    if (part.startsWith("[")) return rewriteClass(part);
    if (part === "(?P<") return "(?<";
    if (part.startsWith("(?#")) return "";
    // Node 20 cannot set a flag for a part of a pattern, so it must be on already.
    if (![...part.slice(2, -1)].every((flag) => flags.has(flag))) refuse();
    return part.endsWith(":") ? "(?:" : "";
  };
  const rest = flags.has("i") ? written.slice(lead.length) : spellOutCase(written.slice(lead.length));
  const isKept = (part: string): boolean => dialect === "JavaScript" && !/^\(\?[a-z]+:$/.test(part);
  const source = rest.replace(PARTS, (part) => (isKept(part) ? part : rewrite(part)));
  try {
    return new RegExp(source, [...flags].join(""));
  } catch {
    return refuse();
  }
}

/** Writes both cases of each letter that `(?i:...)` covers, or that follows `(?i)` in its group. */
function spellOutCase(source: string): string {
  const swap = (letter: string): string =>
    letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();
  const isOn = [false];
  return source.replace(TOKENS, (token) => {
    if (token === "(?i)") isOn[isOn.length - 1] = true;
    else if (token === ")") isOn.pop();
    else if (/^\(.*(?<!\))$/.test(token)) isOn.push(token === "(?i:" || isOn.at(-1) === true);
    if (token === "(?i)" || token === "(?i:") return token === "(?i)" ? "" : "(?:";
    if (!isOn.at(-1) || /^[()\\]/.test(token)) return token;
    if (!token.startsWith("[")) return [...swap(token)].length === 1 ? `[${token}${swap(token)}]` : token;
    return token.replace(/\\[pPx]\{\w+\}|\\x..|\\.|\[:\w+:\]|[a-z]-[a-z]|[A-Z]-[A-Z]|[a-zA-Z]/gs, (part) =>
      /^[a-z]/i.test(part) ? part + part.replace(/[a-z]/gi, swap) : part,
    );
  });
}

export function convertPattern(written: string, dialect: Dialect, always = ""): string {
  const { source, flags } = compileForeignPattern(written, dialect, always);
  return toCheckPattern(source, flags);
}

/** Converts one of Vally's patterns to the rule that a text matches it. */
export const toMatchRule = (written: string): { matches: string } => ({
  matches: convertPattern(written, "JavaScript"),
});
