// Sets Claude Code up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join, resolve } from "node:path";
import { InputError } from "../../util/errors.ts";
import type { Host } from "../host.ts";
import { joinParagraphs, omitSettings, shareFiles, takeFlag } from "../role.ts";
import { parseJsonc, pickSettings, readSettings } from "../user.ts";
import { findFolder, findStateFile } from "./login.ts";

const PROMPT = "system-prompt.md";
/** The keys of .claude.json that spare the user a second onboarding and login. That file holds no refresh token. */
const ACCOUNT = /^(hasCompletedOnboarding|theme|oauthAccount|primaryApiKey|customApiKeyResponses|mcpServers)$/;
/** Matches the script of a hook or an apiKeyHelper that the settings name by a path under the home. */
const SCRIPT = /(?:~|HOME[}\\"]*)\/\.claude\/(hooks|scripts|bin|[\w-]+\.(?:sh|py|[cm]?js|ts))(?![\w.-])/g;

export const roleHome: Host["roleHome"] = (user) => {
  const account = pickSettings(readSettings(user, findStateFile(user)), ACCOUNT);
  const settings = user.read(join(findFolder(user), "settings.json"));
  const scripts = [...(settings ?? "").matchAll(SCRIPT)].map(([, path = ""]) => path);
  // The Keychain's item is named after the folder, unless that is the default.
  const isDefaultItem = process.platform === "darwin" && !user.env.CLAUDE_CONFIG_DIR;
  return {
    apart: [".claude", ".claude.json"],
    settings: {
      ".claude.json": Object.keys(account).length > 0 ? JSON.stringify(account) : null,
      ".claude/settings.json": omitSettings(settings, ["enabledPlugins", "extraKnownMarketplaces"], parseJsonc),
    },
    links: shareFiles(".claude", join(user.home, ".claude"), scripts),
    env: {
      CLAUDE_CONFIG_DIR: undefined,
      // Claude Code renews the login in place. Given a link, it would replace it and leave the user a spent token.
      CLAUDE_SECURESTORAGE_CONFIG_DIR:
        user.env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? (isDefaultItem ? undefined : findFolder(user)),
    },
  };
};

/** Claude Code accepts one addition to its system prompt, so the command's own addition is merged into ours. */
export const ambient: Host["ambient"] = ({ text, folder: run, args, cwd, read }) => {
  const inline = takeFlag(args, ["--append-system-prompt"]);
  const { values, rest } = takeFlag(inline.rest, ["--append-system-prompt-file"]);
  const file = values.at(-1);
  const theirs = file === undefined ? "" : read(resolve(cwd, file));
  if (theirs === null)
    throw new InputError({ place: "--append-system-prompt-file", message: `${file} cannot be read. Check the path.` });
  return {
    // With `=`, --add-dir does not swallow the prompt after it.
    args: [`--append-system-prompt-file=${join(run, PROMPT)}`, `--add-dir=${run}`, ...rest],
    files: { [PROMPT]: joinParagraphs(text, theirs, inline.values.at(-1)) },
  };
};
