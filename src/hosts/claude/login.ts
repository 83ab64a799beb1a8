// Finds the user's login for Claude Code, the address and model that go with it, and the files that `home: own` opens.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { count, type Fields, fields, mapValues, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import type { Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { findKeychainFolder, findKeychainLogin } from "../keychain.ts";
import { findEnvRoute, pickVariables, SECRET_HEADER, TOKEN_MARGIN_MS } from "../login.ts";
import { type KeychainItem, pickSettings, readSettings, type User } from "../user.ts";
import { findCloud } from "./clouds.ts";

/** The variables that hold a key, in Claude Code's own order of precedence. */
const KEYS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
/**
 * The variables that say what `opus` and the other aliases stand for, and which models sub-agents and side requests
 * use.
 */
const MODEL_VARIABLES =
  /^(ANTHROPIC_(DEFAULT_\w*MODEL|SMALL_FAST_MODEL|CUSTOM_MODEL_OPTION)\w*|CLAUDE_CODE_SUBAGENT_MODEL)$/;

export const API_KEY_HELPER = "apiKeyHelper";

const SETTINGS = [
  "settings.json",
  "settings.local.json",
  "CLAUDE.md",
  "rules",
  "skills",
  "agents",
  "commands",
  "hooks",
];

export const findFolder = (user: User): string => user.env.CLAUDE_CONFIG_DIR || join(user.home, ".claude");
export const findStateFile = (user: User): string => join(user.env.CLAUDE_CONFIG_DIR || user.home, ".claude.json");
const findCredentials = (user: User): string =>
  join(findStorage(user) || join(user.home, ".claude"), ".credentials.json");
export const readConfig = (user: User, name = "settings.json"): Fields =>
  readSettings(user, join(findFolder(user), name));
/** Reads a project's shared settings, and then its local ones, which override them. */
export const readProjectConfigs = (user: User, project: string): Fields[] =>
  ["settings.json", "settings.local.json"].map((name) => readSettings(user, join(project, ".claude", name)));

/** The folder that the saved login belongs to. It is empty for the default one. */
const findStorage = ({ env }: User): string => env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? "";
export const readSubscription = (user: User): Fields => fields(readSettings(user, findCredentials(user)).claudeAiOauth);

/** The `env` of settings.json outranks the environment, as it does in Claude Code. */
const readEnv = (user: User): User["env"] => ({ ...user.env, ...mapValues(fields(readConfig(user).env), String) });

/** Claude Code names its items after the user, and after the folder unless that is the default. */
function nameKeychainItem(user: User, kind: "-credentials" | ""): KeychainItem {
  const { USER } = user.env;
  const folder = findStorage(user).normalize("NFC");
  const suffix = folder && `-${createHash("sha256").update(folder).digest("hex").slice(0, 8)}`;
  return {
    service: `Claude Code${kind}${suffix}`,
    account: USER && (/^[\w.-]+$/.test(USER) ? USER : "claude-code-user"),
  };
}

const isInKeychain = (user: User): boolean => user.hasKeychainItem?.(nameKeychainItem(user, "-credentials")) ?? false;

export function findLogin(user: User): Login | null {
  const env = readEnv(user);
  const login = findCloudLogin({ ...user, env }) ?? findKey(user, env) ?? findSavedLogin(user);
  const { ANTHROPIC_CUSTOM_HEADERS: headers } = env;
  if (!login || !headers) return login;
  const pairs = [...headers.matchAll(/^([^:\n]+): *(?:Bearer +)?(.*\S)/gm)];
  const keys = pairs.flatMap(([, name = "", value = ""]) => (SECRET_HEADER.test(name) ? value : []));
  return { ...login, env: { ...login.env, ANTHROPIC_CUSTOM_HEADERS: headers }, keys };
}

function findCloudLogin(user: User): Login | null {
  const cloud = findCloud(user.env);
  if (!cloud) return null;
  // A gateway in front of a cloud takes this token in place of the cloud's credentials.
  const skipsAuth = Object.keys(pickVariables(cloud.pick(user.env), /^CLAUDE_CODE_SKIP_/)).length > 0;
  const env = { ...cloud.pick(user.env), ...(skipsAuth && pickVariables(user.env, /^ANTHROPIC_AUTH_TOKEN$/)) };
  return { source: cloud.name, env, credentialFiles: skipsAuth ? [] : cloud.listFiles(user) };
}

