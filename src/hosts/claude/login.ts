import { join } from "node:path";
import { count, fields, parseJson, text } from "../../util/json.ts";
import type { Login, OwnHome, Route, User } from "../host.ts";
import { routeByVariables, variablesLike } from "../launching.ts";
import { parseJsonc } from "../user.ts";

/** In Claude Code's own order of precedence. */
const TOKENS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"];

/** Each cloud's switch, and the variables that go with it. */
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: /^(CLAUDE_CODE_USE_BEDROCK|ANTHROPIC_BEDROCK_\w+|AWS_\w+)$/,
  CLAUDE_CODE_USE_VERTEX:
    /^(CLAUDE_CODE_USE_VERTEX|ANTHROPIC_VERTEX_\w+|CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_APPLICATION_CREDENTIALS)$/,
  CLAUDE_CODE_USE_FOUNDRY: /^(CLAUDE_CODE_USE_FOUNDRY|ANTHROPIC_FOUNDRY_\w+|AZURE_\w+)$/,
};

const MINUTES_LEFT = 10;

export function findLogin(user: User): Login | null {
  for (const [name, variables] of Object.entries(CLOUDS)) {
    if (/^(1|true)$/i.test(user.env[name] ?? "")) return { source: name, env: variablesLike(user.env, variables) };
  }
  for (const name of TOKENS) {
    const token = user.env[name];
    if (token) return { source: name, env: { [name]: token } };
  }
  // Only the access token is lent. A linked or copied file loses the user their login when a run refreshes it.
  const saved = fields(fields(parseJson(user.read(credentials(user)) ?? "")).claudeAiOauth);
  const token = text(saved.accessToken);
  if (!token || (count(saved.expiresAt) ?? 0) < Date.now() + MINUTES_LEFT * 60_000) return null;
  return { source: "the subscription login", lent: true, env: { CLAUDE_CODE_OAUTH_TOKEN: token } };
}

/** The `env` of settings.json outranks the environment, as it does in Claude Code. A cloud has addresses of its own. */
export function findRoute(user: User, login: Login | null): Route | null {
  if (login && login.source in CLOUDS) return null;
  const saved = fields(parseJsonc(user.read(join(folder(user), "settings.json")) ?? "").env);
  const ANTHROPIC_BASE_URL = text(saved.ANTHROPIC_BASE_URL) || user.env.ANTHROPIC_BASE_URL;
  // A gateway whose token is in the settings is not paired with the subscription that a fresh home would be lent.
  const hasOwnToken = TOKENS.some((name) => text(saved[name]) && saved[name] !== login?.env?.[name]);
  if (hasOwnToken && login && text(saved.ANTHROPIC_BASE_URL)) return routeByVariables(user.env, ["ANTHROPIC_BASE_URL"]);
  return routeByVariables({ ANTHROPIC_BASE_URL }, ["ANTHROPIC_BASE_URL"]);
}

export const folder = (user: User): string => user.env.CLAUDE_CONFIG_DIR || join(user.home, ".claude");
export const stateFile = (user: User): string => join(user.env.CLAUDE_CONFIG_DIR || user.home, ".claude.json");
const credentials = (user: User): string => join(folder(user), ".credentials.json");

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(folder(user), name));
  const state = stateFile(user);
  return {
    write: [folder(user), join(user.home, "Library/Keychains")],
    settings: [
      ...inFolder(
        "settings.json",
        "settings.local.json",
        "CLAUDE.md",
        "rules",
        "skills",
        "agents",
        "commands",
        "hooks",
      ),
      join(user.home, ".agents/skills"),
    ],
    state: [state, ...inFolder("plugins")],
    history: inFolder("projects"),
    logins: [credentials(user), ...inFolder("settings.json"), state],
  };
}
