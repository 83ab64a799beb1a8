// What `check --installed` needs to know of a user's own settings for a host.
import { type Fields, fields } from "../model/json.ts";
import { parseSettings } from "./formats.ts";
import type { User } from "./user.ts";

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
