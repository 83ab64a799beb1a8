// A trial in a fresh home runs what the user runs: their login, their provider and their model.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { isSideRequest, play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { corporateProxy } from "../support/corporate-proxy.js";
import { giveKeychain, KEYCHAIN } from "../support/keychain.js";
import { subscription } from "../support/logins.js";
import { skillFile } from "../support/project.js";
import { KEY, refuse, STAGE } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

const ACCOUNT = {
  id: "made-up-account",
  workspace_backend_origin: "https://chatgpt.com",
  account_routing_override: "NO_CONSTRAINT",
};
const serveAccount = ({ path }) => (path.endsWith("/accounts/check") ? { json: { accounts: [ACCOUNT] } } : undefined);

/** Writes all that the agent can find of its login into the workspace, in a form that scrubbing does not know. */
const SEARCH =
  "(env; cat /proc/*/environ /proc/*/cmdline; find ~ -type f -size -20k -exec cat {} +) 2>/dev/null | tr -d '\\0' | rev > found.txt";
const reverse = (text) => [...text].reverse().join("");

/** A trial of one run, whose user has a proxy that plays every provider. `script` may be a refusal. */
async function setUp(host, files, { script = [[{ load: "greet" }], [{ shell: SEARCH }]], serve, ...settings } = {}) {
  const requests = [];
  const standIn = await startStandIn((request) => {
    if (!isSideRequest(request)) requests.push(request);
    return Array.isArray(script) ? play(script, request, getHost(host).dialect, STAGE) : script;
  }, serve ?? serveAccount);
  onTestFinished(() => standIn.close());
  const { asked, env } = await corporateProxy(standIn.origin);
  const cases = [{ ...positive("only"), checks: [{ file: { path: "found.txt", contains: "=HTAP" } }] }];
  const given = typeof files === "function" ? files(standIn.origin) : files;
  const p = trial({ hosts: [host], arms: { skill: { skills: ["./greet"] } }, cases, ...settings }, given);
  Object.assign(p.env, env);
  return { p, requests, asked };
}

/** Expects a rehearsal to ask for `model`, and to send nothing out. */
async function expectRehearsalOf(model, p, asked) {
  const sent = asked.length;
  const { code, stderr } = await p.cli(["run", "--rehearse", "--out", "rehearsal"]);
  expect(code, stderr).toBe(0);
  expect(p.records("rehearsal")).toMatchObject([{ trigger: "fired", model }]);
  expect(asked).toHaveLength(sent);
}

const claudeSettings = (settings) => ({ "~/.claude/settings.json": JSON.stringify(settings) });
const codexConfig = (...lines) => ({ "~/.codex/config.toml": lines.join("\n") });
const bearer = { authorization: `Bearer ${KEY}` };

