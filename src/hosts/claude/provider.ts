// Says how each of Claude Code's logins reaches its provider, and how the stand-in plays Anthropic.
import { fields, mapValues, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import { pickVariables } from "../login.ts";
import { ANTHROPIC_ISSUER, MADE_UP_CLAUDE_TOKEN, MADE_UP_KEY } from "../providers.ts";
import { readSettings } from "../user.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { findCloud } from "./clouds.ts";
import { describePlan, findStateFile, readConfig, readSubscription } from "./login.ts";

export const API = "https://api.anthropic.com";

/** The variables of a cloud that hold no credential, and that decide its address or its default model. */
const CLOUD_SETTINGS = /^CLAUDE_CODE_USE_|REGION|^ANTHROPIC_FOUNDRY_RESOURCE$/;
const BEARER: Login = { source: "a bearer token", env: { ANTHROPIC_AUTH_TOKEN: "stand-in-made-up-token" } };

export function findProvider(query: ProviderQuery): Provider {
  const { login, user, isOwnHome, settings } = query;
  const saved = { ...(isOwnHome && fields(readConfig(user).env)), ...fields(settings.env) };
  const env = { ...query.env, ...mapValues(saved, String) };
  const cloud = findCloud(env);
  if (cloud) {
    const madeUp = cloud.pick({ ...pickVariables(env, CLOUD_SETTINGS), ...cloud.madeUp });
    const hasAddress = Object.keys(pickVariables(cloud.pick(env), /_URL/)).length > 0;
    const rehearsal = hasAddress ? undefined : { login: { source: cloud.title, env: madeUp } };
    return { ...cloud.describe(env, user), rehearsal };
  }
  // A run in a fresh home cannot save a renewed login, so a renewal would leave the user with a spent refresh token.
  const provider = {
    origins: [API],
    ...(isOwnHome ? { issuers: [ANTHROPIC_ISSUER] } : login?.inKeychain && { denied: [ANTHROPIC_ISSUER] }),
  };
  if (text(saved.ANTHROPIC_BASE_URL)) return provider;
  return {
    ...provider,
    rehearsal: { login: makeUpLogin(query, env), serve },
    fallback(toBaseUrl) {
      const address = toBaseUrl(API);
      // Without the second variable, Claude Code (2.1.358) leaves out the betas and headers that are Anthropic's alone.
      return { address, env: { ANTHROPIC_BASE_URL: address, _CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: "1" } };
    },
  };
}

function makeUpLogin({ login, user, isOwnHome }: ProviderQuery, env: ProviderQuery["env"]): Login {
  if (env.ANTHROPIC_AUTH_TOKEN) return BEARER;
  if (login?.key || login?.command || env.ANTHROPIC_API_KEY) return MADE_UP_KEY;
  const hasExpired = (): boolean =>
    Boolean(readSubscription(user).accessToken ?? readSettings(user, findStateFile(user)).oauthAccount);
  if (!env.CLAUDE_CODE_OAUTH_TOKEN && !login?.inKeychain && !(isOwnHome && hasExpired())) return MADE_UP_KEY;
  // A login in the Keychain always has a plan, even if the state file does not name it. Pro and Max share their
  // default.
  const plan = { ...(login?.inKeychain && { CLAUDE_CODE_SUBSCRIPTION_TYPE: "max" }), ...describePlan(user) };
  return {
    source: "a subscription",
    isSubscription: true,
    env: { CLAUDE_CODE_OAUTH_TOKEN: MADE_UP_CLAUDE_TOKEN, ...plan },
  };
}

/**
 * A 404 would say that the user's organisation has no settings, and Claude Code would drop those that it has cached.
 */
const serve: Rehearsal["serve"] = ({ headers }) => (headers["if-none-match"] ? { status: 304, json: null } : undefined);
