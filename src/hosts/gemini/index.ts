// The adapter for Gemini CLI.
import { HOOK_EVENTS } from "../../model/trial.ts";
import type { Host } from "../host.ts";
import { launch } from "./launch.ts";
import { installedSetUp, listed, traits } from "./listing.ts";
import { findLogin, findModelChoice, findRoute, ownHome } from "./login.ts";
import { installedPlugins } from "./plugins.ts";
import { API } from "./provider.ts";
import { condense, reader } from "./reader.ts";
import { ambient, roleHome } from "./role.ts";
import { saved } from "./sessions.ts";
import { dialect } from "./tools.ts";
import { wire } from "./wire.ts";

export const gemini: Host = {
  name: "gemini",
  title: "Gemini CLI",
  program: "gemini",
  tested: "0.72.0",
  megabytes: 350,
  install: "npm install -g @google/gemini-cli",
  // It takes no images: a headless run (0.72.0) leaves out each one that an @path names.
  can: { plugins: true, hooks: [...HOOK_EVENTS], mcp: ["stdio", "http"], effort: true, retryAfter: false },
  instructions: ["GEMINI.md"],
  refusePlugin: (read) => (read("gemini-extension.json") ? null : "it needs a gemini-extension.json"),
  // There is no `invoke`, because a skill is a slash command only in the interactive mode (0.72.0).
  skills: { folder: ".agents/skills", builtIn: [], listed, hidden: () => false },
  login: {
    find: findLogin,
    advice:
      "Export GEMINI_API_KEY: Google does not serve Gemini CLI on a personal account's login. With an " +
      "organisation's account, export GOOGLE_CLOUD_PROJECT, sign in to `gemini` and pass --home own: the token that " +
      "a fresh home can borrow lasts an hour.",
    route: findRoute,
    providers: [API],
    addressSettings: /^env\.(GOOGLE_(GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_ENDPOINT)$|\.httpOptions\.baseUrl$/,
    readsDotEnv: true,
  },
  findModelChoice,
  ownHome,
  roleHome,
  ambient,
  bareTools: ["glob"],
  // Over ACP, 0.72.0 runs tools without their hooks. It offers its question tool only to a terminal.
  conversation: { questionTool: false, skipsHooks: ["SessionStart", "PreToolUse", "PostToolUse"] },
  launch,
  reader,
  condense,
  saved,
  reportsCost: false,
  wire,
  dialect,
  installedSetUp,
  installedPlugins,
  traits,
};
