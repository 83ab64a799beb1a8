// Sets pi up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join } from "node:path";
import type { Host } from "../host.ts";
import { omitSettings, shareFiles, takeFlag } from "../role.ts";
import { parseJsonc } from "../user.ts";
import { trusts } from "./listing.ts";
import { FOLDER, findFolder } from "./login.ts";

const APPEND = "--append-system-prompt";

export const roleHome: Host["roleHome"] = (user) => {
  const own = findFolder(user);
  const settings = omitSettings(user.read(join(own, "settings.json")), ["skills", "packages"], parseJsonc);
  return {
    apart: [".pi"],
    settings: { [`${FOLDER}/settings.json`]: settings },
    links: shareFiles(FOLDER, own, [
      "models.json",
      "mcp.json",
      "trust.json",
      "keybindings.json",
      "extensions",
      "themes",
    ]),
    logins: shareFiles(FOLDER, own, ["auth.json", "mcp-auth.json"]),
    env: { PI_CODING_AGENT_DIR: undefined },
  };
};

export const ambient: Host["ambient"] = (spec) => {
  const { text, folder, args, cwd, read } = spec;
  // pi knows a subcommand only as the first argument, and gives it no prompt.
  if (/^(install|remove|uninstall|update|list|config|auth|mcp)$/.test(args[0] ?? "")) return { args: [...args] };
  const { values, rest } = takeFlag(args, [APPEND]);
  // With this flag pi does not look for APPEND_SYSTEM.md, so the file that it would have read is named too.
  const has = (...flags: string[]): boolean => flags.some((flag) => args.includes(flag));
  const isTrusted = !has("--no-approve", "-na") && (has("--approve", "-a") || trusts(spec, cwd));
  const usual = [...(isTrusted ? [join(cwd, ".pi")] : []), findFolder(spec)].map((at) => join(at, "APPEND_SYSTEM.md"));
  const theirs = values.length > 0 ? values : usual.filter((path) => read(path) !== null).slice(0, 1);
  const flags = [...theirs, join(folder, "instructions.md")].flatMap((value) => [APPEND, value]);
  return { args: [...flags, ...rest], files: { "instructions.md": text } };
};
