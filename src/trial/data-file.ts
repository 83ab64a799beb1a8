// Reads a YAML, JSON or JSON Lines file within the size limits.
import { readFileSync, statSync } from "node:fs";
import { decodeUserFile } from "../util/encoding.ts";
import { errorMessage, InputError, type Problem } from "../util/errors.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { clip, stripFence } from "../util/text.ts";
import { type Located, parseYaml } from "./yaml.ts";

export const isDataFile = (path: string): boolean => /\.(json[cl]?|ndjson|ya?ml)$/i.test(path);

/** A JSON Lines file is read as a list. `name` is what messages call the file. */
export function readDataFile(path: string, name: string): Located {
  const isLines = /\.(jsonl|ndjson)$/i.test(path);
  const limit = isLines ? LIMITS.caseLinesBytes : LIMITS.trialFileBytes;
  const stats = statSync(path);
  if (!stats.isFile()) throw new InputError({ place: name, message: "is not a file. Check the path." });
  if (stats.size > limit) {
    const next = isLines
      ? "Split it."
      : 'Move long texts into files of their own, and many cases into a .jsonl file ("cases: { from }").';
    throw new InputError({
      place: name,
      message: `is larger than ${formatMegabytes(limit)}, which is the limit. ${next}`,
    });
  }
  const text = stripFence(decodeUserFile(readFileSync(path), name));
  // No JSON string spans lines, so a line that begins with // is a comment.
  const source = /\.ya?ml$/i.test(path) || !isDataFile(path) ? text : text.replace(/^[ \t]*\/\/.*$/gm, "");
  return isLines && !/^\s*\[/.test(source) ? parseLines(source, name) : parseYaml(source, name);
}

function parseLines(source: string, name: string): Located {
  const problems: Problem[] = [];
  const items = source.split("\n").flatMap((line, index) => {
    const place = `${name}:${index + 1}`;
    try {
      return line.trim() === "" ? [] : [{ place, value: JSON.parse(line) as unknown }];
    } catch (error) {
      problems.push({
        place,
        message: `not valid JSON: ${clip(errorMessage(error), 100)}. Each line must hold one whole object.`,
      });
      return [];
    }
  });
  return {
    value: items.map(({ value }) => value),
    place: ([index]) => items[Number(index)]?.place ?? `${name}:1`,
    problems,
  };
}
