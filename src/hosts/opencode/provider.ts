// Says how OpenCode reaches the provider that its model or login selects, and how the stand-in plays the usual ones.
import { join } from "node:path";
import { type Fields, fields, mergeFields, parseJson, text } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import type { Login } from "../host.ts";
import {
  CHATGPT,
  describeAzure,
  describeBedrock,
  describeVertex,
  listAwsRegions,
  MADE_UP_ACCOUNT,
  MADE_UP_KEY,
  makeUpChatGptToken,
  OPENAI_ISSUER,
  serveCopilotModels,
  XAI_ISSUER,
} from "../providers.ts";
import { readSettings } from "../user.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { findAuthFile, findCacheFolder, KEYS, listProviders, readConfigs, SAVED } from "./login.ts";

/** The base URLs of the providers that the stand-in plays on their own path. */
const REHEARSED: Readonly<Record<string, string>> = {
  anthropic: "https://api.anthropic.com/v1",
  openai: "https://api.openai.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
  xai: "https://api.x.ai/v1",
  openrouter: "https://openrouter.ai/api/v1",
  deepseek: "https://api.deepseek.com",
  groq: "https://api.groq.com/openai/v1",
  mistral: "https://api.mistral.ai/v1",
  togetherai: "https://api.together.xyz/v1",
  "github-copilot": "https://api.githubcopilot.com",
};

/** The origins of other well-known providers, by their names. The user's catalogue has the rest. */
const ORIGINS: readonly (readonly [RegExp, string])[] = [
  [/^opencode(-go)?$/, "https://opencode.ai"],
  [/^togetherai$/, "https://api.together.ai"],
  [/^github-copilot/, "https://*.githubcopilot.com"],
  [/^alibaba$/, "https://dashscope-intl.aliyuncs.com"],
  [/^baseten$/, "https://inference.baseten.co"],
  [/^cerebras$/, "https://api.cerebras.ai"],
  [/^cohere$/, "https://api.cohere.com"],
  [/^deepinfra$/, "https://api.deepinfra.com"],
  [/^fireworks-ai$/, "https://api.fireworks.ai"],
  [/^huggingface$/, "https://router.huggingface.co"],
  [/^lmstudio$/, "http://127.0.0.1:1234"],
  [/^minimax(-coding-plan)?$/, "https://api.minimax.io"],
  [/^moonshotai$/, "https://api.moonshot.ai"],
  [/^nebius$/, "https://api.tokenfactory.nebius.com"],
  [/^nvidia$/, "https://integrate.api.nvidia.com"],
  [/^ollama-cloud$/, "https://ollama.com"],
  [/^perplexity/, "https://api.perplexity.ai"],
  [/^venice$/, "https://api.venice.ai"],
  [/^vercel$/, "https://ai-gateway.vercel.sh"],
  [/^zai(-coding-plan)?$/, "https://api.z.ai"],
];

export function findProvider(query: ProviderQuery): Provider {
  const { entry, login, user, isOwnHome, settings } = query;
  const configs = isOwnHome ? readConfigs(user) : [];
  const config = [...configs, settings].reduce<Fields>((all, one) => mergeFields(all, one), {});
  const saved = isOwnHome ? readSettings(user, findAuthFile(user)) : fields(parseJson(login?.env?.[SAVED] ?? ""));
  const [, named, model = ""] = /^([^/]+)\/(.+)/.exec(entry.model ?? text(config.model)) ?? [];
  const loggedIn = distinct([...listProviders(login), ...Object.keys(saved)]);
  // Without a model, OpenCode chooses among the providers that it can log in to, and its own needs no login.
  const names = named ? [named] : distinct([...loggedIn, ...Object.keys(fields(config.provider)), "opencode"]);
  const describe = (name: string): Provider => describeProvider(name, fields(saved[name]), query);
  const all = names.map(describe);

  const keyOrigins = new Map<string, string[]>();
  const owned = [
    ...Object.entries(KEYS).flatMap(([variable, owners]) => owners.map((name) => [name, login?.env?.[variable]])),
    ...Object.entries(saved).map(([name, one]) => [name, text(fields(one).key)]),
  ];
  for (const [name = "", key] of owned)
    if (key) keyOrigins.set(key, [...(keyOrigins.get(key) ?? []), ...describe(name).origins]);

  const provider = {
    origins: distinct(all.flatMap(({ origins }) => origins)),
    paths: Object.assign({}, ...all.map(({ paths }) => paths)),
    issuers: distinct(all.flatMap(({ issuers }) => issuers ?? [])),
    keyOrigins,
  };
  const only = named ?? (loggedIn.length === 1 && !isOwnHome ? loggedIn[0] : undefined);
  // The user's own settings for a provider may give it another address or key.
  const isPlain = configs.every((one) => fields(fields(one.provider)[only ?? ""]).options === undefined);
  const base = only && isPlain && Object.hasOwn(REHEARSED, only) ? REHEARSED[only] : undefined;
  if (!only || !base) return provider;
  const isOauth = fields(saved[only]).type === "oauth" && !login?.key;
  const fallback: Provider["fallback"] = (toBaseUrl) => {
    const address = toBaseUrl(base);
    return { address, settings: { provider: { [only]: { options: { baseURL: address } } } } };
  };
  return {
    ...provider,
    rehearsal: buildRehearsal(only, model, isOauth),
    // On a ChatGPT login OpenCode (1.19.5) ignores `baseURL`.
    fallback: isOauth && only === "openai" ? undefined : fallback,
  };
}