function findKey(user: User, env: User["env"]): Login | null {
  const config = readConfig(user);
  // A key in the settings belongs to the address there, so it comes before any other that is exported.
  const name = KEYS.find((one) => fields(config.env)[one]) ?? KEYS.find((one) => env[one]);
  if (name) return { source: name, env: { [name]: env[name] ?? "" } };
  if (text(config.apiKeyHelper)) {
    const validMs = Number(env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS) || 300_000;
    const argv = ["/bin/sh", "-c", text(config.apiKeyHelper)];
    return { source: API_KEY_HELPER, command: { argv, parse: (key) => ({ key }), validMs } };
  }
  const { CLAUDE_CODE_OAUTH_TOKEN } = env;
  if (!CLAUDE_CODE_OAUTH_TOKEN) return null;
  return { source: "CLAUDE_CODE_OAUTH_TOKEN", env: { CLAUDE_CODE_OAUTH_TOKEN, ...describePlan(user) } };
}

function findSavedLogin(user: User): Login | null {
  const saved = readSubscription(user);
  const token = text(saved.accessToken);
  // A subscriber must not be billed through a key that is left over from the Console.
  const consoleLogin = token || describePlan(user).CLAUDE_CODE_SUBSCRIPTION_TYPE ? null : findConsoleLogin(user);
  if (consoleLogin) return consoleLogin;
  // As in Claude Code, the Keychain comes before the file.
  if (isInKeychain(user)) {
    const folder = findStorage(user);
    const env = { ...pickVariables(user.env, /^USER$/), ...(folder && { CLAUDE_SECURESTORAGE_CONFIG_DIR: folder }) };
    return { source: "the login in the Keychain", lent: true, inKeychain: true, env };
  }
  // Only the access token is lent. A linked or copied file loses the user their login when a run refreshes it.
  if (!token || (count(saved.expiresAt) ?? 0) < Date.now() + TOKEN_MARGIN_MS) return null;
  return {
    source: "the subscription login",
    lent: true,
    env: { CLAUDE_CODE_OAUTH_TOKEN: token, ...describePlan(user) },
  };
}

/** Logging in to the Console makes an API key, which Claude Code keeps in the Keychain, or else in its state file. */
function findConsoleLogin(user: User): Login | null {
  const source = "the Console login";
  const key = text(readSettings(user, findStateFile(user)).primaryApiKey);
  return key ? { source, key } : findKeychainLogin(user, nameKeychainItem(user, ""), source, (key) => ({ key }));
}

/** A token does not tell Claude Code (2.1.358) the user's plan, on which its default model and its tools depend. */
export function describePlan(user: User): Record<string, string> {
  const saved = readSubscription(user);
  const account = fields(readSettings(user, findStateFile(user)).oauthAccount);
  const plan = text(saved.subscriptionType) || /^claude_(\w+)$/.exec(text(account.organizationType))?.[1];
  const tier = text(saved.rateLimitTier) || text(account.userRateLimitTier) || text(account.organizationRateLimitTier);
  return {
    ...(plan && { CLAUDE_CODE_SUBSCRIPTION_TYPE: plan, ...(tier && { CLAUDE_CODE_RATE_LIMIT_TIER: tier }) }),
    ...pickVariables(readEnv(user), /^CLAUDE_CODE_(SUBSCRIPTION_TYPE|RATE_LIMIT_TIER)$/),
  };
}

/** A cloud has addresses of its own, which are among its login's variables. */
export function findRoute(user: User): Route | null {
  const env = readEnv(user);
  return findCloud(env) ? null : findEnvRoute(env, ["ANTHROPIC_BASE_URL"]);
}

export function findModelChoice(user: User): ModelChoice {
  const [env, config] = [readEnv(user), readConfig(user)];
  return {
    model: env.ANTHROPIC_MODEL || text(config.model),
    overriddenBy: /^(env\.ANTHROPIC_MODEL|model)$/,
    env: pickVariables(env, MODEL_VARIABLES),
    settings: pickSettings(config, /^modelOverrides$/),
    hasOtherProvider: findCloud(env) !== null || findRoute(user) !== null,
  };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  return {
    // A renewed login is saved by replacing the keychain's file, so its whole folder must be writable.
    write: distinct([
      findFolder(user),
      findStorage(user) || undefined,
      isInKeychain(user) ? findKeychainFolder(user) : undefined,
    ]),
    settings: [...inFolder(...SETTINGS), join(user.home, ".agents/skills")],
    state: [findStateFile(user), ...inFolder("plugins")],
    history: inFolder("projects"),
    logins: [findCredentials(user), ...inFolder("settings.json"), findStateFile(user)],
  };
}
