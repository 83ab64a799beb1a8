// Finds the user's login for Codex, the address that it is sent to, and the files that `home: own` opens.
import { join } from "node:path";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import type { Login, OwnHome, Route } from "../host.ts";
import { TOKEN_MARGIN_MS } from "../login.ts";
import { readSettings, type User } from "../user.ts";

export const findFolder = (user: User): string => user.env.CODEX_HOME || join(user.home, ".codex");
export const readConfig = (user: User, name = "config.toml"): Fields =>
  readSettings(user, join(findFolder(user), name));

export function findLogin(user: User): Login | null {
  const { CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_API_KEY } = user.env;
  if (CODEX_API_KEY) return { source: "CODEX_API_KEY", key: CODEX_API_KEY };
  if (CODEX_ACCESS_TOKEN) return { source: "CODEX_ACCESS_TOKEN", env: { CODEX_ACCESS_TOKEN } };
  // Codex itself ignores OPENAI_API_KEY, so someone with a subscription must not be billed through it.
  const saved = user.read(join(findFolder(user), "auth.json"));
  if (saved !== null) return parseSavedLogin(saved);
  const config = user.read(join(findFolder(user), "config.toml")) ?? "";
  if (/^\s*cli_auth_credentials_store\s*=\s*["'](keyring|auto)/m.test(config)) return null;
  return OPENAI_API_KEY ? { source: "OPENAI_API_KEY", key: OPENAI_API_KEY } : null;
}

export function findRoute(user: User, login: Login | null): Route | null {
  const config = readConfig(user);
  const provider = fields(fields(config.model_providers)[text(config.model_provider)]);
  const hasThisKey = login?.key !== undefined && user.env[text(provider.env_key)] === login.key;
  const chosen = hasThisKey || provider.requires_openai_auth === true ? text(provider.base_url) : "";
  // Other tools share OPENAI_BASE_URL, so it is paired with a key in the environment, and never with a saved login.
  const isInEnvironment = login?.key !== undefined && (!login.lent || login.key === user.env.OPENAI_API_KEY);
  const address = chosen || text(config.openai_base_url) || (isInEnvironment && user.env.OPENAI_BASE_URL);
  return address ? { address } : null;
}

function parseSavedLogin(file: string): Login | null {
  const saved = fields(parseJson(file));
  const { access_token, id_token, account_id } = fields(saved.tokens);
  if (!text(access_token) || saved.auth_mode === "apikey") {
    const key = text(saved.OPENAI_API_KEY);
    return key ? { source: "the saved API key", lent: true, key } : null;
  }
  const claims = fields(parseJson(Buffer.from(text(access_token).split(".")[1] ?? "", "base64url").toString()));
  if ((count(claims.exp) ?? Number.POSITIVE_INFINITY) < (Date.now() + TOKEN_MARGIN_MS) / 1000) return null;
  return {
    source: "the ChatGPT login",
    lent: true,
    files: formatLentLogin({ id_token, access_token, account_id }, saved.last_refresh),
    secrets: [access_token, id_token, account_id].map(text),
  };
}

/** In this mode Codex (0.177.3) never refreshes, so the run needs neither the refresh token nor the user's folder. */
export function formatLentLogin(tokens: Fields, last_refresh: unknown): Record<string, string> {
  const lent = { auth_mode: "chatgptAuthTokens", tokens: { ...tokens, refresh_token: "" }, last_refresh };
  return { ".codex/auth.json": JSON.stringify(lent) };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  return {
    write: [findFolder(user)],
    settings: [
      ...inFolder("config.toml", "AGENTS.md", "AGENTS.override.md", "hooks.json", "rules", "prompts", "skills/*"),
      join(user.home, ".agents/skills"),
    ],
    // A $name in the prompt injects that skill even if it is not listed, so the folder is masked too.
    masked: inFolder("AGENTS.md", "AGENTS.override.md", "skills"),
    state: [],
    history: inFolder("sessions"),
    logins: inFolder("auth.json", "config.toml"),
  };
}
