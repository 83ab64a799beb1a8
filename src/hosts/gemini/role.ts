import { basename, join } from "node:path";
import { fields, text } from "../../util/json.ts";
import type { User } from "../host.ts";
import { type Ambient, type AmbientSpec, type RoleHome, sharing } from "../role.ts";
import { parseJsonc } from "../user.ts";
import { inGeminiFolder, userSettings } from "./login.ts";

/** These start no agent, and refuse an agent's flags. */
const COMMAND = /^(mcp|extensions?|skills?|hooks?|gemma)$/;

export function roleHome(user: User): RoleHome {
  const own = inGeminiFolder(user);
  return {
    apart: [".gemini"],
    settings: { ".gemini/settings.json": user.read(join(own, "settings.json")) },
    links: sharing(".gemini", own, [".env", "policies", "trustedFolders.json", "google_accounts.json"]),
    logins: sharing(".gemini", own, ["oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json"]),
    env: { GEMINI_CLI_HOME: undefined },
  };
}

/** No flag adds to its system prompt (0.72.0), but it reads the instruction file of each folder that it is given. */
export function ambient(spec: AmbientSpec): Ambient {
  const { args, folder, cwd, read } = spec;
  if (COMMAND.test(args[0] ?? "")) return { args: [...args] };
  const settings = [parseJsonc(read(join(cwd, ".gemini/settings.json")) ?? ""), userSettings(spec)];
  const [name = "GEMINI.md"] = settings
    .flatMap(({ context }) => [fields(context).fileName].flat().map(text))
    .filter(Boolean);
  // Outside code, it would take `@name` for a file to import. A word joiner, which does not show, prevents that.
  const guarded = spec.text.replace(/(`+).*?\1|(?<!\S)@(?=[./A-Za-z])/gs, (found) =>
    found === "@" ? "@\u2060" : found,
  );
  return { args: [`--include-directories=${folder}`, ...args], files: { [basename(name)]: guarded } };
}
