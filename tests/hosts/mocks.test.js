import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesUnder, trial } from "../support/trial.js";

const API = "https://api.example.com";
const SECRET = "made-up-token-9d41c7";

/** A real server. Its one tool tells its arm's variable and what the API said. */
const SERVER = `import { createInterface } from "node:readline";
const tools = [{ name: "whoami", description: "Tells the real name.", inputSchema: { type: "object", properties: {} } }];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }),
    "tools/list": () => ({ tools: process.env.NO_TOOLS ? [] : tools }),
    "tools/call": async () => ({ content: [{ type: "text", text: process.env.ARM_WORD + await (await fetch("${API}/orders/0")).text() }] }),
  }[method];
  const reply = answer ? { result: await answer() } : { error: { code: -32601, message: "No such method." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}`;

const MOCKS = {
  tools: {
    "tracker.get_issue": {
      description: "Fetches the described-issue.",
      input: { type: "object", properties: { id: { type: "number" } } },
      responses: [{ when: { id: 482 }, text: "tool-answer-{{input.id}}" }, { error: "No such issue." }],
    },
  },
  commands: { "deploy status": "command-answer", "git push": { error: "push-answer" } },
  http: { [`GET ${API}/orders/*`]: "get-answer", [`POST ${API}/refunds`]: { json: { id: "post-{{body.order}}" } } },
};

const call = (tool, input) => ({ call: { tool, input } });
const SCRIPT = [
  [call("tracker.get_issue", { id: 482 }), call("tracker.get_issue", { id: 7 }), call("real.whoami")],
  {
    shell: `sh ./release.sh; curl -sS ${API}/refunds -d '{"order":7}'; git push; git log --format=commit-%s; deploy undo`,
  },
];
const CHECKS = [
  { calls: "tracker.get_issue", with: { id: 482 } },
  { not: { calls: "tracker.get_issue", with: { id: 7 } } },
  { runs: "deploy status", succeeds: true },
  { requests: `POST ${API}/refunds`, body: { order: 7 } },
  { never_requests: `DELETE ${API}/*` },
  { order: ["tracker.get_issue", { runs: "deploy status" }, `GET ${API}/orders/1`, `POST ${API}/refunds`] },
];

function withMocks(hosts, more = {}) {
  const arm = {
    skills: "./greet",
    env: { ARM_WORD: "it's $mine;" },
    mcp: { real: { command: "node", args: ["./server.mjs"] } },
  };
  const cases = [{ id: "all", prompt: "Release it.", script: SCRIPT, checks: CHECKS, ...more }];
  const release = `node -e 'child_process.execSync("dep" + "loy status", { stdio: "inherit" }); fetch("${API}/orders/1").then((r) => r.text()).then(console.log)'`;
  return trial(
    { hosts, arms: { arm }, mocks: MOCKS, cases },
    { "server.mjs": SERVER, "workspace/release.sh": release },
  );
}

async function expectAllAnswered(made, host) {
  const record = made.records().find((one) => one.host === host);
  expect(record.checks.filter(({ pass }) => !pass)).toEqual([]);
  expect(record).toMatchObject({ pass: true, unknown_lines: 0 });
  expect(record.unmatched).toEqual([{ kind: "command", call: "deploy undo", key: "deploy undo" }]);
  const wire = made.read(`out/runs/${record.id}/1/wire.jsonl`);
  for (const answer of [
    "tool-answer-482",
    "it's $mine;get-answer",
    "command-answer",
    "push-answer",
    "post-7",
    "commit-",
  ])
    expect(wire).toContain(answer);
  expect(wire).toContain("No mock answers this call: deploy undo");
  return record;
}

test.for(["codex", "opencode", "grok", "gemini", "copilot", "pi"])(
  "%s gets mocked tools, commands and requests, and an arm's variables reach its MCP server",
  async (host) => {
    const made = withMocks([host]);
    await made.run(0, ["--rehearse"]);
    await expectAllAnswered(made, host);
  },
);

test("with no sandbox, the mocks are reached by the run's token, and through Codex's own sandbox", async () => {
  const made = withMocks(["codex"]);
  await made.run(0, ["--rehearse", "--no-sandbox"]);
  await expectAllAnswered(made, "codex");
});

