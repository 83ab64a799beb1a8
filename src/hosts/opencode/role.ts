import { join } from "node:path";
import { merged } from "../../util/json.ts";
import type { User } from "../host.ts";
import { type Ambient, type AmbientSpec, type RoleHome, settingsWithout } from "../role.ts";
import { parseJsonc } from "../user.ts";
import { dataHome } from "./login.ts";
import { CONFIG_FILES, configFolder, SKILLS } from "./own-home.ts";

const FOLDER = ".config/opencode";
const PROMPT = "instructions.md";

/** Its login is in the data folder, which a role's home shares with the user's. */
export function roleHome(user: User): RoleHome {
  const { OPENCODE_CONFIG_DIR: extra, OPENCODE_CONFIG: named } = user.env;
  const settings = CONFIG_FILES.map((name) => [
    `${FOLDER}/${name}`,
    settingsWithout(user.read(join(configFolder(user), name)), ["skills"], parseJsonc),
  ]);
  const extraFile = extra && CONFIG_FILES.map((name) => join(extra, name)).find((path) => user.read(path) !== null);
  return {
    apart: [
      ...SKILLS.map((name) => `.opencode/${name}`),
      ...[...SKILLS, ...CONFIG_FILES, "AGENTS.md"].map((name) => `${FOLDER}/${name}`),
    ],
    settings: Object.fromEntries(settings),
    env: {
      XDG_DATA_HOME: dataHome(user),
      OPENCODE_CONFIG_DIR: undefined,
      OPENCODE_CONFIG: named || extraFile || undefined,
    },
  };
}

export function ambient({ text, folder, args, env }: AmbientSpec): Ambient {
  const ours = {
    instructions: [join(folder, PROMPT)],
    // The name is a pattern. Spelled plainly, it would replace the user's own rule for outside folders.
    permission: { "external_directory*": { [join(folder, "*")]: "allow" } },
  };
  const theirs = parseJsonc(env.OPENCODE_CONFIG_CONTENT ?? "");
  const all = typeof theirs.permission === "string" ? { permission: { "*": theirs.permission } } : {};
  return {
    args: [...args],
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(merged({ ...theirs, ...all }, ours)) },
    files: { [PROMPT]: text },
  };
}
