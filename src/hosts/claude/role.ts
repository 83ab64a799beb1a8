import { join, resolve } from "node:path";
import { InputError } from "../../util/errors.ts";
import type { User } from "../host.ts";
import {
  type Ambient,
  type AmbientSpec,
  paragraphs,
  type RoleHome,
  settingsWithout,
  sharing,
  takeFlag,
} from "../role.ts";
import { parseJsonc } from "../user.ts";
import { folder, stateFile } from "./login.ts";

const PROMPT = "system-prompt.md";
/** What spares the user a second onboarding and login. A refresh token is never in this file. */
const ACCOUNT = /^(hasCompletedOnboarding|theme|oauthAccount|primaryApiKey|customApiKeyResponses|mcpServers)$/;
/** A hook or an apiKeyHelper that the settings name by way of the home. */
const SCRIPT = /(?:~|HOME[}\\"]*)\/\.claude\/(hooks|scripts|bin|[\w-]+\.(?:sh|py|[cm]?js|ts))(?![\w.-])/g;

export function roleHome(user: User): RoleHome {
  const account = Object.entries(parseJsonc(user.read(stateFile(user)) ?? "")).filter(([key]) => ACCOUNT.test(key));
  const settings = user.read(join(folder(user), "settings.json"));
  const scripts = [...(settings ?? "").matchAll(SCRIPT)].map(([, path = ""]) => path);
  // The Keychain's item is named after the folder, unless that is the default.
  const isDefaultItem = process.platform === "darwin" && !user.env.CLAUDE_CONFIG_DIR;
  return {
    apart: [".claude", ".claude.json"],
    settings: {
      ".claude.json": account.length > 0 ? JSON.stringify(Object.fromEntries(account)) : null,
      ".claude/settings.json": settingsWithout(settings, ["enabledPlugins", "extraKnownMarketplaces"], parseJsonc),
    },
    links: sharing(".claude", join(user.home, ".claude"), scripts),
    env: {
      CLAUDE_CONFIG_DIR: undefined,
      // It reads and renews the login where it is. It would replace a link, and leave the user a spent token.
      CLAUDE_SECURESTORAGE_CONFIG_DIR:
        user.env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? (isDefaultItem ? undefined : folder(user)),
    },
  };
}

/** It takes one addition to its system prompt, so the command's own goes into ours. */
export function ambient({ text, folder: run, args, cwd, read }: AmbientSpec): Ambient {
  const inline = takeFlag(args, ["--append-system-prompt"]);
  const { values, rest } = takeFlag(inline.rest, ["--append-system-prompt-file"]);
  const file = values.at(-1);
  const theirs = file === undefined ? "" : read(resolve(cwd, file));
  if (theirs === null)
    throw new InputError({ place: "--append-system-prompt-file", message: `${file} cannot be read. Check the path.` });
  return {
    // With `=`, --add-dir does not swallow the prompt after it.
    args: [`--append-system-prompt-file=${join(run, PROMPT)}`, `--add-dir=${run}`, ...rest],
    files: { [PROMPT]: paragraphs(text, theirs, inline.values.at(-1)) },
  };
}
