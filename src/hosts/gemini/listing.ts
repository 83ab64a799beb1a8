import { dirname, join } from "node:path";
import { type Fields, fields, list, merged, text } from "../../util/json.ts";
import { isWithin, realPath } from "../../util/paths.ts";
import type { Host, Listed, User } from "../host.ts";
import { type SkillTraits, YAML_FAULTS } from "../listing-rules.ts";
import { parseJsonc, pickSettings, readSettingsFiles } from "../user.ts";
import { homeOf, inGeminiFolder } from "./login.ts";

const SKILL = /<skill>\s*<name>(.*?)<\/name>\s*<description>(.*?)<\/description>\s*<location>/gs;

/** Nothing in the listing is escaped or cut. */
export function listed(request: string): Listed[] {
  const section = /^<available_skills>$(.*?)^<\/available_skills>/ms.exec(request)?.[1] ?? "";
  return [...section.matchAll(SKILL)].map(([, name = "", description = ""]) => ({ name, description }));
}

const ROOTS = [".agents/skills", ".gemini/skills"];

/** As 0.72.0 behaves. */
export const traits: SkillTraits = {
  roots: { home: ROOTS, project: ROOTS },
  moved: (user) => ({ ".gemini": inGeminiFolder(user), ".agents": join(homeOf(user), ".agents") }),
  trusts,
  depth: "flat",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    // Where YAML fails it, it picks out the name and the description line by line.
    forgives: [...YAML_FAULTS],
    requires: ["frontmatter", "name", "description"],
    fallback: null,
    types: {},
    otherEncodings: "decoded",
    hugeFiles: true,
  },
  limit: null,
  gatesOnPaths: false,
  placeholder: null,
  namesOnly: false,
  budget: null,
  entryCost: (name) => 2 * name.length + 130,
  overflow: "names",
  clash: { by: "name", winner: "project", tie: "last" },
  rivals: [],
  replaceable: ["antigravity-support", "skill-creator"],
  plugins: {
    manifests: ["gemini-extension.json"],
    marketplaces: [],
    needsManifest: true,
    rootSkill: false,
    followsLinks: true,
    refuses: [],
  },
};

function trusts({ home, env, read }: User, project: string): boolean {
  if (env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false") return false;
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
  const folder = join(env.GEMINI_CLI_HOME || home, ".gemini");
  const json = (path: string): Fields => parseJsonc(read(path) ?? "");
  if (fields(fields(json(join(folder, "settings.json")).security).folderTrust).enabled === false) return true;
  const [nearest] = Object.entries(json(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(folder, "trustedFolders.json")))
    .filter(([path, level]) => isWithin(realPath(project), realPath(level === "TRUST_PARENT" ? dirname(path) : path)))
    .sort(([a], [b]) => b.length - a.length);
  return nearest?.[1] === "TRUST_FOLDER" || nearest?.[1] === "TRUST_PARENT";
}

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const inProject = traits.trusts?.(user, project) ? [join(project, ".gemini/settings.json")] : [];
  const skills = readSettingsFiles(user, [inGeminiFolder(user, "settings.json"), ...inProject])
    .map((one) => pickSettings(fields(one.skills), /^(enabled|disabled)$/))
    .reduce(merged);
  return {
    read: [],
    settings: { skills },
    findSwitch({ name }) {
      if (skills.enabled === false) return { setting: "skills.enabled" };
      const isDisabled = list(skills.disabled).some((one) => text(one).toLowerCase() === name.toLowerCase());
      return isDisabled ? { setting: "skills.disabled" } : null;
    },
  };
};
