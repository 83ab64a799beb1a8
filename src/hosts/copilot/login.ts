import { join } from "node:path";
import { type Fields, fields, text } from "../../util/json.ts";
import type { Login, OwnHome, User } from "../host.ts";
import { parseJsonc } from "../user.ts";

/** In Copilot's own order of precedence. */
const TOKEN_VARIABLES = ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];

export const copilotHome = (user: User): string => user.env.COPILOT_HOME || join(user.home, ".copilot");

export function ownFile(user: User, name: string): Fields {
  return parseJsonc(user.read(join(copilotHome(user), name)) ?? "");
}

/** A token goes by Copilot's own variable, whichever it came in: `gh` and other tools would act on the other two. */
export function findLogin(user: User): Login | null {
  for (const name of TOKEN_VARIABLES) {
    const token = user.env[name];
    // Copilot takes no classic token, and one that is set for other tools must not be handed to a run for nothing.
    if (token && !token.startsWith("ghp_"))
      return { source: name, env: { COPILOT_GITHUB_TOKEN: token, ...githubHost(user) } };
  }
  return savedLogin(ownFile(user, "config.json"));
}

/** For an enterprise with an address of its own. */
function githubHost({ env }: User): Record<string, string> {
  const host = env.COPILOT_GH_HOST || env.GH_HOST;
  return host ? { COPILOT_GH_HOST: host } : {};
}

/** The file holds tokens only on a system without a keychain. Only the present account's access token is lent. */
function savedLogin(config: Fields): Login | null {
  const { host, login } = fields(config.lastLoggedInUser);
  const account = `${text(host)}:${text(login)}`;
  const token = text(fields(fields(config.authTokens)[account]).token) || text(fields(config.copilotTokens)[account]);
  if (!token) return null;
  const env = { COPILOT_GITHUB_TOKEN: token, COPILOT_GH_HOST: text(host).replace(/^https:\/\//, "") };
  return { source: "the saved GitHub login", lent: true, env };
}

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(copilotHome(user), name));
  return {
    write: [copilotHome(user)],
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
