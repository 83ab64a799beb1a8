// Sets Copilot up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join } from "node:path";
import type { Host } from "../host.ts";
import { omitSettings, shareFiles } from "../role.ts";
import { parseJsonc, pickSettings } from "../user.ts";
import { findFolder, findLogin, readConfig } from "./login.ts";

const SKILL_SOURCES = ["skillDirectories", "installedPlugins", "enabledPlugins", "extraKnownMarketplaces"];
/** The keys of config.json that name the account whose token is in the system's keychain. None holds a token. */
const ACCOUNT = /^(lastLoggedInUser|loggedInUsers|trustedFolders|firstLaunchAt)$/;
const OFF = "--no-custom-instructions";

export const roleHome: Host["roleHome"] = (user) => {
  const own = findFolder(user);
  const account = pickSettings(readConfig(user, "config.json"), ACCOUNT);
  const login = findLogin(user);
  return {
    apart: [".copilot"],
    settings: {
      ".copilot/config.json": Object.keys(account).length > 0 ? JSON.stringify(account) : null,
      ".copilot/settings.json": omitSettings(user.read(join(own, "settings.json")), SKILL_SOURCES, parseJsonc),
    },
    links: shareFiles(".copilot", own, ["mcp-config.json", "providers.json", "permissions-config.json", "hooks"]),
    // With a COPILOT_HOME, Copilot does not look in ~/.agents/skills.
    env: { COPILOT_HOME: undefined, COPILOT_SKILLS_DIRS: undefined },
    lent: login?.lent ? login.env : {},
  };
};

export const ambient: Host["ambient"] = ({ text, folder, args, env }) => ({
  args: [`--add-dir=${folder}`, ...args],
  env: { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS || [], folder].flat().join(",") },
  files: { "ambient.instructions.md": text },
  warning: args.includes(OFF) ? `${OFF} keeps the ambient skills from the model. Leave it out.` : undefined,
});
