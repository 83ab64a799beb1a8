// Sets Gemini CLI up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { basename, join } from "node:path";
import { fields, text } from "../../util/json.ts";
import type { Host } from "../host.ts";
import { shareFiles } from "../role.ts";
import { readSettings } from "../user.ts";
import { findFolder, readConfig } from "./login.ts";

/** These subcommands start no agent, and refuse an agent's flags. */
const COMMAND = /^(mcp|extensions?|skills?|hooks?|gemma)$/;

export const roleHome: Host["roleHome"] = (user) => {
  const own = findFolder(user);
  return {
    apart: [".gemini"],
    settings: { ".gemini/settings.json": user.read(join(own, "settings.json")) },
    links: shareFiles(".gemini", own, [".env", "policies", "trustedFolders.json", "google_accounts.json"]),
    logins: shareFiles(".gemini", own, ["oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json"]),
    env: { GEMINI_CLI_HOME: undefined },
  };
};

/** Gemini CLI (0.72.0) has no flag that adds to its prompt, but it reads the instruction file of each added folder. */
export const ambient: Host["ambient"] = (spec) => {
  const { args, folder, cwd } = spec;
  if (COMMAND.test(args[0] ?? "")) return { args: [...args] };
  const settings = [readSettings(spec, join(cwd, ".gemini/settings.json")), readConfig(spec)];
  const [name = "GEMINI.md"] = settings
    .flatMap(({ context }) => [fields(context).fileName].flat().map(text))
    .filter(Boolean);
  // Outside code, Gemini CLI takes `@name` for a file to import. An invisible word joiner prevents that.
  const guarded = spec.text.replace(/(`+).*?\1|(?<!\S)@(?=[./A-Za-z])/gs, (found) =>
    found === "@" ? "@\u2060" : found,
  );
  return { args: [`--include-directories=${folder}`, ...args], files: { [basename(name)]: guarded } };
};
