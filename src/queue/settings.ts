// What a trial sets in its host, name by name. Any of these might choose the host's provider, or the way to it.
import { posix } from "node:path";
import { parseSettings } from "../hosts/formats.ts";
import type { Host } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import { isFields } from "../model/json.ts";
import { type Tree, textAt } from "../snapshot/tree.ts";

export interface Setting {
  /** Its keys with dots between, such as `env.CI`. For a file that cannot be read as settings, the path. */
  name: string;
  /** In the workspace. Null for an arm's own. */
  file: string | null;
}

const ENV_FILE = /^\.env(rc|\.local|\.(development|production|test)(\.local)?)?$/;
const SETTINGS_FILE = /^(settings|config|providers)\b.*\.(jsonc?|toml)$/;

export function settingsOfArm({ env, settings }: Job): Setting[] {
  return [...namesIn(env, "env."), ...namesIn(settings)].map((name) => ({ name, file: null }));
}

/** A host that reads another's skills may read its settings too. */
export function settingsOfWorkspace(workspace: Tree, { name: host, traits }: Host): Setting[] {
  const roots = [`.${host}`, ...(traits?.roots.project ?? []).map((root) => root.replace(/\/.*/, ""))];
  const folders = new Set(roots.flatMap((root) => [root, `${root}/${host}`]));
  return workspace.entries.flatMap(({ kind, path: file }): Setting[] => {
    const path = file.toLowerCase();
    if (folders.has(path)) return kind === "link" ? [{ name: file, file }] : [];
    const [folder, base] = [posix.dirname(path), posix.basename(path)];
    if (kind === "folder" || (folder !== "." && !folders.has(folder))) return [];
    const isEnv = ENV_FILE.test(base);
    const isOwn = base === `${host}.json` || base === `${host}.jsonc` || (folder !== "." && SETTINGS_FILE.test(base));
    if (!isEnv && !isOwn) return [];
    const source = textAt(workspace, file);
    const names = source === null ? null : isEnv ? variablesIn(source) : keysIn(path, source);
    return (names ?? [file]).map((name) => ({ name, file }));
  });
}

function keysIn(path: string, source: string): string[] | null {
  const settings = source.trim() === "" ? {} : parseSettings(path, source);
  return isFields(settings) ? namesIn(settings) : null;
}

function variablesIn(source: string): string[] | null {
  const lines = source.split(/[\r\n]+/).filter((line) => !/^\s*(#|$)/.test(line));
  const names = lines.flatMap((line) => /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] ?? []);
  return names.length === lines.length ? names.map((name) => `env.${name}`) : null;
}

function namesIn(settings: object, prefix = ""): string[] {
  return Object.entries(settings).flatMap(([key, value]) =>
    isFields(value) && Object.keys(value).length > 0 ? namesIn(value, `${prefix}${key}.`) : prefix + key,
  );
}
