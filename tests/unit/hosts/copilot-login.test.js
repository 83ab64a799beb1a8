import { expect, test } from "vitest";
import { listLoginSecrets, resolveAccess } from "../../../src/attempt/login.ts";
import { copilot } from "../../../src/hosts/copilot/index.ts";

const CONFIG = "/home/u/.copilot/config.json";
const ACCOUNT = { host: "https://github.com", login: "someone" };
const config = (more) => `// Managed by the host.\n${JSON.stringify({ lastLoggedInUser: ACCOUNT, ...more }, null, 2)}`;
const SAVED = config({
  authTokens: {
    "https://github.com:other": { token: "gho_MadeUpOther1" },
    "https://github.com:someone": { token: "gho_MadeUpSaved1", refreshToken: "ghr_MadeUpRefresh1" },
  },
});
const OLDER = config({ copilotTokens: { "https://github.com:someone": "gho_MadeUpOlder1" } });

const user = (env = {}, files = {}) => ({ home: "/home/u", env, read: (path) => files[path] ?? null });
const find = (...args) => copilot.login.find(user(...args));

function launch(entry, login, more = {}) {
  const places = { home: "/run/home", workspace: "/run/workspace", tmp: "/tmp" };
  const arm = { hooks: [], mcp: {}, plugins: [], settings: {} };
  const spec = { entry: { name: "copilot", ...entry }, prompt: "Go.", places, login, user: null, witness: "true" };
  const { env, args } = copilot.launch({ ...spec, ...arm, unpacked: null, confined: true, scripted: false, ...more });
  return { env: { ...login?.env, ...env }, args };
}

test("variables outrank the saved login in Copilot's order, and reach a run under its own name alone", () => {
  const env = { COPILOT_GITHUB_TOKEN: "github_pat_1", GH_TOKEN: "gho_2", GITHUB_TOKEN: "gho_3" };
  for (const [source, token] of Object.entries({ ...env })) {
    expect(find(env, { [CONFIG]: SAVED })).toEqual({ source, keys: [token], env: { COPILOT_GITHUB_TOKEN: token } });
    delete env[source];
  }
});

test("a classic token, which Copilot refuses, is no login", () => {
  expect(find({ GH_TOKEN: "ghp_classic" })).toBeNull();
  expect(find({ GH_TOKEN: "ghp_classic" }, { [CONFIG]: SAVED }).lent).toBe(true);
});

test("an enterprise's token keeps its address", () => {
  expect(find({ GH_TOKEN: "gho_2", GH_HOST: "acme.example" }).env.COPILOT_GH_HOST).toBe("acme.example");
});

test("of a saved login, only the present account's access token is lent", () => {
  expect(find({}, { [CONFIG]: SAVED })).toEqual({
    source: "the saved GitHub login",
    lent: true,
    env: { COPILOT_GITHUB_TOKEN: "gho_MadeUpSaved1", COPILOT_GH_HOST: "github.com" },
  });
  expect(find({ COPILOT_HOME: "/moved" }, { "/moved/config.json": OLDER }).env.COPILOT_GITHUB_TOKEN).toBe(
    "gho_MadeUpOlder1",
  );
});

test.each([[config({})], ["{"], ["null"], [""]])("a file with no token is no login: %j", (text) => {
  expect(() => resolveAccess({}, copilot, user({}, { [CONFIG]: text }), "fresh")).toThrow(/COPILOT_GITHUB_TOKEN/);
});

test("in the user's own home the host finds the login, and every saved token is kept out of the results", () => {
  const secrets = (text) => listLoginSecrets(null, copilot.ownHome(user()).logins, user({}, { [CONFIG]: text }));
  expect(resolveAccess({}, copilot, user({}, { [CONFIG]: SAVED }), "own").login).toBeNull();
  expect(secrets(SAVED)).toEqual(["gho_MadeUpOther1", "gho_MadeUpSaved1", "ghr_MadeUpRefresh1"]);
  expect(secrets(OLDER)).toEqual(["gho_MadeUpOlder1"]);
});

test("a run against another provider is given no GitHub token", () => {
  const entry = { base_url: "http://127.0.0.1:1/v1", model: "m" };
  expect(JSON.stringify(launch(entry, find({ GH_TOKEN: "gho_2" })))).not.toContain("gho_2");
  expect(launch(entry, { key: "sk-1" }).env).toMatchObject({
    COPILOT_PROVIDER_API_KEY: "sk-1",
    COPILOT_OFFLINE: "true",
  });
});

test("without a base_url, the key that api_key_env names is a GitHub token", () => {
  const { env } = launch({}, { key: "github_pat_1" });
  expect([env.COPILOT_GITHUB_TOKEN, env.COPILOT_PROVIDER_API_KEY]).toEqual(["github_pat_1", undefined]);
});

test("what a run could not honour is refused", () => {
  expect(() => launch({ base_url: "http://127.0.0.1:1/v1" }, { key: "sk-1" })).toThrow(/needs a model/);
  expect(() => launch({}, null, { user: user(), settings: { stream: false } })).toThrow(/without home: own/);
  expect(() => launch({}, null, { user: user({}, { [CONFIG]: SAVED }) })).toThrow(/never been started/);
});