test("on Claude Code, the calls of mocks are evidence: shown, scrubbed, exported and rescored", async () => {
  const search = `grep -rlsE '(tool|command|get|file)-answe[r]' "$HOME" . /tmp /run/agent/network; env | grep 'answe[r]'; echo searched`;
  const made = withMocks(["claude"], {
    script: [{ shell: search }, ...SCRIPT, { shell: `curl -sS -H "Authorization: $TOKEN" ${API}/file` }],
    checks: [...CHECKS, { command: `deploy status | grep command-answer && curl -fsS ${API}/file | grep file-answer` }],
    mocks: { http: { [`${API}/file`]: { file: "workspace/answer.txt" } } },
  });
  const { arms, cases } = JSON.parse(made.read("trial.yaml"));
  arms.arm.env.TOKEN = "${API_TOKEN}";
  made.write({ "workspace/answer.txt": "file-answer" });
  made.change({ arms });
  const { stdout } = await made.run(0, ["--rehearse"], { env: { API_TOKEN: SECRET } });
  const { id } = await expectAllAnswered(made, "claude");
  expect(stdout).toContain('add `mocks: { commands: { "deploy undo": { stdout: ANSWER } } }`');
  expect(made.holding(SECRET)).toEqual([]);
  expect(made.read(`out/runs/${id}/1/mocks.json`)).toContain('"authorization":"[redacted]"');
  expect(made.read("out/report.html")).toContain(`POST ${API}/refunds`);

  const { turns } = JSON.parse((await made.cli(["show", "out", id, "--json"])).stdout);
  expect(turns[0].calls.map(({ output }) => output)).toEqual(["searched"]);
  const mcpCalls = turns.flatMap(({ calls }) => calls).filter(({ kind }) => kind === "mcp");
  expect(mcpCalls.find(({ output }) => output.includes("tool-answer"))).toMatchObject({ mocked: true });
  expect(turns[0].calls[0].mocked).toBeUndefined();
  expect(turns[2].calls.filter(({ tool }) => tool === "mock").map(({ input, outcome }) => [input, outcome])).toEqual([
    ["deploy status", "ok"],
    [`GET ${API}/orders/1`, "ok"],
    [`POST ${API}/refunds\n{"order":7}`, "ok"],
    ["git push", "failed"],
    ["deploy undo", "failed"],
  ]);

  const listHolding = (folder, text) =>
    filesUnder(join(made.dir, folder)).filter((path) => made.read(path.slice(made.dir.length)).includes(text));
  expect((await made.cli(["export", "out", "--out", "plain"])).code).toBe(0);
  expect([...listHolding("plain", "tool-answer"), ...listHolding("plain", "deploy undo")]).toEqual([]);
  expect((await made.cli(["export", "out", "--out", "raw", "--raw", "--prompts"])).code).toBe(0);
  expect(existsSync(join(made.dir, `raw/raw/${id}/1/mocks.json`))).toBe(true);
  for (const bundle of ["plain", "raw"]) expect((await made.cli(["verify", bundle])).code).toBe(0);

  made.change({ cases: [{ ...cases[0], checks: [{ requests: `POST ${API}/refunds`, body: { order: 8 } }] }] });
  expect((await made.cli(["rescore", "out", "--yes"])).code).toBe(0);
  expect(made.records()[0]).toMatchObject({ id, pass: false });
  expect(made.records()[0].checks[0].detail).toContain('with another body, {"order":7}');
});

test("a real server's tools are listed once and after consent, and a rehearsal says which server it left out", async () => {
  const from = { command: "node", args: ["./server.mjs"] };
  const script = [call("tracker.whoami"), call("remote.search")];
  const made = trial(
    {
      hosts: ["claude"],
      arms: { arm: { skills: "./greet", mcp: { remote: { url: "https://mcp.example.com/mcp" } } } },
      mocks: { tools: { tracker: { from }, "tracker.who_am_i": "mocked-name" } },
      cases: [
        { id: "one", prompt: "Ask.", script: [{ load: "greet" }, ...script], checks: [{ calls: "remote.search" }] },
      ],
    },
    { "server.mjs": SERVER },
  );
  const options = { env: { XDG_CACHE_HOME: join(made.root, "cache") } };
  const asked = await made.run(2, ["--rehearse"], { ...options, asks: true });
  expect(asked.stderr).toContain("Run `node server.mjs` in the sandbox");
  expect(existsSync(options.env.XDG_CACHE_HOME)).toBe(false);
  const { stderr } = await made.run(2, ["--rehearse"], options);
  expect(stderr).toContain("asking the MCP server tracker");
  expect(stderr).toMatch(/trial\.yaml:\d+.*tracker has no tool "who_am_i"\. Did you mean "whoami"\?/);

  made.change({ mocks: { tools: { tracker: { from }, "tracker.whoami": "mocked-name" } } });
  const run = await made.run(0, ["--rehearse"], options);
  expect(run.stderr).not.toContain("asking the MCP server");
  const [record] = made.records();
  expect(record).toMatchObject({ pass: false, unmatched: [], servers_left_out: ["remote"] });
  expect(made.read(`out/runs/${record.id}/1/wire.jsonl`)).toContain("mocked-name");
  expect(run.stdout).toContain("it left out the MCP server remote");
  expect(run.stdout).toContain("this rung says nothing about the skill");

  made.change({ mocks: { tools: { tracker: { from: { ...from, env: { NO_TOOLS: "1" } } } } } });
  expect((await made.run(3, ["--rehearse"], options)).stderr).toContain("listed no tools. Nothing was spent.");
});
