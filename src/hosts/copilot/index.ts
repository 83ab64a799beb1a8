// The adapter for GitHub Copilot CLI.
import { dirname, join } from "node:path";
import { HOOK_EVENTS } from "../../model/trial.ts";
import { disablesModelInvocation } from "../claude-style-skills.ts";
import type { Host } from "../host.ts";
import { buildUnpackEnv, launch } from "./launch.ts";
import { installedSetUp, listed, traits } from "./listing.ts";
import { findLogin, findModelChoice, ownHome } from "./login.ts";
import { installedPlugins } from "./plugins.ts";
import { condense, reader } from "./reader.ts";
import { ambient, roleHome } from "./role.ts";
import { saved } from "./sessions.ts";
import { dialect } from "./tools.ts";
import { wire } from "./wire.ts";

export const copilot: Host = {
  name: "copilot",
  title: "GitHub Copilot CLI",
  program: "copilot",
  tested: "1.0.102",
  megabytes: 350,
  hidesDefaultModel: true,
  install: "npm install -g @github/copilot",
  native(path) {
    if (!path.endsWith("/@github/copilot/npm-loader.js")) return [];
    const program = `copilot-${process.platform}-${process.arch}/copilot`;
    return [join(dirname(path), "node_modules/@github", program), join(dirname(path), "..", program)];
  },
  unpack: (folder) => ({ env: buildUnpackEnv(folder) }),
  can: {
    plugins: true,
    hooks: [...HOOK_EVENTS],
    mcp: ["stdio", "http"],
    effort: true,
    retryAfter: false,
    images: true,
  },
  // Copilot reads AGENTS.md whichever other instruction files there are.
  instructions: ["AGENTS.md"],
  refusePlugin: (read) =>
    traits.plugins?.manifests.some((path) => read(path) !== null) ? null : "it needs a .claude-plugin/plugin.json",
  // There is no `invoke`: without a terminal, 1.0.102 hands /name to the model as plain text.
  skills: {
    folder: ".agents/skills",
    builtIn: [],
    listed,
    hidden: disablesModelInvocation,
  },
  login: {
    find: findLogin,
    advice:
      'Export a fine-grained token with only the "Copilot Requests" permission as COPILOT_GITHUB_TOKEN; a run cannot ' +
      "reach a login in the system's keychain. For a provider of your own, set base_url, model and api_key_env.",
    addressSettings: /^env\.(COPILOT_\w*(URL|HOST|PROVIDERS_CONFIG)|GH_HOST)$|^copilotUrl$/,
  },
  findModelChoice,
  ownHome,
  roleHome,
  ambient,
  bareTools: [],
  conversation: { questionTool: true },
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
