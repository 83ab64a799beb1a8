// Builds the command line, environment and files that start pi for one run.

import { join } from "node:path";
import type { McpServer } from "../../model/mocks.ts";
import { BlockedError } from "../../util/errors.ts";
import { type Fields, fields, mapValues, mergeFields, parseJson } from "../../util/json.ts";
import type { Launch, LaunchSpec } from "../host.ts";
import { SERVER_WAIT_MS } from "../launch.ts";
import { converse } from "./conversation.ts";
import { FOLDER, findFolder, LENT, listSkillFolders, PROVIDERS, readConfig } from "./login.ts";

const CUSTOM = "custom";
const KEY = "PI_PROVIDER_API_KEY";
const EFFORTS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

const SETTINGS = {
  // pi's outer retries ignore retry-after, so only the inner ones are left on.
  retry: { enabled: false, provider: { maxRetries: 2 } },
  // The gateway takes no websocket, and a request that only keeps a cache warm would pass for a turn.
  transport: "sse",
  cacheWarming: "off",
};

const BARE = [
  ...["--no-tools", "--no-skills", "--no-extensions", "--no-prompt-templates", "--no-context-files", "--no-approve"],
  // An empty value keeps pi from reading SYSTEM.md and APPEND_SYSTEM.md.
  ...["--system-prompt", "", "--append-system-prompt", ""],
];

export function launch(spec: LaunchSpec): Launch {
  const { entry, user, bare, scripted } = spec;
  // pi would only warn of a level that it does not know, and run with its default.
  if (entry.effort && !EFFORTS.includes(entry.effort))
    throw new BlockedError(`${entry.name} has no effort "${entry.effort}". Use one of ${EFFORTS.join(", ")}.`);
  const { providers = {}, ...settings } = spec.settings;
  const { model, env, auth, custom } = buildProvider(spec);
  const readOwn = (name: string): Fields => (user ? readConfig(user, name) : {});
  const waiting = entry.base_url ? { httpIdleTimeoutMs: SERVER_WAIT_MS } : {};
  const ownServers = scripted || bare ? {} : fields(readOwn("mcp.json").mcpServers);
  const layers: Record<string, Fields[]> = {
    // The user's own proxy would take the run around the gateway, which is its only way out.
    "settings.json": [{ ...readOwn("settings.json"), httpProxy: undefined }, SETTINGS, waiting, settings],
    "models.json": [readOwn("models.json"), { providers: custom }, { providers }],
    "mcp.json": [{ mcpServers: { ...ownServers, ...mapValues(spec.mcp, buildMcpServer) } }],
    ...(auth && { "auth.json": [auth] }),
  };
  const files = Object.entries(layers).map(([name, all]) => [
    `${FOLDER}/${name}`,
    JSON.stringify(all.reduce(mergeFields)),
  ]);
  return {
    args: [
      ...(spec.isConversation ? ["--mode", "rpc"] : ["--print"]),
      // Offline, pi checks for no new version or catalogue, and downloads neither rg nor fd.
      ...["--no-session", "--offline", ...(bare ? BARE : ["--approve"])],
      ...(model ? ["--model", model] : []),
      ...(entry.effort ? ["--thinking", entry.effort] : []),
      ...(spec.images ?? []).map(({ path }) => `@${path}`),
      ...spec.plugins.flatMap(({ folder }) => ["--skill", join(folder, "skills")]),
    ],
    env,
    stdin: spec.prompt,
    ...(spec.isConversation && { converse }),
    // pi's own skills folder outranks the arm's, so it stays empty, and the user's skills are linked beside the arm's.
    files: { ...Object.fromEntries(files), [`${FOLDER}/skills/.keep`]: "" },
    links: user
      ? [
          { from: findFolder(user), into: FOLDER },
          ...listSkillFolders(user).map((from) => ({ from, into: ".agents/skills" })),
        ]
      : [],
  };
}

/** How a run reaches its model. */
interface ModelAccess {
  /** The model as `provider/model`. Null leaves the choice to pi. */
  model: string | null;
  env: Record<string, string>;
  /** The run's auth.json. Null stands for the user's own, in which pi renews its logins. */
  auth: Fields | null;
  /** The providers to add to models.json. */
  custom: Fields;
}

function buildProvider({ entry, login, user, scripted, images }: LaunchSpec): ModelAccess {
  const { base_url, model, effort } = entry;
  const { [LENT]: lent = "{}", ...keys } = login?.env ?? {};
  const key = login?.key ?? (base_url ? keys.OPENAI_API_KEY : undefined);
  const provider = base_url ? CUSTOM : /^([^/]+)\//.exec(model ?? "")?.[1];
  if (!base_url && (provider ? !PROVIDERS.has(provider) : key)) {
    const known = [...PROVIDERS.keys()].join(", ");
    throw new BlockedError(`${entry.name}: give its model as PROVIDER/MODEL, with one of ${known}. Or set a base_url.`);
  }
  // An agent that reads its environment and its home must find no other provider's login.
  const unused = Object.keys(keys).filter((name) => provider && (key || name !== PROVIDERS.get(provider)?.[1]));
  const env = { ...Object.fromEntries([...unused, LENT].map((name) => [name, ""])), ...(key && { [KEY]: key }) };
  const all = key ? { [provider ?? ""]: { type: "api_key", key: `$${KEY}` } } : fields(parseJson(lent));
  const auth = user && !key && !scripted ? null : provider ? { [provider]: all[provider] } : all;
  if (!base_url) return { model, env, auth, custom: {} };
  const id = model ?? "default";
  const thinking = effort && effort !== "off" && { reasoning: true, thinkingLevelMap: { [effort]: effort } };
  // Most servers do not know OpenAI's `developer` role.
  const compat = { supportsDeveloperRole: false };
  const models = [{ id, ...thinking, ...(images && { input: ["text", "image"] }) }];
  const custom = { [CUSTOM]: { baseUrl: base_url, api: "openai-completions", compat, models } };
  return { model: `${CUSTOM}/${id}`, env, auth, custom };
}

/** By default pi calls a server's tools from scripts, and the model's traffic would not show those calls. */
function buildMcpServer(server: McpServer): Fields {
  // pi would expand a `$NAME` in these values, and run one that begins with `!`.
  const quote = (values: Record<string, string>): Fields => mapValues(values, (one) => one.replace(/^!|\$/g, "$$$&"));
  const values = "url" in server ? { headers: quote(server.headers) } : { env: quote(server.env) };
  return { ...server, ...values, exposure: "direct" };
}
