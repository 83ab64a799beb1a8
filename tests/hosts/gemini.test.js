// What is peculiar to Gemini CLI, and so is not in the conformance suite.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { play } from "../../src/stand-in/play.ts";
import { skillFile } from "../support/project.js";
import { provider, refuse } from "../support/provider.js";
import { filesUnder, machineWith, positive, trial } from "../support/trial.js";

const SKILLS = "/run/agent/home/.agents/skills";
const STAGE = { home: "/run/agent/home", workspace: "/run/agent/workspace", skill: () => `${SKILLS}/greet` };
const MODEL = { model: "gemini-3.1-pro-preview" };
const playing = (script) => provider((request) => play(script, request, getHost("gemini").dialect, STAGE));
const call = (tool, input) => ({ call: { tool, input } });

test("a rehearsal needs no model, no sandbox and no root", async () => {
  const p = trial({ hosts: ["gemini"], cases: [positive("one")] });
  await p.run(0, ["--rehearse", "--no-sandbox"], { inside: machineWith("--uid", "1000", "--gid", "1000") });
  expect(p.records()).toMatchObject([{ trigger: "fired", sandbox: null, unknown_lines: 0 }]);
});

test("read_file's refusal is no load, and nor is output that a sub-agent ended without seeing", async () => {
  const finish = call("complete_task", { result: { response: "Done." } });
  const api = await playing([
    [call("read_file", { file_path: `${SKILLS}/greet/SKILL.md` })],
    [{ delegate: [[{ shell: "cat {skill}/SKILL.md" }, finish]] }],
  ]);
  // This model's calls come with no ids.
  const p = trial({ hosts: [api.entry("gemini", { model: "gemini-2.5-pro" })], cases: [positive("one")] });
  await p.run(0);
  expect(api.requests.at(-1).text).toMatch(/Path not in workspace.*GOAL/s);
  expect(api.requests.some(({ text }) => text.includes("Always begin work"))).toBe(false);
  expect(p.records()).toMatchObject([{ trigger: "missed", skills: [{ name: "greet", failed: true }] }]);
});

test("a low effort, context from before a call and a Stop hook's objection all reach the model", async () => {
  const api = await playing([[{ read: "README.md" }]]);
  const context = JSON.stringify({ hookSpecificOutput: { additionalContext: "said-before" } });
  const hooks = {
    PreToolUse: [{ matcher: "Read", hooks: [{ command: `echo '${context}'` }] }],
    Stop: [{ hooks: [{ command: `grep -q '"stop_hook_active":true' || { echo go-on >&2; exit 2; }` }] }],
  };
  const arms = { arm: { skills: ["./greet"], effort: "low", hooks } };
  const p = trial({ hosts: [api.entry("gemini", MODEL)], arms });
  await p.run(0);
  expect(api.requests[0].body.generationConfig.thinkingConfig.thinkingLevel).toBe("LOW");
  expect(api.requests.at(-1).text).toMatch(/A project\..*said-before.*go-on/s);
  expect(p.records()).toMatchObject([{ trigger: "clean", turns: 3 }]);
});

test("an MCP server is reached over HTTP, and known by a name that holds an underscore", async () => {
  const server = createServer(async (request, response) => {
    const { id, method, params } = request.method === "POST" ? await json(request) : {};
    if (id === undefined) return response.writeHead(method ? 202 : 405).end();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "index", version: "1" } },
      "tools/list": { tools: [{ name: "find_code", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `found-by-${request.headers["x-team"]}` }] },
    }[method];
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const api = await playing([[{ call: { server: "my_index", tool: "find_code", input: {} } }]]);
  const mcp = { my_index: { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { "x-team": "ours" } } };
  const p = trial({
    hosts: [api.entry("gemini", MODEL)],
    arms: { arm: { skills: ["./greet"], mcp } },
    cases: [{ ...positive("one"), checks: [{ first_lookup: { is: "find_code" } }] }],
  });
  await p.run(0, ["--no-early-stop"]);
  expect(api.requests.at(-1).text).toContain("found-by-ours");
  expect(p.records()[0].checks).toMatchObject([{ pass: true, first: "my_index.find_code" }]);
});

const DAILY = { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] };

test.each([
  ["a spent daily quota", refuse(429, { error: { details: [DAILY] } }), "rate-limit"],
  ["a bad key, which is a 400", refuse(400, { error: { message: "API key not valid." } }), "auth"],
  ["an unknown model", refuse(404, { error: { message: "No such model." } }), "provider"],
])("%s is not tried again", async (_, refusal, kind) => {
  const api = await provider(() => refusal);
  const p = trial({ hosts: [api.entry("gemini", MODEL)] });
  await p.run(3);
  expect(api.requests).toHaveLength(1);
  expect(p.records()).toMatchObject([{ status: "error", error: { kind } }]);
});

test("in the user's own home their set-up is in the run, and none of their files changes", async () => {
  const api = await playing([[{ load: "greet" }]]);
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "cat ~/.gemini/said.json" }] }] };
  const p = trial(
    { hosts: [api.keyless("gemini")], home: "own", cases: [positive("one")] },
    {
      "~/.gemini/settings.json": `// Mine.\n${JSON.stringify({ model: { name: MODEL.model }, hooks })}`,
      "~/.gemini/said.json": JSON.stringify({ hookSpecificOutput: { additionalContext: "own-hook" } }),
      "~/.gemini/.env": `GEMINI_API_KEY=made-up-own-key-5d1c\nGOOGLE_GEMINI_BASE_URL=${api.origin}\n`,
      "~/.gemini/GEMINI.md": "own-instructions\n",
      "~/.gemini/skills/own-skill/SKILL.md": skillFile("own-skill"),
      "~/.gemini/extensions/kit/gemini-extension.json": JSON.stringify({ name: "kit", version: "1.0.0" }),
      "~/.gemini/extensions/kit/skills/kit-skill/SKILL.md": skillFile("kit-skill"),
      "~/.gemini/tmp/other/chats/session.jsonl": "{}\n",
    },
  );
  const contents = () => filesUnder(join(p.home, ".gemini")).map((path) => [path, readFileSync(path, "utf8")]);
  const before = contents();
  await p.run(0);
  const [{ text, model, headers }] = api.requests;
  for (const word of ["own-hook", "own-instructions", "own-skill", "kit-skill"]) expect(text).toContain(word);
  expect([model.startsWith(MODEL.model), headers["x-goog-api-key"]]).toEqual([true, "made-up-own-key-5d1c"]);
  expect(p.records()).toMatchObject([{ trigger: "fired" }]);
  expect(contents()).toEqual(before);
});
