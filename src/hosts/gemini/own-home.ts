import { join } from "node:path";
import type { Launch, OwnHome, User } from "../host.ts";
import { variablesLike } from "../variables.ts";
import { homeOf, inGeminiFolder } from "./login.ts";

const SETTINGS = ["settings.json", "GEMINI.md", ".env", "skills", "extensions", "commands", "agents", "policies"];

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => inGeminiFolder(user, name));
  return {
    write: [inGeminiFolder(user)],
    settings: [...inFolder(...SETTINGS), join(homeOf(user), ".agents/skills")],
    state: [],
    history: inFolder("tmp", "history"),
    logins: inFolder("oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "settings.json"),
  };
}

/**
 * Gemini CLI (0.72.0) has no flag for settings, and skips a system file that root does not own. So a run keeps a home
 * of its own, with a copy of the user's settings under ours, and links to all else. These files keep a link away.
 */
export function borrowed(user: User): Required<Pick<Launch, "files" | "links" | "env">> {
  return {
    files: {
      ".gemini/tmp/.keep": "",
      ".gemini/history/.keep": "",
      ".gemini/projects.json": '{ "projects": {} }',
      ".gemini/trusted_hooks.json": "{}",
    },
    links: [
      { from: inGeminiFolder(user, "extensions"), into: ".gemini/extensions" },
      { from: inGeminiFolder(user), into: ".gemini" },
      { from: join(homeOf(user), ".agents/skills"), into: ".agents/skills" },
    ],
    // A work account's login is of no use without its project.
    env: variablesLike(user.env, /^GOOGLE_(CLOUD_(PROJECT(_ID)?|LOCATION)|GENAI_USE_GCA)$/),
  };
}
