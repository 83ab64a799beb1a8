// How Claude Code (2.1.358) finds and lists skills, and which of the user's settings change that.
import { basename, join } from "node:path";
import { fields, list, mergeFields, text } from "../../util/json.ts";
import type { Host, Listed } from "../host.ts";
import type { SkillTraits } from "../listing-rules.ts";
import { pickSettings } from "../user.ts";
import { findFolder, readConfig, readProjectConfigs } from "./login.ts";

export const traits: SkillTraits = {
  roots: { home: [".claude/skills"], project: [".claude/skills"] },
  moved: (user) => ({ ".claude": findFolder(user) }),
  depth: "flat",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    forgives: ["colon", "indicator", "asterisk", "duplicate-key", "tab"],
    requires: [],
    fallback: "line",
    types: {},
    otherEncodings: "garbled",
    hugeFiles: false,
  },
  limit: { most: 1536, unit: "characters", beyond: "cut" },
  addition: "when_to_use",
  gatesOnPaths: true,
  // Claude Code leaves $1.50 and awk's '{print $1}' alone.
  placeholder: /\$\d+(?![\w}]|[.,]\d)/,
  namesOnly: false,
  // The default model's budget is 30,000, of which the built-in skills take 6,500.
  budget: 23_500,
  entryCost: (name) => name.length + 5,
  overflow: "names",
  clash: { by: "folder", winner: "home", tie: "first" },
  rivals: [],
  replaceable: [
    "claude-api",
    "code-review",
    "dataviz",
    "fewer-permission-prompts",
    "init",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "run",
    "security-review",
    "simplify",
    "update-config",
    "workflow-authoring",
  ],
  plugins: {
    manifests: [".claude-plugin/plugin.json"],
    marketplaces: [".claude-plugin/marketplace.json"],
    mistakenFolders: [".claude-plugin/skills"],
    needsManifest: false,
    offeredManifests: ["plugin.json"],
    addsSkillPaths: true,
    prefixesNames: true,
    rootSkill: true,
    followsLinks: true,
    refuses: ["undotted-path", "agents-folder"],
    inRoots: true,
    cache: (user, { marketplace, name, version }) =>
      join(findFolder(user), "plugins/cache", marketplace, name, version),
  },
};

/** The user's hooks and `env` are never copied: hooks would run, and `env` could send the request elsewhere. */
const KEYS = /^(enabledPlugins|extraKnownMarketplaces|disableBundledSkills|skill[A-Z]\w*|model)$/;
/** A project may be a stranger's, so it does not get to name plugins. */
const PROJECT_KEYS = /^(disableBundledSkills|skill[A-Z]\w*)$/;

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const marketplaces = readConfig(user, "plugins/known_marketplaces.json");
  const own = readConfig(user);
  const inProject = readProjectConfigs(user, project);
  // A marketplace that was added from a folder is read from there.
  const folders = Object.values(marketplaces).flatMap((known) => text(fields(known).installLocation) || []);
  const settings = inProject.map((one) => pickSettings(one, PROJECT_KEYS)).reduce(mergeFields, pickSettings(own, KEYS));
  const deny = [own, ...inProject]
    .flatMap(({ permissions }) => list(fields(permissions).deny))
    .filter((rule) => /^Skill\b/.test(text(rule)));
  return {
    read: [join(findFolder(user), "plugins"), join(findFolder(user), "commands"), ...folders],
    settings: { ...settings, permissions: { deny } },
    findSwitch({ name, folder: path }) {
      if (deny.includes("Skill")) return { setting: "permissions.deny" };
      const override = text(fields(settings.skillOverrides)[name.includes(":") ? name : basename(path)]);
      const isSet = ["off", "user-invocable-only", "name-only"].includes(override);
      return isSet ? { setting: "skillOverrides", keepsName: override === "name-only" } : null;
    },
  };
};

const HEADING = "The following skills are available for use with the Skill tool:";

/** Matches `- name: description` and `- folder (name): description`, or `- name` once the budget is spent. */
const ITEM = /^- (\S+?|[\w .-]+?)(?: \([^)\n]*\))?(?:: (.*))?$/;

export function listed(request: string): Listed[] {
  const start = request.indexOf(HEADING);
  if (start < 0) return [];
  const section = request.slice(start + HEADING.length).split(/\n<\/system-reminder>|\f/, 1)[0] ?? "";
  const skills: Listed[] = [];
  let isAfterBlank = false;
  for (const line of section.trim().split("\n")) {
    const [, name, description] = ITEM.exec(line) ?? [];
    const last = skills.at(-1);
    if (name) skills.push({ name, description: description ?? null });
    // A description may run over several lines; a heading after a blank line is the next section.
    else if (isAfterBlank && /^(#|Available agent types)/.test(line)) break;
    else if (last?.description) last.description += `\n${line}`;
    isAfterBlank = line === "";
  }
  return skills;
}
