// Builds the command line, environment and files that start Codex for one run.

import { join, relative } from "node:path";
import type { McpServer } from "../../model/mocks.ts";
import { type Fields, fields, isFields, mapValues, mergeFields, parseJson } from "../../util/json.ts";
import type { Launch, LaunchSpec, User } from "../host.ts";
import { DENY_ALL, formatHooks, listPluginInstalls, SERVER_WAIT_MS } from "../launch.ts";
import { converse } from "./conversation.ts";
import { findFolder, readConfig } from "./login.ts";

const SCHEMA = ".run/answer-schema.json";

/** The features that a bare run turns off, because each brings tools or instructions. */
const FEATURES = [
  ...["apps", "browser_use", "computer_use", "goals", "image_generation", "memories", "multi_agent", "multi_agent_v2"],
  ...["plugins", "shell_tool", "sleep_tool", "tool_suggest", "unified_exec", "view_image"],
];

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, login, user, plugins, bare, confined, scripted } = spec;
  // Codex reads a ChatGPT login only from its folder. So one that is made up or lent gets a folder that mirrors the
  // user's.
  const mirrored = user && (scripted ? !login?.key : login?.files) ? findFolder(user) : null;
  const home = user && !mirrored ? findFolder(user) : join(places.home, ".codex");
  const settings = {
    approval_policy: "never",
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    // These two call github.com and chatgpt.com at start.
    ...((!user || scripted) && { "features.plugins": plugins.length > 0, "features.apps": false }),
    ...(mirrored && { cli_auth_credentials_store: "file" }),
    // Otherwise Codex retries a closed port for ever.
    "features.unbounded_connection_retries": false,
    // A login shell's profile resets PATH.
    allow_login_shell: false,
    ...(spec.hasMocks && !confined && { "sandbox_workspace_write.network_access": true }),
    ...(!user && { "shell_environment_policy.exclude": ["CODEX_API_KEY"] }),
    ...(entry.effort && { model_reasoning_effort: entry.effort }),
    // Otherwise the question tool works only in plan mode.
    ...(spec.isConversation && { "features.default_mode_request_user_input": true }),
    hooks: formatHooks(spec.hooks),
    ...Object.fromEntries(
      Object.entries(spec.mcp).map(([name, server]) => [`mcp_servers.${name}`, buildMcpServer(server)]),
    ),
    // In their own home, the user's choice of provider stands.
    ...((!user || entry.base_url) && { model_provider: "trial", "model_providers.trial": buildProvider(spec) }),
  };
  const marketplace = buildMarketplace(spec);
  // Codex's sandbox keeps .git read-only and drops some calls from the record, so it is used only without ours.
  const sandbox = confined ? "danger-full-access" : "workspace-write";
  const writable = confined ? [] : [".git", ".agents"].map((name) => join(places.workspace, name));
  const overrides = mergeFields(
    bare ? { ...settings, ...buildBareSettings(user) } : settings,
    flattenTables(spec.settings),
  );
  const flags = Object.entries(overrides).flatMap(([key, value]) => ["-c", `${key}=${formatInlineToml(value)}`]);
  const exec = [
    ...["exec", "--json", "--dangerously-bypass-hook-trust", "--sandbox", sandbox],
    ...writable.flatMap((folder) => ["--add-dir", folder]),
    ...(spec.schema ? ["--output-schema", join(places.home, SCHEMA)] : []),
    ...(spec.images ?? []).map(({ path }) => `--image=${path}`),
    ...(entry.model ? ["--model", entry.model] : []),
  ];
  const config = { bypass_hook_trust: true, "sandbox_workspace_write.writable_roots": writable };
  const thread = { cwd: places.workspace, model: entry.model, sandbox, config };
  return {
    setup: marketplace.setup,
    args: spec.isConversation ? ["app-server", ...flags] : [...exec, ...flags, "-"],
    ...(spec.isConversation && { converse: (channel) => converse(channel, thread) }),
    env: {
      CODEX_HOME: home,
      ...(spec.hooks.length > 0 && { CLAUDE_PROJECT_DIR: places.workspace }),
      ...(login?.key && { CODEX_API_KEY: login.key }),
      ...(user && { CODEX_SQLITE_HOME: places.tmp }),
    },
    stdin: prompt,
    files: {
      // CODEX_HOME must exist.
      [mirrored ? ".codex/sessions/.keep" : ".codex/config.toml"]: "",
      ...marketplace.files,
      ...(spec.schema && { [SCHEMA]: JSON.stringify(spec.schema) }),
    },
    links: [
      ...(user && !bare ? [{ from: join(user.home, ".agents/skills"), into: ".agents/skills" }] : []),
      ...(mirrored ? [{ from: mirrored, into: ".codex" }] : []),
    ],
    transcripts: {
      folder: join(home, "sessions"),
      pattern: /rollout-[^/]*\.jsonl$/,
      isOurs: (line) => fields(fields(parseJson(line)).payload).cwd === places.workspace,
    },
  };
}

