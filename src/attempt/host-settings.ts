// Lists the host settings that a trial's arms and workspaces make, and finds those that could redirect the host's key.
import { posix } from "node:path";
import type { Host } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import { parseSettings } from "../hosts/user.ts";
import type { Job } from "../model/job.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { findTreeFile, readTreeText, type Tree } from "../snapshot/tree.ts";
import { isFields } from "../util/json.ts";
import { cached, distinct, groupBy } from "../util/lists.ts";

export interface HostSetting {
  /** The setting's keys joined by dots, such as `env.CI`. For a file that cannot be parsed, it is the file's path. */
  name: string;
  /** The workspace file that makes the setting. Null if the arm makes it. */
  file: string | null;
  /** The value as text. Empty for a file that cannot be parsed. */
  value: string;
}

const ENV_FILE = /^\.env(rc|\.local|\.(development|production|test)(\.local)?)?$/;
const SETTINGS_FILE = /^(settings|config|providers)\b.*\.(jsonc?|toml)$/;

const PROXY =
  /^env\.((https?|all)_proxy|node_extra_ca_certs|node_tls_reject_unauthorized|ssl_cert_(file|dir)|\w+_ca_(certificate|bundle))$/i;

export function listArmSettings({ env, settings }: Job): HostSetting[] {
  return [...flattenSettings(env, "env."), ...flattenSettings(settings)].map((one) => ({ ...one, file: null }));
}

/** Lists the settings that each job's arm and workspace give its host. Of jobs that are alike, only one is listed. */
export function listJobSettings(jobs: readonly Job[], inputs: Inputs): { job: Job; settings: HostSetting[] }[] {
  const groups = groupBy(jobs, ({ host, env, settings, workspace }) => [host, env, settings, workspace]);
  const bySnapshot = new Map<string, HostSetting[]>();
  return [...groups.values()].map(([job]) => {
    const host = getHost(job.host.host);
    const isRead = ({ file }: HostSetting): boolean => host.login.readsDotEnv || !ENV_FILE.test(file ?? "");
    const fromWorkspace = job.workspace.flatMap((hash) =>
      cached(bySnapshot, `${host.name} ${hash}`, () => listWorkspaceSettings(inputs.get(hash), host).filter(isRead)),
    );
    return { job, settings: [...listArmSettings(job), ...fromWorkspace] };
  });
}

/** Finds the settings that would send the host's key to an address of the trial's choosing. */
export function findRedirects(settings: readonly HostSetting[], host: Host): HostSetting[] {
  return settings.filter((one) => isAddressSetting(one.name, host) && isChosenByTrial(one));
}

export function isAddressSetting(name: string, { login }: Host): boolean {
  return login.addressSettings?.test(name) || name === `env.${login.addressVariable}`;
}

export function findProxySettings(settings: readonly HostSetting[]): HostSetting[] {
  return settings.filter((one) => PROXY.test(one.name) && isChosenByTrial(one));
}

/** An arm's `NAME: "${NAME}"` only passes on what the user has set. */
function isChosenByTrial({ name, file, value }: HostSetting): boolean {
  return value !== "" && !(file === null && value === `\${${name.slice("env.".length)}}`);
}

/** Lists a workspace's settings, including those in the folder of any other host whose skills this host reads. */
export function listWorkspaceSettings(workspace: Tree, { name: host, traits }: Host): HostSetting[] {
  const roots = [`.${host}`, ...(traits?.roots.project ?? []).map((root) => root.replace(/\/.*/, ""))];
  const folders = new Set(roots.flatMap((root) => [root, `${root}/${host}`]));
  return workspace.entries.flatMap(({ kind, path: file }): HostSetting[] => {
    const path = file.toLowerCase();
    if (folders.has(path) && kind === "link")
      return [{ name: file, file, value: "" }, ...listLinkedSettings(workspace, file)];
    const [folder, base] = [posix.dirname(path), posix.basename(path)];
    if (kind === "folder" || (folder !== "." && !folders.has(folder))) return [];
    const isEnv = ENV_FILE.test(base);
    const isOwn = base === `${host}.json` || base === `${host}.jsonc` || (folder !== "." && SETTINGS_FILE.test(base));
    return isEnv || isOwn ? readSettings(workspace, file) : [];
  });
}

/** Lists the settings in a host's folder that is a link to another folder of the workspace. */
function listLinkedSettings(workspace: Tree, link: string): HostSetting[] {
  const names = distinct(workspace.entries.map(({ path }) => posix.basename(path)));
  const files = names
    .filter((name) => ENV_FILE.test(name) || SETTINGS_FILE.test(name))
    .map((name) => `${link}/${name}`);
  return files.filter((file) => findTreeFile(workspace, file)).flatMap((file) => readSettings(workspace, file));
}

function readSettings(workspace: Tree, file: string): HostSetting[] {
  const source = readTreeText(workspace, file);
  const path = file.toLowerCase();
  const pairs =
    source === null
      ? null
      : ENV_FILE.test(posix.basename(path))
        ? parseEnvFile(file, source)
        : parseSettingsFile(path, source);
  return (pairs ?? [{ name: file, value: "" }]).map((one) => ({ ...one, file }));
}

type Pair = Omit<HostSetting, "file">;

function parseSettingsFile(path: string, source: string): Pair[] | null {
  const settings = source.trim() === "" ? {} : parseSettings(path, source);
  return isFields(settings) ? flattenSettings(settings) : null;
}

/** A line that is not an assignment is listed under the file's name, since the host may understand what we do not. */
function parseEnvFile(file: string, source: string): Pair[] {
  const lines = source.split(/[\r\n]+/).filter((line) => !/^\s*(#|$)/.test(line));
  return lines.map((line) => {
    const [, name, value = ""] = /^\s*(?:export\s+)?(\w+)\s*[=:](.*)/.exec(line) ?? [];
    return { name: name ? `env.${name}` : file, value: value.trim() };
  });
}

export function flattenSettings(settings: object, prefix = ""): Pair[] {
  return Object.entries(settings).flatMap(([key, value]): Pair[] =>
    isFields(value) && Object.keys(value).length > 0
      ? flattenSettings(value, `${prefix}${key}.`)
      : [{ name: prefix + key, value: typeof value === "string" ? value : JSON.stringify(value) }],
  );
}
