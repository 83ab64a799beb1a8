import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { adviseOnRefusedLogin, listLoginNotes, resolveAccess } from "../../../src/attempt/login.ts";
import { chooseModel } from "../../../src/attempt/model-choice.ts";
import { getHost } from "../../../src/hosts/registry.ts";

function makeUser(env, files = {}, { home = "/home/me", items = [] } = {}) {
  const read = (path) => {
    const content = files[path.slice(home.length + 1)] ?? null;
    return content === null || typeof content === "string" ? content : JSON.stringify(content);
  };
  return { home, env, read, hasKeychainItem: ({ service, account }) => items.includes(`${service};${account}`) };
}
const makeEntry = (host, more) => ({ name: host, host, model: null, base_url: null, api_key_env: null, ...more });
const access = (host, user, home = "fresh") => resolveAccess(makeEntry(host), getHost(host), user, home);
const choose = (host, user, entry, settings = []) =>
  chooseModel({ host: makeEntry(host, entry), home: "fresh" }, getHost(host), user, settings);

const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/config.toml";

describe("the user's choice of model", () => {
  test.each([
    ["claude", {}, { [CLAUDE]: { model: "mine" } }, "mine"],
    ["claude", { ANTHROPIC_MODEL: "mine" }, { [CLAUDE]: { model: "other" } }, "mine"],
    ["claude", { ANTHROPIC_MODEL: "other" }, { [CLAUDE]: { env: { ANTHROPIC_MODEL: "mine" } } }, "mine"],
    ["codex", {}, { [CODEX]: 'model = "mine"' }, "mine"],
    ["gemini", {}, { ".gemini/settings.json": { model: { name: "mine" } } }, "mine"],
    ["copilot", { COPILOT_MODEL: "mine" }, {}, "mine"],
    ["grok", {}, { ".grok/config.toml": 'models.default = "mine"' }, "mine"],
    ["opencode", { XAI_API_KEY: "k" }, { ".config/opencode/opencode.json": { model: "xai/mine" } }, "xai/mine"],
    ["pi", { XAI_API_KEY: "k" }, { ".pi/agent/settings.json": { defaultProvider: "xai", defaultModel: "m" } }, "xai/m"],
  ])("is used on %s, unless the entry names a model or another server: %#", (host, env, files, model) => {
    const user = makeUser(env, files);
    expect(choose(host, user).model).toBe(model);
    expect(choose(host, user, { model: "named" }).model).toBe("named");
    expect(choose(host, user, { base_url: "http://localhost:1/v1" }).model).toBeNull();
  });

  test("gives way to a model in the arm's or the workspace's settings", () => {
    const user = makeUser({ ANTHROPIC_MODEL: "mine" });
    expect(choose("claude", user, {}, [{ name: "model" }]).model).toBeNull();
    expect(choose("claude", user, {}, [{ name: "env.EMBEDDING_MODEL" }]).model).toBe("mine");
  });

  test("is not sent with a named key to another provider than the user's", () => {
    const env = { ANTHROPIC_MODEL: "mine", ANTHROPIC_DEFAULT_OPUS_MODEL: "pinned", OTHER: "another-key" };
    const entry = { api_key_env: "OTHER" };
    expect(choose("claude", makeUser(env), entry).model).toBe("mine");
    expect(choose("claude", makeUser({ ...env, CLAUDE_CODE_USE_BEDROCK: "1" }), entry)).toEqual({ model: null });
  });
});

