// Finds the user's logins for OpenCode, the addresses that they are sent to, and the files that `home: own` opens.
import { join } from "node:path";
import type { HostEntry } from "../../model/trial.ts";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import type { Launch, Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { buildProvidersRoute, TOKEN_MARGIN_MS } from "../login.ts";
import { readSettings, type User } from "../user.ts";

/** The usual key variables, and the providers that each serves. OpenCode's hundred others need `api_key_env`. */
export const KEYS: Readonly<Record<string, readonly string[]>> = {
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

/** OpenCode reads this variable in place of auth.json. */
export const SAVED = "OPENCODE_AUTH_CONTENT";

export const CONFIG_FILES = ["opencode.json", "opencode.jsonc", "config.json"];
export const SKILLS = ["skills", "skill"];
const PARTS = ["agent", "command", "mode", "plugin", "tool"].flatMap((name) => [name, `${name}s`]);

export const findDataHome = (user: User): string => user.env.XDG_DATA_HOME || join(user.home, ".local/share");
export const findAuthFile = (user: User): string => join(findDataHome(user), "opencode/auth.json");
export const findFolder = (user: User): string =>
  join(user.env.XDG_CONFIG_HOME || join(user.home, ".config"), "opencode");
export const findCacheFolder = (user: User): string =>
  join(user.env.XDG_CACHE_HOME || join(user.home, ".cache"), "opencode");
export const readConfigs = (user: User): Fields[] =>
  CONFIG_FILES.map((name) => readSettings(user, join(findFolder(user), name)));

/** Collects the logins of all providers, since the model decides which one is used. */
export function findLogin(user: User): Login | null {
  const keys = Object.keys(KEYS).flatMap((name): [string, string][] => {
    const key = user.env[name];
    return key ? [[name, key]] : [];
  });
  const all = fields(parseJson(user.env[SAVED] || (user.read(findAuthFile(user)) ?? "")));
  const saved = Object.entries(all).flatMap(([provider, one]): [string, Fields][] => {
    const lent = lendLogin(provider, fields(one));
    return lent ? [[provider, lent]] : [];
  });
  if (keys.length + saved.length === 0) return null;
  return {
    source: [...keys.map(([name]) => name), ...saved.map(([provider]) => `the saved ${provider} login`)].join(", "),
    lent: keys.length === 0,
    shared: saved.length === 0 && !user.env.OPENCODE_API_KEY,
    env: {
      ...Object.fromEntries(keys),
      ...(saved.length > 0 && { [SAVED]: JSON.stringify(Object.fromEntries(saved)) }),
    },
    keys: saved.flatMap(([, one]) => (one.type === "api" ? [text(one.key)] : [])),
    secrets: saved.flatMap(([, one]) => [one.key, one.access, one.refresh, one.accountId].map(text)).filter(Boolean),
  };
}

/** Lists the providers for which a login holds a key or a token. */
export function listProviders(login: Login | null): string[] {
  const { [SAVED]: saved = "", ...keys } = login?.env ?? {};
  return distinct([...Object.keys(keys).flatMap((name) => KEYS[name] ?? []), ...Object.keys(fields(parseJson(saved)))]);
}

function lendLogin(provider: string, saved: Fields): Fields | null {
  if (saved.type === "api") return text(saved.key) ? saved : null;
  if (saved.type !== "oauth" || !text(saved.access)) return null;
  // What is saved as Copilot's refresh token (1.19.5) is GitHub's token, sent with each request and never exchanged.
  if (provider.startsWith("github-copilot")) return saved;
  return (count(saved.expires) ?? 0) > Date.now() + TOKEN_MARGIN_MS ? { ...saved, refresh: "" } : null;
}

/**
 * Returns variables that override the login's, so that an agent that reads its environment finds no other provider's
 * secret. In the user's own home, OpenCode must read auth.json itself, to renew what is in it.
 */
export function restrictLogin(
  login: Login | null,
  provider: string | null,
  isOwnHome: boolean,
): Record<string, string> {
  const { [SAVED]: saved, ...keys } = login?.env ?? {};
  const unused = provider === null ? [] : Object.keys(keys).filter((name) => !KEYS[name]?.includes(provider));
  const env = Object.fromEntries(unused.map((name) => [name, ""]));
  if (saved && isOwnHome) return { ...env, [SAVED]: "" };
  if (!saved || provider === null) return env;
  return { ...env, [SAVED]: JSON.stringify({ [provider]: fields(parseJson(saved))[provider] }) };
}

/** The providers whose address can also be set by a variable. */
const VARIABLES: Readonly<Record<string, string>> = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" };

/** Finds the addresses that the user has given OpenCode's providers. A key must be sent there, and nowhere else. */
export function findRoute(user: User, login: Login | null): Route | null {
  const configs = readConfigs(user);
  const routed = listProviders(login).flatMap((name) => {
    const given = configs.map(({ provider }) => text(fields(fields(fields(provider)[name]).options).baseURL));
    const configured = given.find(Boolean)?.replace(/\{env:(\w+)\}/g, (_, variable) => user.env[variable] ?? "");
    const address = configured || user.env[VARIABLES[name] ?? ""];
    return address ? [{ name, address }] : [];
  });
  const provider = Object.fromEntries(routed.map(({ name, address }) => [name, { options: { baseURL: address } }]));
  return buildProvidersRoute(routed, { provider });
}

const joinEach = (folder: string, names: readonly string[]): string[] => names.map((name) => join(folder, name));
const listSkillFolders = (user: User): string[] => [
  ...joinEach(findFolder(user), SKILLS),
  ...joinEach(user.home, [".agents/skills", ".claude/skills", ...joinEach(".opencode", SKILLS)]),
];

/** The model names a provider, so it is used only with the user's own login to that provider. */
export function findModelChoice(user: User, { base_url, api_key_env }: HostEntry): ModelChoice {
  const model = readConfigs(user)
    .map((config) => text(config.model))
    .find(Boolean);
  const isLoggedIn = listProviders(findLogin(user)).some((provider) => model?.startsWith(`${provider}/`));
  return isLoggedIn && !base_url && !api_key_env ? { model, overriddenBy: /^model$/ } : {};
}

export function ownHome(user: User): OwnHome {
  const data = join(findDataHome(user), "opencode");
  return {
    // The cache holds the plugins that OpenCode has installed.
    write: [data, findCacheFolder(user)],
    settings: [
      ...joinEach(findFolder(user), [...CONFIG_FILES, "AGENTS.md", ...PARTS]),
      ...listSkillFolders(user),
      join(user.home, ".claude/CLAUDE.md"),
    ],
    state: [findFolder(user)],
    history: joinEach(data, ["storage", "snapshot", "tool-output", "log"]),
    logins: [findAuthFile(user), join(data, "mcp-auth.json"), ...joinEach(findFolder(user), CONFIG_FILES)],
  };
}

interface MirroredHome extends Pick<Launch, "env" | "files" | "links"> {
  /** Whether the user's folder has the plugin library installed. */
  hasLibrary: boolean;
}

/** The run keeps its own HOME, which holds the arm's skills, and the user's set-up is linked into it. */
export function mirrorOwnHome(user: User, scripted: boolean): MirroredHome {
  const state = join(user.env.XDG_STATE_HOME || join(user.home, ".local/state"), "opencode");
  const copies: [string, string | null][] = [
    // This file names the model that was last used, which is the default.
    [".local/state/opencode/model.json", user.read(join(state, "model.json"))],
    [".claude/CLAUDE.md", user.read(join(user.home, ".claude/CLAUDE.md"))],
    // OpenCode picks either of two skills with one name. So all are linked into one folder, where the arm's win.
    ...SKILLS.map((name): [string, string] => [`.config/opencode/${name}/.keep`, ""]),
  ];
  return {
    // A saved login can make OpenCode fetch settings, so a run on the stand-in must find none.
    env: scripted ? {} : { XDG_DATA_HOME: findDataHome(user) },
    files: Object.fromEntries(copies.filter((copy): copy is [string, string] => copy[1] !== null)),
    links: [
      { from: findFolder(user), into: ".config/opencode" },
      { from: findCacheFolder(user), into: ".cache/opencode" },
      ...listSkillFolders(user).map((from) => ({ from, into: ".agents/skills" })),
    ],
    hasLibrary: user.read(join(findFolder(user), "package-lock.json")) !== null,
  };
}
