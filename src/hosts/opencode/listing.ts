// How OpenCode (1.19.5) finds and lists skills, and which of the user's settings change that.
import { join } from "node:path";
import { type Fields, fields, isFields, mapValues, mergeFields, text } from "../../util/json.ts";
import { escapeRegExp } from "../../util/text.ts";
import type { Host, Listed } from "../host.ts";
import type { SkillTraits } from "../listing-rules.ts";
import { pickVariables } from "../login.ts";
import { parseJsonc, readSettings, type User } from "../user.ts";
import { findFolder } from "./login.ts";

const SHARED = [".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"];

export const traits: SkillTraits = {
  roots: { home: [".config/opencode/skills", ".config/opencode/skill", ...SHARED], project: SHARED },
  moved: (user) => ({ ".config/opencode": findFolder(user) }),
  depth: "everywhere",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    forgives: ["colon", "wrapped-colon", "tab"],
    requires: ["frontmatter", "name", "description"],
    fallback: null,
    types: { name: ["string"], description: ["string"] },
    otherEncodings: "garbled",
    hugeFiles: true,
  },
  limit: null,
  gatesOnPaths: false,
  placeholder: /\$\d+/,
  namesOnly: false,
  budget: null,
  entryCost: (name) => 2 * name.length + 130,
  overflow: "names",
  clash: { by: "name", winner: "any", tie: "first" },
  rivals: [],
  replaceable: ["customize-opencode"],
  // OpenCode's own plugins are JavaScript modules.
  plugins: null,
};

/** Each of these variables keeps OpenCode from reading the folders that match. */
const UNREAD_FOLDERS: Record<string, RegExp> = {
  OPENCODE_DISABLE_EXTERNAL_SKILLS: /\/\.(claude|agents)\/skills\//,
  OPENCODE_DISABLE_CLAUDE_CODE_SKILLS: /\/\.claude\/skills\//,
  OPENCODE_DISABLE_CLAUDE_CODE: /\/\.claude\/skills\//,
};

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const config = readMergedConfig(user, project);
  const agent = fields(fields(config.agent)[text(config.default_agent) || "build"]);
  const rules = [...listSkillRules(config), ...listSkillRules(agent)];
  // The last matching rule decides, so of two rules with one pattern only the later is kept.
  const skill = Object.fromEntries(
    rules.filter(([pattern], at) => rules.findLastIndex(([one]) => one === pattern) === at),
  );
  const env = pickVariables(user.env, new RegExp(`^(${Object.keys(UNREAD_FOLDERS).join("|")})$`));
  return {
    read: [],
    settings: rules.length > 0 ? { permission: { skill } } : {},
    env,
    findSwitch({ name, folder }) {
      if (rules.findLast(([pattern]) => matchesPattern(name, pattern))?.[1] === "deny")
        return { setting: "permission.skill" };
      const setting = Object.keys(env).find(
        (variable) => /^(1|true)$/i.test(env[variable] ?? "") && UNREAD_FOLDERS[variable]?.test(folder),
      );
      return setting ? { setting } : null;
    },
  };
};

/** Reads the user's configuration, merged in the order of 1.19.5. */
function readMergedConfig(user: User, project: string): Fields {
  const { OPENCODE_CONFIG: named, OPENCODE_CONFIG_DIR: extra, OPENCODE_CONFIG_CONTENT, OPENCODE_PERMISSION } = user.env;
  const listFiles = (folder: string): string[] => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const paths = [
    join(findFolder(user), "config.json"),
    ...listFiles(findFolder(user)),
    ...(named ? [named] : []),
    ...[project, join(project, ".opencode"), join(user.home, ".opencode"), ...(extra ? [extra] : [])].flatMap(
      listFiles,
    ),
  ];
  return [
    ...paths.map((path) => readSettings(user, path)),
    parseJsonc(OPENCODE_CONFIG_CONTENT ?? ""),
    { permission: parseJsonc(OPENCODE_PERMISSION ?? "") },
  ]
    .map((layer): Fields => ({ ...layer, permission: parseRules(layer.permission) }))
    .reduce(mergeFields);
}

/** A bare action, such as "deny", is a rule about everything. */
const parseRules = (value: unknown): Fields => (isFields(value) ? value : text(value) ? { "*": value } : {});

/** Lists the rules that apply to the skill tool, in order, each as a pattern of skills' names and an action. */
function listSkillRules({ tools, permission }: Fields): [pattern: string, action: unknown][] {
  const byTool = { ...mapValues(fields(tools), (isOn) => (isOn ? "allow" : "deny")), ...parseRules(permission) };
  return Object.entries(byTool).flatMap(([tool, rules]) =>
    matchesPattern("skill", tool) ? Object.entries(parseRules(rules)) : [],
  );
}

function matchesPattern(name: string, pattern: string): boolean {
  return new RegExp(`^${escapeRegExp(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`).test(name);
}

/** Neither the name nor the description is escaped. */
const ITEM = /^ {2}<skill>\n {4}<name>(.*)<\/name>\n {4}<description>([\s\S]*?)<\/description>\n {4}<location>/gm;

export function listed(request: string): Listed[] {
  // The listing ends the system message, after instruction files that might quote one.
  const [system = ""] = request.split("\f", 1);
  const start = system.lastIndexOf("\n<available_skills>\n");
  if (start < 0) return [];
  return [...system.slice(start).matchAll(ITEM)].map(([, name = "", description = ""]) => ({ name, description }));
}
