import { join } from "node:path";
import { type Fields, fields, parseJson, text, time } from "../../util/json.ts";
import type { Login, Route, User } from "../host.ts";
import { routeByVariables } from "../launching.ts";
import { parseToml } from "../user.ts";

/** Grok stops using a token five minutes before it expires. */
const MINUTES_LEFT = 15;
/** What Grok assumes of a token that has no `expires_at`. */
const LIFETIME_MS = 30 * 86_400_000;

export const grokHome = (user: User): string => user.env.GROK_HOME || join(user.home, ".grok");
export const authFile = (user: User): string => user.env.GROK_AUTH_PATH || join(grokHome(user), "auth.json");

/** In Grok's own order, so that someone with a subscription is not billed through a key that it would ignore. */
export function findLogin(user: User): Login | null {
  const saved = Object.entries(fields(parseJson(user.read(authFile(user)) ?? "")))
    .map(([scope, entry]) => ({ scope, entry: fields(entry) }))
    .filter(({ entry }) => text(entry.key));
  const sessions = saved.filter(({ entry }) => entry.auth_mode === "oidc" || entry.auth_mode === "external");
  const fresh = sessions.filter(({ entry }) => expiryOf(entry) > Date.now() + MINUTES_LEFT * 60_000);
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
  const saved = fields(parseToml(user.read(join(grokHome(user), "config.toml")) ?? "").endpoints);
  const env = Object.fromEntries(Object.entries(saved).map(([key, url]) => [`GROK_${key.toUpperCase()}`, text(url)]));
  const names = login?.key ? ["GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL"] : ["GROK_CLI_CHAT_PROXY_BASE_URL"];
  return routeByVariables({ ...env, ...user.env }, names);
}

function expiryOf(entry: Fields): number {
  return time(entry.expires_at) ?? (time(entry.create_time) ?? 0) + LIFETIME_MS;
}
