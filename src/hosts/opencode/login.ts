import { join } from "node:path";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import type { Login, User } from "../host.ts";

/** The usual key variables, and the providers that each serves. OpenCode knows a hundred more: `api_key_env` is for those. */
const KEYS: Readonly<Record<string, readonly string[]>> = {
  OPENCODE_API_KEY: ["opencode", "opencode-go"],
  ANTHROPIC_API_KEY: ["anthropic"],
  OPENAI_API_KEY: ["openai"],
  GOOGLE_GENERATIVE_AI_API_KEY: ["google"],
  XAI_API_KEY: ["xai"],
  OPENROUTER_API_KEY: ["openrouter"],
  DEEPSEEK_API_KEY: ["deepseek"],
  GROQ_API_KEY: ["groq"],
  MISTRAL_API_KEY: ["mistral"],
};

/** It holds what auth.json would, and is read in its place. */
const SAVED = "OPENCODE_AUTH_CONTENT";
const MINUTES_LEFT = 10;

export const dataHome = (user: User): string => user.env.XDG_DATA_HOME || join(user.home, ".local/share");
export const authFile = (user: User): string => join(dataHome(user), "opencode/auth.json");

/** Every provider's, since the model decides which is used. */
export function findLogin(user: User): Login | null {
  const keys = Object.keys(KEYS).flatMap((name): [string, string][] => {
    const key = user.env[name];
    return key ? [[name, key]] : [];
  });
  const all = fields(parseJson(user.env[SAVED] || (user.read(authFile(user)) ?? "")));
  const saved = Object.entries(all).flatMap(([provider, one]): [string, Fields][] => {
    const lent = lendable(provider, fields(one));
    return lent ? [[provider, lent]] : [];
  });
  if (keys.length + saved.length === 0) return null;
  return {
    source: [...keys.map(([name]) => name), ...saved.map(([provider]) => `the saved ${provider} login`)].join(", "),
    lent: keys.length === 0,
    env: {
      ...Object.fromEntries(keys),
      ...(saved.length > 0 && { [SAVED]: JSON.stringify(Object.fromEntries(saved)) }),
    },
    secrets: saved.flatMap(([, one]) => [one.key, one.access, one.refresh, one.accountId].map(text)).filter(Boolean),
  };
}

/** The providers for which a login holds a key or a token. */
export function providersOf(login: Login | null): string[] {
  const { [SAVED]: saved = "", ...keys } = login?.env ?? {};
  return distinct([...Object.keys(keys).flatMap((name) => KEYS[name] ?? []), ...Object.keys(fields(parseJson(saved)))]);
}

function lendable(provider: string, saved: Fields): Fields | null {
  if (saved.type === "api") return text(saved.key) ? saved : null;
  if (saved.type !== "oauth" || !text(saved.access)) return null;
  // What is saved as Copilot's refresh token (1.19.5) is GitHub's token, sent with each request and never exchanged.
  if (provider.startsWith("github-copilot")) return saved;
  return (count(saved.expires) ?? 0) > Date.now() + MINUTES_LEFT * 60_000 ? { ...saved, refresh: "" } : null;
}

/**
 * Variables to set over the login's. The agent can read its environment, so it gets no other provider's secret.
 * In the user's own home OpenCode must read auth.json itself, to renew what is in it.
 */
export function narrowed(login: Login | null, provider: string | null, isOwnHome: boolean): Record<string, string> {
  const { [SAVED]: saved, ...keys } = login?.env ?? {};
  const unused = provider === null ? [] : Object.keys(keys).filter((name) => !KEYS[name]?.includes(provider));
  const env = Object.fromEntries(unused.map((name) => [name, ""]));
  if (saved && isOwnHome) return { ...env, [SAVED]: "" };
  if (!saved || provider === null) return env;
  return { ...env, [SAVED]: JSON.stringify({ [provider]: fields(parseJson(saved))[provider] }) };
}
