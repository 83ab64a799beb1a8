// Finds and reads the skill that a first trial is about.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { allHosts } from "../../hosts/registry.ts";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { importTrial } from "../../trial/import/index.ts";
import { isSkill } from "../../trial/import/locate.ts";
import { decodeText, decodeUserFile } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { text } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { distinct } from "../../util/lists.ts";
import { isFile, shortPath } from "../../util/paths.ts";
import { plural, shellQuote } from "../../util/text.ts";
import { discoverSkills } from "../lint/discover.ts";

export interface InitSubject {
  folder: string;
  name: string;
  description: string;
  /** The text of its SKILL.md. */
  source: string;
  /** True if its author has hidden it from the model, on at least one host. */
  isCalledOnly: boolean;
}

const MOST_LISTED = 20;

export function readSubject(given = "."): InitSubject {
  const folder = findSkillFolder(given);
  const path = join(folder, SKILL_FILE);
  if (statSync(path).size > LIMITS.documentBytes) {
    const message = `is larger than ${formatMegabytes(LIMITS.documentBytes)}, which is the limit. Move most of it to pages beside it.`;
    throw new InputError({ place: shortPath(path), message });
  }
  const source = decodeUserFile(readFileSync(path), shortPath(path));
  const file = parseSkillFile(source);
  const read = (page: string): string | null =>
    isFile(join(folder, page)) ? decodeText(readFileSync(join(folder, page))) : null;
  return {
    folder,
    name: findSkillName(file, basename(folder)),
    description: text(file.frontmatter.description),
    source,
    isCalledOnly: allHosts().some(({ skills }) => skills.hidden(file, read)),
  };
}

function findSkillFolder(given: string): string {
  const refuse = (message: string): InputError => new InputError({ place: given === "." ? "init" : given, message });
  if (!existsSync(given)) throw refuse(`does not exist. Name a skill's folder, or its ${SKILL_FILE}.`);
  const path = resolve(basename(given) === SKILL_FILE ? dirname(given) : given);
  if (isSkill(path)) return path;
  if (/\.(jsonl?|ya?ml|[ct]sv)$/i.test(given))
    throw refuse(`is not a skill. If it holds evals: skilltrial init --from ${shellQuote(given)}`);
  const found = distinct(discoverSkills(path).flatMap(({ skills }) => skills.map((skill) => skill.path)));
  const [first, ...others] = found.filter(isSkill);
  if (!first) {
    const next =
      found.length > 0 ? `\`skilltrial check ${shellQuote(given)}\` says what is wrong.` : "Name a skill's folder.";
    throw refuse(`found no folder with a ${SKILL_FILE} (in capitals). ${next}`);
  }
  if (others.length === 0) return first;
  const commands = [first, ...others].map((skill) => `\n  skilltrial init ${shellQuote(shortPath(skill))}`);
  const rest = commands.length > MOST_LISTED ? `\n  and ${commands.length - MOST_LISTED} more` : "";
  throw refuse(`found ${commands.length} skills. Name one:${commands.slice(0, MOST_LISTED).join("")}${rest}`);
}

/** If the skill already has evals, returns a note that says how to convert them. */
export function noteExistingEvals({ folder, name }: InitSubject): string[] {
  const convert = `skilltrial init --from ${shellQuote(shortPath(folder))} --out evals.yaml`;
  try {
    const imported = importTrial(folder);
    if (!imported) return [];
    const cases = plural([imported.file.cases].flat().length, "case");
    return [`${name} has evals already: ${cases} (${imported.format}). To make a trial of them: ${convert}`];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [`${name} has evals already, with mistakes in them. To list those: ${convert}`];
  }
}
