// Says how each of Gemini CLI's logins reaches Google, and how the stand-in plays the Gemini API and Code Assist.
import type { Login } from "../host.ts";
import { describeVertex, GOOGLE_ISSUER, MADE_UP_KEY } from "../providers.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { AUTH, findAuthType, getChosenAuth, readConfig } from "./login.ts";

export const API = "https://generativelanguage.googleapis.com";
export const CODE_ASSIST = "https://cloudcode-pa.googleapis.com";

const WORK_ACCOUNT: Login = {
  source: "a Google account",
  isSubscription: true,
  env: { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "stand-in-made-up-token" },
};

export function findProvider({ login, user, isOwnHome, env, settings }: ProviderQuery): Provider {
  const saved = isOwnHome && !login ? getChosenAuth(readConfig(user)) : "";
  const auth = getChosenAuth(settings) || saved || findAuthType(env);
  if (auth === AUTH.vertex)
    return describeVertex([env.GOOGLE_CLOUD_LOCATION, user.env.GOOGLE_CLOUD_LOCATION], Boolean(env.GOOGLE_API_KEY));
  if (auth === AUTH.key)
    return {
      origins: [API],
      rehearsal: { login: MADE_UP_KEY },
      fallback: (toBaseUrl) => ({ address: toBaseUrl(API) }),
    };
  return {
    origins: [CODE_ASSIST],
    issuers: isOwnHome ? [GOOGLE_ISSUER] : [],
    rehearsal: auth === AUTH.google ? { login: WORK_ACCOUNT, serve } : undefined,
    fallback(toBaseUrl) {
      const address = toBaseUrl(CODE_ASSIST);
      return { address, env: { CODE_ASSIST_ENDPOINT: address } };
    },
  };
}

const serve: Rehearsal["serve"] = ({ path }) =>
  path.endsWith(":loadCodeAssist")
    ? { json: { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "made-up-project" } }
    : undefined;
