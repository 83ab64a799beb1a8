// Builds the command line, environment and files that start Copilot for one run.

import { join } from "node:path";
import type { HookEvent } from "../../model/trial.ts";
import { BlockedError } from "../../util/errors.ts";
import { fields, mapValues, parseJson } from "../../util/json.ts";
import { groupBy } from "../../util/lists.ts";
import type { Launch, LaunchSpec, User } from "../host.ts";
import { buildBridge, formatBridgeCommand, getBridgeTimeout, listPluginInstalls, SERVER_WAIT_MS } from "../launch.ts";
import { converse } from "./conversation.ts";
import { findFolder, readConfig } from "./login.ts";
import { MADE_UP_MODEL } from "./provider.ts";

const HOOKS_FOLDER = ".run/copilot-hooks";

const EVENTS: Record<HookEvent, string> = {
  SessionStart: "sessionStart",
  UserPromptSubmit: "userPromptSubmitted",
  PreToolUse: "preToolUse",
  PostToolUse: "postToolUse",
  Stop: "agentStop",
};

const MCP = ".run/copilot-mcp.json";
const PROVIDERS = ".run/copilot-providers.json";
const USAGE = ".run/copilot-usage.json";
/** In a conversation, Copilot ignores --disable-builtin-mcps (1.0.102), so it is given their names. */
const BUILT_IN_SERVERS = ["github-mcp-server", "githubiq"];
const SKILLS = ".agents/skills";
/** An empty list of tools would allow them all (1.0.102). */
const BARE = ["--available-tools=none", "--no-custom-instructions"];

/** XDG_CACHE_HOME is left alone, since the agent's own tools would use that cache and could not write to it. */
export const buildUnpackEnv = (folder: string): Record<string, string> => ({
  COPILOT_PKG_CACHE_HOME: folder,
  COPILOT_AUTO_UPDATE: "false",
});

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, user, plugins, settings, unpacked, bare, confined, scripted } = spec;
  // Copilot has no default model for another provider.
  const model = entry.model ?? (scripted ? MADE_UP_MODEL : null);
  if (entry.base_url && !model) throw new BlockedError(`${entry.name}: with a base_url it needs a model. Name one.`);
  if (user) validateOwnHome(spec, user);
  const home = user ? findFolder(user) : join(places.home, ".copilot");
  const hooks = buildHooks(spec);
  const pluginFolders = [hooks ?? [], plugins.filter(({ marketplace }) => !marketplace)]
    .flat()
    .map(({ folder }) => folder);
  const mcpServers = mapValues(spec.mcp, (server) => ({
    type: "url" in server ? "http" : "stdio",
    ...server,
    tools: ["*"],
  }));
  const ownServers =
    user && (scripted || bare) ? Object.keys(fields(readConfig(user, "mcp-config.json").mcpServers)) : [];
  const disabledMcpServers = ownServers.filter((name) => !(name in mcpServers));
  const shared = [
    ...["--no-auto-update", "--no-remote-export", "--disable-client-telemetry"],
    // The built-in servers would let the agent act on GitHub as the user.
    "--disable-builtin-mcps",
    "--secret-env-vars=COPILOT_GITHUB_TOKEN,COPILOT_PROVIDER_API_KEY",
    ...(model ? ["--model", model] : []),
    ...pluginFolders.flatMap((folder) => ["--plugin-dir", folder]),
    ...(Object.keys(mcpServers).length > 0 ? ["--additional-mcp-config", `@${join(places.home, MCP)}`] : []),
  ];
  const single = [
    ...["--output-format", "json", "--usage-output-file", join(places.home, USAGE), "--no-ask-user"],
    // The workspace's own hooks and servers apply, as they do on other hosts.
    ...(bare ? BARE : ["--trust-folder", "--allow-all-tools", "--allow-all-urls"]),
    ...(confined ? ["--allow-all-paths"] : ["--add-dir", places.home]),
    ...disabledMcpServers.flatMap((name) => ["--disable-mcp-server", name]),
    ...(spec.images ?? []).flatMap(({ path }) => ["--attachment", path]),
    ...(entry.effort ? ["--reasoning-effort", entry.effort] : []),
  ];
  // The server takes these from its client, and not from its flags.
  const session = {
    ...{ model: model ?? undefined, streaming: true },
    ...(entry.base_url && { provider: { type: "openai", baseUrl: entry.base_url, apiKey: spec.login?.key } }),
    disabledMcpServers: [...BUILT_IN_SERVERS, ...disabledMcpServers],
    ...{ workingDirectory: places.workspace, trustWorkingDirectory: "session", enableConfigDiscovery: true },
    ...{ requestPermission: true, requestUserInput: true, requestExitPlanMode: true, envValueMode: "direct" },
  };
  return {
    setup: listPluginInstalls(plugins, "install"),
    args: [...(spec.isConversation ? ["--headless", "--stdio"] : single), ...shared],
    env: {
      ...(unpacked && buildUnpackEnv(unpacked)),
      ...buildProvider(spec),
      // Otherwise a stopped run's last usage and skill bodies would still be in memory.
      COPILOT_SESSIONFS_FLUSH_DEBOUNCE_MS: "0",
      // With a COPILOT_HOME, Copilot does not look in ~/.agents/skills.
      ...(user && { COPILOT_HOME: home, COPILOT_SKILLS_DIRS: join(places.home, SKILLS) }),
    },
    stdin: prompt,
    ...(spec.isConversation && { converse: (channel) => converse(channel, session, spec) }),
    files: {
      ...hooks?.files,
      [MCP]: JSON.stringify({ mcpServers }),
      [PROVIDERS]: "{}",
      ".copilot/settings.json": JSON.stringify(settings),
    },
    links: user && !user.env.COPILOT_HOME ? [{ from: join(user.home, SKILLS), into: SKILLS }] : [],
    transcripts: {
      folder: join(home, "session-state"),
      pattern: /^[^/]+\/events\.jsonl$/,
      isOurs: (line) => fields(fields(fields(parseJson(line)).data).context).cwd === places.workspace,
    },
    reports: [USAGE],
  };
}