describe("Claude Code's login", () => {
  test("is looked for in the Keychain under the name of its folder", () => {
    const [env, items] = [
      { USER: "me", CLAUDE_CONFIG_DIR: "/home/me/.claude" },
      ["Claude Code-credentials-cb67f5c9;me"],
    ];
    const user = makeUser(env, {}, { items });
    expect(access("claude", user).login.env).toEqual({
      USER: "me",
      CLAUDE_SECURESTORAGE_CONFIG_DIR: "/home/me/.claude",
    });
    expect(() => access("claude", makeUser({ USER: "me" }, {}, { items }))).toThrow(/no login/);
  });

  test("opens the keychain's folder in the user's own home only if it is kept there", () => {
    const listWritable = (items) => getHost("claude").ownHome(makeUser({ USER: "me" }, {}, { items })).write;
    expect(listWritable([])).toEqual(["/home/me/.claude"]);
    expect(listWritable(["Claude Code-credentials;me"])).toContain("/home/me/Library/Keychains");
  });

  test("is not a Console key that a subscriber has left over", () => {
    const saved = { claudeAiOauth: { accessToken: "expired", expiresAt: 1 } };
    const user = makeUser({}, { ".claude.json": { primaryApiKey: "old" }, ".claude/.credentials.json": saved });
    expect(() => access("claude", user)).toThrow(/no login/);
  });

  test("has the plan of the user's account, if it is a bare token", () => {
    const files = { ".claude.json": { oauthAccount: { organizationType: "claude_pro" } } };
    const { login } = access("claude", makeUser({ CLAUDE_CODE_OAUTH_TOKEN: "token" }, files));
    expect(login.env.CLAUDE_CODE_SUBSCRIPTION_TYPE).toBe("pro");
  });

  test("holds no other AWS credentials beside Bedrock's API key", () => {
    const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: "key", AWS_SECRET_ACCESS_KEY: "other" };
    expect(access("claude", makeUser(env)).login.env).not.toHaveProperty("AWS_SECRET_ACCESS_KEY");
  });

  test("names the cloud's files that a run cannot read, and is not mended by logging in to the host", () => {
    const user = makeUser({ CLAUDE_CODE_USE_BEDROCK: "1" }, { ".aws/config": "[default]" });
    const listNotes = (read) =>
      listLoginNotes(
        access("claude", user),
        { host: makeEntry("claude"), sandbox: { read, copy: [], write: [] } },
        user,
      );
    expect(listNotes([]).join()).toContain("sandbox: { read: [~/.aws/config] }");
    expect(listNotes(["~/.aws"])).toEqual([]);
    expect(adviseOnRefusedLogin(makeEntry("claude"), "fresh", user)).toMatch(/credentials of CLAUDE_CODE_USE_BEDROCK/);
  });
});

describe("a command that prints a key", () => {
  function makeHome() {
    const home = mkdtempSync(join(tmpdir(), "home-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    return home;
  }

  test("is run once, and only for a real run", () => {
    const home = makeHome();
    const user = makeUser({}, { [CLAUDE]: { apiKeyHelper: "echo ran >> log; echo made-up" } }, { home });
    expect(getHost("claude").login.find(user).key).toBeUndefined();
    expect([access("claude", user), access("claude", user)].map(({ login }) => login.key)).toEqual([
      "made-up",
      "made-up",
    ]);
    expect(readFileSync(join(home, "log"), "utf8")).toBe("ran\n");
  });

  test.each([
    ["echo The vault is locked. >&2; exit 1", /apiKeyHelper could not be read \(The vault is locked/],
    ["true", /apiKeyHelper is empty/],
  ])("is named if it fails: %s", (apiKeyHelper, message) => {
    expect(() => access("claude", makeUser({}, { [CLAUDE]: { apiKeyHelper } }, { home: makeHome() }))).toThrow(message);
  });

  test("may be that of Codex's provider", () => {
    const provider = '{ base_url = "https://a.test/v1", auth = { command = "/bin/echo", args = ["made-up"] } }';
    const files = { [CODEX]: `model_provider = "a"\nmodel_providers.a = ${provider}` };
    expect(access("codex", makeUser({}, files, { home: makeHome() }))).toMatchObject({
      login: { key: "made-up" },
      route: { address: "https://a.test/v1" },
    });
  });
});

describe("Codex's own provider", () => {
  test("may be a built-in local server, which gets no key", () => {
    const { login, route } = access(
      "codex",
      makeUser({ OPENAI_API_KEY: "k" }, { [CODEX]: 'model_provider = "ollama"' }),
    );
    expect([login.key, route.address]).toEqual([undefined, "http://localhost:11434/v1"]);
  });

  test("is not replaced by OpenAI, nor sent OpenAI's login, when its key is not set", () => {
    const config = 'model_provider = "a"\nmodel_providers.a = { base_url = "https://a.test/v1", env_key = "A_KEY" }';
    const user = makeUser({ OPENAI_API_KEY: "k" }, { [CODEX]: config });
    expect(() => access("codex", user)).toThrow(/env_key/);
    expect(access("codex", user, "own")).toMatchObject({ login: null, route: null });
  });
});

test("Gemini CLI's key in the Keychain is a login", () => {
  const login = getHost("gemini").login.find(makeUser({}, {}, { items: ["gemini-cli-api-key;default-api-key"] }));
  expect(login.command.parse('{"token":{"accessToken":"made-up"}}')).toEqual({ key: "made-up" });
});
