import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MCP_SERVER } from "../../src/features/conformance/fixture.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { corporateProxy } from "../support/corporate-proxy.js";
import { KEY } from "../support/provider.js";
import { positive, realHost, trial } from "../support/trial.js";

const ONE_ARM = { skill: { skills: ["./greet"] } };
const installed = (name) => realpathSync(join(dirname(realHost("pi")), "node_modules/.bin", name));

/** A trial on pi as npm installs it: a script that runs with the `node` on PATH. */
function trialOnScript(settings) {
  const p = trial({ hosts: ["pi"], arms: ONE_ARM, ...settings });
  mkdirSync(join(p.root, "programs"), { recursive: true });
  symlinkSync(installed("pi"), join(p.root, "programs/pi"));
  return p;
}

test("it runs with the Node that the user's shell gives it, even if an arm has a stub of that name", async () => {
  const script = [{ load: true }, { shell: "node > said.txt" }];
  const checks = [{ file: { path: "said.txt", contains: "the stub" } }];
  const p = trialOnScript({ stubs: { node: "the stub" }, cases: [{ ...positive("only"), script, checks }] });
  // Like a version manager's shim, this works only with the user's home.
  p.write({ "~/.node-version": "22" });
  p.program("node", `test -f "$HOME/.node-version" && exec '${installed("node")}' "$@"`);
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([{ trigger: "fired", pass: true }]);
});

test("a Node that is too old is named, with the next step", async () => {
  const p = trialOnScript({});
  p.program("node", "echo 22.9.0 /opt/old/node");
  const message =
    /pi needs Node 22\.19\.0 or later, and \/opt\/old\/node is 22\.9\.0\. Put a newer `node` first on PATH/;
  expect((await p.run(3, ["--rehearse"])).stderr.replace(/\s+/g, " ")).toMatch(message);
  const { hosts } = JSON.parse((await p.cli(["doctor", "--json"])).stdout);
  expect(hosts.find(({ name }) => name === "pi").fixes[0]).toMatch(message);
});

test("an arm's MCP tool is called, with its variables as they are written, and failed calls are seen to fail", async () => {
  const mcp = { "my-index": { command: "node", args: ["./server.mjs"], env: { INDEX_NAME: "!$HOME" } } };
  const script = [
    { call: { server: "my-index", tool: "find_code", input: { query: "greeting" } } },
    { read: "{skill}/../missing/SKILL.md" },
    { shell: "git merge nothing" },
  ];
  const checks = [{ first_lookup: { is: "find_code" } }, { runs: "git merge", succeeds: true }];
  const p = trial(
    { hosts: ["pi"], arms: { one: { skills: ["./greet"], mcp } }, cases: [{ ...positive("only"), script, checks }] },
    { "server.mjs": MCP_SERVER },
  );
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([
    { trigger: "missed", checks: [{ pass: true, first: "my-index.find_code" }, { pass: false }] },
  ]);
  expect(p.holding("found-by-!$HOME")).not.toEqual([]);
});

/** The stand-in behind a proxy that answers for every name, so that pi takes its own way to each provider. */
async function startProviders() {
  const requests = [];
  const standIn = await startStandIn((request) => {
    requests.push(request);
    const name = request.tools.find((tool) => /^read$/i.test(tool));
    const call = { name, input: { path: "/run/agent/home/.agents/skills/greet/SKILL.md" } };
    return { parts: [request.turn === 0 ? { call } : { text: "Done." }] };
  });
  onTestFinished(() => standIn.close());
  const { env } = await corporateProxy(standIn.origin);
  return { requests, env };
}

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "made-up-account" } };
const JWT = `made-up.${Buffer.from(JSON.stringify(claims)).toString("base64")}.made-up`;
const oauth = (access) => ({ type: "oauth", access, refresh: "made-up-refresh", expires: Date.now() + 3_600_000 });

test.each([
  [undefined, "api.anthropic.com", { variable: "ANTHROPIC_API_KEY" }],
  ["anthropic/claude", "api.anthropic.com", { saved: oauth("sk-ant-oat01-made-up") }],
  ["openai/gpt-5", "api.openai.com", { saved: { type: "api_key", key: KEY } }],
  ["openai-codex/gpt", "chatgpt.com", { saved: oauth(JWT), home: "own" }],
  ["github-copilot/gpt", "api.individual.githubcopilot.com", { saved: oauth("made-up-copilot-token") }],
  ["google/gemini", "generativelanguage.googleapis.com", { variable: "GEMINI_API_KEY" }],
  ["xai/grok", "api.x.ai", { variable: "MY_KEY", api_key_env: "MY_KEY" }],
  ["openrouter/openai/gpt-5", "openrouter.ai", { variable: "OPENROUTER_API_KEY" }],
  ["opencode/gpt", "opencode.ai", { variable: "OPENCODE_API_KEY" }],
  ["deepseek/deepseek", "api.deepseek.com", { variable: "DEEPSEEK_API_KEY" }],
  ["groq/gpt", "api.groq.com", { variable: "GROQ_API_KEY" }],
  ["cerebras/gpt", "api.cerebras.ai", { variable: "CEREBRAS_API_KEY" }],
])("the model %s is reached at %s, and its run is scored", async (model, address, login) => {
  const { variable, saved, home, api_key_env } = login;
  const { requests, env } = await startProviders();
  const files = saved && { "~/.pi/agent/auth.json": JSON.stringify({ [model.split("/")[0]]: saved }) };
  const p = trial(
    { hosts: [{ host: "pi", model, api_key_env }], home, arms: ONE_ARM, cases: [positive("only")] },
    files,
  );
  await p.run(0, ["--no-early-stop"], { env: { ...env, ...(variable && { [variable]: KEY }) } });
  expect(p.records()).toMatchObject([
    { trigger: "fired", evidence: "wire", usage_complete: true, skills: [{ via: "read" }] },
  ]);
  expect(requests.map(({ headers }) => headers.host)).toEqual([address, address]);
  const secret = saved?.access ?? KEY;
  expect(JSON.stringify(requests[0].headers)).toContain(secret);
  expect(p.holding(secret)).toEqual([]);
});