const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1", AWS_BEARER_TOKEN_BEDROCK: KEY };
const PROVIDERS = [
  {
    name: "Bedrock, in the settings",
    files: claudeSettings({ env: { ...BEDROCK, ANTHROPIC_MODEL: "eu.anthropic.claude-sonnet-4-6" } }),
    sent: { host: "bedrock-runtime.eu-west-1.amazonaws.com", model: "eu.anthropic.claude-sonnet-4-6", headers: bearer },
  },
  {
    name: "Bedrock, in variables and on its default model",
    env: BEDROCK,
    sent: { host: "bedrock-runtime.eu-west-1.amazonaws.com", headers: bearer },
  },
  {
    name: "Bedrock's Mantle endpoint",
    env: { ...BEDROCK, CLAUDE_CODE_USE_BEDROCK: "", CLAUDE_CODE_USE_MANTLE: "1" },
    sent: { host: "bedrock-mantle.eu-west-1.api.aws" },
  },
  {
    name: "Vertex AI",
    files: claudeSettings({
      env: {
        ...{ CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "europe-west1", ANTHROPIC_VERTEX_PROJECT_ID: "mine" },
        ...{ CLAUDE_CODE_SKIP_VERTEX_AUTH: "1", METADATA_SERVER_DETECTION: "none", ANTHROPIC_AUTH_TOKEN: KEY },
      },
    }),
    sent: { host: "europe-west1-aiplatform.googleapis.com" },
  },
  {
    name: "Foundry",
    files: claudeSettings({
      model: "sonnet",
      env: {
        ...{ CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "mine", ANTHROPIC_FOUNDRY_API_KEY: KEY },
        ANTHROPIC_DEFAULT_SONNET_MODEL: "my-deployment",
      },
    }),
    sent: { host: "mine.services.ai.azure.com", model: "my-deployment" },
  },
  {
    name: "OpenRouter",
    files: claudeSettings({
      env: {
        ...{ ANTHROPIC_BASE_URL: "https://openrouter.ai/api", ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_API_KEY: "" },
        ANTHROPIC_MODEL: "anthropic/claude-sonnet-4.6",
      },
    }),
    sent: { host: "openrouter.ai", path: "/api/v1/messages", model: "anthropic/claude-sonnet-4.6", headers: bearer },
  },
  {
    name: "LiteLLM, with an apiKeyHelper",
    files: (origin) => ({
      ...claudeSettings({ apiKeyHelper: "cat ~/key", model: "team-model", env: { ANTHROPIC_BASE_URL: origin } }),
      "~/key": `${KEY}\n`,
    }),
    sent: { path: "/v1/messages", model: "team-model", headers: { ...bearer, "x-api-key": KEY } },
  },
  {
    name: "a Console login and a header of its own",
    files: { "~/.claude.json": JSON.stringify({ primaryApiKey: KEY }) },
    env: { ANTHROPIC_CUSTOM_HEADERS: `x-team: blue\nx-proxy-key: Bearer ${KEY}-2` },
    sent: {
      host: "api.anthropic.com",
      headers: { "x-api-key": KEY, "x-team": "blue", "x-proxy-key": `Bearer ${KEY}-2` },
    },
  },
  {
    host: "codex",
    name: "OpenRouter",
    files: codexConfig(
      ...['model = "openai/gpt-5.5"', 'model_provider = "openrouter"', "[model_providers.openrouter]"],
      ...['name = "OpenRouter"', 'base_url = "https://openrouter.ai/api/v1"', 'env_key = "OPENROUTER_API_KEY"'],
    ),
    env: { OPENROUTER_API_KEY: KEY, OPENAI_API_KEY: "sk-made-up-for-another" },
    sent: { host: "openrouter.ai", path: "/api/v1/responses", model: "openai/gpt-5.5", headers: bearer },
  },
  {
    host: "codex",
    name: "a local server, with a key in a header",
    files: (origin) =>
      codexConfig(
        ...['model = "team-model"', 'model_provider = "mine"', "[model_providers.mine]", 'name = "Mine"'],
        ...[`base_url = "${origin}/v1"`, 'query_params = { "api-version" = "1" }'],
        'env_http_headers = { "api-key" = "MY_KEY" }',
      ),
    env: { MY_KEY: KEY },
    sent: { path: "/v1/responses", model: "team-model", headers: { "api-key": KEY } },
  },
  {
    host: "codex",
    name: "Bedrock",
    files: codexConfig(
      'model_provider = "amazon-bedrock"',
      "[model_providers.amazon-bedrock.aws]",
      'region = "us-east-2"',
    ),
    env: { AWS_BEARER_TOKEN_BEDROCK: KEY },
    sent: { host: "bedrock-mantle.us-east-2.api.aws", headers: bearer },
  },
].map((one) => ({ host: "claude", ...one }));

test.each(PROVIDERS)("$host runs on $name, and the agent has no key", async ({ host, files, env, sent }) => {
  const { p, requests, asked } = await setUp(host, files);
  Object.assign(p.env, env);
  await p.run(0);
  expect(requests).toMatchObject(Array(3).fill(sent));
  for (const { headers } of requests) expect(JSON.stringify(headers)).toContain(KEY);
  const [record] = p.records();
  expect(record).toMatchObject({ trigger: "fired", pass: true, blocked: [], usage_complete: true });
  expect([p.holding(KEY), p.holding(reverse(KEY))]).toEqual([[], []]);
  await expectRehearsalOf(record.model, p, asked);
});

test("a subscription that is lent to Claude Code runs its plan's default model, and so does a rehearsal", async () => {
  const { path, text } = subscription("claude");
  const { p, requests, asked } = await setUp("claude", { [`~/${path}`]: text });
  await p.run(0);
  expect(requests[0].model).toMatch(/^claude-opus/);
  await expectRehearsalOf(p.records()[0].model, p, asked);
});

