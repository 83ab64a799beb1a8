import { ITEM, type Reading } from "./reading.ts";
import { parse, type Word } from "./syntax.ts";

/** Brace expansion comes first and works on the text, so each result is parsed as a word of its own. */
export function expandBraces(word: Word, reading: Reading): Word[] {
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
