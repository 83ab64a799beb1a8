import { expect, test } from "vitest";
import { listLoggedIn } from "../../../src/hosts/login.ts";
import { allHosts, getHost } from "../../../src/hosts/registry.ts";

const pi = getHost("pi");
const oauth = (name, minutes = 60) => ({
  type: "oauth",
  access: `made-up-${name}`,
  refresh: "made-up-refresh-token",
  expires: Date.now() + minutes * 60_000,
});

/** `files` are JSON values, by their names in pi's folder. */
function userWith(files, env = {}, folder = "/home/me/.pi/agent") {
  const byPath = new Map(Object.entries(files).map(([name, value]) => [`${folder}/${name}`, JSON.stringify(value)]));
  return { home: "/home/me", env, read: (path) => byPath.get(path) ?? null };
}

function launch(entry, login, more) {
  const spec = { prompt: "Hi.", login, user: null, mcp: {}, plugins: [], settings: {}, ...more };
  return pi.launch({ entry: { name: "pi", base_url: null, model: null, effort: null, ...entry }, ...spec });
}

test.each([
  ["nothing", {}],
  ["a file of another shape", ["x"]],
  ["a login about to run out", { openai: oauth("access", 5) }],
  ["a key that a command gives", { openai: { type: "api_key", key: "!pass show openai" } }],
  ["a key from a variable that is not set", { openai: { type: "api_key", key: "$MINE" } }],
])("%s is no login", (_, saved) => {
  expect(pi.login.find(userWith({ "auth.json": saved }, { ANTHROPIC_API_KEY: "" }))).toBeNull();
});

test("a subscription that has run out is not billed to a key instead", () => {
  const user = userWith({ "auth.json": { openai: oauth("access", -1) } }, { OPENAI_API_KEY: "made-up" });
  expect(pi.login.find(user)).toBeNull();
});

test("a saved key comes before the variable, and is put where a run gets a dummy for it", () => {
  const saved = { anthropic: { type: "api_key", key: "made-$$-$PART" } };
  const env = { ANTHROPIC_API_KEY: "made-up-other", PART: "up", PI_CODING_AGENT_DIR: "~/moved" };
  expect(pi.login.find(userWith({ "auth.json": saved }, env, "/home/me/moved"))).toMatchObject({
    source: "the saved anthropic login",
    env: { ANTHROPIC_API_KEY: "made-$-up" },
  });
});

test("a run holds only its own provider's login, and no refresh token", () => {
  const saved = { "openai-codex": oauth("codex"), "github-copilot": oauth("copilot") };
  const login = pi.login.find(userWith({ "auth.json": saved }, { XAI_API_KEY: "made-up-xai" }));
  const held = (entry) => {
    const { env, files } = launch(entry, login);
    return JSON.stringify([{ ...login.env, ...env }, files]).match(/made-up-[\w-]+/g) ?? [];
  };
  expect(held({ model: "xai/grok" })).toEqual(["made-up-xai"]);
  expect(held({ model: "openai-codex/gpt" })).toEqual(["made-up-codex"]);
  expect(held({ base_url: "http://127.0.0.1:1/v1" })).toEqual([]);
  expect(held({})).toEqual(["made-up-xai", "made-up-codex", "made-up-copilot"]);
  expect(login.secrets).toEqual(["made-up-codex", "made-up-copilot"]);
});

test("a key goes to the address that the user has paired it with", () => {
  const route = (files, env) => {
    const user = userWith(files, { ANTHROPIC_API_KEY: "made-up", ...env });
    return pi.login.route(user, pi.login.find(user))?.settings.providers;
  };
  const [baseUrl, other] = ["https://one.invalid", "https://two.invalid"];
  const models = { "models.json": { providers: { anthropic: { baseUrl }, groq: { baseUrl: other } } } };
  expect(route({}, { OPENAI_BASE_URL: other })).toBeUndefined();
  expect(route({}, { ANTHROPIC_BASE_URL: baseUrl })).toEqual({ anthropic: { baseUrl } });
  expect(route(models, { ANTHROPIC_BASE_URL: other })).toEqual({ anthropic: { baseUrl } });
  const saved = { "auth.json": { anthropic: { type: "api_key", key: "made-up-saved" } } };
  expect(route(saved, { ANTHROPIC_BASE_URL: other })).toBeUndefined();
});

test.each([
  [{ model: "ollama/small" }, null, /PROVIDER\/MODEL.*base_url/],
  [{ model: "sonnet" }, { key: "made-up" }, /PROVIDER\/MODEL/],
  [{ effort: "great" }, null, /no effort "great".*high/],
])("the entry %j is refused, with the next step", (entry, login, message) => {
  expect(() => launch(entry, login)).toThrow(message);
});

test("a key that other hosts read chooses pi only if none of them is there", () => {
  const names = (hosts, user) => listLoggedIn(hosts, user).map(({ name }) => name);
  const env = { ANTHROPIC_API_KEY: "made-up" };
  expect(names(allHosts(), userWith({}, env))).toEqual(["claude"]);
  expect(names([pi], userWith({}, env))).toEqual(["pi"]);
  expect(names(allHosts(), userWith({ "auth.json": { xai: oauth("xai") } }, env))).toContain("pi");
});

test("the ambient prompt joins the file that pi would have appended, and leaves a subcommand alone", () => {
  const read = (path) => (path === "/project/.pi/APPEND_SYSTEM.md" ? "Theirs." : null);
  const argsFor = (...args) =>
    pi.ambient({ home: "/role", env: {}, read, text: "Ours.", folder: "/run", cwd: "/project", args }).args.join(" ");
  const ours = "--append-system-prompt /run/instructions.md";
  expect(argsFor("-p", "Hi.")).toBe(`${ours} -p Hi.`);
  expect(argsFor("-a")).toBe(`--append-system-prompt /project/.pi/APPEND_SYSTEM.md ${ours} -a`);
  expect(argsFor("auth", "login", "xai")).toBe("auth login xai");
});

test("an MCP call goes to the server with the longest name that fits", () => {
  const action = pi.wire.parseAction({ name: "mcp__docs__v2__search", input: {} }, ["docs", "docs--v2"]);
  expect(action).toEqual({ kind: "mcp", server: "docs--v2", tool: "search" });
});
