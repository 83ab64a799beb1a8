// Parses hosts' settings files. One that is not valid counts as empty, since the host itself says what is wrong with it.
import { getNodeValue, type ParseError, parseTree } from "jsonc-parser";
import { parse } from "smol-toml";
import { type Fields, fields } from "../util/json.ts";

/** Parses TOML, or JSON with comments and trailing commas, by the file's name. Returns undefined if it is not valid. */
export function parseSettings(path: string, source: string): unknown {
  try {
    if (path.endsWith(".toml")) return parse(source);
    const errors: ParseError[] = [];
    const tree = parseTree(source.replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
    // The library's own `parse` would hide a key named `__proto__`. The clone turns its bare objects into ordinary ones.
    return tree && errors.length === 0 ? structuredClone(getNodeValue(tree)) : undefined;
  } catch {
    return undefined;
  }
}

export const parseToml = (source: string): Fields => fields(parseSettings(".toml", source));
export const parseJsonc = (source: string): Fields => fields(parseSettings(".jsonc", source));

// What `check --installed` needs to know of a user's own settings for a host.

export interface InstalledSetUp {
  /** The user's folders that the host must be able to read, besides those of skills. */
  read: string[];
  /** The settings to start the host with. Nothing in them may run a command, or send the request elsewhere. */
  settings: Fields;
  env?: Record<string, string>;
  /** The setting that keeps a skill, or only its description, from the model. `folder` is where the host finds the skill. */
  findSwitch?(skill: { name: string; folder: string }): SkillSwitch | null;
}

export interface SkillSwitch {
  /** As the user would write it, such as `skills.disabled`. */
  setting: string;
  /** The model is still told the skill's name. */
  keepsName?: boolean;
}

/** What each of these JSON or TOML files holds. One that is missing or cannot be parsed holds nothing. */
export function readSettingsFiles(user: User, paths: readonly string[]): Fields[] {
  return paths.map((path) => fields(parseSettings(path, user.read(path) ?? "")));
}

/** Only the entries whose keys match. */
export function pickSettings(settings: Fields, keys: RegExp): Fields {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.test(key)));
}

/** The person who runs the trial. */
export interface User {
  home: string;
  env: NodeJS.ProcessEnv;
  /** A file's text, or null. */
  read(path: string): string | null;
}
