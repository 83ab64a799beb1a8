// Builds the command line, environment and files that start Gemini CLI for one run.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { McpServer } from "../../model/mocks.ts";
import type { HookEvent } from "../../model/trial.ts";
import { type Fields, mapValues, mergeFields } from "../../util/json.ts";
import { groupBy } from "../../util/lists.ts";
import { shellJoin } from "../../util/text.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import { openAcpChannel } from "../json-rpc.ts";
import { buildBridge, DENY_ALL, formatBridgeCommand, SERVER_WAIT_MS } from "../launch.ts";
import { AUTH, findAuthType, mirrorOwnHome, readConfig } from "./login.ts";
import { SESSION_PREFIX } from "./stream.ts";

const EVENTS: Record<HookEvent, string> = {
  SessionStart: "SessionStart",
  UserPromptSubmit: "BeforeAgent",
  PreToolUse: "BeforeTool",
  PostToolUse: "AfterTool",
  Stop: "AfterAgent",
};

/**
 * Stops V8 from optimising the host's shell parser, which takes two fifths of a short run's CPU time. The flags are set
 * from code, because there an unknown flag is not an error.
 */
const PLAIN_WASM = `(await import("node:v8")).setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering")`;

/** The settings of a bare run. Each replaces the user's whole section. */
const BARE = {
  // With no tools, the host sends an empty list, which Google's API is said to refuse. So one stays, and is denied.
  tools: { core: ["glob"] },
  skills: { enabled: false },
  experimental: { enableAgents: false },
  hooksConfig: { enabled: true },
  hooks: { BeforeTool: [{ hooks: [{ type: "command", command: DENY_ALL.command }] }] },
  context: { includeDirectoryTree: false },
};

export function launch(spec: LaunchSpec): Launch {
  const { entry, places, login, user, bare, scripted } = spec;
  const own = user && mirrorOwnHome(user);
  const bridge = spec.hooks.length > 0 ? buildBridge("gemini", spec) : null;
  const auth = chooseAuth(spec);
  const thinking = { thinkingConfig: { thinkingLevel: entry.effort?.toUpperCase() } };
  const ours = {
    ...(auth && { security: { auth: { selectedType: auth } } }),
    // With the default of ten attempts, an outage takes four minutes to be reported.
    general: { maxAttempts: 2, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    ...(entry.base_url && { model: { requestTimeoutMs: SERVER_WAIT_MS } }),
    privacy: { usageStatisticsEnabled: false },
    ...(scripted && { telemetry: { enabled: false } }),
    hooks: buildHooks(spec, bridge?.path ?? ""),
    mcpServers: mapValues(spec.mcp, (server, name) =>
      "url" in server
        ? { httpUrl: server.url, headers: server.headers }
        : { command: "/bin/sh", args: [join(places.home, nameMcpScript(name))] },
    ),
    ...(entry.effort && {
      modelConfigs: {
        customOverrides: [{ match: { model: "chat-base" }, modelConfig: { generateContentConfig: thinking } }],
      },
    }),
  };
  const settings = mergeFields(mergeFields(user ? readConfig(user) : {}, ours), spec.settings);
  return {
    nodeFlags: ["--import", `data:text/javascript,${PLAIN_WASM}`],
    args: [
      // Without --acp, the model is told that it has no user, and must not ask.
      ...(spec.isConversation
        ? ["--acp"]
        : [
            "--output-format",
            "stream-json",
            "--session-id",
            SESSION_PREFIX + randomUUID().slice(SESSION_PREFIX.length),
          ]),
      // In any other mode the skill tool is not offered, though the skills are still listed.
      ...["--approval-mode", "yolo"],
      ...(entry.model ? ["--model", entry.model] : []),
      ...(bare ? ["--extensions", "none"] : []),
      // The user's own MCP servers could contact anything. An empty list would allow them all.
      ...(bare || (user && scripted)
        ? ["--allowed-mcp-server-names", [...Object.keys(spec.mcp), "no-other"].join(",")]
        : []),
    ],
    env: {
      ...own?.env,
      ...(login?.key && { GEMINI_API_KEY: login.key }),
      ...(entry.base_url && { GOOGLE_GEMINI_BASE_URL: entry.base_url, GOOGLE_VERTEX_BASE_URL: entry.base_url }),
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Otherwise Gemini CLI starts a second Node, only to give it a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
      // Gemini CLI's own sandbox is a container, from which the gateway cannot be reached.
      GEMINI_SANDBOX: "false",
      // Otherwise an expired login waits for a person to sign in.
      NO_BROWSER: "true",
    },
    stdin: spec.prompt,
    ...(spec.isConversation && { converse: (channel) => openAcpChannel(channel, { workspace: places.workspace }) }),
    files: {
      ...own?.files,
      ...bridge?.files,
      ...buildMcpScripts(spec.mcp),
      ...buildExtensionLinks(spec),
      ".gemini/settings.json": JSON.stringify(bare ? { ...settings, ...BARE } : settings),
      // An empty file here prevents the link to the user's own.
      ...(bare && { ".gemini/GEMINI.md": "" }),
    },
    links: own?.links,
    transcripts: { folder: join(places.home, ".gemini/tmp"), pattern: /^[^/]+\/chats\/.+\.jsonl$/ },
  };
}

/** Returns null to keep the user's own choice. A Google login would bypass `base_url`, so that address needs a key. */
function chooseAuth({ entry, login }: LaunchSpec): string | null {
  const auth = login && findAuthType(login.env ?? {});
  return entry.base_url && auth !== AUTH.vertex ? AUTH.key : auth;
}

function buildHooks({ hooks }: LaunchSpec, bridge: string): Fields {
  const entry = (command: string, seconds: number): Fields[] => [
    { hooks: [{ type: "command", command, timeout: seconds * 1000 }] },
  ];
  // A PreToolUse hook's context is given to the model after the call, so the bridge must run then too.
  const followUps = hooks.flatMap((hook) =>
    hook.event === "PreToolUse" ? [{ ...hook, event: "PostToolUse" as const }] : [],
  );
  const bridged = [...groupBy([...hooks, ...followUps], ({ event }) => event).values()].map((own) => {
    const command = formatBridgeCommand(bridge, own[0].event);
    // The bridge ends each hook at that hook's timeout, so its own is longer.
    return [EVENTS[own[0].event], entry(command, Math.max(...own.map(({ timeout }) => timeout)) + 60)];
  });
  return Object.fromEntries(bridged);
}

const nameMcpScript = (server: string): string => `.run/mcp/${server}.sh`;

/** Servers start from scripts, since in settings 0.72.0 would expand each `$` and drop variables such as PYTHONPATH. */
function buildMcpScripts(servers: Readonly<Record<string, McpServer>>): Record<string, string> {
  const scripts = Object.entries(servers).flatMap(([name, server]) => {
    if ("url" in server) return [];
    const words = [...Object.entries(server.env).map((pair) => pair.join("=")), server.command, ...server.args];
    return [[nameMcpScript(name), `exec env ${shellJoin(words)}\n`]];
  });
  return Object.fromEntries(scripts);
}

/** Builds the files that `gemini extensions link` would write, which saves the seconds of another start. */
function buildExtensionLinks({ plugins }: LaunchSpec): Record<string, string> {
  return Object.fromEntries(
    plugins.map(({ name, folder }) => [
      `.gemini/extensions/${name}/.gemini-extension-install.json`,
      JSON.stringify({ source: folder, type: "link" }),
    ]),
  );
}
