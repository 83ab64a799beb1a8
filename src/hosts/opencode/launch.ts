// Builds the command line, environment and files that start OpenCode for one run.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { McpServer } from "../../model/mocks.ts";
import { type Fields, mapValues, mergeFields } from "../../util/json.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import { buildBridge, SERVER_WAIT_MS } from "../launch.ts";
import type { BridgeOptions } from "./bridge.ts";
import { converse } from "./conversation.ts";
import { mirrorOwnHome, restrictLogin } from "./login.ts";

const CUSTOM = "custom";
const KEY = "OPENCODE_PROVIDER_KEY";
const COMMAND = /^--command (\S+) ?/;
/** OpenCode leaves out the images for a model that it does not know to take them. */
const TAKES_IMAGES = { modalities: { input: ["text", "image"], output: ["text"] } };
const EMPTY_CATALOGUE = ".run/opencode-models.json";

/** Stops OpenCode from installing its plugin library, which plugins wait for and the bridge does not need. */
const NOTHING_TO_INSTALL = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": JSON.stringify({
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  }),
};

/** `opencode run` expands no /name, and has a flag instead. `launch` moves this prefix from the prompt to that flag. */
export function invoke({ name }: { name: string }, prompt: string): string {
  return `--command ${name} ${prompt}`.trim();
}

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, user, bare, scripted, isConversation } = spec;
  const provider = buildProvider(spec);
  const own = user && mirrorOwnHome(user, scripted);
  const startEnv = {
    // A workspace's .opencode folder starts an install too.
    ...((scripted || !spec.reachesPackages) && { npm_config_offline: "true" }),
    ...own?.env,
  };
  const options: BridgeOptions = {
    plugins: spec.plugins.map(({ folder }) => folder),
    variant: provider.variant,
    bare,
    isConversation,
    onlyServers: bare || (user && scripted) ? Object.keys(spec.mcp) : null,
    unset: Object.keys(startEnv),
  };
  const bridge = buildBridge("opencode", spec);
  const config = {
    ...provider.config,
    ...(isConversation && provider.model && { model: provider.model }),
    plugin: [[pathToFileURL(bridge.path).href, options]],
    mcp: mapValues(spec.mcp, buildMcpServer),
    // Snapshots are OpenCode's undo history, and cost two runs of git in each turn.
    snapshot: false,
    experimental: { continue_loop_on_deny: true },
  };
  const [, skill] = COMMAND.exec(prompt) ?? [];
  const single = [
    // Without --auto, a request for permission ends the run. Without a title, a model is asked for one.
    ...["run", "--format", "json", "--auto", "--title", "run"],
    ...(provider.model ? ["--model", provider.model] : []),
    ...(provider.variant ? ["--variant", provider.variant] : []),
    ...(spec.images ?? []).map(({ path }) => `--file=${path}`),
    ...(skill ? ["--command", skill] : []),
  ];
  // Over ACP, OpenCode drops a message that begins with a slash and names no command. An invisible word joiner prevents
  // that.
  const spell = (message: string): string => message.replace(/^\s*(?=\/)/, "\u2060").replace(COMMAND, "/$1 ");
  return {
    // The log gives the only sign that two skills have one name.
    args: [...(isConversation ? ["acp"] : single), "--print-logs", "--log-level", "WARN"],
    ...(isConversation && { converse: (channel) => converse(channel, places.workspace, spell) }),
    env: {
      // `opencode acp` also serves on loopback, which on a Mac every program shares.
      ...(isConversation && { OPENCODE_ENABLE_QUESTION_TOOL: "1", OPENCODE_SERVER_PASSWORD: randomUUID() }),
      ...provider.env,
      ...startEnv,
      // This outranks the workspace's and the user's files.
      OPENCODE_CONFIG_CONTENT: JSON.stringify(mergeFields(config, spec.settings)),
      OPENCODE_DB: ":memory:",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
      ...(bare && { OPENCODE_DISABLE_CLAUDE_CODE: "1" }),
      // The catalogue and the default plugins serve only the providers that OpenCode knows, and slow its start.
      ...(entry.base_url && {
        OPENCODE_MODELS_PATH: join(places.home, EMPTY_CATALOGUE),
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      }),
    },
    stdin: isConversation ? prompt : prompt.replace(COMMAND, ""),
    files: {
      ...bridge.files,
      ...(!own?.hasLibrary && NOTHING_TO_INSTALL),
      ...own?.files,
      // An empty file here prevents the link to the user's own.
      ...(bare && { ".config/opencode/AGENTS.md": "" }),
      [EMPTY_CATALOGUE]: "{}",
    },
    links: own?.links,
  };
}

/** How a run reaches its model. */
interface ModelAccess {
  /** The model as `provider/model`. Null leaves the choice to OpenCode. */
  model: string | null;
  variant: string | null;
  config: Fields;
  env: Record<string, string>;
}

export function buildProvider({ entry, login, user, scripted, images }: LaunchSpec): ModelAccess {
  const { base_url, model, effort } = entry;
  const key = login?.key ?? (base_url ? login?.env?.OPENAI_API_KEY : undefined);
  const auth = key ? { apiKey: `{env:${KEY}}` } : {};
  const named = model?.includes("/") ? model.slice(0, model.indexOf("/")) : null;
  const env = {
    ...restrictLogin(login, base_url ? CUSTOM : named, user !== null && !scripted),
    ...(key && { [KEY]: key }),
  };
  if (!base_url) {
    // If the model names no provider, the key is for OpenCode's own provider.
    const config = key ? { provider: { [named ?? "opencode"]: { options: auth } } } : {};
    return { model, variant: effort, config, env };
  }
  const name = model ?? "default";
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: base_url, ...auth, headerTimeout: SERVER_WAIT_MS, chunkTimeout: SERVER_WAIT_MS },
    models: { [name]: { ...(effort && { options: { reasoningEffort: effort } }), ...(images && TAKES_IMAGES) } },
  };
  const config = { provider: { [CUSTOM]: provider }, enabled_providers: [CUSTOM] };
  return { model: `${CUSTOM}/${name}`, variant: null, config, env };
}

function buildMcpServer(server: McpServer): Fields {
  if ("url" in server) return { type: "remote", url: server.url, headers: server.headers, oauth: false };
  return { type: "local", command: [server.command, ...server.args], environment: server.env };
}
