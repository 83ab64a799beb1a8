// Says how each of Codex's logins reaches its provider, and how the stand-in plays OpenAI and ChatGPT.
import { join } from "node:path";
import { fields, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import {
  CHATGPT,
  describeBedrock,
  MADE_UP_ACCOUNT,
  MADE_UP_KEY,
  makeUpChatGptToken,
  OPENAI_ISSUER,
} from "../providers.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { findFolder, formatLentLogin, readConfig } from "./login.ts";

export const API = "https://api.openai.com";

/** The built-in providers that are servers on this machine, and their ports. */
const LOCAL_PORTS: Record<string, number> = { ollama: 11434, lmstudio: 1234 };

export function findProvider(query: ProviderQuery): Provider {
  const { login, user, isOwnHome, env, settings } = query;
  const config = isOwnHome ? readConfig(user) : {};
  const profile = fields(fields(config.profiles)[text(config.profile)]);
  const chosen =
    text(settings.model_provider) || text(profile.model_provider) || text(config.model_provider) || "openai";
  const openAi = {
    origins: [API, CHATGPT],
    // The user's own apps and plugins use many more paths. Cloud tasks could act on their repositories.
    paths: isOwnHome ? undefined : { [CHATGPT]: /^\/backend-api\/(codex|wham)\/(?!tasks|environments)/ },
    issuers: isOwnHome || env.CODEX_ACCESS_TOKEN ? [OPENAI_ISSUER] : [],
  };
  if (chosen === "amazon-bedrock") {
    const region =
      text(fields(fields(fields(config.model_providers)[chosen]).aws).region) || env.AWS_REGION || "us-east-1";
    const bedrock = describeBedrock({ ...env, AWS_REGION: region });
    return { ...bedrock, origins: [...bedrock.origins, `https://bedrock-mantle.${region}.api.aws`] };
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
  const store = text(readConfig(user).cli_auth_credentials_store);
  return readConfig(user, "auth.json").tokens !== undefined || store === "keyring" || store === "auto";
}

function makeUpLogin(): Login {
  const token = makeUpChatGptToken();
  const tokens = { id_token: token, access_token: token, account_id: MADE_UP_ACCOUNT };
  return { source: "a ChatGPT login", files: formatLentLogin(tokens, new Date().toISOString()) };
}

/** Codex (0.177.3) sends no model request until it has been told where the account is served. */
const serve: Rehearsal["serve"] = ({ path }) => {
  const account = { id: MADE_UP_ACCOUNT, workspace_backend_origin: CHATGPT, account_routing_override: "NO_CONSTRAINT" };
  return path.endsWith("/accounts/check") ? { json: { accounts: [account] } } : undefined;
};
