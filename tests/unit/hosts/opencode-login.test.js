import { expect, test } from "vitest";
import { listLoginSecrets } from "../../../src/attempt/login.ts";
import { buildProvider } from "../../../src/hosts/opencode/launch.ts";
import { findLogin, mirrorOwnHome, ownHome } from "../../../src/hosts/opencode/login.ts";

const AUTH = "/home/me/.local/share/opencode/auth.json";
const API = { type: "api", key: "made-up-saved-key" };
const oauth = (minutes) => ({
  type: "oauth",
  access: "made-up-access-token",
  refresh: "made-up-refresh-token",
  expires: Date.now() + minutes * 60_000,
});

function userWith(saved, env = {}, path = AUTH) {
  return { home: "/home/me", env, read: (asked) => (saved && asked === path ? JSON.stringify(saved) : null) };
}

/** The variables that a run of this entry has, and its provider. */
function runOf(entry, login, user = null) {
  const provider = buildProvider({ entry: { base_url: null, model: null, effort: null, ...entry }, login, user });
  return { ...provider, env: { ...login?.env, ...provider.env } };
}

test.each([
  ["nothing", null],
  ["a file of another shape", ["x"]],
  ["a login about to run out", { openai: oauth(5) }],
  ["a kind that fetches settings", { "https://example.invalid": { type: "wellknown", key: "K", token: "made-up" } }],
])("%s is no login", (_, saved) => {
  expect(findLogin(userWith(saved, { ANTHROPIC_API_KEY: "", GITHUB_TOKEN: "made-up" }))).toBeNull();
});

test("a subscription is lent without its refresh token, and its access token is a secret", () => {
  const user = userWith({ openai: oauth(60) });
  const login = findLogin(user);
  expect(login).toMatchObject({ source: "the saved openai login", lent: true });
  expect(JSON.parse(login.env.OPENCODE_AUTH_CONTENT).openai).toMatchObject({ access: "made-up-access-token" });
  expect(JSON.stringify(login)).not.toContain("made-up-refresh-token");
  expect(listLoginSecrets(login, [], user)).toContain("made-up-access-token");
});

test("Copilot's token, which is never exchanged, is lent whole", () => {
  const saved = { "github-copilot": { type: "oauth", access: "made-up-gho", refresh: "made-up-gho", expires: 0 } };
  expect(JSON.parse(findLogin(userWith(saved)).env.OPENCODE_AUTH_CONTENT)).toEqual(saved);
});

test("the saved login is looked for where XDG_DATA_HOME says", () => {
  const user = userWith({ anthropic: API }, { XDG_DATA_HOME: "/data" }, "/data/opencode/auth.json");
  expect(findLogin(user).secrets).toEqual([API.key]);
  expect(ownHome(user).write[0]).toBe("/data/opencode");
});

test("a run holds the secrets of its model's provider only", () => {
  const keys = { OPENAI_API_KEY: "made-up-openai", XAI_API_KEY: "made-up-xai" };
  const login = findLogin(userWith({ anthropic: API, openai: oauth(60) }, keys));
  const held = (entry) => JSON.stringify(runOf(entry, login).env).match(/made-up-[\w-]+/g);
  expect(held({ model: "anthropic/claude" })).toEqual([API.key]);
  expect(held({ model: "xai/grok" })).toEqual(["made-up-xai"]);
  expect(held({ model: "anthropic/claude", base_url: "http://127.0.0.1:1/v1" })).toEqual(["made-up-openai"]);
});

test("the key of api_key_env goes to the model's provider, by a variable", () => {
  const { config, env } = runOf({ model: "mistral/large" }, { source: "MINE", key: "made-up-key" });
  expect(config).toEqual({ provider: { mistral: { options: { apiKey: "{env:OPENCODE_PROVIDER_KEY}" } } } });
  expect(env).toEqual({ OPENCODE_PROVIDER_KEY: "made-up-key" });
});

test("in the user's own home it reads the saved login itself, unless the model is the stand-in", () => {
  const user = userWith({ openai: oauth(60) }, { XAI_API_KEY: "made-up-xai" });
  expect(runOf({ model: "openai/gpt" }, findLogin(user), user).env.OPENCODE_AUTH_CONTENT).toBe("");
  expect(mirrorOwnHome(user, false).env).toEqual({ XDG_DATA_HOME: "/home/me/.local/share" });
  expect(mirrorOwnHome(user, true).env).toEqual({});
  expect(listLoginSecrets(null, ownHome(user).logins, user)).toContain("made-up-refresh-token");
});
