// Builds the SKILL.md of a placebo: the skill's frontmatter, and neutral text in place of its body.
import { findEntry, parseDocument } from "../listing/document.ts";
import { makeRandom } from "../stats/random.ts";
import { editLines } from "./sections.ts";

/** The sentences tell the agent nothing to do, and have nothing to do with software. */
const PHRASES = [
  ["A river", "A footpath", "A low wall", "A row of trees", "A narrow road", "A hedge", "A stream", "An old fence"],
  ["runs", "bends", "continues", "passes", "turns", "winds", "stretches", "curves"],
  ["slowly", "gently", "north", "south", "east", "west", "onward", "away"],
  ["past the meadow", "along the valley", "beside the lake", "below the hills", "near the coast", "across the plain"],
  ["under a pale sky", "in the morning light", "in mild weather", "among tall grass", "in the late summer"],
  ["and the air is still", "and clouds drift over", "and the ground is dry", "and a breeze comes and goes"],
];

/** The file keeps its size in bytes. Its sentences follow from `name`, so two placebos' loads can be told apart. */
export function buildPlacebo(bytes: Buffer, name: string): Buffer {
  const document = parseDocument(bytes);
  // Hooks are instructions too, and the scripts that they run are gone.
  const hooks = findEntry(document, "hooks");
  const isHook = (line: number): boolean => !!hooks && line >= hooks.line && line < hooks.line + hooks.lineCount;
  const random = makeRandom("placebo", name);
  return editLines(bytes, (lines) => {
    const header = lines.slice(0, document.bodyLine - 1).filter((_, at) => !isHook(at + 1));
    const ending = /\r\n?|\n/.exec(lines[0] ?? "")?.[0] ?? "\n";
    const length = lines.join("").length - header.join("").length - ending.length;
    let body = ending;
    while (body.length < length)
      body += `${PHRASES.map((choices) => choices[Math.floor(random() * choices.length)]).join(" ")}.${ending}`;
    const cut = body.slice(0, length).trimEnd();
    return length < 0 ? header : [...header, cut.padEnd(length, "."), ending];
  });
}
