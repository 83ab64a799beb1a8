import { join } from "node:path";
import { stringify } from "smol-toml";
import { text } from "../../util/json.ts";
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
import { codexHome } from "./login.ts";

const KEY = "developer_instructions";

const profileFiles = (args: readonly string[]): string[] =>
  takeFlag(args, ["--profile", "-p"]).values.flatMap((name) => (/^[\w.-]+$/.test(name) ? `${name}.config.toml` : []));

export function roleHome(user: User, args: readonly string[]): RoleHome {
  const own = codexHome(user);
  const settings = ["config.toml", ...profileFiles(args)].map((name) => [
    `.codex/${name}`,
    settingsWithout(user.read(join(own, name)), ["plugins", "marketplaces"], parseToml, stringify),
  ]);
  return {
    apart: [".codex"],
    settings: Object.fromEntries(settings),
    links: sharing(".codex", own, [".env", "rules", "hooks.json"]),
    // It renews through the link, under a lock beside the user's file (0.177.3).
    logins: sharing(".codex", own, ["auth.json"]),
    env: { CODEX_HOME: undefined },
  };
}

/** The flag takes the place of the user's own developer instructions, so those go into it. */
export function ambient(spec: AmbientSpec): Ambient {
  const { values, rest } = takeFlag(spec.args, ["--config", "-c"], (value) => value.split("=")[0]?.trim() === KEY);
  const saved = ["config.toml", ...profileFiles(rest)].map(
    (name) => parseToml(spec.read(join(codexHome(spec), name)) ?? "")[KEY],
  );
  // A value that is not TOML is taken as it is.
  const given = values.map((value) => parseToml(value)[KEY] ?? value.slice(value.indexOf("=") + 1));
  const theirs = text([...saved, ...given].findLast((value) => value !== undefined));
  const setting = stringify({ [KEY]: paragraphs(spec.text, theirs) })
    .trim()
    .replace(" = ", "=");
  return { args: ["-c", promptArgument(setting), ...rest] };
}
