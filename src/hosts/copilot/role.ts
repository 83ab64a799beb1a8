import { join } from "node:path";
import type { User } from "../host.ts";
import { type Ambient, type AmbientSpec, type RoleHome, settingsWithout, sharing } from "../role.ts";
import { parseJsonc } from "../user.ts";
import { copilotHome, findLogin, ownFile } from "./login.ts";

const SKILL_SOURCES = ["skillDirectories", "installedPlugins", "enabledPlugins", "extraKnownMarketplaces"];
/** They name the account whose token is in the system's keychain. No token is among them. */
const ACCOUNT = /^(lastLoggedInUser|loggedInUsers|trustedFolders|firstLaunchAt)$/;
const OFF = "--no-custom-instructions";

export function roleHome(user: User): RoleHome {
  const own = copilotHome(user);
  const account = Object.entries(ownFile(user, "config.json")).filter(([key]) => ACCOUNT.test(key));
  const login = findLogin(user);
  return {
    apart: [".copilot"],
    settings: {
      ".copilot/config.json": account.length > 0 ? JSON.stringify(Object.fromEntries(account)) : null,
      ".copilot/settings.json": settingsWithout(user.read(join(own, "settings.json")), SKILL_SOURCES, parseJsonc),
    },
    links: sharing(".copilot", own, ["mcp-config.json", "providers.json", "permissions-config.json", "hooks"]),
    // With a COPILOT_HOME it does not look in ~/.agents/skills.
    env: { COPILOT_HOME: undefined, COPILOT_SKILLS_DIRS: undefined },
    lent: login?.lent ? login.env : {},
  };
}

export function ambient({ text, folder, args, env }: AmbientSpec): Ambient {
  return {
    args: [`--add-dir=${folder}`, ...args],
    env: { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS || [], folder].flat().join(",") },
    files: { "ambient.instructions.md": text },
    warning: args.includes(OFF) ? `${OFF} keeps the ambient skills from the model. Leave it out.` : undefined,
  };
}
