import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { grok } from "../../../src/hosts/grok/index.ts";

const AUTH = "/home/me/.grok/auth.json";
const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();
const session = (more) => ({
  key: "made-up-access",
  auth_mode: "oidc",
  create_time: inMinutes(-60),
  user_id: "made-up-user",
  refresh_token: "made-up-refresh",
  expires_at: inMinutes(300),
  ...more,
});
const saved = (entry) => ({ [AUTH]: JSON.stringify({ "made-up-scope": entry }) });
const userWith = (files = {}, env = {}) => ({ home: "/home/me", env, read: (path) => files[path] ?? null });
const find = (files, env) => grok.login.find(userWith(files, env));

function launch({ entry, ...more }) {
  const places = { home: "/run/home", workspace: "/run/workspace", tmp: "/tmp" };
  const bare = { prompt: "Hi.", places, login: null, user: null, witness: "true", hooks: [], mcp: {}, plugins: [] };
  return grok.launch({ ...bare, settings: {}, scripted: false, entry: { model: null, ...entry }, ...more });
}

test("a saved login is lent without its refresh token, and outranks a key as it does in Grok", () => {
  const entry = session();
  const login = find(saved(entry), { XAI_API_KEY: "made-up-key" });
  const { refresh_token, ...rest } = entry;
  expect(JSON.parse(login.files[".grok/auth.json"])).toEqual({ "made-up-scope": rest });
  expect(login).toMatchObject({ lent: true, secrets: ["made-up-access"] });
  expect(JSON.stringify(login)).not.toMatch(/made-up-refresh|made-up-key/);
});

test.each([
  ["is about to expire", { expires_at: inMinutes(6) }],
  ["has no expiry and is over 30 days old", { expires_at: undefined, create_time: inMinutes(-31 * 24 * 60) }],
])("a login that %s is not lent, and no key is billed in its place", (_, more) => {
  expect(find(saved(session(more)), { XAI_API_KEY: "made-up-key" })).toBeNull();
});

test("GROK_HOME and GROK_AUTH_PATH move the saved login", () => {
  const text = saved(session())[AUTH];
  expect(find({ "/other/auth.json": text }, { GROK_HOME: "/other" })?.lent).toBe(true);
  expect(find({ "/other/mine.json": text }, { GROK_AUTH_PATH: "/other/mine.json" })?.lent).toBe(true);
  expect(find({ [AUTH]: text }, { GROK_HOME: "/other" })).toBeNull();
});

test("with no session, a key comes from either variable or from the saved file", () => {
  const file = saved({ key: "saved-key", auth_mode: "api_key" });
  expect(find(file, { XAI_API_KEY: "a", GROK_CODE_XAI_API_KEY: "b" })).toEqual({ source: "XAI_API_KEY", key: "a" });
  expect(find({}, { GROK_CODE_XAI_API_KEY: "b" }).key).toBe("b");
  expect(find(file)).toMatchObject({ key: "saved-key", lent: true });
});

test.each(["", "not JSON", "[]", '{"scope":7}', '{"scope":{"key":""}}'])("a saved file of %j is no login", (text) => {
  expect(find({ [AUTH]: text })).toBeNull();
});

test("a gateway's key is in no file, and not in the variable that Grok sends to xAI", () => {
  const login = { key: "made-up-key" };
  const { env, files, args } = launch({ login, entry: { base_url: "http://127.0.0.1:1/v1", model: "a/b.1" } });
  expect(env[parseToml(files[".grok/config.toml"]).model["a/b.1"].env_key]).toBe("made-up-key");
  expect(env.XAI_API_KEY).toBeUndefined();
  expect(JSON.stringify([files, args])).not.toContain("made-up-key");
  expect(launch({ login }).env.XAI_API_KEY).toBe("made-up-key");
});

test("in the user's own home Grok renews their login in place, but the stand-in's runs never find it", () => {
  const config = '[mcp_servers.mine]\ncommand = "mine"\n[model."grok-4.6"]\napi_key = "their-key"\n';
  const user = userWith({ ...saved(session()), "/home/me/.grok/config.toml": config });
  const real = launch({ user });
  expect(real.env.GROK_AUTH_PATH).toBe(AUTH);
  expect(parseToml(real.files[".grok/config.toml"]).mcp_servers).toEqual({ mine: { command: "mine" } });
  const scripted = launch({ user, scripted: true, login: { key: "k" }, entry: { base_url: "http://127.0.0.1:1/v1" } });
  expect(JSON.stringify(scripted)).not.toMatch(/auth\.json|their-key|mine/);
});

test("a config.toml of the user's that is not TOML is named, and never taken for an empty one", () => {
  const user = userWith({ "/home/me/.grok/config.toml": "model = \n" });
  expect(() => launch({ user })).toThrow(/\.grok\/config\.toml cannot be read.*Mend it/s);
});
