import { join } from "node:path";
import { fields, list, merged, text } from "../../model/json.ts";
import type { Host } from "../host.ts";
import { pickSettings, readSettingsFiles } from "../installed.ts";
import { inGeminiFolder } from "./login.ts";
import { traits } from "./traits.ts";

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const inProject = traits.trusts?.(user, project) ? [join(project, ".gemini/settings.json")] : [];
  const skills = readSettingsFiles(user, [inGeminiFolder(user, "settings.json"), ...inProject])
    .map((one) => pickSettings(fields(one.skills), /^(enabled|disabled)$/))
    .reduce(merged);
  return {
    read: [],
    settings: { skills },
    findSwitch({ name }) {
      if (skills.enabled === false) return { setting: "skills.enabled" };
      const isDisabled = list(skills.disabled).some((one) => text(one).toLowerCase() === name.toLowerCase());
      return isDisabled ? { setting: "skills.disabled" } : null;
    },
  };
};
