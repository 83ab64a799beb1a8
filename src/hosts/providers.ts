// The providers that several hosts reach: their addresses, made-up logins to them, and their answers about an account.
import { join } from "node:path";
import { distinct } from "../util/lists.ts";
import type { Login } from "./host.ts";
import { pickVariables } from "./login.ts";
import type { User } from "./user.ts";
import type { Provider, Rehearsal } from "./wire-traits.ts";

type Env = Readonly<Record<string, string | undefined>>;

export const MADE_UP_KEY: Login = { source: "an API key", key: "stand-in-made-up-key" };

/** A name goes into a host's name, so one with any other character is dropped. */
const pickLabels = (names: readonly (string | undefined)[]): string[] =>
  distinct(names.flatMap((name) => (name && /^[a-z\d][a-z\d-]*$/i.test(name) ? [name.toLowerCase()] : [])));

const hasAwsKey = (env: Env): boolean => Boolean(env.AWS_BEARER_TOKEN_BEDROCK || env.AWS_ACCESS_KEY_ID);

/** With Bedrock's own API key a run needs no other AWS credentials, and is given none. */
export function pickAwsVariables(env: Env): Record<string, string> {
  if (!env.AWS_BEARER_TOKEN_BEDROCK) return pickVariables(env, /^AWS_\w+$/);
  const needed = /^AWS_(BEARER_TOKEN_BEDROCK|(DEFAULT_)?REGION|ENDPOINT_URL\w*|USE_\w+_ENDPOINT)$/;
  return { ...pickVariables(env, needed), AWS_EC2_METADATA_DISABLED: "true" };
}

/** Lists the files from which the AWS SDK would take a login that its variables do not hold, the settings first. */
export function listAwsFiles({ env, home }: User): string[] {
  if (hasAwsKey(env)) return [];
  const [config, credentials] = [join(home, ".aws/config"), join(home, ".aws/credentials")];
  const token = env.AWS_WEB_IDENTITY_TOKEN_FILE ? [env.AWS_WEB_IDENTITY_TOKEN_FILE] : [];
  return [env.AWS_CONFIG_FILE || config, env.AWS_SHARED_CREDENTIALS_FILE || credentials, ...token];
}

/** Reads the regions of the user's AWS profiles, which the SDK falls back on. */
export function listAwsRegions(user: User): string[] {
  const config = user.read(user.env.AWS_CONFIG_FILE || join(user.home, ".aws/config")) ?? "";
  return [...config.matchAll(/^\s*(?:sso_)?region\s*=\s*(\S+)/gm)].flatMap(([, region]) => region ?? []);
}

function listRegions(env: Env, profileRegions: readonly string[]): string[] {
  const given = Object.values(pickVariables(env, /AWS_(DEFAULT_)?REGION$/));
  return pickLabels([...given, ...profileRegions, ...(env.AWS_REGION ? [] : ["us-east-1"])]);
}

export function describeBedrock(env: Env, profileRegions: readonly string[] = []): Provider {
  const regions = listRegions(env, profileRegions);
  const inRegions = (...services: string[]): string[] =>
    regions.flatMap((region) => services.map((service) => `https://${service}.${region}.amazonaws.com`));
  const catalogues = inRegions("bedrock");
  return {
    origins: [...inRegions("bedrock-runtime", "bedrock-runtime-fips"), ...catalogues],
    paths: Object.fromEntries(catalogues.map((origin) => [origin, /^\/(inference-profiles|foundation-models)\b/])),
    issuers: hasAwsKey(env) ? [] : ["https://sts.amazonaws.com", ...inRegions("sts", "oidc", "portal.sso")],
  };
}

/** Describes Bedrock together with its Mantle endpoint, which speaks the model makers' own formats. */
export function describeMantle(env: Env, profileRegions: readonly string[] = []): Provider {
  const bedrock = describeBedrock(env, profileRegions);
  const mantle = listRegions(env, profileRegions).map((region) => `https://bedrock-mantle.${region}.api.aws`);
  return { ...bedrock, origins: [...bedrock.origins, ...mantle] };
}

export const GOOGLE_ISSUER = "https://oauth2.googleapis.com";
export const GOOGLE_APIS = "https://www.googleapis.com";

/** The file from which Google's libraries take the application default credentials. */
export const findGoogleFile = (given: string | undefined, { home }: User): string =>
  given || join(home, ".config/gcloud/application_default_credentials.json");

export function describeVertex(locations: readonly (string | undefined)[], hasKey = false): Provider {
  const regional = pickLabels(locations)
    .filter((location) => location !== "global")
    .map((location) => (location.includes("-") ? `${location}-aiplatform` : `aiplatform.${location}.rep`));
  const origins = ["aiplatform", ...regional].map((name) => `https://${name}.googleapis.com`);
  if (hasKey) return { origins };
  return {
    // Older libraries exchange a service account's key at the address that all of Google's APIs share.
    origins: [...origins, GOOGLE_APIS],
    paths: { [GOOGLE_APIS]: /^\/oauth2\// },
    issuers: [GOOGLE_ISSUER, "https://sts.googleapis.com", "https://iamcredentials.googleapis.com"],
  };
}

export function describeAzure(resource: string | undefined, hasKey: boolean): Provider {
  const domains = ["services.ai.azure.com", "openai.azure.com", "cognitiveservices.azure.com"];
  return {
    origins: pickLabels([resource]).flatMap((name) => domains.map((domain) => `https://${name}.${domain}`)),
    issuers: hasKey ? [] : ["https://login.microsoftonline.com"],
  };
}

export const ANTHROPIC_ISSUER = "https://platform.claude.com";
/** Hosts tell the token of a subscription to Claude from an API key by its prefix. */
export const MADE_UP_CLAUDE_TOKEN = "sk-ant-oat01-made-up";

export const XAI_ISSUER = "https://auth.x.ai";

export const CHATGPT = "https://chatgpt.com";
export const OPENAI_ISSUER = "https://auth.openai.com";
export const MADE_UP_ACCOUNT = "made-up-account";

/** Hosts read the account and the plan from a ChatGPT token, and do not verify it. */
export function makeUpChatGptToken(): string {
  const auth = { chatgpt_plan_type: "plus", chatgpt_account_id: MADE_UP_ACCOUNT, chatgpt_user_id: "made-up-user" };
  const claims = { exp: 4e9, email: "stand-in@example.invalid", "https://api.openai.com/auth": auth };
  const parts = [{ alg: "none" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return [...parts, "c2ln"].join(".");
}

/** Answers Copilot's request for its list of models with one model, on the wire that GitHub serves its family by. */
export function serveCopilotModels(id: string): NonNullable<Rehearsal["serve"]> {
  const endpoint = /^claude/.test(id) ? "/v1/messages" : /^gpt-([5-9]|\d\d)/.test(id) ? "/responses" : null;
  const limits = { max_context_window_tokens: 200_000, max_prompt_tokens: 168_000, max_output_tokens: 32_000 };
  const efforts = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
  const supports = { tool_calls: true, parallel_tool_calls: true, streaming: true, reasoning_effort: efforts };
  const model = {
    ...{ id, name: id, object: "model", vendor: "stand-in", version: id },
    ...{ model_picker_enabled: true, is_chat_default: true, policy: { state: "enabled" } },
    supported_endpoints: [endpoint ?? "/chat/completions"],
    capabilities: { family: id, type: "chat", tokenizer: "o200k_base", limits, supports },
  };
  return ({ path }) => (path === "/models" ? { json: { object: "list", data: [model] } } : undefined);
}
