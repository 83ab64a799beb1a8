// Says how each of Codex's logins reaches its provider, and how the stand-in plays OpenAI and ChatGPT.
import { join } from "node:path";
import { fields, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import {
  CHATGPT,
  describeMantle,
  listAwsRegions,
  MADE_UP_ACCOUNT,
  MADE_UP_KEY,
  makeUpChatGptToken,
  OPENAI_ISSUER,
  pickAwsVariables,
} from "../providers.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { findFolder, formatLentLogin, readConfig, usesKeyring } from "./login.ts";
import { applyProfile, BEDROCK, LOCAL_PORTS } from "./own-provider.ts";

export const API = "https://api.openai.com";

export function findProvider(query: ProviderQuery): Provider {
  const { login, user, isOwnHome, env, settings } = query;
  const config = isOwnHome ? readConfig(user) : {};
  const chosen =
    [settings, login?.settings, applyProfile(config)].map((one) => text(one?.model_provider)).find(Boolean) ?? "openai";
  const openAi = {
    origins: [API, CHATGPT],
    // The user's own apps and plugins use many more paths. Cloud tasks could act on their repositories.
    paths: isOwnHome ? undefined : { [CHATGPT]: /^\/backend-api\/(codex|wham)\/(?!tasks|environments)/ },
    issuers: isOwnHome || env.CODEX_ACCESS_TOKEN ? [OPENAI_ISSUER] : [],
  };
  if (chosen === BEDROCK) {
    const { region } = fields(login?.settings?.[`model_providers.${BEDROCK}.aws`]);
    const AWS_REGION = text(region) || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";
    const madeUp = pickAwsVariables({ AWS_REGION, AWS_BEARER_TOKEN_BEDROCK: MADE_UP_KEY.key });
    const rehearsal = { login: { source: "Amazon Bedrock", env: madeUp, settings: { model_provider: BEDROCK } } };
    return { ...describeMantle({ ...env, AWS_REGION }, listAwsRegions(user)), rehearsal };
  }
  if (Object.hasOwn(LOCAL_PORTS, chosen)) return { origins: [`http://localhost:${LOCAL_PORTS[chosen]}`] };
  // The address of any other provider is in the settings.
  if (chosen !== "openai" || config.openai_base_url || config.chatgpt_base_url) return openAi;

  const isChatGpt = login ? !login.key : isOwnHome && hasOwnSubscription(query);
  const dotEnv = (isOwnHome && user.read(join(findFolder(user), ".env"))) || "";
  return {
    ...openAi,
    keyOrigins: new Map(login?.key ? [[login.key, openAi.origins]] : []),
    rehearsal: isChatGpt ? { login: makeUpLogin(), serve } : { login: MADE_UP_KEY },
    fallback: (toBaseUrl) => ({ address: toBaseUrl(isChatGpt ? `${CHATGPT}/backend-api/codex` : `${API}/v1`) }),
    // Codex lets this file override its environment.
    avoidsProxy: /^\s*(export\s+)?https_proxy\s*=/im.test(dotEnv),
  };
}

/** Whether Codex has a login that we cannot lend: one that has expired, or one in the keyring. */
function hasOwnSubscription({ user }: ProviderQuery): boolean {
  return readConfig(user, "auth.json").tokens !== undefined || usesKeyring(user);
}

function makeUpLogin(): Login {
  const token = makeUpChatGptToken();
  const tokens = { id_token: token, access_token: token, account_id: MADE_UP_ACCOUNT };
  return { source: "a ChatGPT login", isSubscription: true, files: formatLentLogin(tokens, new Date().toISOString()) };
}

/** Codex (0.177.3) sends no model request until it has been told where the account is served. */
const serve: Rehearsal["serve"] = ({ path }) => {
  const account = { id: MADE_UP_ACCOUNT, workspace_backend_origin: CHATGPT, account_routing_override: "NO_CONSTRAINT" };
  return path.endsWith("/accounts/check") ? { json: { accounts: [account] } } : undefined;
};