/** Packs the arm's hooks as a plugin. It needs no setting, and survives `disableAllHooks` (1.0.102). */
function buildHooks(spec: LaunchSpec): { folder: string; files: Record<string, string> } | null {
  if (spec.hooks.length === 0) return null;
  const bridge = buildBridge("copilot", spec);
  const hooks = [...groupBy(spec.hooks, ({ event }) => event).values()].map((own) => {
    const [{ event }] = own;
    const bash = formatBridgeCommand(bridge.path, event, ...Object.keys(spec.mcp));
    return [EVENTS[event], [{ type: "command", bash, timeoutSec: getBridgeTimeout(own) }]];
  });
  return {
    folder: join(spec.places.home, HOOKS_FOLDER),
    files: {
      ...bridge.files,
      [`${HOOKS_FOLDER}/plugin.json`]: JSON.stringify({ name: "run-hooks", hooks: "hooks.json" }),
      [`${HOOKS_FOLDER}/hooks.json`]: JSON.stringify({ version: 1, hooks: Object.fromEntries(hooks) }),
    },
  };
}

function validateOwnHome({ entry, settings, confined }: LaunchSpec, user: User): void {
  if (Object.keys(settings).length > 0) {
    throw new BlockedError(`${entry.name} takes settings only from your own file. Run this arm without home: own.`);
  }
  // `copilot login` omits `firstLaunchAt`, and 1.0.102 exits silently if it cannot add that to the read-only file.
  const config = readConfig(user, "config.json");
  if (confined && Object.keys(config).length > 0 && !config.firstLaunchAt) {
    throw new BlockedError(
      `${entry.name} has never been started in your own home. Run \`copilot\` once, then try again.`,
    );
  }
}

function buildProvider({ entry, login, user, places }: LaunchSpec): Record<string, string> {
  if (!entry.base_url) return login?.key ? { COPILOT_GITHUB_TOKEN: login.key } : {};
  return {
    COPILOT_PROVIDER_BASE_URL: entry.base_url,
    COPILOT_NATIVE_HTTP_TIMEOUT_MS: String(SERVER_WAIT_MS),
    ...(login?.key && { COPILOT_PROVIDER_API_KEY: login.key }),
    // Another provider needs nothing of GitHub's, so the run is given neither its token nor its services.
    COPILOT_GITHUB_TOKEN: "",
    COPILOT_OFFLINE: "true",
    // None of the providers in the user's own file may take this one's place.
    ...(user && { COPILOT_PROVIDERS_CONFIG: join(places.home, PROVIDERS) }),
  };
}
