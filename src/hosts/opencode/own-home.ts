import { join } from "node:path";
import { fields, text } from "../../util/json.ts";
import type { Launch, Login, OwnHome, Route, User } from "../host.ts";
import { parseJsonc } from "../user.ts";
import { authFile, dataHome, providersOf } from "./login.ts";

export const configFolder = (user: User): string =>
  join(user.env.XDG_CONFIG_HOME || join(user.home, ".config"), "opencode");
const cacheFolder = (user: User): string => join(user.env.XDG_CACHE_HOME || join(user.home, ".cache"), "opencode");
const under = (folder: string, names: readonly string[]): string[] => names.map((name) => join(folder, name));

export const CONFIG_FILES = ["opencode.json", "opencode.jsonc", "config.json"];
export const SKILLS = ["skills", "skill"];
const PARTS = ["agent", "command", "mode", "plugin", "tool"].flatMap((name) => [name, `${name}s`]);

const skillFolders = (user: User): string[] => [
  ...under(configFolder(user), SKILLS),
  ...under(user.home, [".agents/skills", ".claude/skills", ...under(".opencode", SKILLS)]),
];

export function ownHome(user: User): OwnHome {
  const data = join(dataHome(user), "opencode");
  return {
    // The cache holds the plugins that it has installed.
    write: [data, cacheFolder(user)],
    settings: [
      ...under(configFolder(user), [...CONFIG_FILES, "AGENTS.md", ...PARTS]),
      ...skillFolders(user),
      join(user.home, ".claude/CLAUDE.md"),
    ],
    state: [configFolder(user)],
    history: under(data, ["storage", "snapshot", "tool-output", "log"]),
    logins: [authFile(user), join(data, "mcp-auth.json"), ...under(configFolder(user), CONFIG_FILES)],
  };
}

export interface OwnSetUp extends Pick<Launch, "env" | "files" | "links"> {
  /** Whether the user's folder has the plugin library installed. */
  hasLibrary: boolean;
}

/** The run keeps its own HOME, which holds the arm's skills, and the user's set-up is linked into it. */
export function ownSetUp(user: User, scripted: boolean): OwnSetUp {
  const state = join(user.env.XDG_STATE_HOME || join(user.home, ".local/state"), "opencode");
  const copies: [string, string | null][] = [
    // The model that was last used, which is the default.
    [".local/state/opencode/model.json", user.read(join(state, "model.json"))],
    [".claude/CLAUDE.md", user.read(join(user.home, ".claude/CLAUDE.md"))],
    // Which of two skills of one name it takes is chance. So all go into one folder, where the arm's already are.
    ...SKILLS.map((name): [string, string] => [`.config/opencode/${name}/.keep`, ""]),
  ];
  return {
    // A saved login can make it fetch settings, so the stand-in's runs must find none.
    env: scripted ? {} : { XDG_DATA_HOME: dataHome(user) },
    files: Object.fromEntries(copies.filter((copy): copy is [string, string] => copy[1] !== null)),
    links: [
      { from: configFolder(user), into: ".config/opencode" },
      { from: cacheFolder(user), into: ".cache/opencode" },
      ...skillFolders(user).map((from) => ({ from, into: ".agents/skills" })),
    ],
    hasLibrary: user.read(join(configFolder(user), "package-lock.json")) !== null,
  };
}

// The addresses that the user has given OpenCode's providers. A key must go on being sent there, and nowhere else.

/** The providers whose address can also be set by a variable. */
const VARIABLES: Readonly<Record<string, string>> = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" };

export function findRoute(user: User, login: Login | null): Route | null {
  const configs = CONFIG_FILES.map((name) => parseJsonc(user.read(join(configFolder(user), name)) ?? ""));
  const routed = providersOf(login).flatMap((name) => {
    const given = configs.map(({ provider }) => text(fields(fields(fields(provider)[name]).options).baseURL));
    const configured = given.find(Boolean)?.replace(/\{env:(\w+)\}/g, (_, variable) => user.env[variable] ?? "");
    const baseURL = configured || user.env[VARIABLES[name] ?? ""];
    return baseURL ? [{ name, baseURL }] : [];
  });
  // An entry with a `base_url` sends OPENAI_API_KEY, so only that key's address may be named there.
  const openai = routed.find(({ name }) => name === "openai");
  const main = openai ?? routed[0];
  const provider = Object.fromEntries(routed.map(({ name, baseURL }) => [name, { options: { baseURL } }]));
  return main ? { address: main.baseURL, settings: { provider }, ...(!openai && { isBaseUrl: false }) } : null;
}