/** Codex (0.177.3) has no one switch for its tools, and some come with the model. A hook refuses any that remain. */
function buildBareSettings(user: User | null): Fields {
  const theirs = user ? readConfig(user) : {};
  return {
    ...Object.fromEntries(FEATURES.map((name) => [`features.${name}`, false])),
    "features.hooks": true,
    hooks: formatHooks([DENY_ALL]),
    web_search: "disabled",
    "agents.enabled": false,
    "tools.update_plan.enabled": false,
    "tools.experimental_request_user_input.enabled": false,
    "skills.include_instructions": false,
    "skills.bundled.enabled": false,
    project_doc_max_bytes: 0,
    developer_instructions: "",
    mcp_servers: mapValues(fields(theirs.mcp_servers), () => ({ enabled: false })),
  };
}

/** The built-in provider cannot be tuned, and retries a 5xx silently. A provider of our own announces every retry. */
function buildProvider({ entry, login, version }: LaunchSpec): Record<string, unknown> {
  // The built-in provider sends these headers. ChatGPT's server decides by the version which models it will serve.
  const headers = {
    ...(version && { http_headers: { version } }),
    env_http_headers: { "OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT" },
  };
  const common = { ...headers, request_max_retries: 0, stream_max_retries: 2 };
  // Codex turns its OpenAI-only features on by this name, and picks the address by the kind of login.
  if (!entry.base_url) return { name: "OpenAI", requires_openai_auth: true, ...common };
  const auth = login?.key ? { env_key: "CODEX_API_KEY" } : { requires_openai_auth: true };
  return { name: "Custom", base_url: entry.base_url, ...auth, ...common, stream_idle_timeout_ms: SERVER_WAIT_MS };
}

/** Codex has no flag for a plugin. It installs from a marketplace, whose folder must contain its plugins. */
function buildMarketplace({ plugins, places }: LaunchSpec): Required<Pick<Launch, "setup" | "files">> {
  const own = { name: "local", folder: places.home };
  const loose = plugins.filter(({ marketplace }) => !marketplace);
  const listed = loose.map(({ name, folder }) => ({ name, source: `./${relative(places.home, folder)}` }));
  const manifest = JSON.stringify({ name: own.name, owner: { name: own.name }, plugins: listed });
  const all = plugins.map((plugin) => ({ ...plugin, marketplace: plugin.marketplace ?? own }));
  const setup = listPluginInstalls(all, "add");
  return { setup, files: loose.length > 0 ? { ".claude-plugin/marketplace.json": manifest } : {} };
}

function buildMcpServer(server: McpServer): Fields {
  const address = "url" in server ? { url: server.url, http_headers: server.headers } : server;
  // Without approval, the server's calls fail. Without `required`, a dead server is silently left out of the arm.
  return { ...address, required: true, default_tools_approval_mode: "approve" };
}

/** Turns tables into dotted keys, because passing a whole table would replace the keys that we set in it. */
function flattenTables(settings: Fields): Fields {
  const isTable = (key: string, value: unknown): boolean =>
    key !== "hooks" && isFields(value) && Object.keys(value).every((name) => /^[\w-]+$/.test(name));
  const entries = Object.entries(settings).flatMap(([key, value]) =>
    isTable(key, value)
      ? Object.entries(fields(value)).map(([name, item]) => [`${key}.${name}`, item])
      : [[key, value]],
  );
  return Object.fromEntries(entries);
}

function formatInlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatInlineToml).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${formatInlineToml(item)}`);
  return `{${pairs.join(",")}}`;
}
