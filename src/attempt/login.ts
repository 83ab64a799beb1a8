// Decides which key or login a run gets, and to which address it is sent.
import type { Host, Login, Route, User } from "../hosts/host.ts";
import { findEnvRoute, listSecretValues } from "../hosts/login.ts";
import { MADE_UP_KEY } from "../hosts/providers.ts";
import { getHost } from "../hosts/registry.ts";
import { parseSettings } from "../hosts/user.ts";
import type { Job } from "../model/job.ts";
import type { HostEntry } from "../model/trial.ts";
import { BlockedError } from "../util/errors.ts";
import { isFields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { expandHome, isWithin } from "../util/paths.ts";
import { completeLogin } from "./login-command.ts";

export const STAND_IN_LOGIN: Login = { ...MADE_UP_KEY, source: "the stand-in" };

/** Hosts refuse to start with no key at all, and a local server takes any. */
const DUMMY_LOGIN: Login = { source: "a dummy key", key: "no-key-is-needed" };

/** How a run logs in to its provider. */
export interface Access {
  /** Null in the user's own home, where the host finds its login itself. */
  login: Login | null;
  /** `usual` is the user's own key or saved login for this host, and `named` is the entry's `api_key_env`. */
  kind: "usual" | "named" | "dummy";
  /** Set if the user's own environment or settings send the login to an address other than its provider's. */
  route: Route | null;
}

/**
 * Decides how a run of this entry logs in. The user's usual key or login goes only to its own provider, or to the
 * address that the user has paired it with. Any other `base_url` gets the key that `api_key_env` names, or a dummy.
 */
export function resolveAccess(entry: HostEntry, host: Host, user: User, home: "fresh" | "own"): Access {
  const found = host.login.find(user);
  const route = findRoute(host, user, found);
  if (entry.api_key_env) {
    const key = user.env[entry.api_key_env];
    if (!key)
      throw new BlockedError(`${entry.name}: api_key_env names ${entry.api_key_env}, which is not set. Export it.`);
    return {
      login: { source: entry.api_key_env, key },
      kind: "named",
      route: usesUsualKey(entry, host, user) && !entry.base_url ? route : null,
    };
  }
  if (sendsDummy(entry, host, user, home)) return { login: DUMMY_LOGIN, kind: "dummy", route: null };
  if (!hasLogin(host, user, home))
    throw new BlockedError(`${host.title} has no login that a run can use. ${host.login.advice}`);
  // In the user's own home, the host is not given a token copied from its saved login. It would then stop renewing that
  // login.
  const login = home === "own" && found?.lent ? null : completeLogin(found, host, user);
  return { login, kind: "usual", route: entry.base_url ? null : route };
}

/** Whether the entry's `api_key_env` holds the very key that the user's own host sends. */
export function usesUsualKey({ api_key_env: name }: HostEntry, host: Host, user: User): boolean {
  return listLoginSecrets(host.login.find(user), [], user).includes(user.env[name ?? ""] ?? "");
}

/** Tells the user, before any run, what their login opens to runs or lacks there. */
export function listLoginNotes({ login }: Access, { host: entry, sandbox }: Job, user: User): string[] {
  if (login?.inKeychain)
    return [`${entry.name} signs in from your login keychain, so its runs can read that keychain.`];
  const opened = [...sandbox.read, ...sandbox.copy, ...sandbox.write].map((path) => expandHome(path, user.home));
  const closed = (login?.credentialFiles ?? []).filter(
    (file) => user.read(file) !== null && !opened.some((path) => isWithin(file, path)),
  );
  if (closed.length === 0) return [];
  const paths = closed.map((file) => file.replace(user.home, "~")).join(", ");
  return [
    `${entry.name}'s runs cannot read your cloud credentials. If they need them, add \`sandbox: { read: [${paths}] }\` to the trial.`,
  ];
}

/** Finds the login and route that a real run of this entry would have. Unlike `resolveAccess`, it needs no login. */
export function findIntendedAccess(entry: HostEntry, host: Host, user: User): Pick<Access, "login" | "route"> {
  const { api_key_env: name } = entry;
  if (name && user.env[name]) return resolveAccess(entry, host, user, "fresh");
  if (name) return { login: { ...STAND_IN_LOGIN, source: name }, route: null };
  const login = host.login.find(user);
  return { login, route: findRoute(host, user, login) };
}

/** Whether the entry names no key, and has a `base_url` that the user's usual login must not be sent to. */
export function sendsDummy({ base_url, api_key_env }: HostEntry, host: Host, user: User, home: Job["home"]): boolean {
  if (!base_url || api_key_env) return false;
  const route = findRoute(host, user, host.login.find(user));
  const paired = route && route.isBaseUrl !== false ? [route.address] : [];
  const allowed = route ? paired : (host.login.providers ?? []);
  return !(hasLogin(host, user, home) && allowed.some((address) => isUnder(base_url, address)));
}

/** Only the host can tell whether its keyring or settings hold a login, so any of its login files counts as one. */
function hasLogin(host: Host, user: User, home: "fresh" | "own"): boolean {
  const ownFiles = (home === "own" && host.ownHome?.(user).logins) || [];
  return host.login.find(user) !== null || ownFiles.some((path) => user.read(path) !== null);
}

function findRoute({ login: { route, addressVariable } }: Host, user: User, login: Login | null): Route | null {
  return route ? route(user, login) : findEnvRoute(user.env, addressVariable ? [addressVariable] : []);
}

/** Whether `url` is `address` or a path under it. One proxy may serve several people's backends, each at a path. */
function isUnder(url: string, address: string): boolean {
  const normalise = (given: string): string =>
    `${URL.canParse(given) ? new URL(given).href : given}/`.replace(/\/+$/, "/");
  return normalise(url).startsWith(normalise(address));
}

/** Tells the user what to do after the provider has answered a run of this entry with 401 or 403. */
export function adviseOnRefusedLogin(entry: HostEntry, home: "fresh" | "own", user: User): string {
  const host = getHost(entry.host);
  if (entry.api_key_env) return `Check the key in ${entry.api_key_env}.`;
  if (!sendsDummy(entry, host, user, home)) return adviseOnUsualLogin(host, host.login.find(user));
  const cause = `${entry.base_url} wants a key, and was sent a dummy: your own login is never sent to a trial's base_url.`;
  return `${cause} Export that server's key, and name the variable in this entry's "api_key_env".`;
}

function adviseOnUsualLogin({ program, login: { advice } }: Host, login: Login | null): string {
  if (!login) return advice;
  // A new login to the host would not help someone whose key is a cloud's, a helper's or another provider's.
  if (login.credentialFiles || login.settings || login.command?.validMs)
    return `Check the credentials of ${login.source}: \`${program}\` must work with them by itself.`;
  return `Runs use ${login.source}. ${advice}`;
}

/** Lists what must be scrubbed from results. Login files are read on each call, since the host may renew them. */
export function listLoginSecrets(login: Login | null, ownLogins: readonly string[], user: User): string[] {
  const saved = ownLogins.flatMap((path) => findTokens(parseSettings(path, user.read(path) ?? ""), ""));
  const { key = "", env = {}, keys = [], secrets = [] } = login ?? {};
  return distinct([key, ...listSecretValues(env), ...keys, ...secrets, ...saved]).filter(Boolean);
}

const SECRET_SETTING = /token|key|secret|password|authorization|^(access|refresh)$/i;
/** `keymap = "standard"` and `env_key = "MY_KEY"` hold no secret, and scrubbing a word would alter the evidence. */
const PLAIN_WORD = /^([a-z_-]{1,15}|[A-Z]+(_[A-Z]+)+)$/;

function findTokens(value: unknown, key: string): string[] {
  if (typeof value === "string")
    return SECRET_SETTING.test(key) && !PLAIN_WORD.test(value) ? [value.replace(/^Bearer /, "")] : [];
  if (Array.isArray(value)) return value.flatMap((item) => findTokens(item, key));
  if (!isFields(value)) return [];
  // In a map of tokens, each is under the name of its account.
  const isMap = /tokens$/i.test(key);
  return Object.entries(value).flatMap(([name, item]) => findTokens(item, isMap && name.includes("://") ? key : name));
}
