import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { decodeText } from "../model/encoding.ts";
import { LIMITS } from "../model/limits.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { catalogOf, type Document, skillDocument } from "../trace/catalog.ts";
import { sightingsOf } from "../trace/sightings.ts";
import type { Trace } from "../trace/trace.ts";

const DEPTH = 3;

/** The skills under `folders` that the model loaded by reading them. */
export function otherSkillsRead(folders: readonly string[], trace: Trace): Document[] {
  if (trace.turns.every(({ calls }) => calls.length === 0)) return [];
  const skills = folders.flatMap((folder) => skillsUnder(folder, DEPTH));
  const read = sightingsOf(trace, catalogOf(skills, [])).filter(
    ({ via, state }) => via === "read" && state === "reached",
  );
  return skills.filter((skill) => read.some(({ name }) => name === skill.name));
}

function skillsUnder(folder: string, depth: number): Document[] {
  try {
    const names = readdirSync(folder);
    if (!names.includes(SKILL_FILE))
      return depth > 0 ? names.flatMap((name) => skillsUnder(join(folder, name), depth - 1)) : [];
    const file = join(folder, SKILL_FILE);
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LIMITS.documentBytes) return [];
    return [skillDocument(decodeText(readFileSync(file)), basename(folder))];
  } catch {
    return [];
  }
}
