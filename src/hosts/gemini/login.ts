// Finds the user's login for Gemini CLI, the address and model that go with it, and the files that `home: own` opens.
import { join } from "node:path";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import type { Launch, Login, ModelChoice, OwnHome, Route } from "../host.ts";
import { findKeychainLogin } from "../keychain.ts";
import { findEnvRoute, pickVariables, TOKEN_MARGIN_MS } from "../login.ts";
import { findGoogleFile } from "../providers.ts";
import { readSettings, type User } from "../user.ts";

export const AUTH = { key: "gemini-api-key", google: "oauth-personal", vertex: "vertex-ai" } as const;

export const findHome = (user: User): string => user.env.GEMINI_CLI_HOME || user.home;
export const findFolder = (user: User, name = ""): string => join(findHome(user), ".gemini", name);
export const readConfig = (user: User): Fields => readSettings(user, findFolder(user, "settings.json"));

/** As in Gemini CLI, the choice in the settings comes first: a stray key must not bill someone who has signed in. */
export function findLogin(user: User): Login | null {
  const env = { ...readDotEnv(user), ...pickVariables(user.env, /^(GEMINI|GOOGLE)_/) };
  const chosen = getChosenAuth(readConfig(user)) || findAuthType(env);
  const project = pickVariables(env, /^GOOGLE_CLOUD_(PROJECT(_ID)?|LOCATION|QUOTA_PROJECT)$/);
  if (chosen === AUTH.google) {
    const { GOOGLE_GENAI_USE_GCA: isAsked, GOOGLE_CLOUD_ACCESS_TOKEN: token } = env;
    if (isAsked && token) return { source: "GOOGLE_CLOUD_ACCESS_TOKEN", env: buildGoogleEnv(token, project) };
    // Google serves only an organisation's account, which needs a project. A personal login is left over, and is
    // refused.
    if (project.GOOGLE_CLOUD_PROJECT || project.GOOGLE_CLOUD_PROJECT_ID) return findGoogleLogin(user, project);
  }
  if (chosen === AUTH.vertex) {
    const keys = pickVariables(env, /^GOOGLE_(API_KEY|APPLICATION_CREDENTIALS)$/);
    if (!keys.GOOGLE_API_KEY && !(project.GOOGLE_CLOUD_PROJECT && project.GOOGLE_CLOUD_LOCATION)) return null;
    const credentialFiles = keys.GOOGLE_API_KEY ? [] : [findGoogleFile(keys.GOOGLE_APPLICATION_CREDENTIALS, user)];
    return { source: "Vertex AI", env: { GOOGLE_GENAI_USE_VERTEXAI: "true", ...project, ...keys }, credentialFiles };
  }
  if (env.GEMINI_API_KEY) return { source: "GEMINI_API_KEY", key: env.GEMINI_API_KEY };
  const item = { service: "gemini-cli-api-key", account: "default-api-key" };
  return findKeychainLogin(user, item, "the API key in the Keychain", (saved) => {
    const key = text(fields(fields(parseJson(saved)).token).accessToken);
    return key ? { key } : null;
  });
}

export function findModelChoice(user: User): ModelChoice {
  const login = findLogin(user);
  return {
    model: user.env.GEMINI_MODEL || readDotEnv(user).GEMINI_MODEL || text(fields(readConfig(user).model).name),
    overriddenBy: /^(env\.GEMINI_MODEL|model\.name)$/,
    hasOtherProvider: findRoute(user, login) !== null,
  };
}

export function findRoute(user: User, login: Login | null): Route | null {
  const auth = findAuthType(login?.env ?? {});
  const name = {
    [AUTH.key]: "GOOGLE_GEMINI_BASE_URL",
    [AUTH.vertex]: "GOOGLE_VERTEX_BASE_URL",
    [AUTH.google]: "CODE_ASSIST_ENDPOINT",
  }[auth];
  return findEnvRoute({ ...readDotEnv(user), ...user.env }, name ? [name] : []);
}

/** Returns the kind of login that these settings choose, or "" if they choose none. */
export const getChosenAuth = ({ security }: Fields): string => text(fields(fields(security).auth).selectedType);

/** Returns the kind of login that these variables ask for. */
export function findAuthType(env: Readonly<Record<string, string>>): string {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return AUTH.google;
  return env.GOOGLE_GENAI_USE_VERTEXAI === "true" ? AUTH.vertex : AUTH.key;
}

function buildGoogleEnv(token: string, project: Record<string, string>): Record<string, string> {
  return { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: token, ...project };
}

function findGoogleLogin(user: User, project: Record<string, string>): Login | null {
  // Only the access token is lent. The refresh token would open the user's Google Cloud to the agent for good.
  const saved = fields(parseJson(user.read(findFolder(user, "oauth_creds.json")) ?? ""));
  const token = text(saved.access_token);
  if (!token || (count(saved.expiry_date) ?? 0) < Date.now() + TOKEN_MARGIN_MS) return null;
  return { source: "the Google login", lent: true, env: buildGoogleEnv(token, project) };
}

/**
 * Reads the first of the `.env` files in which Gemini CLI's docs tell people to keep their key. `util.parseEnv` would
 * miss keys that the host finds: on Node 20 it loses one that follows a tab, a byte order mark or a line with no `=`.
 */
function readDotEnv(user: User): Record<string, string> {
  const source = user.read(findFolder(user, ".env")) ?? user.read(join(findHome(user), ".env")) ?? "";
  const pairs = source.matchAll(/^[ \t]*(?:export +)?((?:GEMINI|GOOGLE|CODE_ASSIST)_\w+) *= *["']?([^\s"'#]+)/gm);
  return Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));
}

const SETTINGS = ["settings.json", "GEMINI.md", ".env", "skills", "extensions", "commands", "agents", "policies"];

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => findFolder(user, name));
  return {
    write: [findFolder(user)],
    settings: [...inFolder(...SETTINGS), join(findHome(user), ".agents/skills")],
    state: [],
    history: inFolder("tmp", "history"),
    logins: inFolder("oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "settings.json"),
  };
}

/**
 * Gemini CLI (0.72.0) has no flag for settings, and skips a system file that root does not own. So a run keeps its own
 * home, with the user's settings merged under ours and links to the rest. Each of `files` prevents one link.
 */
export function mirrorOwnHome(user: User): Required<Pick<Launch, "files" | "links" | "env">> {
  return {
    files: {
      ".gemini/tmp/.keep": "",
      ".gemini/history/.keep": "",
      ".gemini/projects.json": '{ "projects": {} }',
      ".gemini/trusted_hooks.json": "{}",
    },
    links: [
      { from: findFolder(user, "extensions"), into: ".gemini/extensions" },
      { from: findFolder(user), into: ".gemini" },
      { from: join(findHome(user), ".agents/skills"), into: ".agents/skills" },
    ],
    // A work account's login is of no use without its project.
    env: pickVariables(user.env, /^GOOGLE_(CLOUD_(PROJECT(_ID)?|LOCATION)|GENAI_USE_GCA)$/),
  };
}
