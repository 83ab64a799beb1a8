// How Gemini CLI (0.72.0) finds and lists skills, and which of the user's settings change that.
import { dirname, join } from "node:path";
import { fields, list, mergeFields, text } from "../../util/json.ts";
import { isWithin, realPath } from "../../util/paths.ts";
import type { Host, Listed } from "../host.ts";
import { type SkillTraits, YAML_FAULTS } from "../listing-rules.ts";
import { parseJsonc, pickSettings, readSettings, type User } from "../user.ts";
import { findFolder, findHome, readConfig } from "./login.ts";

const ROOTS = [".agents/skills", ".gemini/skills"];

export const traits: SkillTraits = {
  roots: { home: ROOTS, project: ROOTS },
  moved: (user) => ({ ".gemini": findFolder(user), ".agents": join(findHome(user), ".agents") }),
  trusts,
  depth: "flat",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    // When the YAML does not parse, Gemini CLI picks out the name and the description line by line.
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

function trusts(user: User, project: string): boolean {
  const { env, read } = user;
  if (env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false") return false;
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
  if (fields(fields(readConfig(user).security).folderTrust).enabled === false) return true;
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || findFolder(user, "trustedFolders.json");
  const [nearest] = Object.entries(parseJsonc(read(file) ?? ""))
    .filter(([path, level]) => isWithin(realPath(project), realPath(level === "TRUST_PARENT" ? dirname(path) : path)))
    .sort(([a], [b]) => b.length - a.length);
  return nearest?.[1] === "TRUST_FOLDER" || nearest?.[1] === "TRUST_PARENT";
}

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const inProject = trusts(user, project) ? [readSettings(user, join(project, ".gemini/settings.json"))] : [];
  const skills = [readConfig(user), ...inProject]
    .map((one) => pickSettings(fields(one.skills), /^(enabled|disabled)$/))
    .reduce(mergeFields);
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

const SKILL = /<skill>\s*<name>(.*?)<\/name>\s*<description>(.*?)<\/description>\s*<location>/gs;

/** Gemini CLI neither escapes nor cuts anything in the listing. */
export function listed(request: string): Listed[] {
  const section = /^<available_skills>$(.*?)^<\/available_skills>/ms.exec(request)?.[1] ?? "";
  return [...section.matchAll(SKILL)].map(([, name = "", description = ""]) => ({ name, description }));
}
