import { join } from "node:path";
import { type Fields, fields, isFields, mapValues, merged, text } from "../../util/json.ts";
import { literally } from "../../util/text.ts";
import type { Host, Listed, User } from "../host.ts";
import { variablesLike } from "../launching.ts";
import type { SkillTraits } from "../listing-rules.ts";
import { parseJsonc, readSettingsFiles } from "../user.ts";
import { configFolder } from "./own-home.ts";

const SHARED = [".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"];

/** As 1.19.5 behaves. */
export const traits: SkillTraits = {
  roots: { home: [".config/opencode/skills", ".config/opencode/skill", ...SHARED], project: SHARED },
  moved: (user) => ({ ".config/opencode": configFolder(user) }),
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
  // Its plugins are JavaScript modules.
  plugins: null,
};

/** Each of these variables keeps it from reading such folders. */
const UNREAD_FOLDERS: Record<string, RegExp> = {
  OPENCODE_DISABLE_EXTERNAL_SKILLS: /\/\.(claude|agents)\/skills\//,
  OPENCODE_DISABLE_CLAUDE_CODE_SKILLS: /\/\.claude\/skills\//,
  OPENCODE_DISABLE_CLAUDE_CODE: /\/\.claude\/skills\//,
};

export const installedSetUp: Host["installedSetUp"] = (user, project) => {
  const config = readConfig(user, project);
  const agent = fields(fields(config.agent)[text(config.default_agent) || "build"]);
  const rules = [...listSkillRules(config), ...listSkillRules(agent)];
  // The last rule that fits decides, so of two rules with one pattern the later keeps its place.
  const skill = Object.fromEntries(
    rules.filter(([pattern], at) => rules.findLastIndex(([one]) => one === pattern) === at),
  );
  const env = variablesLike(user.env, new RegExp(`^(${Object.keys(UNREAD_FOLDERS).join("|")})$`));
  return {
    read: [],
    settings: rules.length > 0 ? { permission: { skill } } : {},
    env,
    findSwitch({ name, folder }) {
      if (rules.findLast(([pattern]) => fits(name, pattern))?.[1] === "deny") return { setting: "permission.skill" };
      const setting = Object.keys(env).find(
        (variable) => /^(1|true)$/i.test(env[variable] ?? "") && UNREAD_FOLDERS[variable]?.test(folder),
      );
      return setting ? { setting } : null;
    },
  };
};

/** Its configuration, merged in the order of 1.19.5. */
function readConfig(user: User, project: string): Fields {
  const { OPENCODE_CONFIG: named, OPENCODE_CONFIG_DIR: extra, OPENCODE_CONFIG_CONTENT, OPENCODE_PERMISSION } = user.env;
  const filesIn = (folder: string): string[] => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const paths = [
    join(configFolder(user), "config.json"),
    ...filesIn(configFolder(user)),
    ...(named ? [named] : []),
    ...[project, join(project, ".opencode"), join(user.home, ".opencode"), ...(extra ? [extra] : [])].flatMap(filesIn),
  ];
  return [
    ...readSettingsFiles(user, paths),
    parseJsonc(OPENCODE_CONFIG_CONTENT ?? ""),
    { permission: parseJsonc(OPENCODE_PERMISSION ?? "") },
  ]
    .map((layer): Fields => ({ ...layer, permission: asRules(layer.permission) }))
    .reduce(merged);
}

/** A bare action, such as "deny", is a rule about everything. */
const asRules = (value: unknown): Fields => (isFields(value) ? value : text(value) ? { "*": value } : {});

/** The rules that apply to its skill tool, in order, each as a pattern of skills' names and an action. */
function listSkillRules({ tools, permission }: Fields): [pattern: string, action: unknown][] {
  const byTool = { ...mapValues(fields(tools), (isOn) => (isOn ? "allow" : "deny")), ...asRules(permission) };
  return Object.entries(byTool).flatMap(([tool, rules]) => (fits("skill", tool) ? Object.entries(asRules(rules)) : []));
}

function fits(name: string, pattern: string): boolean {
  return new RegExp(`^${literally(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`).test(name);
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
