// The adapter for Codex.
import { dirname, join } from "node:path";
import { HOOK_EVENTS } from "../../model/trial.ts";
import { qualifySkill } from "../claude-style-skills.ts";
import type { Host } from "../host.ts";
import { isStrictSchema } from "../output-schema.ts";
import { launch } from "./launch.ts";
import { installedSetUp, listed, traits } from "./listing.ts";
import { findLogin, findModelChoice, findRoute, ownHome } from "./login.ts";
import { installedPlugins } from "./plugins.ts";
import { API } from "./provider.ts";
import { reader } from "./reader.ts";
import { ambient, roleHome } from "./role.ts";
import { saved } from "./sessions.ts";
import { dialect } from "./tools.ts";
import { wire } from "./wire.ts";

const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-musl",
  "linux-arm64": "aarch64-unknown-linux-musl",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
};

export const codex: Host = {
  name: "codex",
  title: "Codex",
  knownAs: { promptfoo: ["openai:codex-sdk", "openai:codex", "openai:codex-app-server"] },
  program: "codex",
  tested: "0.177.3",
  megabytes: 200,
  install: "npm install -g @openai/codex",
  native(path) {
    if (!path.endsWith("/@openai/codex/bin/codex.js")) return [];
    const platform = `${process.platform}-${process.arch}`;
    const program = `codex-${platform}/vendor/${TARGETS[platform]}/bin/codex`;
    return [join(dirname(path), "../node_modules/@openai", program), join(dirname(path), "../..", program)];
  },
  can: { plugins: true, hooks: [...HOOK_EVENTS], mcp: ["stdio", "http"], effort: true, retryAfter: true, images: true },
  instructions: ["AGENTS.override.md", "AGENTS.md"],
  refusePlugin: (read) =>
    (read(".codex-plugin/plugin.json") ?? read(".claude-plugin/plugin.json"))
      ? null
      : "it needs a .claude-plugin/plugin.json",
  skills: {
    folder: ".agents/skills",
    builtIn: [".codex/skills"],
    listed,
    hidden: (_, read) => /^\s*allow_implicit_invocation:\s*false\b/m.test(read("agents/openai.yaml") ?? ""),
    invoke: (skill, prompt) => `$${qualifySkill(skill)} ${prompt}`.trim(),
  },
  login: {
    find: findLogin,
    advice:
      "With a subscription, run `codex login` (or just `codex`, to renew it); on Linux, first set " +
      'cli_auth_credentials_store = "file" if you have chosen the keyring. With an API key, export CODEX_API_KEY, ' +
      "or the env_key of the model_provider in your config.toml.",
    route: findRoute,
    providers: [API],
    addressSettings:
      /(^|\.)((openai|chatgpt)_base_url|model_providers\..+\.base_url)$|^env\.(OPENAI_BASE_URL|CODEX_\w*URL\w*)$/,
  },
  findModelChoice,
  ownHome,
  roleHome,
  ambient,
  installedSetUp,
  installedPlugins,
  takesSchema: isStrictSchema,
  // Which of these are offered depends on the model. The first is their namespace.
  bareTools: ["functions", "exec", "wait", "send_message_to_user_async", "apply_patch"],
  conversation: { questionTool: true },
  launch,
  reader,
  saved,
  reportsCost: false,
  wire,
  dialect,
  traits,
};
