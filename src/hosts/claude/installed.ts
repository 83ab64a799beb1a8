import { basename, join } from "node:path";
import { fields, list, merged, text } from "../../model/json.ts";
import type { Host } from "../host.ts";
import { pickSettings, readSettingsFiles } from "../installed.ts";
import { folder } from "./login.ts";

/** Never their hooks or `env`: the one would run, and the other could send the request elsewhere. */
const KEYS = /^(enabledPlugins|extraKnownMarketplaces|disableBundledSkills|skill[A-Z]\w*|model)$/;
/** A project may be a stranger's, so it does not get to name plugins. */
const PROJECT_KEYS = /^(disableBundledSkills|skill[A-Z]\w*)$/;

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const [marketplaces = {}, own = {}, ...inProject] = readSettingsFiles(user, [
    join(folder(user), "plugins/known_marketplaces.json"),
    join(folder(user), "settings.json"),
    join(project, ".claude/settings.json"),
    join(project, ".claude/settings.local.json"),
  ]);
  // A marketplace that was added from a folder is read from there.
  const folders = Object.values(marketplaces).flatMap((known) => text(fields(known).installLocation) || []);
  const settings = inProject.map((one) => pickSettings(one, PROJECT_KEYS)).reduce(merged, pickSettings(own, KEYS));
  const deny = [own, ...inProject]
    .flatMap(({ permissions }) => list(fields(permissions).deny))
    .filter((rule) => /^Skill\b/.test(text(rule)));
  return {
    read: [join(folder(user), "plugins"), join(folder(user), "commands"), ...folders],
    settings: { ...settings, permissions: { deny } },
    findSwitch({ folder: path }) {
      if (deny.includes("Skill")) return { setting: "permissions.deny" };
      const override = text(fields(settings.skillOverrides)[basename(path)]);
      const isSet = ["off", "user-invocable-only", "name-only"].includes(override);
      return isSet ? { setting: "skillOverrides", keepsName: override === "name-only" } : null;
    },
  };
};
