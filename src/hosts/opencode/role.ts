// Sets OpenCode up for `skill launch`: its files in a role's home, and the ambient skills in its prompt.
import { join } from "node:path";
import { mergeFields } from "../../util/json.ts";
import type { Host } from "../host.ts";
import { omitSettings } from "../role.ts";
import { parseJsonc } from "../user.ts";
import { CONFIG_FILES, findDataHome, findFolder, SKILLS } from "./login.ts";

const FOLDER = ".config/opencode";
const PROMPT = "instructions.md";

/** OpenCode's login is in the data folder, which a role's home shares with the user's. */
export const roleHome: Host["roleHome"] = (user) => {
  const { OPENCODE_CONFIG_DIR: extra, OPENCODE_CONFIG: named } = user.env;
  const settings = CONFIG_FILES.map((name) => [
    `${FOLDER}/${name}`,
    omitSettings(user.read(join(findFolder(user), name)), ["skills"], parseJsonc),
  ]);
  const extraFile = extra && CONFIG_FILES.map((name) => join(extra, name)).find((path) => user.read(path) !== null);
  return {
    apart: [
      ...SKILLS.map((name) => `.opencode/${name}`),
      ...[...SKILLS, ...CONFIG_FILES, "AGENTS.md"].map((name) => `${FOLDER}/${name}`),
    ],
    settings: Object.fromEntries(settings),
    env: {
      XDG_DATA_HOME: findDataHome(user),
      OPENCODE_CONFIG_DIR: undefined,
      OPENCODE_CONFIG: named || extraFile || undefined,
    },
  };
};

export const ambient: Host["ambient"] = ({ text, folder, args, env }) => {
  const ours = {
    instructions: [join(folder, PROMPT)],
    // The key ends in `*`, since the plain name would replace the user's own rule for outside folders.
    permission: { "external_directory*": { [join(folder, "*")]: "allow" } },
  };
  const theirs = parseJsonc(env.OPENCODE_CONFIG_CONTENT ?? "");
  const all = typeof theirs.permission === "string" ? { permission: { "*": theirs.permission } } : {};
  return {
    args: [...args],
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(mergeFields({ ...theirs, ...all }, ours)) },
    files: { [PROMPT]: text },
  };
};
