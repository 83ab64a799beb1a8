import { join } from "node:path";
import { fields, list, text } from "../../model/json.ts";
import { expandHome, isWithin, realPath } from "../../model/paths.ts";
import type { Host } from "../host.ts";
import { readSettingsFiles } from "../installed.ts";
import { grokHome } from "./login.ts";

/** The other tools whose folders of skills it reads, unless it is told not to. */
const VENDORS = ["claude", "cursor"];

export const installedSetUp: Host["installedSetUp"] = (user) => {
  const [{ skills, compat } = {}] = readSettingsFiles(user, [join(grokHome(user), "config.toml")]);
  const disabled = list(fields(skills).disabled);
  const ignore = list(fields(skills).ignore).map((path) => realPath(expandHome(text(path), user.home)));
  const variableOf = (vendor: string): string => `GROK_${vendor.toUpperCase()}_SKILLS_ENABLED`;
  const unread = VENDORS.filter((vendor) =>
    /^(false|0)$/i.test(user.env[variableOf(vendor)] || String(fields(fields(compat)[vendor]).skills)),
  );
  return {
    read: [],
    settings: {
      skills: { disabled, ignore },
      compat: Object.fromEntries(unread.map((vendor) => [vendor, { skills: false }])),
    },
    findSwitch({ name, folder }) {
      if (disabled.includes(name)) return { setting: "skills.disabled" };
      if (ignore.some((path) => isWithin(realPath(join(folder, "SKILL.md")), path)))
        return { setting: "skills.ignore" };
      const vendor = unread.find((one) => folder.includes(`/.${one}/skills/`));
      if (!vendor) return null;
      return { setting: user.env[variableOf(vendor)] ? variableOf(vendor) : `compat.${vendor}.skills` };
    },
  };
};
