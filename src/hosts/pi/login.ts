// Finds the user's logins for pi, the addresses that they are sent to, and the files that `home: own` opens.
import { join } from "node:path";
import type { HostEntry } from "../../model/trial.ts";
import { count, type Fields, fields, text } from "../../util/json.ts";
import { expandHome } from "../../util/paths.ts";
import type { Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { buildProvidersRoute, TOKEN_MARGIN_MS } from "../login.ts";
import { readSettings, type User } from "../user.ts";

/** The providers that a run can reach without a `base_url`, each with its origin and its key's variable. */
export const PROVIDERS = new Map<string, [origin: string, variable?: string]>([
  ["anthropic", ["https://api.anthropic.com", "ANTHROPIC_API_KEY"]],
  ["openai", ["https://api.openai.com", "OPENAI_API_KEY"]],
  ["openai-codex", ["https://chatgpt.com"]],
  ["github-copilot", ["https://*.githubcopilot.com"]],
  ["google", ["https://generativelanguage.googleapis.com", "GEMINI_API_KEY"]],
  ["xai", ["https://api.x.ai", "XAI_API_KEY"]],
  ["openrouter", ["https://openrouter.ai", "OPENROUTER_API_KEY"]],
  ["opencode", ["https://opencode.ai", "OPENCODE_API_KEY"]],
  ["deepseek", ["https://api.deepseek.com", "DEEPSEEK_API_KEY"]],
  ["groq", ["https://api.groq.com", "GROQ_API_KEY"]],
  ["cerebras", ["https://api.cerebras.ai", "CEREBRAS_API_KEY"]],
]);
export const ORIGINS = [...PROVIDERS.values()].map(([origin]) => origin);

/** This variable takes the lent subscriptions to `launch`, which writes only those that the run needs to auth.json. */
export const LENT = "PI_LENT_LOGINS";
export const FOLDER = ".pi/agent";

export const findFolder = ({ env, home }: User): string => expandHome(env.PI_CODING_AGENT_DIR || `~/${FOLDER}`, home);
export const readConfig = (user: User, name: string): Fields => readSettings(user, join(findFolder(user), name));
export const readSaved = (user: User): Fields => readConfig(user, "auth.json");

/** Collects the logins of all providers, since the model decides which one is used. A saved one comes first. */
export function findLogin(user: User): Login | null {
  const [env, lent, sources]: [Record<string, string>, Record<string, Fields>, string[]] = [{}, {}, []];
  const all = readSaved(user);
  for (const [provider, [, variable = ""]] of PROVIDERS) {
    const { type, key: savedKey, access, expires } = fields(all[provider]);
    // A saved key goes into its variable too, so that the run is given a dummy in its place.
    const key = type ? resolveKey(text(savedKey), user) : user.env[variable];
    if (type === "oauth" && text(access) && (count(expires) ?? 0) > Date.now() + TOKEN_MARGIN_MS)
      lent[provider] = { ...fields(all[provider]), refresh: "" };
    else if (key && variable) env[variable] = key;
    else continue;
    sources.push(type ? `the saved ${provider} login` : variable);
  }
  if (sources.length === 0) return null;
  return {
    source: sources.join(", "),
    lent: !sources.some((source) => source in env),
    shared: sources.every((source) => source in env),
    env: { ...env, ...(Object.keys(lent).length > 0 && { [LENT]: JSON.stringify(lent) }) },
    secrets: Object.values(lent).flatMap(({ access, accountId }) => [access, accountId].map(text).filter(Boolean)),
  };
}

/** A saved key may name variables. One that is a `!command` is left out: pi runs it by itself, with `home: own`. */
function resolveKey(key: string, { env }: User): string {
  if (key.startsWith("!")) return "";
  return key.replace(/\$(?:([$!])|\{(\w+)\}|([A-Za-z_]\w*))/g, (_, sign, a, b) => sign ?? env[a ?? b] ?? "");
}

/** Finds the addresses that the user has given pi's providers. A key must be sent there, and nowhere else. */
export function findRoute(user: User, login: Login | null): Route | null {
  const configured = fields(readConfig(user, "models.json").providers);
  // pi ignores these variables, but they say that the key beside them is a gateway's.
  const paired: Fields = { anthropic: user.env.ANTHROPIC_BASE_URL, openai: user.env.OPENAI_BASE_URL };
  const routed = [...PROVIDERS].flatMap(([name, [, variable = ""]]) => {
    const key = login?.env?.[variable];
    const address = text(fields(configured[name]).baseUrl) || (key === user.env[variable] ? text(paired[name]) : "");
    return address && (key || login?.env?.[LENT]?.includes(`"${name}":`)) ? [{ name, address }] : [];
  });
  const providers = Object.fromEntries(routed.map(({ name, address }) => [name, { baseUrl: address }]));
  return buildProvidersRoute(routed, { providers });
}

export const listSkillFolders = (user: User): string[] => [
  join(findFolder(user), "skills"),
  join(user.home, ".agents/skills"),
];

const INSTRUCTIONS = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "SYSTEM.md", "APPEND_SYSTEM.md"];
const PARTS = ["settings.json", "models.json", "mcp.json", "trust.json", "extensions", "prompts", "npm", "git", "bin"];

/** The model names a provider, so it is used only with the user's own login to that provider. */
export function findModelChoice(user: User, { base_url, api_key_env }: HostEntry): ModelChoice {
  const { defaultProvider, defaultModel } = readConfig(user, "settings.json");
  const [provider, env] = [text(defaultProvider), findLogin(user)?.env ?? {}];
  const isLoggedIn = env[PROVIDERS.get(provider)?.[1] ?? ""] || env[LENT]?.includes(`"${provider}":`);
  if (!isLoggedIn || !text(defaultModel) || base_url || api_key_env) return {};
  return { model: `${provider}/${text(defaultModel)}`, overriddenBy: /^default(Model|Provider)$/ };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  return {
    write: [findFolder(user)],
    settings: [...inFolder(...INSTRUCTIONS, ...PARTS), ...listSkillFolders(user)],
    state: [],
    history: inFolder("sessions"),
    logins: inFolder("auth.json", "mcp-auth.json", "models.json"),
  };
}
