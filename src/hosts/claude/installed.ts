import { join } from "node:path";
import { fields, parseJson } from "../../model/json.ts";
import type { Host } from "../host.ts";
import { folder } from "./login.ts";

/** Never their hooks or `env`: the one would run, and the other could send the request elsewhere. */
const KEYS = /^(enabledPlugins|extraKnownMarketplaces|disableBundledSkills|skill[A-Z]\w*|model)$/;

export const installedSetUp: Host["installedSetUp"] = (user) => {
  const json = (path: string): [string, unknown][] =>
    Object.entries(fields(parseJson(user.read(join(folder(user), path)) ?? "")));
  // A marketplace that was added from a folder is read from there.
  const folders = json("plugins/known_marketplaces.json").flatMap(([, known]) => {
    const { installLocation } = fields(known);
    return typeof installLocation === "string" ? [installLocation] : [];
  });
  return {
    read: [join(folder(user), "plugins"), join(folder(user), "commands"), ...folders],
    settings: Object.fromEntries(json("settings.json").filter(([key]) => KEYS.test(key))),
  };
};
