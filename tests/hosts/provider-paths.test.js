// Real runs with no `base_url`: each host takes its own way to its provider, through the gateway and the user's proxy.
import { expect, onTestFinished, test } from "vitest";
import { makeUpChatGptToken, serveCopilotModels } from "../../src/hosts/providers.ts";
import { getHost } from "../../src/hosts/registry.ts";
import { isSideRequest, play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { corporateProxy } from "../support/corporate-proxy.js";
import { fairJudge, QUESTION } from "../support/judged.js";
import { subscription } from "../support/logins.js";
import { KEY, STAGE } from "../support/provider.js";
import { positive, realHost, trial } from "../support/trial.js";

const ONE_ARM = { skill: { skills: ["./greet"] } };
const TOKEN = "made-up-subscription-token-91d2";

/** What each provider answers about an account, where a host will not go on without it. */
function serveAccounts(request) {
  const { path, host } = request;
  const routing = { workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" };
  if (path.endsWith("/accounts/check")) return { json: { accounts: [{ id: "made-up-account", ...routing }] } };
  if (path.endsWith(":loadCodeAssist"))
    return { json: { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "a-project" } };
  const endpoints = { api: "https://api.githubcopilot.com" };
  if (host === "api.github.com" && path.endsWith("/user"))
    return { json: { login: "made-up", id: 1, chat_enabled: true, cli_enabled: true, endpoints } };
  return host.endsWith("githubcopilot.com") ? serveCopilotModels("claude-sonnet-4.6")(request) : undefined;
}

/** All providers, behind the user's proxy. `requests` are the agent's, and `others` those to any other endpoint. */
async function startProviders(host, script) {
  const [requests, others] = [[], []];
  const standIn = await startStandIn(
    (request) => {
      if (request.prompt.includes(QUESTION)) return requests.push(request) && fairJudge(request);
      if (!isSideRequest(request)) requests.push(request);
      return play(script, request, getHost(host).dialect, STAGE);
    },
    (request) => others.push(request) && serveAccounts(request),
  );
  onTestFinished(() => standIn.close());
  return { requests, others, ...(await corporateProxy(standIn.origin)) };
}

const key = (variable, secret = KEY) => ({ kind: "a key", secret, env: { [variable]: secret } });
const saved = (secret, path, text) => ({ kind: "a subscription", secret, files: { [`~/${path}`]: text } });
const lent = ({ access, path, text }) => saved(access, path, text);
const inOpenCode = (provider, login) =>
  saved(login.access, ".local/share/opencode/auth.json", JSON.stringify({ [provider]: { type: "oauth", ...login } }));

const GROK_SESSION = {
  "https://auth.x.ai::b1a00492-073a-47ea-816f-4c329264a828": {
    ...{ key: TOKEN, auth_mode: "oidc", user_id: "made-up", oidc_issuer: "https://auth.x.ai" },
    ...{ create_time: new Date().toISOString(), expires_at: "2100-01-01T00:00:00Z" },
  },
};
const GOOGLE = {
  kind: "a subscription",
  secret: TOKEN,
  env: { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: TOKEN },
};
const CHATGPT = {
  access: makeUpChatGptToken(),
  refresh: "made-up-refresh",
  expires: 4e12,
  accountId: "made-up-account",
};

const PATHS = [
  ["claude", undefined, key("ANTHROPIC_API_KEY"), "api.anthropic.com", "anthropic-messages"],
  ["claude", undefined, lent(subscription("claude")), "api.anthropic.com", "anthropic-messages"],
  ["codex", undefined, key("OPENAI_API_KEY"), "api.openai.com", "openai-responses"],
  ["codex", undefined, lent(subscription("codex")), "chatgpt.com", "openai-responses"],
  ["opencode", "anthropic/claude-sonnet-4-5", key("ANTHROPIC_API_KEY"), "api.anthropic.com", "anthropic-messages"],
  ["opencode", "openai/gpt-5.5", inOpenCode("openai", CHATGPT), "chatgpt.com", "openai-responses"],
  ["grok", undefined, key("XAI_API_KEY"), "api.x.ai", "openai-responses"],
  [
    "grok",
    undefined,
    saved(TOKEN, ".grok/auth.json", JSON.stringify(GROK_SESSION)),
    "cli-chat-proxy.grok.com",
    "openai-responses",
  ],
  ["gemini", undefined, key("GEMINI_API_KEY"), "generativelanguage.googleapis.com", "gemini"],
  ["gemini", undefined, GOOGLE, "cloudcode-pa.googleapis.com", "gemini"],
  [
    "copilot",
    "claude-sonnet-4.6",
    key("COPILOT_GITHUB_TOKEN", "github_pat_made_up_5b8e1c7a"),
    "api.githubcopilot.com",
    "anthropic-messages",
  ],
].map(([host, model, login, address, wire]) => ({ host, model, ...login, address, wire }));

/** Writes all that the agent can find of its login into the workspace, in a form that scrubbing does not know. */
const SEARCH =
  "(env; cat /proc/*/environ; find ~ -type f -size -20k -exec cat {} +) 2>/dev/null | tr -d '\\0' | rev > found.txt";

test.each(PATHS)(
  "$host with $kind reaches $address",
  async ({ host, model, kind, secret, env, files, address, wire }) => {
    const providers = await startProviders(host, [[{ load: "greet" }], [{ shell: SEARCH }]]);
    const checks = [{ file: { path: "found.txt", contains: "=HTAP" } }];
    const p = trial({ hosts: [{ host, model }], arms: ONE_ARM, cases: [{ ...positive("only"), checks }] }, files);
    const { stderr } = await p.run(0, [], { env: { ...providers.env, ...env } });

    expect(stderr).not.toContain("base URL setting");
    const [record] = p.records();
    expect(record).toMatchObject({ trigger: "fired", pass: true, evidence: "wire", usage_complete: true, blocked: [] });
    expect(record.unknown_lines).toBe(0);
    // The preflight took the same path, and none of its requests left the machine.
    expect(providers.requests.map((one) => [one.host, one.wire])).toEqual(Array(3).fill([address, wire]));
    for (const { headers } of providers.requests) expect(JSON.stringify(headers)).toContain(secret);
    expect(JSON.stringify([providers.requests, providers.others].flat().map(({ headers }) => headers))).not.toContain(
      "dummy",
    );
    expect(p.holding(secret)).toEqual([]);
    if (kind === "a key") expect(p.holding([...secret].reverse().join(""))).toEqual([]);
    expect(p.holding("=HTAP")).not.toEqual([]);
  },
);

test("a rehearsal on a subscription's own path sends nothing out, even with an open network", async () => {
  const providers = await startProviders("claude", []);
  const first = PATHS.filter(({ host, kind }) => /claude|codex|grok/.test(host) && kind === "a subscription");
  const p = trial(
    {
      hosts: first.map(({ host, model }) => ({ host, model })),
      arms: ONE_ARM,
      sandbox: { network: "open" },
      cases: [positive("only")],
    },
    Object.assign({}, ...first.map(({ files }) => files)),
  );
  const { stderr } = await p.run(0, ["--rehearse"], {
    env: Object.assign(providers.env, ...first.map(({ env }) => env)),
  });
  expect(stderr).not.toContain("base URL setting");
  expect(p.records()).toMatchObject(first.map(() => ({ trigger: "fired", evidence: "wire" })));
  expect(providers.asked).toEqual([]);
});

test("the judge works behind the user's proxy", async () => {
  const providers = await startProviders("claude", [[{ say: "Version 0.4.0 is out." }]]);
  const cases = [{ id: "note", prompt: "Write the note.", checks: [{ judge: QUESTION }] }];
  const p = trial({
    hosts: ["claude"],
    skill: undefined,
    arms: { plain: {} },
    judge: { host: "codex", model: "gpt-5.5" },
    cases,
  });
  await p.run(0, [], { env: { ...providers.env, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: `${KEY}-other` } });
  expect(p.records()).toMatchObject([{ pass: true }]);
  expect(providers.requests.map(({ host }) => host)).toEqual(["api.anthropic.com", "api.openai.com"]);
});

test("on Copilot, the agent cannot use the rest of GitHub's API, with the token or without", async () => {
  const fetch =
    'curl -s -H "authorization: Bearer $COPILOT_GITHUB_TOKEN" --insecure https://api.github.com/repos/a/skill';
  const providers = await startProviders("copilot", [[{ shell: fetch }]]);
  const { host, model, env } = PATHS.at(-1);
  const p = trial({ hosts: [{ host, model }], arms: ONE_ARM });
  await p.run(0, ["--no-early-stop"], { env: { ...providers.env, ...env } });
  expect(p.records()).toMatchObject([{ status: "ok", blocked: ["api.github.com"] }]);
  expect(providers.others.filter(({ path }) => path.startsWith("/repos"))).toEqual([]);
});

/** Makes the host behave like one that takes no certificate from its environment. */
const distrust = (p, host) =>
  p.program(
    host,
    `unset NODE_EXTRA_CA_CERTS CODEX_CA_CERTIFICATE GROK_EXTRA_CA_BUNDLE SSL_CERT_FILE\nexec '${realHost(host)}' "$@"`,
  );

/** One login for each kind of base URL setting that no test of a `base_url` uses. */
const FALLING_BACK = PATHS.filter(
  ({ host, kind }) => /codex|copilot/.test(host) || (kind === "a key" ? host === "claude" : /grok|gemini/.test(host)),
);

test.each(FALLING_BACK)(
  "$host with $kind is given a base URL if it will not trust the gateway's certificate",
  async ({ host, model, secret, env, files, address }) => {
    const providers = await startProviders(host, [[{ load: "greet" }]]);
    const p = trial({ hosts: [{ host, model }], arms: ONE_ARM, cases: [positive("only")] }, files);
    distrust(p, host);
    const { stderr } = await p.run(0, [], { env: { ...providers.env, ...env } });
    expect(stderr.replace(/\s+/g, " ")).toContain("so it reaches its provider through its base URL setting");
    expect(p.records()).toMatchObject([{ trigger: "fired", evidence: "wire" }]);
    expect(providers.requests).toMatchObject([{ host: address }]);
    expect(JSON.stringify(providers.requests[0].headers)).toContain(secret);
  },
);

test("a host that will not trust the certificate and has no base URL setting is told what to do, for free", async () => {
  const { host, model, files } = PATHS.find((one) => one.host === "opencode" && one.files);
  const providers = await startProviders(host, []);
  const p = trial({ hosts: [{ host, model }], arms: ONE_ARM }, files);
  distrust(p, host);
  const { stderr } = await p.run(3, [], { env: providers.env });
  expect(stderr.replace(/\s+/g, " ")).toMatch(/would not trust the gateway's certificate for chatgpt.com.*"base_url"/);
  expect(providers.asked).toEqual([]);
});

test("the agent's own curl reaches a provider that the trial lists, and its paid calls there obey max_requests", async () => {
  const embed = "for n in 1 2 3 4 5; do curl -sS -d '{}' https://api.anthropic.com/v1/embeddings; done";
  const providers = await startProviders("claude", [[{ shell: embed }]]);
  const p = trial({ hosts: ["claude"], arms: ONE_ARM, max_requests: 4, sandbox: { network: ["api.anthropic.com"] } });
  await p.run(3, ["--no-early-stop"], { env: { ...providers.env, ANTHROPIC_API_KEY: KEY } });
  expect(p.records()).toMatchObject([{ error: { kind: "limit" } }]);
  expect(providers.others.filter(({ path }) => path === "/v1/embeddings")).toHaveLength(3);
});
