import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { logIn, subscription } from "../support/logins.js";
import { ADDRESS_VARIABLES, KEY, provider, refuse } from "../support/provider.js";
import { filesUnder, HOSTS, trial } from "../support/trial.js";

const sent = ({ requests }) => [
  ...new Set(requests.map(({ headers }) => headers["x-api-key"] ?? headers.authorization)),
];

test.each([
  ["claude", "ANTHROPIC_API_KEY", KEY],
  ["claude", "CLAUDE_CODE_OAUTH_TOKEN", `Bearer ${KEY}`],
  ["codex", "CODEX_API_KEY", `Bearer ${KEY}`],
  ["claude", "ANTHROPIC_AUTH_TOKEN", `Bearer ${KEY}`],
  ["codex", "OPENAI_API_KEY", `Bearer ${KEY}`],
])("%s logs in with %s, at the address that the user has paired it with", async (host, variable, header) => {
  const model = await provider();
  const { stderr } = await trial({ hosts: [host] }).run(0, [], { env: { [variable]: KEY, ...model.pairing(host) } });
  expect(sent(model)).toEqual([header]);
  expect(stderr).toContain(`${host} sends its requests to ${model.origin}`);
});

test.each([
  ["grok", "XAI_API_KEY", "grok-4.6"],
  ["gemini", "GEMINI_API_KEY", "gemini-2.5-pro"],
  ["opencode", "OPENAI_API_KEY", "openai/gpt-4.1"],
])("%s sends %s to the address that the user has paired it with", async (host, variable, name) => {
  const keys = new Set();
  const server = createServer((request, response) => {
    keys.add(request.headers["x-goog-api-key"] ?? request.headers.authorization?.replace("Bearer ", ""));
    response.writeHead(401, { "content-type": "application/json" }).end('{"error":{"message":"Not this key."}}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const p = trial({ hosts: [{ host, model: name }] });
  // Should the pairing fail, the host meets a proxy that forwards nothing.
  p.change({ every_arm: { env: { HTTPS_PROXY: origin, NO_PROXY: "127.0.0.1" } } });
  await p.run(3, [], { env: { [variable]: KEY, [ADDRESS_VARIABLES[host]]: origin } });
  expect(keys).toContain(KEY);
});

const headersOf = ({ requests }) => JSON.stringify(requests.map(({ headers }) => headers));

test.each(["claude", "codex", "opencode", "grok", "gemini", "copilot"])(
  "a base_url with no api_key_env needs no login on %s, and is sent none of the user's keys",
  async (host) => {
    const model = await provider();
    const usual = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "XAI_API_KEY", "GEMINI_API_KEY", "COPILOT_GITHUB_TOKEN"];
    const p = trial({ hosts: [model.keyless(host, { model: "local" })] });
    await p.run(0, [], { env: Object.fromEntries(usual.map((name) => [name, KEY])) });
    await p.run(0, ["--repeats", "2"]);
    expect(model.openings()).toHaveLength(2);
    expect(headersOf(model)).not.toContain(KEY);
  },
);

test.each(HOSTS.flatMap((host) => ["fresh", "own"].map((home) => [host, home])))(
  "a subscription to %s is not sent to a trial's base_url, with home: %s, and a 401 says to name a key",
  async (host, home) => {
    const [model, paired, login] = [await provider(() => refuse(401)), await provider(), subscription(host)];
    const settings = {
      env: { ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_CUSTOM_HEADERS: `X-Token: ${KEY}` },
      apiKeyHelper: `echo ${KEY}`,
    };
    const p = trial({ hosts: [model.keyless(host)], home }, { "~/.claude/settings.json": JSON.stringify(settings) });
    await logIn(p, host, login, paired.origin);
    const { stderr } = await p.run(3);
    expect(model.requests.length).toBeGreaterThan(0);
    for (const secret of [login.access, KEY]) expect(headersOf(model)).not.toContain(secret);
    expect(stderr).toMatch(/wants a key.*never sent to a trial's base_url.*"api_key_env"/s);
    expect(stderr).not.toMatch(/setup-token|codex login/);
  },
);

test.each([
  ["claude", (url) => [{ env: { ANTHROPIC_BASE_URL: url } }], /arm skill: env.ANTHROPIC_BASE_URL/],
  ["claude", (url) => [{ settings: { claude: { env: { ANTHROPIC_BASE_URL: url } } } }], /env.ANTHROPIC_BASE_URL/],
  [
    "claude",
    (url) => [{}, { "workspace/.claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } }) }],
    /the workspace's .claude\/settings.json/,
  ],
  ["codex", (url) => [{ settings: { codex: { "model_providers.trial.base_url": url } } }], /trial.base_url/],
])("a setting that would send the usual login of %s elsewhere is refused: %#", async (host, make, message) => {
  const [model, paired] = [await provider(), await provider()];
  const [every_arm, files] = make(model.origin);
  const env = { ANTHROPIC_API_KEY: KEY, CODEX_API_KEY: KEY, ...paired.pairing(host) };
  const { stderr } = await trial({ hosts: [host], every_arm }, files).run(2, [], { env });
  expect(stderr).toMatch(message);
  expect([model.requests, paired.requests]).toEqual([[], []]);
});

test.each(HOSTS)("a subscription to %s is lent to a fresh home without its refresh token", async (host) => {
  const model = await inquiry();
  const login = subscription(host);
  const p = trial({ hosts: [model.keyless(host)] });
  await logIn(p, host, login, model.origin);
  await model.expectThat(p, {
    cannot: [`grep -rq ${login.refresh} ~ "$TMPDIR"`, `env | grep ${login.refresh}`, `cat ${p.home}/${login.path}`],
  });
  expect(sent(model)).toEqual([`Bearer ${login.access}`]);
  expect(filesUnder(p.home).filter((path) => !path.endsWith("config.toml"))).toEqual([join(p.home, login.path)]);
  expect(readFileSync(join(p.home, login.path), "utf8")).toBe(login.text);
});

test.each([
  ["claude", "no login", [], null, /--home own.*claude setup-token/],
  ["claude", "an expired login", [], -1, /--home own.*claude setup-token/],
  ["claude", "no login", ["--home", "own"], null, /claude setup-token/],
  ["codex", "no login", [], null, /codex login/],
  ["codex", "an expired login", [], -1, /codex login/],
  ["codex", "no login", ["--home", "own"], null, /codex login/],
])("%s with %s %j is exit 3 before any run, with the way to one", async (host, _, flags, hours, advice) => {
  const model = await provider();
  const p = trial({ hosts: [host] });
  Object.assign(p.env, model.pairing(host));
  if (hours) await logIn(p, host, subscription(host, hours), model.origin);
  expect((await p.run(3, flags)).stderr).toMatch(advice);
  expect([model.requests, p.records()]).toEqual([[], []]);
});

test("a subscriber whose Codex login is in the keyring is not billed through OPENAI_API_KEY", async () => {
  const model = await provider();
  const p = trial({ hosts: ["codex"] }, { "~/.codex/config.toml": 'cli_auth_credentials_store = "keyring"' });
  await p.run(3, [], { env: { OPENAI_API_KEY: KEY, ...model.pairing("codex") } });
  expect(model.requests).toEqual([]);
});

test("Claude Code reaches a base_url that is given with its /v1", async () => {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url.replace(/\?.*/, ""));
    response.writeHead(401).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  await trial({ hosts: [{ host: "claude", base_url: `http://127.0.0.1:${server.address().port}/v1` }] }).run(3);
  expect(paths).toContain("/v1/messages");
});

test("a usual login that is refused gets the way to log in again", async () => {
  const model = await provider(() => refuse(401));
  const env = { ANTHROPIC_API_KEY: KEY, ...model.pairing("claude") };
  expect((await trial({ hosts: ["claude"] }).run(3, [], { env })).stderr).toMatch(/refused.*claude setup-token/s);
});

test("an api_key_env that is not set is named", async () => {
  const model = await provider();
  const { stderr } = await trial({ hosts: [model.entry("claude")] }).run(3, [], { env: { TRIAL_KEY: "" } });
  expect(stderr).toContain("TRIAL_KEY, which is not set");
});