function describeProvider(name: string, saved: Fields, { user, isOwnHome, env }: ProviderQuery): Provider {
  if (name === "amazon-bedrock") return describeBedrock(env, listAwsRegions(user));
  if (name.startsWith("google-vertex"))
    return describeVertex([env.GOOGLE_VERTEX_LOCATION, env.GOOGLE_CLOUD_LOCATION, env.VERTEX_LOCATION, "us-central1"]);
  if (name.startsWith("azure")) {
    const resource = env.AZURE_RESOURCE_NAME || env.AZURE_COGNITIVE_SERVICES_RESOURCE_NAME;
    return describeAzure(resource || text(fields(saved.metadata).resourceName), true);
  }
  const isOauth = saved.type === "oauth";
  const enterprise = text(saved.enterpriseUrl).replace(/^https:\/\/|\/$/g, "");
  const known = [
    ...(Object.hasOwn(REHEARSED, name) ? [REHEARSED[name]] : []),
    ...ORIGINS.filter(([names]) => names.test(name)).map(([, origin]) => origin),
    ...(enterprise ? [`https://copilot-api.${enterprise}`] : []),
    ...(isOauth && name === "openai" ? [CHATGPT] : []),
  ];
  const addresses = known.length > 0 ? known : listCatalogued(name, user);
  const issuer = { openai: OPENAI_ISSUER, xai: XAI_ISSUER }[name];
  return {
    origins: distinct(addresses.flatMap((address) => /^https?:\/\/[\w.*:-]+(?=\/|$)/.exec(address ?? "")?.[0] ?? [])),
    paths: isOauth && name === "openai" ? { [CHATGPT]: /^\/backend-api\/codex\// } : undefined,
    issuers: isOauth && isOwnHome && issuer ? [issuer] : [],
  };
}

/** Reads a provider's address from the catalogue that OpenCode keeps once it has been used. */
function listCatalogued(name: string, user: ProviderQuery["user"]): string[] {
  const catalogue = fields(parseJson(user.read(join(findCacheFolder(user), "models.json")) ?? ""));
  return [text(fields(catalogue[name]).api)];
}

function buildRehearsal(name: string, model: string, isOauth: boolean): Rehearsal | undefined {
  const save = (source: string, saved: Fields): Login => ({
    source,
    isSubscription: isOauth,
    env: { [SAVED]: JSON.stringify({ [name]: saved }) },
  });
  if (name === "github-copilot") {
    const saved = { type: "oauth", access: "gho_made_up", refresh: "gho_made_up", expires: 0 };
    return model ? { login: save("a GitHub login", saved), serve: serveCopilotModels(model) } : undefined;
  }
  if (!isOauth) return { login: save(`an API key for ${name}`, { type: "api", key: MADE_UP_KEY.key }) };
  const saved = { type: "oauth", access: makeUpChatGptToken(), refresh: "", expires: 4e12, accountId: MADE_UP_ACCOUNT };
  return name === "openai" ? { login: save("a ChatGPT login", saved) } : undefined;
}
