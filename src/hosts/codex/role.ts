// Sets Codex up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join } from "node:path";
import { stringify } from "smol-toml";
import { text } from "../../util/json.ts";
import type { Host } from "../host.ts";
import { joinParagraphs, omitSettings, shareFiles, takeFlag, validateArgument } from "../role.ts";
import { parseToml } from "../user.ts";
import { findFolder, readConfig } from "./login.ts";

const KEY = "developer_instructions";

const listProfileFiles = (args: readonly string[]): string[] =>
  takeFlag(args, ["--profile", "-p"]).values.flatMap((name) => (/^[\w.-]+$/.test(name) ? `${name}.config.toml` : []));

export const roleHome: Host["roleHome"] = (user, args) => {
  const own = findFolder(user);
  const settings = ["config.toml", ...listProfileFiles(args)].map((name) => [
    `.codex/${name}`,
    omitSettings(user.read(join(own, name)), ["plugins", "marketplaces"], parseToml, stringify),
  ]);
  return {
    apart: [".codex"],
    settings: Object.fromEntries(settings),
    links: shareFiles(".codex", own, [".env", "rules", "hooks.json"]),
    // Codex (0.177.3) renews the login through the link, under a lock beside the user's file.
    logins: shareFiles(".codex", own, ["auth.json"]),
    env: { CODEX_HOME: undefined },
  };
};

/** The flag replaces the user's own developer instructions, so those are merged into ours. */
export const ambient: Host["ambient"] = (spec) => {
  const { values, rest } = takeFlag(spec.args, ["--config", "-c"], (value) => value.split("=")[0]?.trim() === KEY);
  const saved = ["config.toml", ...listProfileFiles(rest)].map((name) => readConfig(spec, name)[KEY]);
  // Codex takes a value that is not valid TOML as plain text.
  const given = values.map((value) => parseToml(value)[KEY] ?? value.slice(value.indexOf("=") + 1));
  const theirs = text([...saved, ...given].findLast((value) => value !== undefined));
  const setting = stringify({ [KEY]: joinParagraphs(spec.text, theirs) })
    .trim()
    .replace(" = ", "=");
  return { args: ["-c", validateArgument(setting), ...rest] };
};
