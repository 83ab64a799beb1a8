// Finds the user's login for Copilot, and the files that `home: own` opens.
import { join } from "node:path";
import { type Fields, fields, text } from "../../util/json.ts";
import type { Login, ModelChoice, OwnHome } from "../host.ts";
import { readSettings, type User } from "../user.ts";

/** The variables that hold a token, in Copilot's own order of precedence. */
const TOKEN_VARIABLES = ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];

export const findFolder = (user: User): string => user.env.COPILOT_HOME || join(user.home, ".copilot");
export const readConfig = (user: User, name: string): Fields => readSettings(user, join(findFolder(user), name));

/** A token is always passed as COPILOT_GITHUB_TOKEN, because `gh` and other tools would use the other two variables. */
export function findLogin(user: User): Login | null {
  // An enterprise may have an address of its own.
  const host = user.env.COPILOT_GH_HOST || user.env.GH_HOST;
  for (const name of TOKEN_VARIABLES) {
    const token = user.env[name];
    // Copilot accepts no classic token, so one that is set for other tools is not handed to the run.
    if (token && !token.startsWith("ghp_"))
      return {
        source: name,
        keys: [token],
        env: { COPILOT_GITHUB_TOKEN: token, ...(host && { COPILOT_GH_HOST: host }) },
      };
  }
  return parseSavedLogin(readConfig(user, "config.json"));
}

/** config.json holds tokens only on a system without a keychain. Only the current account's access token is lent. */
function parseSavedLogin(config: Fields): Login | null {
  const { host, login } = fields(config.lastLoggedInUser);
  const account = `${text(host)}:${text(login)}`;
  const token = text(fields(fields(config.authTokens)[account]).token) || text(fields(config.copilotTokens)[account]);
  if (!token) return null;
  const env = { COPILOT_GITHUB_TOKEN: token, COPILOT_GH_HOST: text(host).replace(/^https:\/\//, "") };
  return { source: "the saved GitHub login", lent: true, env };
}

export function findModelChoice(user: User): ModelChoice {
  // With a provider of the user's own, the name is one that GitHub may not know.
  if (user.env.COPILOT_PROVIDER_BASE_URL) return {};
  const saved = ["settings.json", "config.json"].map((name) => text(readConfig(user, name).model)).find(Boolean);
  return { model: user.env.COPILOT_MODEL || saved, overriddenBy: /^(env\.COPILOT_MODEL|model)$/ };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(findFolder(user), name));
  return {
    write: [findFolder(user)],
    settings: [
      ...inFolder("settings.json", "mcp-config.json", "lsp-config.json", "providers.json", "copilot-instructions.md"),
      ...inFolder("instructions", "skills", "agents", "hooks", "extensions"),
      join(user.home, ".agents/skills"),
    ],
    state: inFolder("config.json", "permissions-config.json", "installed-plugins"),
    history: inFolder("session-state"),
    logins: inFolder("config.json", "mcp-config.json", "providers.json"),
  };
}
