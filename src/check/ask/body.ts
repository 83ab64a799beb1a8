import { reduce } from "../../trace/fingerprint.ts";

export interface Delivered {
  body: "same" | "changed" | "truncated";
  /** The first line of the body, from 0, that did not arrive as it is written. */
  line: number | null;
}

/** A host fills these in: that is what they are for. */
const PLACEHOLDER = /\$(\d|ARGUMENTS|\{\w+\})|!`|^\s*```!/;

/** How a skill's body stands to what its load put into the conversation. Null if nothing of it arrived. */
export function delivered(body: string, added: string): Delivered | null {
  const arrived = reduce(added);
  const lines = body
    .split("\n")
    .map((text, index) => ({ text, index, letters: reduce(text) }))
    .filter(({ letters }) => letters !== "");
  let from = 0;
  const missing = lines.filter(({ letters }) => {
    // In order, so that a line which the body repeats does not hide a later cut.
    const at = arrived.indexOf(letters, from);
    if (at >= 0 && letters.length >= 12) from = at + letters.length;
    return at < 0;
  });
  const [first] = missing;
  if (!first) return { body: "same", line: null };
  const lost = missing.filter(({ text }) => !PLACEHOLDER.test(text));
  if (lost.length === lines.length && !arrived.includes(first.letters.slice(0, 200))) return null;
  const isCut = lost.length > 2 || lost.at(-1) === lines.at(-1);
  return isCut && lost[0] ? { body: "truncated", line: lost[0].index } : { body: "changed", line: first.index };
}
