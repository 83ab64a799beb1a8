import { join } from "node:path";
import { stringify } from "smol-toml";
import type { User } from "../host.ts";
import {
  type Ambient,
  type AmbientSpec,
  paragraphs,
  promptArgument,
  type RoleHome,
  settingsWithout,
  sharing,
  takeFlag,
} from "../role.ts";
import { parseToml } from "../user.ts";
import { authFile, grokHome } from "./login.ts";

/** Without `bin`, npm's launcher unpacks the program again. */
const SHARED = ["bin", "hooks", "trusted_folders.toml", "managed_config.toml", "requirements.toml", "sandbox.toml"];

export function roleHome(user: User): RoleHome {
  const config = user.read(join(grokHome(user), "config.toml"));
  return {
    apart: [".grok", ".cursor/skills"],
    settings: { ".grok/config.toml": settingsWithout(config, ["skills", "plugins"], parseToml, stringify) },
    links: sharing(".grok", grokHome(user), SHARED),
    // It reads and renews the login where it is.
    env: { GROK_HOME: undefined, GROK_AUTH_PATH: authFile(user) },
  };
}

/** It takes each flag once, and a system prompt of the user's leaves no place for rules. */
export function ambient({ text, args }: AmbientSpec): Ambient {
  const whole = takeFlag(args, ["--system-prompt-override", "--system-prompt"]);
  if (whole.values.length > 0)
    return { args: [promptArgument(`--system-prompt-override=${paragraphs(...whole.values, text)}`), ...whole.rest] };
  const { values, rest } = takeFlag(args, ["--rules", "--append-system-prompt"]);
  return { args: [promptArgument(`--rules=${paragraphs(text, ...values)}`), ...rest] };
}
