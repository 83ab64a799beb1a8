// Builds the command line, environment and files that start Grok for one run.

import { join } from "node:path";
import { stringify as toml } from "smol-toml";
import type { Hook } from "../../model/trial.ts";
import { type Fields, fields, mergeFields, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import { buildBridge, formatBridgeCommand, formatHooks, getBridgeTimeout, SERVER_WAIT_MS } from "../launch.ts";
import { converse } from "./conversation.ts";
import { findAuthFile, mirrorOwnHome } from "./login.ts";
import { createSessionId, SESSION_FILES } from "./transcript.ts";

/** Grok's own default (1.0.41), for a `base_url` with no `model`. */
const DEFAULT_MODEL = "grok-4.6";
const PROMPT = ".run/prompt.txt";
/** Grok reads a prompt file with this ending as a list of content blocks. */
const BLOCKS = ".run/prompt.json";
const TRUSTED = ".grok/trusted-plugins";
/** A gateway's key has its own variable, because Grok would also send XAI_API_KEY to xAI. */
const GATEWAY_KEY = "GROK_GATEWAY_API_KEY";

const VARIABLES = {
  GROK_DISABLE_AUTOUPDATER: "1",
  GROK_TELEMETRY_ENABLED: "0",
  // Each of these two features sends the whole conversation once more, which the usage leaves out.
  GROK_TURN_SUMMARY: "0",
  GROK_TITLE_REFRESH: "0",
  // An untrusted workspace silently loses its skills and instructions.
  GROK_FOLDER_TRUST: "0",
  // This allows three tries in six seconds. By default two nested loops retry a 500 for more than twelve minutes.
  GROK_MAX_RETRIES: "3",
  GROK_TURN_TRANSIENT_RETRY: "0",
};

/** An empty list of tools would allow them all (1.0.41), so one is allowed and then removed. */
const BARE = [
  ...["--tools", "read_file", "--disallowed-tools", "read_file,search_tool,use_tool,Agent"],
  ...["--disable-web-search", "--no-subagents", "--verbatim"],
];

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, login, user, plugins, bare, scripted } = spec;
  const mirror = mirrorOwnHome(user, bare);
  const { mcp_servers, auth, auth_provider, ...offline } = mirror.config;
  const gateway = entry.base_url && (entry.model ?? (text(fields(offline.models).default) || DEFAULT_MODEL));
  const model = gateway || entry.model;
  const config = {
    cli: { auto_update: false, use_leader: false },
    shell_environment_policy: { exclude: ["XAI_API_KEY", GATEWAY_KEY] },
    mcp_servers: spec.mcp,
    plugins: { paths: plugins.map(({ folder }) => folder) },
    ...(gateway && { model: { [gateway]: buildProvider(spec) } }),
    ...(scripted && gateway && { features: { remote_fetch: false, managed_config: false } }),
  };
  // The user's own entry for the model may hold a key or headers that are not meant for this address.
  const theirs = { ...(scripted ? offline : mirror.config), ...(gateway && { model: {} }) };
  const bridge = buildHooks(spec);
  // Grok attaches any file that an @path names. An invisible word joiner after the @ prevents that.
  const said = bare ? prompt.replace(/@(?=["']?[/~.])/g, "@\u2060") : prompt;
  const images = spec.images?.map(({ mediaType, base64 }) => ({ type: "image", mimeType: mediaType, data: base64 }));
  const sessionId = createSessionId();
  const shared = [
    // Otherwise the first call that needs approval ends the run.
    "--always-approve",
    ...(model ? ["--model", model] : []),
    ...(entry.effort ? ["--reasoning-effort", entry.effort] : []),
  ];
  const single = [
    ...["--output-format", "streaming-json", "--session-id", sessionId],
    ...shared,
    ...(spec.schema ? ["--json-schema", JSON.stringify(spec.schema)] : []),
    ...(bare ? BARE : []),
    ...["--prompt-file", join(places.home, spec.images ? BLOCKS : PROMPT)],
  ];
  return {
    args: spec.isConversation ? ["agent", ...shared, "stdio"] : single,
    ...(spec.isConversation && { converse: (channel, args) => converse(channel, places.workspace, sessionId, args) }),
    env: {
      ...VARIABLES,
      ...(login?.key && { [gateway ? GATEWAY_KEY : "XAI_API_KEY"]: login.key }),
      // The request for a title cannot be turned off, and would name a model that the gateway may lack.
      ...(gateway && { GROK_SESSION_SUMMARY_MODEL: gateway }),
      ...(user && !login && { GROK_AUTH_PATH: findAuthFile(user) }),
    },
    stdin: spec.isConversation ? prompt : "",
    files: {
      ...mirror.files,
      ...bridge.files,
      ...(images ? { [BLOCKS]: JSON.stringify([{ type: "text", text: said }, ...images]) } : { [PROMPT]: said }),
      ".grok/config.toml": toml(mergeFields(mergeFields(theirs, config), spec.settings)),
      // A plugin outside the home is silently left out unless it is named here.
      [TRUSTED]: [mirror.files[TRUSTED] ?? [], ...plugins.map(({ folder }) => folder)].flat().join("\n"),
      ".grok/hooks/0-run.json": JSON.stringify({ hooks: formatHooks(bridge.hooks) }),
    },
    links: mirror.links,
    transcripts: { folder: join(places.home, ".grok/sessions"), pattern: SESSION_FILES },
  };
}

/** Describes the model at a `base_url`. Under a built-in model's name, Grok keeps its context window and efforts. */
function buildProvider({ entry, login }: LaunchSpec): Fields {
  return {
    base_url: entry.base_url,
    api_backend: "chat_completions",
    supports_backend_search: false,
    inference_idle_timeout_secs: SERVER_WAIT_MS / 1000,
    ...(login?.key && { env_key: GATEWAY_KEY }),
    // Without this the effort is silently dropped.
    ...(entry.effort && { supports_reasoning_effort: true }),
  };
}

/** Grok reads Claude Code's hook files, but passes its own tool names and input, so the arm's hooks need the bridge. */
function buildHooks(spec: LaunchSpec): { hooks: Hook[]; files: Launch["files"] } {
  if (spec.hooks.length === 0) return { hooks: [], files: {} };
  const { path, files } = buildBridge("grok", spec);
  const command = formatBridgeCommand(path);
  const timeout = getBridgeTimeout(spec.hooks);
  const events = distinct(spec.hooks.map(({ event }) => event));
  return { hooks: events.map((event) => ({ event, matcher: "", command, timeout })), files };
}
