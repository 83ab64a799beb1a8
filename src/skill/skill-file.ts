// Parses a SKILL.md into its frontmatter and body, and finds the skill's name.
import { type Fields, isFields } from "../util/json.ts";
import { loadYaml } from "../util/yaml.ts";

export const SKILL_FILE = "SKILL.md";

/** Codex reads from this file whether a skill is listed, and how. */
export const LISTING_FILE = /^agents\/openai\.ya?ml$/;

/** Far more than real skills need. The YAML library takes quadratic time, and a skill may come from a stranger. */
const MOST_FRONTMATTER_CHARACTERS = 32 * 1024;

export interface SkillFile {
  frontmatter: Fields;
  /** The frontmatter as it is written. */
  header: string;
  body: string;
}

/** Parses a SKILL.md as the most forgiving host does. Preflight finds out whether a given host accepts it. */
export function parseSkillFile(source: string): SkillFile {
  const match = /^\s*---[ \t]*\n([\s\S]*?)^---[ \t]*(?:\n|$)/my.exec(source);
  if (!match) return { frontmatter: {}, header: "", body: source };
  const header = match[1] ?? "";
  const start = header.slice(0, MOST_FRONTMATTER_CHARACTERS);
  return { frontmatter: parseYamlMap(start) ?? parseLineByLine(start), header, body: source.slice(match[0].length) };
}

/** Parses `header` as a YAML mapping. Returns null if it is not valid YAML, or is not a mapping. */
export function parseYamlMap(header: string): Fields | null {
  // Thousands of nested lists overflow the stack inside the YAML library, which can end the process.
  if ((header.match(/[[{]/g)?.length ?? 0) > 500 || /(?:[-?:][ \t]+){100}/.test(header)) return null;
  try {
    const document = loadYaml().parseDocument(header, { logLevel: "silent" });
    const value: unknown = document.errors.length === 0 ? (document.toJS() ?? {}) : null;
    return isFields(value) ? value : null;
  } catch {
    return null;
  }
}

/** Parses each key by itself, because most hosts accept `description: Use when: ...`, which is not valid YAML. */
function parseLineByLine(header: string): Fields {
  const entries = [...header.matchAll(/^([\w-]+):[ \t]*(.*(?:\n+[ \t].*)*)/gm)];
  return Object.fromEntries(
    entries.map(([line, key = "", value = ""]) => [key, parseYamlMap(line)?.[key] ?? value.trim()]),
  );
}

/** Finds the name that a skill is installed and called by: the one in its frontmatter, or else its folder's. */
export function findSkillName({ frontmatter }: SkillFile, folder: string): string {
  const name = typeof frontmatter.name === "object" ? "" : String(frontmatter.name ?? "").trim();
  return isPlainName(name) ? name : folder;
}

/** A name becomes a folder, so it must be one plain path segment. */
export function isPlainName(name: string): boolean {
  return /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,127}$/u.test(name);
}
