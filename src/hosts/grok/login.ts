// Finds the user's login for Grok, the address that it is sent to, and the files that `home: own` opens.
import { dirname, join } from "node:path";
import { parse } from "smol-toml";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import { type Fields, fields, parseJson, text, time } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isWithin } from "../../util/paths.ts";
import type { Launch, Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { findEnvRoute, TOKEN_MARGIN_MS } from "../login.ts";
import { pickSettings, readSettings, type User } from "../user.ts";

/** Grok stops using a token five minutes before it expires. */
const MARGIN_MS = TOKEN_MARGIN_MS + 5 * 60_000;
/** The lifetime that Grok assumes for a token that has no `expires_at`. */
const LIFETIME_MS = 30 * 86_400_000;

export const findFolder = (user: User): string => user.env.GROK_HOME || join(user.home, ".grok");
export const findAuthFile = (user: User): string => user.env.GROK_AUTH_PATH || join(findFolder(user), "auth.json");
export const readConfig = (user: User, name = "config.toml"): Fields =>
  readSettings(user, join(findFolder(user), name));

/** Follows Grok's own order, so that someone with a subscription is not billed through a key that Grok would ignore. */
export function findLogin(user: User): Login | null {
  const saved = Object.entries(fields(parseJson(user.read(findAuthFile(user)) ?? "")))
    .map(([scope, entry]) => ({ scope, entry: fields(entry) }))
    .filter(({ entry }) => text(entry.key));
  const sessions = saved.filter(({ entry }) => entry.auth_mode === "oidc" || entry.auth_mode === "external");
  const fresh = sessions.filter(({ entry }) => findExpiry(entry) > Date.now() + MARGIN_MS);
  if (fresh.length > 0) {
    const lent = fresh.map(({ scope, entry: { refresh_token, ...rest } }) => [scope, rest]);
    return {
      source: "the Grok login",
      lent: true,
      files: { ".grok/auth.json": JSON.stringify(Object.fromEntries(lent)) },
      secrets: fresh.map(({ entry }) => text(entry.key)),
    };
  }
  if (sessions.some(({ entry }) => entry.refresh_token)) return null;
  for (const name of ["XAI_API_KEY", "GROK_CODE_XAI_API_KEY"]) {
    const key = user.env[name];
    if (key) return { source: name, key };
  }
  const key = text(saved.find(({ entry }) => entry.auth_mode === "api_key")?.entry.key);
  return key ? { source: "the saved API key", lent: true, key } : null;
}

/** A key and a session each have addresses of their own, set by a variable or under `[endpoints]`. */
export function findRoute(user: User, login: Login | null): Route | null {
  const saved = fields(readConfig(user).endpoints);
  const env = Object.fromEntries(Object.entries(saved).map(([key, url]) => [`GROK_${key.toUpperCase()}`, text(url)]));
  const names = login?.key ? ["GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL"] : ["GROK_CLI_CHAT_PROXY_BASE_URL"];
  return findEnvRoute({ ...env, ...user.env }, names);
}

function findExpiry(entry: Fields): number {
  return time(entry.expires_at) ?? (time(entry.create_time) ?? 0) + LIFETIME_MS;
}

const FOLDERS = ["skills", "commands", "rules", "agents", "hooks", "plugins"];
const FILES = ["AGENTS.md", "trusted-plugins", "managed_config.toml", "requirements.toml"];
/** These are under the home itself, since Grok reads other hosts' skills and instructions too. */
const SHARED_FOLDERS = [".agents/skills", ".claude/skills", ".claude/rules", ".cursor/skills"];
const SHARED_FILES = [".claude/CLAUDE.md"];
/** This file names the installed plugins by their absolute paths. */
const REGISTRY = "installed-plugins/registry.json";

export function findModelChoice(user: User): ModelChoice {
  const config = readConfig(user);
  const model = text(fields(config.models).default);
  // A name that the user has defined means nothing in a fresh home, and in their own home Grok finds it by itself.
  if (fields(config.model)[model]) return {};
  return { model, overriddenBy: /^models\.default$/, hasOtherProvider: findRoute(user, findLogin(user)) !== null };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  const inHome = [...SHARED_FOLDERS, ...SHARED_FILES].map((path) => join(user.home, path));
  // A renewal replaces the file, so its folder must be writable. The whole home is never opened for that.
  const authFolder = dirname(findAuthFile(user));
  return {
    write: distinct([findFolder(user), ...(isWithin(user.home, authFolder) ? [] : [authFolder])]),
    settings: [...inFolder("config.toml", "AGENTS.md", ...FOLDERS), ...inHome],
    state: inFolder("bin", "downloads", "installed-plugins", "managed_config.toml", "requirements.toml"),
    history: inFolder("sessions"),
    logins: [findAuthFile(user), ...inFolder("config.toml")],
  };
}

/**
 * Grok takes hooks and models only from its folder. So even with `home: own` a run has a folder of its own, which
 * mirrors the user's. Only the login stays where it is, for Grok to renew there.
 */
export function mirrorOwnHome(user: User | null, bare: boolean): Pick<Launch, "files" | "links"> & { config: Fields } {
  if (!user) return { config: {}, files: {}, links: [] };
  const pairPaths = (own: string[], shared: string[]): NonNullable<Launch["links"]> => [
    ...own.map((name) => ({ from: join(findFolder(user), name), into: `.grok/${name}` })),
    ...shared.map((path) => ({ from: join(user.home, path), into: path })),
  ];
  const files = pairPaths([...FILES, REGISTRY], SHARED_FILES).flatMap(({ from, into }) => {
    const content = user.read(from);
    return content === null ? [] : [[into, content]];
  });
  const config = readValidConfig(user);
  if (!bare) return { config, files: Object.fromEntries(files), links: pairPaths(FOLDERS, SHARED_FOLDERS) };
  // A bare run gets only what tells Grok how to reach its model.
  return {
    config: pickSettings(config, /^(models?|model_providers|endpoints|auth\w*|grok_com_config)$/),
    files: Object.fromEntries(files.filter(([path]) => path?.endsWith(".toml"))),
    links: [],
  };
}

/** Throws if the user's config.toml is invalid. Grok gets only our copy, so it could not report the fault itself. */
function readValidConfig(user: User): Fields {
  const path = join(findFolder(user), "config.toml");
  try {
    return parse(user.read(path) ?? "");
  } catch (error) {
    throw new BlockedError(`${path} cannot be read: ${errorMessage(error)}\nMend it, or run without home: own.`);
  }
}
