import { expandParameter, lookUp } from "./parameters.ts";
import { ITEM, isKnown, type Reading } from "./reading.ts";
import { connect, newPipe, type Scope } from "./scope.ts";
import { type Assignment, parse, type Word, type WordPart } from "./syntax.ts";

/** Stands between two fields while a word is built. No argument can hold a NUL. */
const BREAK = "\0";
/** Keeps a quoted empty string from being dropped like an empty variable. */
const KEEP = "\uFDD2";

/** The arguments that a word becomes. Globs stay as written, since the file system is not consulted. */
export function expandWord(word: Word, scope: Scope, reading: Reading): string[] {
  return expandBraces(word, reading).flatMap((each) => {
    const text = each.parts ? join(each.parts, false, scope, reading) : KEEP + each.value;
    const fields = text.split(BREAK).filter(Boolean);
    reading.spend(text.length + ITEM * (1 + fields.length));
    return fields.map((field) => field.replaceAll(KEEP, ""));
  });
}

/** A word where the shell does not split fields: an assignment's value, a heredoc. */
export function expandText(word: Pick<Word, "parts" | "value">, scope: Scope, reading: Reading): string {
  const text = word.parts ? join(word.parts, true, scope, reading) : word.value;
  reading.spend(ITEM + text.length);
  return text.replaceAll(KEEP, "").replaceAll(BREAK, " ");
}

/** The variable's value after an assignment. */
export function assignedValue(assignment: Assignment, scope: Scope, reading: Reading): string[] {
  const { name, value, append, index } = assignment;
  const before = append ? (scope.variables.get(name) ?? [reading.mark({ written: `$${name}` })]) : [];
  reading.spend(before.length + (before[0]?.length ?? 0));
  if (value.type === "ArrayValue") return before.concat(value.elements.flatMap((w) => expandWord(w, scope, reading)));
  const text = expandText(value, scope, reading);
  return index ? [reading.mark({ written: `$${name}` })] : [(before[0] ?? "") + text, ...before.slice(1)];
}

function join(parts: readonly WordPart[], quoted: boolean, scope: Scope, reading: Reading): string {
  let text = "";
  for (const part of parts) {
    // The parser scans nested text again at each level, so each level pays for all that it holds.
    reading.spend((part.text.startsWith("$") || part.type === "ProcessSubstitution" ? 8 : 1) * part.text.length);
    const piece = expandPart(part, quoted, scope, reading);
    reading.spend(8 + piece.length);
    text += piece;
  }
  return text;
}

function expandPart(part: WordPart, quoted: boolean, scope: Scope, reading: Reading): string {
  const fields = (values: string[] | undefined): string => {
    if (!values) return reading.mark({ written: part.text });
    return values.map((value) => (quoted ? KEEP + value : value.replace(/[ \t\n]+/g, BREAK))).join(BREAK);
  };
  switch (part.type) {
    case "Literal":
    case "Glob":
      return part.value;
    case "SingleQuoted":
    case "AnsiCQuoted":
      return KEEP + part.value;
    case "DoubleQuoted":
    case "LocaleString":
      // `"$@"` with no arguments is the one quoted word that vanishes.
      return (part.text.includes("@") ? "" : KEEP) + join(part.parts, true, scope, reading);
    case "SimpleExpansion":
      return fields(lookUp(part.text.slice(1), scope));
    case "ParameterExpansion":
      return fields(expandParameter(part, scope, reading, (word) => expandText(word, scope, reading)));
    case "CommandExpansion":
    case "ProcessSubstitution": {
      const pipe = newPipe();
      const child = reading.fork(scope);
      const consumes = part.type === "ProcessSubstitution" && part.operator === ">";
      if (consumes) reading.print(pipe);
      connect(child, consumes ? 0 : 1, pipe);
      if (!part.script) reading.understood = false;
      reading.walk(part.script, child);
      if (part.type === "ProcessSubstitution") return reading.mark({ written: part.text, nameOf: pipe });
      return isKnown(pipe.text) ? fields([pipe.text.trimEnd()]) : reading.mark({ written: part.text, contentOf: pipe });
    }
    case "ArithmeticExpansion":
      reading.walk(part.expression, scope);
      return fields(undefined);
    default:
      return part.text;
  }
}

/** Brace expansion comes first and works on the text, so each result is parsed as a word of its own. */
function expandBraces(word: Word, reading: Reading): Word[] {
  const parts = word.parts ?? [];
  const at = parts.findIndex((part) => part.type === "BraceExpansion");
  const inner = parts[at]?.text.slice(1, -1);
  const choices = inner === undefined ? [] : (sequence(inner, reading) ?? alternatives(inner));
  if (choices.length === 0) return [word];
  const texts = parts.map((part) => part.text);
  return choices.flatMap((choice) => {
    const text = texts.with(at, choice).join("");
    reading.spend(ITEM + 8 * text.length);
    const command = parse(`: ${text}`).commands[0]?.command;
    const result = command?.type === "Command" ? command.args[0] : undefined;
    return result?.type === "Word" ? expandBraces(result, reading) : [];
  });
}

function alternatives(inner: string): string[] {
  const choices: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of inner.matchAll(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|[{}(),]/gs)) {
    if (token === "{" || token === "(") depth++;
    else if (token === "}" || token === ")") depth--;
    else if (token === "," && depth === 0) {
      choices.push(inner.slice(start, index));
      start = index + 1;
    }
  }
  return choices.length > 0 ? [...choices, inner.slice(start)] : [];
}

function sequence(inner: string, reading: Reading): string[] | undefined {
  const numbers = /^(-?\d{1,15})\.\.(-?\d{1,15})(?:\.\.-?(\d{1,15}))?$/.exec(inner);
  const match = numbers ?? /^([a-z])\.\.([a-z])(?:\.\.-?(\d{1,15}))?$/i.exec(inner);
  if (!match) return undefined;
  const [, first = "", last = "", step] = match;
  const [from, to] = numbers ? [Number(first), Number(last)] : [first.charCodeAt(0), last.charCodeAt(0)];
  const stride = (Number(step) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / stride) + 1;
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  reading.spend(ITEM * length);
  return Array.from({ length }, (_, index) => {
    const value = from + index * stride;
    return numbers ? String(value).padStart(width, "0") : String.fromCharCode(value);
  });
}
