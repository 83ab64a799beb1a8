import { join } from "node:path";
import { type Fields, fields, list, text } from "../../util/json.ts";
import { expandHome, isWithin, realPath } from "../../util/paths.ts";
import type { Host, Listed, User } from "../host.ts";
import { type SkillTraits, YAML_FAULTS } from "../listing-rules.ts";
import { parseToml, readSettingsFiles } from "../user.ts";
import { grokHome } from "./login.ts";

const ROOTS = [".grok/skills", ".agents/skills", ".claude/skills", ".cursor/skills"];

/** As 1.0.41 behaves. */
export const traits: SkillTraits = {
  roots: { home: ROOTS, project: ROOTS },
  moved: (user) => ({ ".grok": grokHome(user) }),
  trusts,
  depth: "everywhere",
  linkedFile: true,
  parser: {
    skips: ["blank-lines"],
    forgives: [...YAML_FAULTS],
    firstLineOnly: true,
    requires: [],
    fallback: "paragraph",
    types: {},
    names: /^.{0,64}$/su,
    otherEncodings: "dropped",
    hugeFiles: true,
  },
  limit: { most: 400, unit: "bytes", beyond: "cut" },
  gatesOnPaths: true,
  placeholder: /\$\d(?!\d)/,
  namesOnly: false,
  // Two bytes for each token of a context of 200,000.
  budget: 400_000,
  entryCost: (name) => 2 * name.length + 60,
  overflow: "shortened",
  clash: { by: "name", winner: "project", tie: "renamed" },
  rivals: [],
  replaceable: [],
  plugins: {
    manifests: [".grok-plugin/plugin.json", ".claude-plugin/plugin.json"],
    marketplaces: [],
    needsManifest: false,
    rootSkill: false,
    followsLinks: true,
    refuses: ["author-text"],
  },
};

function trusts(user: User, project: string): boolean {
  const read = (name: string): Fields => parseToml(user.read(join(grokHome(user), name)) ?? "");
  const asks = user.env.GROK_FOLDER_TRUST ?? String(fields(read("config.toml").folder_trust).enabled);
  if (asks === "0" || asks === "false") return true;
  const [nearest] = Object.entries(fields(read("trusted_folders.toml").folders))
    .filter(([folder]) => isWithin(realPath(project), realPath(folder)))
    .sort(([a], [b]) => b.length - a.length);
  return fields(nearest?.[1]).trusted === true;
}

/** The other tools whose folders of skills it reads, unless it is told not to. */
const VENDORS = ["claude", "cursor"];

export const installedSetUp: Host["installedSetUp"] = (user) => {
  const [{ skills, compat } = {}] = readSettingsFiles(user, [join(grokHome(user), "config.toml")]);
  const disabled = list(fields(skills).disabled);
  const ignore = list(fields(skills).ignore).map((path) => realPath(expandHome(text(path), user.home)));
  const variableOf = (vendor: string): string => `GROK_${vendor.toUpperCase()}_SKILLS_ENABLED`;
  const unread = VENDORS.filter((vendor) =>
    /^(false|0)$/i.test(user.env[variableOf(vendor)] || String(fields(fields(compat)[vendor]).skills)),
  );
  return {
    read: [],
    settings: {
      skills: { disabled, ignore },
      compat: Object.fromEntries(unread.map((vendor) => [vendor, { skills: false }])),
    },
    findSwitch({ name, folder }) {
      if (disabled.includes(name)) return { setting: "skills.disabled" };
      if (ignore.some((path) => isWithin(realPath(join(folder, "SKILL.md")), path)))
        return { setting: "skills.ignore" };
      const vendor = unread.find((one) => folder.includes(`/.${one}/skills/`));
      if (!vendor) return null;
      return { setting: user.env[variableOf(vendor)] ? variableOf(vendor) : `compat.${vendor}.skills` };
    },
  };
};

const SECTION =
  /The following skills are available for use:\n(.*?)(?:\n\nThe following \w+ are available|\n\.\.\. and \d+ more|\n<\/system-reminder>|\f|$)/s;

/** `- name: description`, perhaps a `Use when:` line, and an `Absolute path:` line; past the budget, only `- name`. */
export function listed(request: string): Listed[] {
  const section = SECTION.exec(request)?.[1] ?? "";
  const described = [...section.matchAll(/^- (\S+): (.*?)\n {2}Absolute path: /gms)];
  if (described.length === 0)
    return [...section.matchAll(/^- (\S+)$/gm)].map(([, name = ""]) => ({ name, description: null }));
  return described.map(([, name = "", description = ""]) => {
    const parts = description.split(/(?:^|\n {2})Use when: /).filter(Boolean);
    return { name, description, parts };
  });
}
