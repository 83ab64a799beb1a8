import { dirname, join } from "node:path";
import { parse } from "smol-toml";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import type { Fields } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { isWithin } from "../../util/paths.ts";
import type { Launch, OwnHome, User } from "../host.ts";
import { authFile, grokHome } from "./login.ts";

// Grok takes hooks and models only from its folder. So even with `home: own` a run has a folder of its own, which
// mirrors the user's. Only the login stays where it is, for Grok to renew there.

const FOLDERS = ["skills", "commands", "rules", "agents", "hooks", "plugins"];
const FILES = ["AGENTS.md", "trusted-plugins", "managed_config.toml", "requirements.toml"];
/** Under the home itself: Grok reads other hosts' skills and instructions too. */
const SHARED_FOLDERS = [".agents/skills", ".claude/skills", ".claude/rules", ".cursor/skills"];
const SHARED_FILES = [".claude/CLAUDE.md"];
/** It names the installed plugins by their absolute paths. */
const REGISTRY = "installed-plugins/registry.json";

export function ownHome(user: User): OwnHome {
  const inFolder = (...names: string[]): string[] => names.map((name) => join(grokHome(user), name));
  const inHome = [...SHARED_FOLDERS, ...SHARED_FILES].map((path) => join(user.home, path));
  // A renewal replaces the file, so its folder must be writable. The whole home is never opened for that.
  const authFolder = dirname(authFile(user));
  return {
    write: distinct([grokHome(user), ...(isWithin(user.home, authFolder) ? [] : [authFolder])]),
    settings: [...inFolder("config.toml", "AGENTS.md", ...FOLDERS), ...inHome],
    state: inFolder("bin", "downloads", "installed-plugins", "managed_config.toml", "requirements.toml"),
    history: inFolder("sessions"),
    logins: [authFile(user), ...inFolder("config.toml")],
  };
}

export interface Mirror extends Required<Pick<Launch, "files" | "links">> {
  config: Fields;
}

export function mirrorOf(user: User | null): Mirror {
  if (!user) return { config: {}, files: {}, links: [] };
  const pairs = (own: string[], shared: string[]): Mirror["links"] => [
    ...own.map((name) => ({ from: join(grokHome(user), name), into: `.grok/${name}` })),
    ...shared.map((path) => ({ from: join(user.home, path), into: path })),
  ];
  const files = pairs([...FILES, REGISTRY], SHARED_FILES).flatMap(({ from, into }) => {
    const content = user.read(from);
    return content === null ? [] : [[into, content]];
  });
  return {
    config: configOf(user),
    files: Object.fromEntries(files),
    links: pairs(FOLDERS, SHARED_FOLDERS),
  };
}

/** Grok gets only our copy, so it could not say itself what is wrong with the user's. */
function configOf(user: User): Fields {
  const path = join(grokHome(user), "config.toml");
  try {
    return parse(user.read(path) ?? "");
  } catch (error) {
    throw new BlockedError(`${path} cannot be read: ${errorMessage(error)}\nMend it, or run without home: own.`);
  }
}

/** Only what tells it how to reach its model. */
export function bareMirrorOf(user: User | null): Mirror {
  const { config, files } = mirrorOf(user);
  const kept = Object.entries(config).filter(([key]) =>
    /^(models?|model_providers|endpoints|auth\w*|grok_com_config)$/.test(key),
  );
  const managed = Object.entries(files).filter(([path]) => path.endsWith(".toml"));
  return { config: Object.fromEntries(kept), files: Object.fromEntries(managed), links: [] };
}
