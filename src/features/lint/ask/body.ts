// Compares a skill's body with the text that reached the model when a real host loaded it.
import { reduceToLetters } from "../../../trace/fingerprint.ts";

export interface Delivered {
  body: "same" | "changed" | "truncated" | "failed";
  /** The first line of the body, from 0, that did not arrive as it is written, or that made the load fail. */
  line: number | null;
  /** For a load that failed: what the host told the model instead. */
  error?: string;
}

/** A host is meant to fill these in, so a line that has one has changed and is not lost. */
const SUBSTITUTION = /\$(\d|ARGUMENTS|\{\w+\})|!`|^\s*```!/;

/** `added` is the text that the load put into the conversation. Returns null if nothing of the body arrived. */
export function compareBody(body: string, added: string): Delivered | null {
  const arrived = reduceToLetters(added);
  const lines = body
    .split("\n")
    .map((text, index) => ({ text, index, letters: reduceToLetters(text) }))
    .filter(({ letters }) => letters !== "");
  let from = 0;
  const missing = lines.filter(({ letters }) => {
    // Lines are searched for in order, so that a line which the body repeats does not hide a later cut.
    const at = arrived.indexOf(letters, from);
    if (at >= 0 && letters.length >= 12) from = at + letters.length;
    return at < 0;
  });
  const [first] = missing;
  if (!first) return { body: "same", line: null };
  const lost = missing.filter(({ text }) => !SUBSTITUTION.test(text));
  if (lost.length === lines.length && !arrived.includes(first.letters.slice(0, 200))) return null;
  const isCut = lost.length > 2 || lost.at(-1) === lines.at(-1);
  return isCut && lost[0] ? { body: "truncated", line: lost[0].index } : { body: "changed", line: first.index };
}

/** A failed load is placed at the inline command that the host's error quotes, if it quotes one. */
export function describeFailedLoad(body: string, error: string): Delivered {
  const quoted = reduceToLetters(error);
  const commands = [...body.matchAll(/!`([^`]+)`|```!([^`]+)/g)]
    .map(({ 1: inline, 2: block, index }) => ({ letters: reduceToLetters(inline ?? block ?? ""), index }))
    .filter(({ letters }) => letters !== "" && quoted.includes(letters));
  // The longest match is taken, since one command may be the start of another.
  const [command] = commands.sort((a, b) => b.letters.length - a.letters.length);
  return { body: "failed", line: command ? body.slice(0, command.index).split("\n").length - 1 : null, error };
}
