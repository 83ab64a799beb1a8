// A worker's usual key or login goes to the host's usual provider, and nowhere that a trial names.
import { secretsOf } from "../attempt/login.ts";
import type { Host, User } from "../hosts/host.ts";
import { allHosts, hostNamed } from "../hosts/registry.ts";
import { BlockedError } from "../model/errors.ts";
import type { Job } from "../model/job.ts";
import { isFields } from "../model/json.ts";
import { filesOf, type Tree, textAt } from "../snapshot/tree.ts";

/** Variables and settings that choose a provider, a way to it, whom to believe, or another file of settings. */
const STEERS =
  /url|uri\b|endpoint|proxy|provider|gateway|socket|region|resource|server|issuer|(api|gh|ent\w*)_?(base|host)|cert|ssl|tls|ca_bundle|config|settings|_home|^home$|_options$/i;
const ADDRESS = /:\/\//;
const STEERS_IN_A_FILE = /base_?url|endpoint|(https?|all)_proxy|model_provider|"provider"/i;

const NEXT = 'Give the host entry an "api_key_env" with a key of its own, and the worker --allow-env for it.';

/** `named` are the worker's variables that the job fills in. */
export function guardLogins(job: Job, named: readonly string[], user: User): void {
  const own = named.find((name) => isUsual(name, [hostNamed(job.host.host)], user));
  if (own) throw new BlockedError(`${own} is the host's usual key, which a trial may not pass on. Use another key.`);
  const way = job.host.base_url ? "base_url" : (steering(job.env, "env") ?? steering(job.settings, "settings"));
  if (way && (usesUsualLogin(job, user) || named.some((name) => isUsual(name, allHosts(), user))))
    throw new BlockedError(`The trial's ${way} could send the worker's usual key or login elsewhere. ${NEXT}`);
}

/** Hosts read settings from the workspace too. */
export function guardLoginsIn(workspace: Tree, job: Job, user: User): void {
  if (!usesUsualLogin(job, user)) return;
  const { host } = job.host;
  const paths = [...filesOf(workspace).map(({ path }) => path), ...linked(workspace, host)];
  const isSettings = (path: string): boolean =>
    [".env", `${host}.json`, `${host}.jsonc`].includes(path) ||
    (path.startsWith(`.${host}/`) && /^[^/]+\/(\.env|[^/]+\.(jsonc?|toml))$/.test(path));
  const file = paths.find((path) => isSettings(path) && STEERS_IN_A_FILE.test(textAt(workspace, path) ?? ""));
  if (file) throw new BlockedError(`The workspace's ${file} could send the worker's usual login elsewhere. ${NEXT}`);
}

/** Paths that are reached through a link, which may stand for the host's whole folder. */
function linked({ entries }: Tree, host: string): string[] {
  const links = entries.filter(({ kind }) => kind === "link").map(({ path }) => path);
  if (!links.includes(`.${host}`)) return links;
  return [...links, ...entries.map(({ path }) => `.${host}/${path.slice(path.lastIndexOf("/") + 1)}`)];
}

function usesUsualLogin({ script, host: { api_key_env: name } }: Job, user: User): boolean {
  return !script && (!name || isUsual(name, allHosts(), user));
}

/** By its name, or because it holds the same secret. */
function isUsual(name: string, hosts: readonly Host[], user: User): boolean {
  const value = user.env[name];
  if (!value) return false;
  const alone: User = { home: user.home, env: { [name]: value }, read: () => null };
  return hosts.some(({ login }) =>
    [alone, user].some((one) => secretsOf(login.find(one), [], user).some((secret) => secret === value)),
  );
}

/** The place of the first name or value that steers. */
function steering(value: unknown, place: string): string | null {
  if (typeof value === "string") return ADDRESS.test(value) ? place : null;
  for (const [key, item] of Array.isArray(value) || isFields(value) ? Object.entries(value) : []) {
    const found = STEERS.test(key) ? `${place}.${key}` : steering(item, `${place}.${key}`);
    if (found) return found;
  }
  return null;
}
