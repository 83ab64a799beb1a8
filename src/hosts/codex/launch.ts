import { join, relative } from "node:path";
import type { McpServer } from "../../model/trial.ts";
import { type Fields, fields, isFields, mapValues, merged, parseJson } from "../../util/json.ts";
import { SERVER_WAIT_MS } from "../faults.ts";
import { DENY_ALL, hooksJson, witnessHook } from "../hooks.ts";
import type { Launch, LaunchSpec, User } from "../host.ts";
import { fromMarketplaces } from "../launching.ts";
import { parseToml } from "../user.ts";
import { codexHome } from "./login.ts";

/** Each brings tools or instructions. */
const FEATURES = [
  ...["apps", "browser_use", "computer_use", "goals", "image_generation", "memories", "multi_agent", "multi_agent_v2"],
  ...["plugins", "shell_tool", "sleep_tool", "tool_suggest", "unified_exec", "view_image"],
];

/** No one switch takes the tools away (0.177.3), and some come with the model. A hook refuses those that are left. */
function bareSettings(user: User | null): Fields {
  const theirs = parseToml(user?.read(join(codexHome(user), "config.toml")) ?? "");
  return {
    ...Object.fromEntries(FEATURES.map((name) => [`features.${name}`, false])),
    "features.hooks": true,
    hooks: hooksJson([DENY_ALL]),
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

const SCHEMA = ".run/answer-schema.json";

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, login, user, plugins, bare, confined, scripted } = spec;
  const home = user ? codexHome(user) : join(places.home, ".codex");
  const settings = {
    approval_policy: "never",
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    // These two call github.com and chatgpt.com at start.
    ...((!user || scripted) && { "features.plugins": plugins.length > 0, "features.apps": false }),
    // Else a closed port is retried for ever.
    "features.unbounded_connection_retries": false,
    // A login shell's profile resets PATH.
    allow_login_shell: false,
    ...(!user && { "shell_environment_policy.exclude": ["CODEX_API_KEY", "RUST_LOG"] }),
    ...(entry.effort && { model_reasoning_effort: entry.effort }),
    hooks: hooksJson([witnessHook(spec.witness), ...spec.hooks]),
    ...Object.fromEntries(Object.entries(spec.mcp).map(([name, server]) => [`mcp_servers.${name}`, mcpServer(server)])),
    // In their own home, the user's choice of provider stands.
    ...((!user || entry.base_url) && { model_provider: "trial", "model_providers.trial": provider(spec) }),
  };
  const marketplace = marketplaceOf(spec);
  return {
    setup: marketplace.setup,
    args: [
      ...["exec", "--json", "--dangerously-bypass-hook-trust"],
      // Its own sandbox keeps .git read-only and drops some calls from the record, so it is used only without ours.
      ...(confined
        ? ["--sandbox", "danger-full-access"]
        : [
            "--sandbox",
            "workspace-write",
            ...[".git", ".agents"].flatMap((name) => ["--add-dir", join(places.workspace, name)]),
          ]),
      ...(spec.schema ? ["--output-schema", join(places.home, SCHEMA)] : []),
      ...(entry.model ? ["--model", entry.model] : []),
      ...Object.entries(
        merged(bare ? { ...settings, ...bareSettings(user) } : settings, dotted(spec.settings)),
      ).flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]),
      "-",
    ],
    env: {
      CODEX_HOME: home,
      ...(spec.hooks.length > 0 && { CLAUDE_PROJECT_DIR: places.workspace }),
      ...(login?.key && { CODEX_API_KEY: login.key }),
      ...(user && { CODEX_SQLITE_HOME: places.tmp }),
      // The only place where retry-after shows.
      RUST_LOG: "error,codex_http_client=debug",
    },
    stdin: prompt,
    // CODEX_HOME must exist.
    files: {
      ".codex/config.toml": "",
      ...marketplace.files,
      ...(spec.schema && { [SCHEMA]: JSON.stringify(spec.schema) }),
    },
    links: user && !bare ? [{ from: join(user.home, ".agents/skills"), into: ".agents/skills" }] : [],
    transcripts: {
      folder: join(home, "sessions"),
      pattern: /rollout-[^/]*\.jsonl$/,
      isOurs: (line) => fields(fields(parseJson(line)).payload).cwd === places.workspace,
    },
  };
}

/** The built-in provider cannot be tuned, and retries 5xx silently. This one announces every retry. */
function provider({ entry, login }: LaunchSpec): Record<string, unknown> {
  const retries = { request_max_retries: 0, stream_max_retries: 2 };
  // Codex turns its OpenAI-only features on by this name, and picks the address by the kind of login.
  if (!entry.base_url) return { name: "OpenAI", requires_openai_auth: true, ...retries };
  const auth = login?.key ? { env_key: "CODEX_API_KEY" } : { requires_openai_auth: true };
  return { name: "Custom", base_url: entry.base_url, ...auth, ...retries, stream_idle_timeout_ms: SERVER_WAIT_MS };
}

function mcpServer(server: McpServer): Fields {
  const address = "url" in server ? { url: server.url, http_headers: server.headers } : server;
  // Without approval its calls fail, and without `required` a dead server leaves the arm without it, silently.
  return { ...address, required: true, default_tools_approval_mode: "approve" };
}

/** A whole table would replace the keys that we set in it. */
function dotted(settings: Fields): Fields {
  const isTable = (key: string, value: unknown): boolean =>
    key !== "hooks" && isFields(value) && Object.keys(value).every((name) => /^[\w-]+$/.test(name));
  const entries = Object.entries(settings).flatMap(([key, value]) =>
    isTable(key, value)
      ? Object.entries(fields(value)).map(([name, item]) => [`${key}.${name}`, item])
      : [[key, value]],
  );
  return Object.fromEntries(entries);
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${inlineToml(item)}`);
  return `{${pairs.join(",")}}`;
}

/** Codex has no flag for a plugin. It installs from a marketplace, whose plugins must lie under its own folder. */
function marketplaceOf({ plugins, places }: LaunchSpec): Required<Pick<Launch, "setup" | "files">> {
  const own = { name: "local", folder: places.home };
  const loose = plugins.filter(({ marketplace }) => !marketplace);
  const listed = loose.map(({ name, folder }) => ({ name, source: `./${relative(places.home, folder)}` }));
  const manifest = JSON.stringify({ name: own.name, owner: { name: own.name }, plugins: listed });
  return {
    setup: fromMarketplaces(
      plugins.map((plugin) => ({ ...plugin, marketplace: plugin.marketplace ?? own })),
      "add",
    ),
    files: loose.length > 0 ? { ".claude-plugin/marketplace.json": manifest } : {},
  };
}
