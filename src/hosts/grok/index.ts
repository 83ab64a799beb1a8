// The adapter for Grok Build.
import { join } from "node:path";
import { disablesModelInvocation, invokeBySlash } from "../claude-style-skills.ts";
import type { Host } from "../host.ts";
import { fitsAnArgument, isStrictSchema } from "../output-schema.ts";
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

export const grok: Host = {
  name: "grok",
  title: "Grok Build",
  program: "grok",
  tested: "1.0.41",
  megabytes: 100,
  install: "npm install -g --allow-scripts=@xai-official/grok @xai-official/grok",
  // If npm has run the postinstall, the program is already native and leaves the folder empty.
  unpack: (folder) => ({ env: { GROK_HOME: folder }, program: join(folder, "bin/grok") }),
  can: {
    plugins: true,
    // Grok (1.0.41) runs hooks at SessionStart and UserPromptSubmit too, but the model never gets their output.
    hooks: ["PreToolUse", "PostToolUse", "Stop"],
    mcp: ["stdio", "http"],
    effort: true,
    retryAfter: false,
    images: true,
  },
  // Grok reads all of its instruction files, so AGENTS.md works beside any other.
  instructions: ["AGENTS.md"],
  skills: {
    folder: ".agents/skills",
    builtIn: [".grok/bundled/skills"],
    listed,
    hidden: disablesModelInvocation,
    invoke: invokeBySlash,
  },
  login: {
    find: findLogin,
    advice:
      "With a subscription, run `grok login` (or just `grok`, to renew it), or pass --home own. " +
      "With an API key, export XAI_API_KEY.",
    route: findRoute,
    providers: [API],
    addressSettings: /^(env\.GROK_\w*(URL|ISSUER)|endpoints\..+|model(_providers)?\..+\.(api_)?base_url)$/,
  },
  findModelChoice,
  ownHome,
  roleHome,
  ambient,
  takesSchema: (schema) => isStrictSchema(schema) && fitsAnArgument(schema),
  bareTools: [],
  conversation: { questionTool: true },
  launch,
  reader,
  condense,
  saved,
  // Grok reports a cost only with xAI's API, and not for a subscription.
  reportsCost: false,
  wire,
  dialect,
  installedSetUp,
  installedPlugins,
  traits,
};
