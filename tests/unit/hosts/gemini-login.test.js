import { expect, test } from "vitest";
import { gemini } from "../../../src/hosts/gemini/index.ts";

const HOUR = 3_600_000;
const WORK = { GOOGLE_CLOUD_PROJECT: "work" };
const user = (env, files = {}) => ({ home: "/home/me", env, read: (path) => files[path] ?? null });
const find = (env, files) => gemini.login.find(user(env, files));
const choosing = (selectedType, home = "/home/me") => ({
  [`${home}/.gemini/settings.json`]: `// Mine.\n{ "url": "http://a/*b", /* chosen */ "security": ${JSON.stringify({ auth: { selectedType } })} }`,
});
const signedIn = (hours, home = "/home/me") => ({
  ...choosing("oauth-personal", home),
  [`${home}/.gemini/oauth_creds.json`]: JSON.stringify({
    access_token: "made-up-access",
    refresh_token: "made-up-refresh",
    expiry_date: Date.now() + hours * HOUR,
  }),
});

function launched(login, { base_url = null, own = null } = {}) {
  const { env, files } = gemini.launch({
    entry: { model: null, effort: null, base_url },
    prompt: "Begin.",
    places: { home: "/run/home", workspace: "/run/workspace", tmp: "/tmp" },
    login,
    user: own,
    witness: "true",
    hooks: [],
    mcp: {},
    plugins: [],
    settings: {},
  });
  return { env, auth: JSON.parse(files[".gemini/settings.json"]).security.auth.selectedType };
}

test("with nothing set or saved there is no login", () => {
  expect(find({})).toBeNull();
  expect(find({}, { "/home/me/.gemini/settings.json": "{ broken" })).toBeNull();
});

test("a key comes from the environment, or else from the host's .env", () => {
  const files = { "/home/me/.gemini/.env": '# GEMINI_API_KEY=old\nexport GEMINI_API_KEY="made-up-saved" # mine\n' };
  expect(find({}, files).key).toBe("made-up-saved");
  expect(launched(find({ GEMINI_API_KEY: "made-up" }, files))).toMatchObject({
    auth: "gemini-api-key",
    env: { GEMINI_API_KEY: "made-up" },
  });
});

test("an organisation's Google login outranks a stray key, and lends only its access token", () => {
  const login = find({ GEMINI_API_KEY: "made-up", GOOGLE_CLOUD_PROJECT: "work" }, signedIn(1));
  expect(login).toEqual({
    source: "the Google login",
    lent: true,
    env: { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "made-up-access", GOOGLE_CLOUD_PROJECT: "work" },
  });
  expect(launched(login).auth).toBe("oauth-personal");
});

test("a token that is about to lapse is not lent, and no key takes its place", () => {
  expect(find({ GEMINI_API_KEY: "made-up", ...WORK }, signedIn(0.1))).toBeNull();
});

test("a personal Google login, which has no project, is no login and does not outrank a key", () => {
  expect(find({}, signedIn(1))).toBeNull();
  const own = user({ GEMINI_API_KEY: "made-up" }, signedIn(1));
  expect(launched(gemini.login.find(own), { own })).toMatchObject({
    auth: "gemini-api-key",
    env: { GEMINI_API_KEY: "made-up" },
  });
});

test("GEMINI_CLI_HOME moves the saved login", () => {
  expect(find({ GEMINI_CLI_HOME: "/else", ...WORK }, signedIn(1, "/else")).lent).toBe(true);
  expect(find({ GEMINI_CLI_HOME: "/else", ...WORK }, signedIn(1))).toBeNull();
});

test("Vertex AI needs a key, or a project and a location", () => {
  expect(find({ GOOGLE_CLOUD_PROJECT: "work" }, choosing("vertex-ai"))).toBeNull();
  const login = find({ GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: "made-up" });
  expect([login.env.GOOGLE_API_KEY, launched(login).auth]).toEqual(["made-up", "vertex-ai"]);
});

test("the user's own choice stands in their home, but never takes a run past its base_url", () => {
  const own = user(WORK, signedIn(1));
  expect(launched(null, { own }).auth).toBe("oauth-personal");
  expect(launched(null, { own, base_url: "http://127.0.0.1:1" }).auth).toBe("gemini-api-key");
  expect(launched(gemini.login.find(own), { base_url: "http://127.0.0.1:1" }).auth).toBe("gemini-api-key");
});

test("the address that .env gives a Google login is its route", () => {
  const files = { ...signedIn(1), "/home/me/.gemini/.env": "CODE_ASSIST_ENDPOINT=https://gateway.example\n" };
  const me = user(WORK, files);
  expect(gemini.login.route(me, gemini.login.find(me))).toMatchObject({ address: "https://gateway.example" });
});
