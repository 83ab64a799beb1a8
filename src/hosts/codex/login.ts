// Finds the user's login for Codex, the address and model that go with it, and the files that `home: own` opens.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { realPath } from "../../util/paths.ts";
import type { Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { findKeychainLogin } from "../keychain.ts";
import { pickVariables, TOKEN_MARGIN_MS } from "../login.ts";
import { readSettings, type User } from "../user.ts";
import { applyProfile, BEDROCK, findOwnProvider, findProviderLogin } from "./own-provider.ts";

export const findFolder = (user: User): string => user.env.CODEX_HOME || join(user.home, ".codex");
export const readConfig = (user: User, name = "config.toml"): Fields =>
  readSettings(user, join(findFolder(user), name));

export const usesKeyring = (user: User): boolean =>
  /^(keyring|auto)$/.test(text(readConfig(user).cli_auth_credentials_store));

export function findLogin(user: User): Login | null {
  const provider = findOwnProvider(readConfig(user), user);
  if (provider) return findProviderLogin(provider, user, () => findOpenAiLogin(user));
  const login = findOpenAiLogin(user);
  const account = pickVariables(user.env, /^OPENAI_(ORGANIZATION|PROJECT)$/);
  return login?.key && Object.keys(account).length > 0 ? { ...login, env: account } : login;
}

function findOpenAiLogin(user: User): Login | null {
  const { CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_API_KEY } = user.env;
  if (CODEX_API_KEY) return { source: "CODEX_API_KEY", key: CODEX_API_KEY };
  if (CODEX_ACCESS_TOKEN) return { source: "CODEX_ACCESS_TOKEN", env: { CODEX_ACCESS_TOKEN } };
  const inKeychain = usesKeyring(user) && findLoginInKeychain(user);
  if (inKeychain) return inKeychain;
  // Codex itself ignores OPENAI_API_KEY, so someone with a subscription must not be billed through it.
  const saved = user.read(join(findFolder(user), "auth.json"));
  if (saved !== null) return parseSavedLogin(saved);
  return OPENAI_API_KEY && !usesKeyring(user) ? { source: "OPENAI_API_KEY", key: OPENAI_API_KEY } : null;
}

/**
 * Codex names its item after the real path of its folder, so it cannot find the item from a fresh one. The login is
 * therefore lent like that in auth.json. So it is in the user's own home too, where the keychain stays closed.
 */
function findLoginInKeychain(user: User): Login | null {
  const hash = createHash("sha256")
    .update(realPath(findFolder(user)))
    .digest("hex");
  const item = { service: "Codex Auth", account: `cli|${hash.slice(0, 16)}` };
  return findKeychainLogin(user, item, "the login in the Keychain", (saved) => {
    const login = parseSavedLogin(saved);
    return login && { ...login, lent: false };
  });
}

export function findRoute(user: User, login: Login | null): Route | null {
  const config = readConfig(user);
  const provider = findOwnProvider(config, user);
  // If the provider's key is not found, a route would send it the login that Codex finds in the user's own home.
  if (provider && (provider.name === BEDROCK || !(login || provider.table.requires_openai_auth))) return null;
  // Other tools share OPENAI_BASE_URL, so it is paired with a key in the environment, and never with a saved login.
  const isInEnvironment = login?.key !== undefined && (!login.lent || login.key === user.env.OPENAI_API_KEY);
  const address =
    text(provider?.table.base_url) || text(config.openai_base_url) || (isInEnvironment && user.env.OPENAI_BASE_URL);
  return address ? { address } : null;
}

export function findModelChoice(user: User): ModelChoice {
  const config = readConfig(user);
  return {
    model: text(applyProfile(config).model),
    overriddenBy: /^(model|model_provider|profile)$/,
    hasOtherProvider: findOwnProvider(config, user) !== null || findRoute(user, findLogin(user)) !== null,
  };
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
