// Builds the command line, environment and files that start Claude Code for one run.

import { join } from "node:path";
import { type Fields, fields, isFields, list, mapValues, mergeFields } from "../../util/json.ts";
import { shellQuote } from "../../util/text.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import { formatHooks, listPluginInstalls, SERVER_WAIT_MS } from "../launch.ts";
import { pickVariables } from "../login.ts";
import { BASIC_KEYWORDS, fitsAnArgument } from "../output-schema.ts";
import { CLOUD_SWITCHES } from "./clouds.ts";
import { buildUserMessage, converse } from "./conversation.ts";
import { API_KEY_HELPER } from "./login.ts";

const OUTPUT_FLAGS = [
  ...["--output-format", "stream-json", "--verbose"],
  // Partial messages give the only sign that a reply has ended.
  "--include-partial-messages",
  // The replayed prompt is the only sign that /name was expanded.
  ...["--input-format", "stream-json", "--replay-user-messages"],
];

const SETTINGS = ".run/claude-settings.json";
const MCP = ".run/claude-mcp.json";
const TOOLS = ["Bash", "Read", "Skill", "Write", "Edit", "WebFetch", "WebSearch"];
/** The flags of a bare run. Claude Code's own --bare will not do, because it accepts no subscription login. */
const BARE = ["--safe-mode", "--tools", "", "--disable-slash-commands"];
/** Claude Code (2.1.358) has several timers, and each would end a request after five or ten minutes of silence. */
const WAIT_FOR_SERVER = {
  API_TIMEOUT_MS: String(SERVER_WAIT_MS),
  API_FORCE_IDLE_TIMEOUT: "0",
  CLAUDE_ENABLE_STREAM_WATCHDOG: "0",
  CLAUDE_ENABLE_BYTE_WATCHDOG: "0",
};

/**
 * Switches off the logins in the user's own settings, which would otherwise be sent to a `base_url` or the stand-in.
 */
const NO_OWN_LOGIN = {
  ANTHROPIC_API_KEY: "",
  ANTHROPIC_AUTH_TOKEN: "",
  ANTHROPIC_CUSTOM_HEADERS: "",
  CLAUDE_CODE_OAUTH_TOKEN: "",
  ...Object.fromEntries(CLOUD_SWITCHES.map((name) => [name, ""])),
};