describe("a login in the Keychain", () => {
  const MINE = { "~/.claude/skills/mine/SKILL.md": skillFile("mine"), "~/.claude/CLAUDE.md": "Answer in rhyme.\n" };
  const ACCESS = `sk-ant-oat01-${"made-up-".repeat(8)}`;
  const saveClaudeLogin = (p, hours) => {
    const { access, text } = subscription("claude", hours);
    return giveKeychain(p, ["Claude Code-credentials", "someone", text.replace(access, ACCESS)]);
  };

  test("is found by doctor and init, and read by Claude Code alone, in a home with none of the user's set-up", async () => {
    const tries = `cat ~/${KEYCHAIN}; echo >> ~/${KEYCHAIN}; ${SEARCH.replace(/^.*\|/, "env |")}`;
    const { p, requests, asked } = await setUp("claude", MINE, { script: [[{ load: "greet" }], [{ shell: tries }]] });
    const listCalls = saveClaudeLogin(p);
    const keychain = readFileSync(join(p.home, KEYCHAIN), "utf8");
    // The slow hosts are left off PATH.
    const PATH = [join(p.root, "programs"), "/usr/bin", "/bin"].join(":");
    const { hosts, ready } = JSON.parse((await p.cli(["doctor", "--json"], { PATH })).stdout);
    expect([hosts[0].login, ready]).toEqual(["the login in the Keychain", true]);
    expect((await p.cli(["init", "greet", "--out", "-"])).stdout).toMatch(/^hosts: \[ ?claude ?\]/m);

    expect((await p.run(0)).stderr).toContain("signs in from your login keychain");
    expect(p.records()).toMatchObject([{ trigger: "fired", pass: true }]);
    expect(requests[0]).toMatchObject({ host: "api.anthropic.com", headers: { authorization: `Bearer ${ACCESS}` } });
    expect(requests[0].text).not.toMatch(/rhyme|- mine\b/);
    expect(requests.at(-1).text).toContain(ACCESS);
    expect(p.holding(ACCESS)).toEqual([]);
    expect(readFileSync(join(p.home, KEYCHAIN), "utf8")).toBe(keychain);
    expect(listCalls().filter((call) => call.endsWith("-w"))).toEqual([]);
    await expectRehearsalOf(p.records()[0].model, p, asked);
  });

  test("is never renewed by a run, even on an open network, and the user is told how to renew it", async () => {
    const others = [];
    const serve = ({ path }) => void others.push(path);
    const { p, asked } = await setUp("claude", {}, { script: refuse(401), serve, sandbox: { network: "open" } });
    saveClaudeLogin(p, -1);
    expect((await p.run(3)).stderr.replace(/\s+/g, " ")).toContain("start `claude` once");
    expect(asked.filter((address) => !address.startsWith("api.anthropic.com"))).toEqual([]);
    expect(others.filter((path) => path.includes("token"))).toEqual([]);
  });

  test.each(["fresh", "own"])(
    "is read once for Codex, and lent without its refresh token, with home: %s",
    async (home) => {
      const files = codexConfig('cli_auth_credentials_store = "keyring"', 'model = "gpt-5.5"');
      const { p, requests } = await setUp("codex", files, { home });
      const { access, refresh, text } = subscription("codex");
      const hash = createHash("sha256").update(join(p.home, ".codex")).digest("hex");
      const listCalls = giveKeychain(p, ["Codex Auth", `cli|${hash.slice(0, 16)}`, text]);
      await p.run(0);
      const headers = { authorization: `Bearer ${access}`, version: getHost("codex").tested };
      expect(requests).toMatchObject(Array(3).fill({ host: "chatgpt.com", model: "gpt-5.5", headers }));
      expect(p.records()).toMatchObject([{ pass: true }]);
      expect([p.holding(access), p.holding(reverse(refresh))]).toEqual([[], []]);
      expect(listCalls().filter((call) => call.endsWith("-w"))).toHaveLength(1);
    },
  );
});

test("a workspace that turns Claude Code's own sandbox on does not break its commands", async () => {
  const sandbox = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
  const { p } = await setUp("claude", { "workspace/.claude/settings.json": JSON.stringify({ sandbox }) });
  await p.run(0, [], { env: { ANTHROPIC_API_KEY: KEY } });
  expect(p.records()).toMatchObject([{ pass: true }]);
});

test("Google's refusal of a personal login is an auth error that says to use a key", async () => {
  const reasonMessage = "This client is no longer supported for Gemini Code Assist for individuals.";
  const ineligibleTiers = [{ reasonCode: "UNSUPPORTED_CLIENT", reasonMessage, tierId: "free-tier" }];
  const json = { currentTier: { id: "standard-tier" }, ineligibleTiers };
  const serve = ({ path }) => (path.endsWith(":loadCodeAssist") ? { json } : undefined);
  const { p } = await setUp("gemini", {}, { serve });
  const env = { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "made-up-google-token" };
  expect((await p.run(3, [], { env })).stderr).toContain("Export GEMINI_API_KEY");
  expect(p.records()).toMatchObject([{ error: { kind: "auth" } }]);
});
