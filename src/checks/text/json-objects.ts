// Finds the JSON objects in a text, for a `schema` rule with `json: any`.

import { parseYamlMap } from "../../skill/skill-file.ts";
import { type Fields, isFields, parseJson } from "../../util/json.ts";

/**
 * The search gives up after this many characters in all, since each opening brace may start a scan to the text's end.
 */
const MAX_CHARACTERS_READ = 2_000_000;

/**
 * Finds the objects that stand inside no other object. As in promptfoo, one may be written loosely: with bare keys,
 * single quotes, comments or a trailing comma, or cut off before its closing braces. `isComplete` is false if the
 * search gave up.
 */
export function findJsonObjects(text: string): { objects: Fields[]; isComplete: boolean } {
  const objects: Fields[] = [];
  let charactersRead = 0;
  for (let start = text.indexOf("{"); start >= 0; ) {
    if (charactersRead > MAX_CHARACTERS_READ) return { objects, isComplete: false };
    const rest = text.slice(start);
    const strict = takeBraces(rest, /"(?:[^"\\\n]|\\.)*"|[{}]/g);
    const exact = strict.unclosed === 0 ? parseJson(strict.source) : undefined;
    const { source, unclosed } = exact === undefined ? takeBraces(rest, /[{}]/g) : strict;
    const value = exact ?? parseLoosely(source + "}".repeat(unclosed));
    // A loose parse is far slower than a search for braces, so it counts for more.
    charactersRead += strict.source.length + (exact === undefined ? 50 * source.length : 0);
    if (isFields(value)) objects.push(value);
    start = text.indexOf("{", start + (isFields(value) ? source.length : 1));
  }
  return { objects, isComplete: true };
}

/**
 * Takes the text up to the brace that closes its first one. `tokens` matches braces, and any string that may hide one.
 */
function takeBraces(text: string, tokens: RegExp): { source: string; unclosed: number } {
  let unclosed = 0;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    if (token === "{") unclosed++;
    if (token === "}" && --unclosed === 0) return { source: text.slice(0, index + 1), unclosed };
  }
  return { source: text, unclosed };
}

function parseLoosely(source: string): unknown {
  const withoutComments = source.replace(/("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|:\/\/)|\/\/.*/g, "$1");
  return parseYamlMap(withoutComments);
}