export function launch(spec: LaunchSpec): Launch {
  const { entry, prompt, places, login, user, bare, confined, scripted } = spec;
  // Claude Code sends a helper's key in two headers, and a gateway may read either. So the run has a helper too.
  const helper = login?.source === API_KEY_HELPER && login.key && `echo ${shellQuote(login.key)}`;
  const provider = {
    ...(entry.base_url && { ANTHROPIC_BASE_URL: entry.base_url }),
    ...(login?.key && !helper && { ANTHROPIC_API_KEY: login.key }),
  };
  // The user's settings.json outranks the environment; only --settings outranks that.
  const hasOtherKey = user !== null && (scripted || (entry.base_url !== null && login?.key !== undefined));
  const settings = {
    hooks: formatHooks(spec.hooks),
    ...(user && { env: { ...(hasOtherKey && { ...NO_OWN_LOGIN, ...login?.env }), ...provider } }),
    ...((hasOtherKey || helper) && { apiKeyHelper: helper || "" }),
    // Claude Code's own sandbox cannot start inside Seatbelt, or inside bubblewrap as root, and every command would
    // fail.
    ...(confined && { sandbox: { enabled: false } }),
    // With permissions bypassed, Claude Code (2.1.358) works out what each shell command changed, to show a person.
    // That takes about 20 ms a command, and changes nothing in what its model is sent.
    ...(!user && { bashEditDiffEnabled: false }),
  };
  // No setting of the user's, the workspace's or the arm's may take the host off the gateway.
  const gateway = { env: user ? spec.proxyEnv : pickVariables(spec.proxyEnv, /_proxy$/i) };
  const mcpServers = mapValues(spec.mcp, (server) => ("url" in server ? { type: "http", ...server } : server));
  const servers = Object.keys(mcpServers).map((name) => `mcp__${name}`);
  return {
    setup: listPluginInstalls(spec.plugins, "install"),
    args: [
      "-p",
      ...OUTPUT_FLAGS,
      ...["--settings", join(places.home, SETTINGS)],
      ...(servers.length > 0 ? ["--mcp-config", join(places.home, MCP)] : []),
      ...spec.plugins.flatMap(({ folder, marketplace }) => (marketplace ? [] : ["--plugin-dir", folder])),
      ...(entry.model ? ["--model", entry.model] : []),
      ...(entry.effort ? ["--effort", entry.effort] : []),
      ...(user ? ["--no-session-persistence", "--add-dir", places.home] : []),
      ...(spec.schema ? ["--json-schema", JSON.stringify(spec.schema)] : []),
      ...(bare ? BARE : []),
      // With someone to ask for permission, Claude Code offers its question tool.
      ...(spec.isConversation ? ["--permission-prompt-tool", "stdio"] : []),
      ...(bare || (user && scripted) ? ["--strict-mcp-config"] : []),
      ...(confined
        ? ["--permission-mode", "bypassPermissions"]
        : ["--permission-mode", "acceptEdits", "--allowedTools", [...TOOLS, ...servers].join(",")]),
    ],
    env: {
      ...provider,
      ...(entry.base_url && WAIT_FOR_SERVER),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // With the default of ten retries, an outage takes three minutes to be reported.
      CLAUDE_CODE_MAX_RETRIES: "2",
      CLAUDE_CODE_TMPDIR: places.tmp,
      // Otherwise an @path in the prompt attaches that file.
      ...(bare && { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" }),
      // As root, Claude Code bypasses permissions only when it is told that it is in a sandbox.
      ...(confined && { IS_SANDBOX: "1" }),
      ...(user && { HOME: user.home, CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" }),
      ...(user?.env.CLAUDE_CONFIG_DIR && { CLAUDE_CONFIG_DIR: user.env.CLAUDE_CONFIG_DIR }),
      ...(user?.env.CLAUDE_SECURESTORAGE_CONFIG_DIR !== undefined && {
        CLAUDE_SECURESTORAGE_CONFIG_DIR: user.env.CLAUDE_SECURESTORAGE_CONFIG_DIR,
      }),
      // A refresh that fails blanks the saved login, so a run that has another key must not find it.
      ...(hasOtherKey && { CLAUDE_SECURESTORAGE_CONFIG_DIR: places.home }),
    },
    ...(spec.isConversation
      ? { stdin: prompt, converse }
      : { stdin: `${JSON.stringify(buildUserMessage(attachImages(prompt, spec)))}\n` }),
    files: {
      [SETTINGS]: JSON.stringify(mergeFields(mergeFields(settings, spec.settings), gateway)),
      [MCP]: JSON.stringify({ mcpServers }),
    },
  };
}

function attachImages(text: string, { images }: LaunchSpec): string | Fields[] {
  const blocks = images?.map(({ mediaType, base64 }) => ({ type: "base64", media_type: mediaType, data: base64 }));
  return blocks ? [...blocks.map((source) => ({ type: "image", source })), { type: "text", text }] : text;
}

/** Claude Code (2.1.358) reads JSON Schema draft 7, and does not start if the schema has a keyword that it lacks. */
const KEYWORDS = new Set([
  ...BASIC_KEYWORDS,
  ...["default", "examples", "$comment", "$ref", "$defs", "definitions", "oneOf", "allOf", "not"],
  ...["minProperties", "maxProperties", "uniqueItems", "contains", "minLength", "maxLength", "pattern", "format"],
]);

/** The schema becomes a tool's input, which the provider requires to be a plain object with plain names. */
export function takesSchema(schema: Fields): boolean {
  const isPlain = schema.type === "object" && !["anyOf", "oneOf", "allOf"].some((key) => key in schema);
  const hasPlainNames = Object.keys(fields(schema.properties)).every((name) => /^[\w.-]{1,64}$/.test(name));
  return isPlain && hasPlainNames && hasKnownKeywords(schema) && fitsAnArgument(schema);
}

function hasKnownKeywords(part: unknown): boolean {
  if (!isFields(part)) return !Array.isArray(part);
  const inner = [
    ...[part.properties, part.$defs, part.definitions].flatMap((named) => Object.values(fields(named))),
    ...[part.anyOf, part.oneOf, part.allOf].flatMap(list),
    ...[part.additionalProperties, part.items, part.contains, part.not],
  ];
  return Object.keys(part).every((key) => KEYWORDS.has(key)) && inner.every(hasKnownKeywords);
}
