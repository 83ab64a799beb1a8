// Says how pi reaches the provider that its model or login selects, and which made-up login a scripted run has there.
import { type Fields, fields, parseJson, text } from "../../util/json.ts";
import {
  ANTHROPIC_ISSUER,
  CHATGPT,
  MADE_UP_CLAUDE_TOKEN,
  MADE_UP_KEY,
  makeUpChatGptToken,
  OPENAI_ISSUER,
  XAI_ISSUER,
} from "../providers.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { LENT, PROVIDERS, readConfig, readSaved } from "./login.ts";

const GITHUB = "https://api.github.com";
const PATHS = { [CHATGPT]: /^\/backend-api\/codex\//, [GITHUB]: /^\/copilot_internal\// };
const ISSUERS = [ANTHROPIC_ISSUER, OPENAI_ISSUER, XAI_ISSUER];

export function findProvider({ entry, login, user, isOwnHome }: ProviderQuery): Provider {
  const saved = isOwnHome ? readSaved(user) : fields(parseJson(login?.env?.[LENT] ?? ""));
  const usual = isOwnHome ? text(readConfig(user, "settings.json").defaultProvider) : "";
  const named = /^([^/]+)\//.exec(entry.model ?? "")?.[1] ?? (entry.model ? "" : usual);
  const findKey = (variable = ""): string | undefined => login?.env?.[variable];
  // Without a provider's name, pi chooses among those that it can log in to.
  const chosen = [...PROVIDERS].filter(([name, [, variable]]) =>
    named ? name === named : saved[name] || findKey(variable),
  );
  const hasToken = (name: string): boolean => !login?.key && fields(saved[name]).type === "oauth";
  const renewed = isOwnHome ? chosen.map(([name]) => name).filter(hasToken) : [];
  const [only, other] = chosen;
  const keys = [...PROVIDERS.values()].map(([origin, variable]) => [findKey(variable) ?? "", origin] as const);
  return {
    origins: [...chosen.map(([, [origin]]) => origin), ...(renewed.includes("github-copilot") ? [GITHUB] : [])],
    paths: PATHS,
    issuers: renewed.length > 0 ? ISSUERS : [],
    keyOrigins: new Map(keys.map(([key]) => [key, keys.flatMap(([same, origin]) => (same === key ? origin : []))])),
    rehearsal: only && !other ? makeUpLogin(only[0], hasToken(only[0]) ? undefined : only[1][1]) : undefined,
  };
}

/** `variable` is that of the provider's key. Without one, the login is a subscription. */
function makeUpLogin(provider: string, variable: string | undefined): Rehearsal {
  if (variable) return { login: { source: `an API key for ${provider}`, env: { [variable]: MADE_UP_KEY.key ?? "" } } };
  const access = provider === "openai-codex" ? makeUpChatGptToken() : MADE_UP_CLAUDE_TOKEN;
  const token: Fields = { type: "oauth", access, refresh: "", expires: 4e12 };
  return {
    login: {
      source: `a subscription to ${provider}`,
      isSubscription: true,
      env: { [LENT]: JSON.stringify({ [provider]: token }) },
    },
  };
}
