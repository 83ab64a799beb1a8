// Sets Grok up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { Host } from "../host.ts";
import { joinParagraphs, omitSettings, shareFiles, takeFlag, validateArgument } from "../role.ts";
import { parseToml } from "../user.ts";
import { findAuthFile, findFolder } from "./login.ts";

/** The user's files that a role's home links to. Without `bin`, npm's launcher unpacks the program again. */
const SHARED = ["bin", "hooks", "trusted_folders.toml", "managed_config.toml", "requirements.toml", "sandbox.toml"];

export const roleHome: Host["roleHome"] = (user) => {
  const config = user.read(join(findFolder(user), "config.toml"));
  return {
    apart: [".grok", ".cursor/skills"],
    settings: { ".grok/config.toml": omitSettings(config, ["skills", "plugins"], parseToml, stringify) },
    links: shareFiles(".grok", findFolder(user), SHARED),
    // Grok reads and renews the login in the user's own file.
    env: { GROK_HOME: undefined, GROK_AUTH_PATH: findAuthFile(user) },
  };
};

/** Grok accepts each flag once. A system prompt of the user's leaves no place for rules, so our text is added to it. */
export const ambient: Host["ambient"] = ({ text, args }) => {
  const whole = takeFlag(args, ["--system-prompt-override", "--system-prompt"]);
  if (whole.values.length > 0)
    return {
      args: [validateArgument(`--system-prompt-override=${joinParagraphs(...whole.values, text)}`), ...whole.rest],
    };
  const { values, rest } = takeFlag(args, ["--rules", "--append-system-prompt"]);
  return { args: [validateArgument(`--rules=${joinParagraphs(text, ...values)}`), ...rest] };
};
