// Expands words as the shell does: braces, quotes, parameters and substitutions.

import { connect, createPipe, type ShellScope } from "./scope.ts";
import { type Assignment, type ParameterExpansionPart, parse, type Word, type WordPart } from "./syntax.ts";
import { ITEM, isKnown, type Walker } from "./walker.ts";

/** Stands between two fields while a word is built. No argument can hold a NUL. */
const BREAK = "\0";
/** Keeps a quoted empty string from being dropped like an empty variable. */
const KEEP = "\uFDD2";

/** Returns the arguments that a word becomes. Globs stay as written, since the file system is not consulted. */
export function expandWord(word: Word, scope: ShellScope, walker: Walker): string[] {
  return expandBraces(word, walker).flatMap((each) => {
    const text = each.parts ? expandParts(each.parts, false, scope, walker) : KEEP + each.value;
    const fields = text.split(BREAK).filter(Boolean);
    walker.spend(text.length + ITEM * (1 + fields.length));
    return fields.map((field) => field.replaceAll(KEEP, ""));
  });
}

/** Expands a word that the shell does not split into fields, such as an assignment's value or a heredoc. */
export function expandText(word: Pick<Word, "parts" | "value">, scope: ShellScope, walker: Walker): string {
  const text = word.parts ? expandParts(word.parts, true, scope, walker) : word.value;
  walker.spend(ITEM + text.length);
  return text.replaceAll(KEEP, "").replaceAll(BREAK, " ");
}

/** Returns the variable's value after an assignment. */
export function expandAssignment(assignment: Assignment, scope: ShellScope, walker: Walker): string[] {
  const { name, value, append, index } = assignment;
  const before = append ? (scope.variables.get(name) ?? [walker.mark({ written: `$${name}` })]) : [];
  walker.spend(before.length + (before[0]?.length ?? 0));
  if (value.type === "ArrayValue") return before.concat(value.elements.flatMap((w) => expandWord(w, scope, walker)));
  const text = expandText(value, scope, walker);
  return index ? [walker.mark({ written: `$${name}` })] : [(before[0] ?? "") + text, ...before.slice(1)];
}

function expandParts(parts: readonly WordPart[], quoted: boolean, scope: ShellScope, walker: Walker): string {
  let text = "";
  for (const part of parts) {
    // The parser scans nested text again at each level, so each level pays for all that it holds.
    walker.spend((part.text.startsWith("$") || part.type === "ProcessSubstitution" ? 8 : 1) * part.text.length);
    const piece = expandPart(part, quoted, scope, walker);
    walker.spend(8 + piece.length);
    text += piece;
  }
  return text;
}

function expandPart(part: WordPart, quoted: boolean, scope: ShellScope, walker: Walker): string {
  const fields = (values: string[] | undefined): string => {
    if (!values) return walker.mark({ written: part.text });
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
      return (part.text.includes("@") ? "" : KEEP) + expandParts(part.parts, true, scope, walker);
    case "SimpleExpansion":
      return fields(lookUp(part.text.slice(1), scope));
    case "ParameterExpansion":
      return fields(expandParameter(part, scope, walker));
    case "CommandExpansion":
    case "ProcessSubstitution": {
      const pipe = createPipe();
      const child = walker.fork(scope);
      const consumes = part.type === "ProcessSubstitution" && part.operator === ">";
      if (consumes) walker.print(pipe);
      connect(child, consumes ? 0 : 1, pipe);
      if (!part.script) walker.understood = false;
      walker.walk(part.script, child);
      if (part.type === "ProcessSubstitution") return walker.mark({ written: part.text, nameOf: pipe });
      return isKnown(pipe.text) ? fields([pipe.text.trimEnd()]) : walker.mark({ written: part.text, contentOf: pipe });
    }
    case "ArithmeticExpansion":
      walker.walk(part.expression, scope);
      return fields(undefined);
    default:
      return part.text;
  }
}

/** Brace expansion comes first and works on the text, so each result is parsed as a word of its own. */
function expandBraces(word: Word, walker: Walker): Word[] {
  const parts = word.parts ?? [];
  const at = parts.findIndex((part) => part.type === "BraceExpansion");
  const inner = parts[at]?.text.slice(1, -1);
  const choices = inner === undefined ? [] : (expandSequence(inner, walker) ?? splitAlternatives(inner));
  if (choices.length === 0) return [word];
  const texts = parts.map((part) => part.text);
  return choices.flatMap((choice) => {
    const text = texts.with(at, choice).join("");
    walker.spend(ITEM + 8 * text.length);
    const command = parse(`: ${text}`).commands[0]?.command;
    const result = command?.type === "Command" ? command.args[0] : undefined;
    return result?.type === "Word" ? expandBraces(result, walker) : [];
  });
}

