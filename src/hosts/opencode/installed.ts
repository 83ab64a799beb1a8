import { join } from "node:path";
import { type Fields, fields, isFields, mapValues, merged, text } from "../../model/json.ts";
import { literally } from "../../model/text.ts";
import { parseJsonc } from "../formats.ts";
import type { Host, User } from "../host.ts";
import { readSettingsFiles } from "../installed.ts";
import { variablesLike } from "../variables.ts";
import { configFolder } from "./own-home.ts";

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
