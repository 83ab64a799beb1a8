// Made-up subscription logins, as each host saves them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { corporateProxy } from "./corporate-proxy.js";

const HOUR = 3_600_000;
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

export function jwt(name, hours) {
  const auth = { chatgpt_plan_type: "plus", chatgpt_account_id: "made-up-account", chatgpt_user_id: "made-up-user" };
  const claims = {
    jti: name,
    exp: Math.floor((Date.now() + hours * HOUR) / 1000),
    "https://api.openai.com/auth": auth,
  };
  return `${encoded({ alg: "none", typ: "JWT" })}.${encoded(claims)}.made-up`;
}

/** A login whose access token is good for so many hours. `path` is under the home. */
export function subscription(host, hours = 5) {
  const refresh = "made-up-refresh-token-7c1e";
  if (host === "claude") {
    const access = "sk-ant-oat01-made-up-access-token";
    const expiresAt = Date.now() + hours * HOUR;
    const scopes = ["user:inference", "user:profile"];
    const claudeAiOauth = { accessToken: access, refreshToken: refresh, expiresAt, scopes, subscriptionType: "max" };
    return { access, refresh, path: ".claude/.credentials.json", text: JSON.stringify({ claudeAiOauth }) };
  }
  const access = jwt("access", hours);
  const tokens = {
    id_token: jwt("id", hours),
    access_token: access,
    refresh_token: refresh,
    account_id: "made-up-account",
  };
  const saved = { auth_mode: "chatgpt", OPENAI_API_KEY: null, tokens, last_refresh: new Date().toISOString() };
  return { access, refresh, path: ".codex/auth.json", text: JSON.stringify(saved) };
}

/**
 * Saves the login in the project's home, and pairs it with `origin` as a user with a gateway would. With a subscription
 * a host also asks its maker's servers about the account, so the user has a proxy that sends all that to `others`.
 */
export async function logIn(project, host, login, origin, others = origin) {
  project.write({ [`~/${login.path}`]: login.text });
  const config = join(project.home, ".codex/config.toml");
  const theirs = existsSync(config) ? readFileSync(config, "utf8") : "";
  if (host === "codex") project.write({ "~/.codex/config.toml": `openai_base_url = "${origin}/v1"\n${theirs}` });
  else project.env.ANTHROPIC_BASE_URL = origin;
  Object.assign(project.env, (await corporateProxy(others)).env);
}