function splitAlternatives(inner: string): string[] {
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

function expandSequence(inner: string, walker: Walker): string[] | undefined {
  const numbers = /^(-?\d{1,15})\.\.(-?\d{1,15})(?:\.\.-?(\d{1,15}))?$/.exec(inner);
  const match = numbers ?? /^([a-z])\.\.([a-z])(?:\.\.-?(\d{1,15}))?$/i.exec(inner);
  if (!match) return undefined;
  const [, first = "", last = "", step] = match;
  const [from, to] = numbers ? [Number(first), Number(last)] : [first.charCodeAt(0), last.charCodeAt(0)];
  const stride = (Number(step) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / stride) + 1;
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  walker.spend(ITEM * length);
  return Array.from({ length }, (_, index) => {
    const value = from + index * stride;
    return numbers ? String(value).padStart(width, "0") : String.fromCharCode(value);
  });
}

/** Removing a prefix or suffix tries every cut, so it is done only for values the size of a path. */
const MAX_TRIMMED_LENGTH = 512;

/** Returns the fields that `$name` stands for, or undefined if the script does not show them. */
function lookUp(name: string, scope: ShellScope): string[] | undefined {
  if (name === "@") return scope.positional;
  if (name === "*") return scope.positional && [scope.positional.join(" ")];
  if (/^[1-9]\d*$/.test(name)) return scope.positional && [scope.positional[Number(name) - 1] ?? ""];
  if (name === "PWD") return [scope.cwd];
  if (name === "OLDPWD") return scope.previousCwd === undefined ? undefined : [scope.previousCwd];
  return scope.variables.get(name)?.slice(0, 1);
}

/** Returns the fields that `${...}` stands for, or undefined if the script does not show them. */
function expandParameter(part: ParameterExpansionPart, scope: ShellScope, walker: Walker): string[] | undefined {
  // Every word inside is expanded, even if the value is unknown, since any of them may hold commands.
  const expand = (word: Word): string => expandText(word, scope, walker);
  const values = part.index
    ? selectElements(scope.variables.get(part.parameter), expand(part.index))
    : lookUp(part.parameter, scope);
  const operation = part.operation;
  const known = part.prefix || !values?.every(isKnown) ? undefined : values;
  switch (operation?.type) {
    case undefined:
      return part.prefix ? undefined : values;
    case "Default": {
      const operand = expand(operation.operand);
      const empty = known?.join("") === "" && operation.operator.startsWith(":");
      if (operation.operator.endsWith("+")) return known && [empty ? "" : operand];
      return empty ? [operand] : known;
    }
    case "Remove": {
      const pattern = expand(operation.operand);
      if (!known || !isKnown(pattern) || /[?[]|\*.*\*/s.test(pattern)) return undefined;
      if (known.some((value) => value.length > MAX_TRIMMED_LENGTH)) return undefined;
      walker.spend(8 * known.join("").length);
      return known.map((value) => trim(value, pattern, operation.operator));
    }
    case "Replace": {
      const [pattern, replacement] = [expand(operation.pattern), expand(operation.replacement)];
      if (!known || !isKnown(pattern) || /^$|[*?[]/.test(pattern)) return undefined;
      walker.spend(known.join("").length * (1 + replacement.length));
      if (operation.operator === "/") return known.map((value) => value.replace(pattern, () => replacement));
      return operation.operator === "//" ? known.map((value) => value.split(pattern).join(replacement)) : undefined;
    }
    default:
      walker.walk(operation, scope);
      return undefined;
  }
}

function selectElements(array: string[] | undefined, index: string): string[] | undefined {
  if (!array || index === "@") return array;
  if (index === "*") return [array.join(" ")];
  // An unknown element may stand for several, which shifts those after it.
  return /^-?\d+$/.test(index) && array.every(isKnown) ? [array.at(Number(index)) ?? ""] : undefined;
}

/** Applies `#`, `##`, `%` or `%%`, for a pattern with at most one star. */
function trim(value: string, pattern: string, operator: string): string {
  const [head = "", tail] = pattern.split("*");
  const fromStart = operator.startsWith("#");
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step;
    const cut = fromStart ? value.slice(0, length) : value.slice(value.length - length);
    const fits = tail === undefined ? cut === head : cut.startsWith(head) && cut.slice(head.length).endsWith(tail);
    if (fits) return fromStart ? value.slice(length) : value.slice(0, value.length - length);
  }
  return value;
}
