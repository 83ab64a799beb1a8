// Says how each of Claude Code's logins reaches its provider, and how the stand-in plays Anthropic.
import { fields, mapValues, text } from "../../util/json.ts";
import type { Login } from "../host.ts";
import { pickVariables } from "../login.ts";
import { describeAzure, describeBedrock, describeVertex, listAwsRegions, MADE_UP_KEY } from "../providers.ts";
import { readSettings } from "../user.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { findCredentials, findStateFile, isOn, readConfig } from "./login.ts";

export const API = "https://api.anthropic.com";
export const ISSUER = "https://platform.claude.com";

const SUBSCRIPTION: Login = { source: "a subscription", env: { CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-made-up" } };
const BEARER: Login = { source: "a bearer token", env: { ANTHROPIC_AUTH_TOKEN: "stand-in-made-up-token" } };

export function findProvider(query: ProviderQuery): Provider {
  const { user, isOwnHome, settings } = query;
  const saved = { ...(isOwnHome && fields(readConfig(user).env)), ...fields(settings.env) };
  const env = { ...query.env, ...mapValues(saved, String) };
  if (isOn(env.CLAUDE_CODE_USE_BEDROCK)) return describeBedrock(env, listAwsRegions(user));
  if (isOn(env.CLAUDE_CODE_USE_VERTEX))
    return describeVertex([env.CLOUD_ML_REGION || "us-east5", ...Object.values(pickVariables(env, /^VERTEX_REGION_/))]);
  if (isOn(env.CLAUDE_CODE_USE_FOUNDRY))
    return describeAzure(env.ANTHROPIC_FOUNDRY_RESOURCE, Boolean(env.ANTHROPIC_FOUNDRY_API_KEY));
  const provider = { origins: [API], issuers: isOwnHome ? [ISSUER] : [] };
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
  if (login?.key || env.ANTHROPIC_API_KEY || (isOwnHome && readConfig(user).apiKeyHelper)) return MADE_UP_KEY;
  // The state file shows a login that is kept in the Keychain.
  const hasSaved = (): boolean =>
    Boolean(
      readSettings(user, findCredentials(user)).claudeAiOauth ?? readSettings(user, findStateFile(user)).oauthAccount,
    );
  return env.CLAUDE_CODE_OAUTH_TOKEN || (isOwnHome && hasSaved()) ? SUBSCRIPTION : MADE_UP_KEY;
}

/** A 404 would say that the user's organisation has no settings, and Claude Code would drop those that it has cached. */
const serve: Rehearsal["serve"] = ({ headers }) => (headers["if-none-match"] ? { status: 304, json: null } : undefined);
