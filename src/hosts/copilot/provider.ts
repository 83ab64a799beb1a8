// Says how Copilot reaches GitHub or an enterprise's own address, and how the stand-in plays GitHub.
import { fields, text } from "../../util/json.ts";
import { serveCopilotModels } from "../providers.ts";
import type { Provider, ProviderQuery, Rehearsal } from "../wire-traits.ts";
import { readConfig } from "./login.ts";

export const MODELS = "https://*.githubcopilot.com";
/** Copilot asks for no model by itself unless its account has one, so a scripted run names this. */
export const MADE_UP_MODEL = "stand-in";

/** The rest of GitHub's API would let an agent download a skill, or act as the user. */
const ACCOUNT_PATHS = /^(\/api\/v3)?\/(copilot_internal\/.+|copilot\/mcp_registry|user)$/;

export function findProvider({ entry, login, user, isOwnHome, env }: ProviderQuery): Provider {
  const saved = isOwnHome && !login ? text(fields(readConfig(user, "config.json").lastLoggedInUser).host) : "";
  const name = (env.COPILOT_GH_HOST || env.GH_HOST || saved || "github.com").replace(/^https:\/\/|\/$/g, "");
  // GitHub Enterprise Server has its API under its own name, and the cloud has a subdomain for it.
  const isCloud = name === "github.com" || name.endsWith(".ghe.com");
  const api = isCloud ? `https://api.${name}` : `https://${name}`;
  const models = name === "github.com" ? "https://api.githubcopilot.com" : `https://copilot-api.${name}`;
  const provider = { origins: [MODELS, models, api], paths: { [api]: ACCOUNT_PATHS } };
  // The user's own providers take GitHub's place.
  if (isOwnHome && Object.keys(readConfig(user, "providers.json")).length > 0) return provider;
  const token = { COPILOT_GITHUB_TOKEN: "github_pat_made_up", ...(name !== "github.com" && { COPILOT_GH_HOST: name }) };
  return {
    ...provider,
    rehearsal: {
      login: { source: "a GitHub token", isSubscription: true, env: token },
      serve: serve(entry.model ?? MADE_UP_MODEL, models),
    },
    fallback(toBaseUrl) {
      const address = toBaseUrl(models);
      const account = toBaseUrl(isCloud ? api : `${api}/api/v3`);
      return { address, env: { COPILOT_API_URL: address, COPILOT_DEBUG_GITHUB_API_URL: account } };
    },
  };
}

function serve(model: string, api: string): Rehearsal["serve"] {
  const serveModels = serveCopilotModels(model);
  const plan = { copilot_plan: "individual", access_type_sku: "monthly_subscriber" };
  const account = { ...plan, chat_enabled: true, cli_enabled: true, is_mcp_enabled: true, endpoints: { api } };
  return (request) =>
    request.path.endsWith("/user") ? { json: { login: "made-up", id: 1, ...account } } : serveModels(request);
}
