import { list } from "../../model/json.ts";
import type { Host } from "../host.ts";
import { ownFile } from "./login.ts";

/** 1.0.102 takes `disabledSkills` from this file alone: not from its config.json, and not from a project's settings. */
export const installedSetUp: Host["installedSetUp"] = (user) => {
  const disabledSkills = list(ownFile(user, "settings.json").disabledSkills);
  return {
    read: [],
    settings: { disabledSkills },
    findSwitch: ({ name }) => (disabledSkills.includes(name) ? { setting: "disabledSkills" } : null),
  };
};
