// Finds the user's login for Claude Code, the address that it is sent to, and the files that `home: own` opens.
import { join } from "node:path";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import type { Login, OwnHome, Route } from "../host.ts";
import { findEnvRoute, pickVariables, TOKEN_MARGIN_MS } from "../login.ts";
import { findGoogleFile, listAwsFiles } from "../providers.ts";
import { readSettings, type User } from "../user.ts";

/** The variables that hold a token, in Claude Code's own order of precedence. */
const TOKENS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"];

/** The variable that switches to each cloud provider, and the variables that go with it. */
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: /^(CLAUDE_CODE_USE_BEDROCK|ANTHROPIC_BEDROCK_\w+|AWS_\w+)$/,
  CLAUDE_CODE_USE_VERTEX:
    /^(CLAUDE_CODE_USE_VERTEX|ANTHROPIC_VERTEX_\w+|CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_APPLICATION_CREDENTIALS)$/,
  CLAUDE_CODE_USE_FOUNDRY: /^(CLAUDE_CODE_USE_FOUNDRY|ANTHROPIC_FOUNDRY_\w+|AZURE_\w+)$/,
};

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
export const findCredentials = (user: User): string => join(findFolder(user), ".credentials.json");
export const readConfig = (user: User, name = "settings.json"): Fields =>
  readSettings(user, join(findFolder(user), name));

export const isOn = (value: string | undefined): boolean => /^(1|true)$/i.test(value ?? "");

function listCloudFiles(cloud: string, user: User): string[] {
  if (cloud === "CLAUDE_CODE_USE_BEDROCK") return listAwsFiles(user);
  return cloud === "CLAUDE_CODE_USE_VERTEX" ? [findGoogleFile(user.env.GOOGLE_APPLICATION_CREDENTIALS, user)] : [];
}

export function findLogin(user: User): Login | null {
  for (const [name, variables] of Object.entries(CLOUDS)) {
    if (isOn(user.env[name]))
      return { source: name, env: pickVariables(user.env, variables), credentialFiles: listCloudFiles(name, user) };
  }
  for (const name of TOKENS) {
    const token = user.env[name];
    if (token) return { source: name, env: { [name]: token } };
  }
  // Only the access token is lent. A linked or copied file loses the user their login when a run refreshes it.
  const saved = fields(fields(parseJson(user.read(findCredentials(user)) ?? "")).claudeAiOauth);
  const token = text(saved.accessToken);
  if (!token || (count(saved.expiresAt) ?? 0) < Date.now() + TOKEN_MARGIN_MS) return null;
  return { source: "the subscription login", lent: true, env: { CLAUDE_CODE_OAUTH_TOKEN: token } };
}

/** The `env` of settings.json outranks the environment, as it does in Claude Code. A cloud has addresses of its own. */
export function findRoute(user: User, login: Login | null): Route | null {
  if (login && login.source in CLOUDS) return null;
  const saved = fields(readConfig(user).env);
  const ANTHROPIC_BASE_URL = text(saved.ANTHROPIC_BASE_URL) || user.env.ANTHROPIC_BASE_URL;
  // A gateway whose token is in the settings is not paired with the subscription that a fresh home would be lent.
  const hasOwnToken = TOKENS.some((name) => text(saved[name]) && saved[name] !== login?.env?.[name]);
  if (hasOwnToken && login && text(saved.ANTHROPIC_BASE_URL)) return findEnvRoute(user.env, ["ANTHROPIC_BASE_URL"]);
  return findEnvRoute({ ANTHROPIC_BASE_URL }, ["ANTHROPIC_BASE_URL"]);
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  return {
    write: [findFolder(user), join(user.home, "Library/Keychains")],
    settings: [...inFolder(...SETTINGS), join(user.home, ".agents/skills")],
    state: [findStateFile(user), ...inFolder("plugins")],
    history: inFolder("projects"),
    logins: [findCredentials(user), ...inFolder("settings.json"), findStateFile(user)],
  };
}
