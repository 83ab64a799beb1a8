// Reads the user's own settings for a host. An invalid file counts as empty, since the host itself reports the fault.
import { getNodeValue, type ParseError, parseTree } from "jsonc-parser";
import { parse } from "smol-toml";
import { type Fields, fields } from "../util/json.ts";
import { listEntries } from "../util/paths.ts";

/** The person who runs the trial. */
export interface User {
  home: string;
  env: NodeJS.ProcessEnv;
  /** Reads a file, and returns null if it cannot. */
  read(path: string): string | null;
  /** Whether their macOS Keychain has this item. Its secret is not read. */
  hasKeychainItem?(item: KeychainItem): boolean;
}

export interface KeychainItem {
  service: string;
  account?: string;
}

/** Parses TOML, or JSON with comments and trailing commas, by the file's name. Returns undefined if it is not valid. */
export function parseSettings(path: string, source: string): unknown {
  try {
    if (path.endsWith(".toml")) return parse(source);
    const errors: ParseError[] = [];
    const tree = parseTree(source.replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
    // The library's own `parse` would hide a key named `__proto__`. The clone makes its bare objects ordinary.
    return tree && errors.length === 0 ? structuredClone(getNodeValue(tree)) : undefined;
  } catch {
    return undefined;
  }
}

export const parseToml = (source: string): Fields => fields(parseSettings(".toml", source));
export const parseJsonc = (source: string): Fields => fields(parseSettings(".jsonc", source));

/** A user's setting that keeps a skill, or only its description, from the model. */
export interface SkillSwitch {
  /** The setting's name as the user would write it, such as `skills.disabled`. */
  setting: string;
  /** Whether the model is still told the skill's name. */
  keepsName?: boolean;
}

/** A plugin that the user has installed and enabled. */
export interface InstalledPlugin {
  name: string;
  /** The host's copy of it. */
  folder: string;
  /** The marketplace that it came from. If that `isLive`, the host reads the plugin there, and not from a copy. */
  marketplace?: { folder: string; isLive: boolean };
  /** Whether `installedSetUp` gives it to the host, so that the host can be asked about its skills. */
  isOpened: boolean;
}

/** Splits an id such as `tools@shop`. */
export function parsePluginId(id: string): { name: string; marketplace: string } {
  const at = id.lastIndexOf("@");
  return at > 0 ? { name: id.slice(0, at), marketplace: id.slice(at + 1) } : { name: id, marketplace: "" };
}

/** Lists the names in a folder that are not hidden, with numbers in numeric order. An unreadable folder has none. */
export function listFolder(folder: string): string[] {
  return listEntries(folder)
    .map(({ name }) => name)
    .filter((name) => !name.startsWith("."))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** Reads a JSON or TOML file. One that is missing or cannot be parsed gives no settings. */
export function readSettings(user: User, path: string): Fields {
  return fields(parseSettings(path, user.read(path) ?? ""));
}

/** Keeps only the entries whose keys match. */
export function pickSettings(settings: Fields, keys: RegExp): Fields {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.test(key)));
}
