import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { McpServer } from "../../model/trial.ts";
import { type Fields, mapValues, merged } from "../../util/json.ts";
import { SERVER_WAIT_MS } from "../faults.ts";
import { bridgeFiles } from "../hooks.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import type { BridgeOptions } from "./bridge.ts";
import { narrowed } from "./login.ts";
import { ownSetUp } from "./own-home.ts";

/** How a run reaches its model. */
export interface Provider {
  /** As `provider/model`. Null leaves the choice to OpenCode. */
  model: string | null;
  variant: string | null;
  config: Fields;
  env: Record<string, string>;
}

const CUSTOM = "custom";
const KEY = "OPENCODE_PROVIDER_KEY";

export function providerOf({ entry, login, user }: LaunchSpec): Provider {
  const { base_url, model, effort } = entry;
  const key = login?.key ?? (base_url ? login?.env?.OPENAI_API_KEY : undefined);
  const auth = key ? { apiKey: `{env:${KEY}}` } : {};
  const named = model?.includes("/") ? model.slice(0, model.indexOf("/")) : null;
  const env = { ...narrowed(login, base_url ? CUSTOM : named, user !== null), ...(key && { [KEY]: key }) };
  if (!base_url) {
    // With no provider named, a key is one for OpenCode's own.
    const config = key ? { provider: { [named ?? "opencode"]: { options: auth } } } : {};
    return { model, variant: effort, config, env };
  }
  const name = model ?? "default";
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: base_url, ...auth, headerTimeout: SERVER_WAIT_MS, chunkTimeout: SERVER_WAIT_MS },
    models: { [name]: effort ? { options: { reasoningEffort: effort } } : {} },
  };
  const config = { provider: { [CUSTOM]: provider }, enabled_providers: [CUSTOM] };
  return { model: `${CUSTOM}/${name}`, variant: null, config, env };
}

const COMMAND = /^--command (\S+) ?/;
const EMPTY_CATALOGUE = ".run/opencode-models.json";

/** It installs its plugin library into each new home, and plugins wait for that. The bridge needs none of it. */
const NOTHING_TO_INSTALL = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": JSON.stringify({
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  }),
};

/** `opencode run` expands no /name in a prompt. It has this flag instead, which `launch` takes off again. */
export function invoke({ name }: { name: string }, prompt: string): string {
  return `--command ${name} ${prompt}`.trim();
}

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, user, bare, scripted } = spec;
  const provider = providerOf(spec);
  const own = user && ownSetUp(user, scripted);
  const forStart = {
    // A workspace's .opencode folder starts an install too.
    ...(scripted && { npm_config_offline: "true" }),
    ...own?.env,
  };
  const options: BridgeOptions = {
    witness: spec.witness,
    plugins: spec.plugins.map(({ folder }) => folder),
    variant: provider.variant,
    bare,
    onlyServers: bare || (user && scripted) ? Object.keys(spec.mcp) : null,
    unset: Object.keys(forStart),
  };
  const bridge = bridgeFiles("opencode", spec);
  const config = {
    ...provider.config,
    plugin: [[pathToFileURL(bridge.path).href, options]],
    mcp: mapValues(spec.mcp, mcpServer),
    // Its undo history: two runs of git a turn.
    snapshot: false,
    experimental: { continue_loop_on_deny: true },
  };
  const [, skill] = COMMAND.exec(prompt) ?? [];
  return {
    args: [
      // Without --auto, a question of permission ends the run. Without a title, a model is asked for one.
      ...["run", "--format", "json", "--auto", "--title", "run"],
      // The only sign that two skills have one name.
      ...["--print-logs", "--log-level", "WARN"],
      ...(provider.model ? ["--model", provider.model] : []),
      ...(provider.variant ? ["--variant", provider.variant] : []),
      ...(skill ? ["--command", skill] : []),
    ],
    env: {
      ...provider.env,
      ...forStart,
      // This outranks the workspace's and the user's files.
      OPENCODE_CONFIG_CONTENT: JSON.stringify(merged(config, spec.settings)),
      OPENCODE_DB: ":memory:",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
      ...(bare && { OPENCODE_DISABLE_CLAUDE_CODE: "1" }),
      // Both serve only the providers that it knows, and take much of its time to start.
      ...(entry.base_url && {
        OPENCODE_MODELS_PATH: join(places.home, EMPTY_CATALOGUE),
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      }),
    },
    stdin: prompt.replace(COMMAND, ""),
    files: {
      ...bridge.files,
      ...(!own?.hasLibrary && NOTHING_TO_INSTALL),
      ...own?.files,
      // It keeps the link to the user's file away.
      ...(bare && { ".config/opencode/AGENTS.md": "" }),
      [EMPTY_CATALOGUE]: "{}",
    },
    links: own?.links,
  };
}

function mcpServer(server: McpServer): Fields {
  if ("url" in server) return { type: "remote", url: server.url, headers: server.headers, oauth: false };
  return { type: "local", command: [server.command, ...server.args], environment: server.env };
}
