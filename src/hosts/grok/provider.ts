// Says how each of Grok's logins reaches xAI, and how the stand-in plays it.
import { fields, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import { MADE_UP_KEY, XAI_ISSUER } from "../providers.ts";
import { readSettings } from "../user.ts";
import type { Provider, ProviderQuery } from "../wire-traits.ts";
import { findAuthFile, readConfig } from "./login.ts";

export const API = "https://api.x.ai";
export const SESSION_API = "https://cli-chat-proxy.grok.com";

export function findProvider({ entry, login, user, isOwnHome }: ProviderQuery): Provider {
  const saved = Object.values(isOwnHome ? readSettings(user, findAuthFile(user)) : {}).map(fields);
  const isSession = login ? !login.key : saved.some(({ refresh_token }) => refresh_token);
  // A company's login is renewed by its own identity provider.
  const issuers = isOwnHome ? [XAI_ISSUER, ...saved.map(({ oidc_issuer }) => text(oidc_issuer)).filter(Boolean)] : [];
  const provider = { origins: [API, SESSION_API], issuers };
  const config = isOwnHome ? readConfig(user) : {};
  const model = fields(fields(config.model)[entry.model ?? text(fields(config.models).default)]);
  // The user's own entry for the model may give it another address or key.
  if (Object.keys(model).some((name) => /url|key|provider|headers/.test(name))) return provider;
  return {
    ...provider,
    rehearsal: { login: isSession ? makeUpSession() : MADE_UP_KEY },
    fallback(toBaseUrl) {
      const [key, session] = [toBaseUrl(`${API}/v1`), toBaseUrl(`${SESSION_API}/v1`)];
      const env = { GROK_XAI_API_BASE_URL: key, GROK_CLI_CHAT_PROXY_BASE_URL: session };
      return { address: isSession ? session : key, env };
    },
  };
}

function makeUpSession(): Login {
  const client = "made-up-client";
  const times = { create_time: new Date().toISOString(), expires_at: "2100-01-01T00:00:00Z" };
  const session = { key: "stand-in-made-up-session", auth_mode: "oidc", user_id: "made-up", oidc_issuer: XAI_ISSUER };
  return {
    source: "a Grok session",
    isSubscription: true,
    env: { GROK_OAUTH2_ISSUER: XAI_ISSUER, GROK_OAUTH2_CLIENT_ID: client },
    files: { ".grok/auth.json": JSON.stringify({ [`${XAI_ISSUER}::${client}`]: { ...session, ...times } }) },
  };
}
