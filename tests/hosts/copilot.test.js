// What the conformance suite does not reach in Copilot CLI: its GitHub login, its own home, and its hook bridge.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { corporateProxy } from "../support/corporate-proxy.js";
import { skillFile } from "../support/project.js";
import { provider, refuse } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

const TOKEN = "gho_MadeUp4f9c2b7e";
const call = (name, input) => ({ call: { name, input } });
const bash = (command) => call("bash", { command, description: "Run" });
const LOAD = call("skill", { skill: "greet" });
/** One list of calls a turn. */
const calling = (...turns) => provider(({ turn }) => ({ parts: turns[turn] ?? [{ text: "Done." }] }));

/** GitHub's API, for one token, with `model` behind it. The project's user has a proxy that leads there. */
async function github(project, model) {
  const capabilities = { type: "chat", supports: { tool_calls: true, streaming: true }, limits: {} };
  const models = [{ id: "claude-sonnet-4.6", name: "Model", model_picker_enabled: true, capabilities }];
  const server = createServer((request, response) => {
    const { url, method, headers } = request;
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (!headers.authorization?.endsWith(TOKEN)) return send(401, { message: "Bad credentials" });
    if (url === "/models") return send(200, { data: models });
    if (url === "/copilot_internal/user")
      return send(200, { login: "someone", endpoints: { api: "https://api.githubcopilot.com" } });
    if (url !== "/chat/completions") return send(404, {});
    const answered = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(forward(model.origin + url, { method, headers }, answered));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  Object.assign(project.env, (await corporateProxy(`http://127.0.0.1:${server.address().port}`)).env);
}

test("a GitHub token logs in but is not in the agent's shell, and one that is refused is an auth error", async () => {
  const model = await calling([LOAD, bash("env | cut -d= -f1; echo $COPILOT_PKG_CACHE_HOME")]);
  const p = trial({ hosts: [{ host: "copilot", model: "claude-sonnet-4.6" }], cases: [positive("only")] });
  await github(p, model);
  const { stderr } = await p.run(3, [], { env: { GH_TOKEN: "gho_MadeUpExpired" } });
  expect(p.stored()).toMatchObject([{ status: "error", error: { kind: "auth" } }]);
  expect(stderr).toContain("Copilot Requests");
  await p.run(0, ["--no-early-stop"], { env: { GH_TOKEN: TOKEN } });
  expect(p.stored()).toMatchObject([{ trigger: "fired", unknown_lines: 0 }]);
  expect(model.requests.at(-1).text).toMatch(/^TMPDIR$/m);
  expect(model.requests.at(-1).text).not.toContain("skilltrial/hosts");
  expect(model.requests.at(-1).text).not.toMatch(/^\w*(GH|GITHUB)_TOKEN$/m);
  expect(p.holding(TOKEN)).toEqual([]);
});

test("in the user's own home their set-up is used and left as it was", async () => {
  const model = await calling([LOAD], [bash('cat "$COPILOT_HOME/config.json"')]);
  const theirs = {
    "~/.copilot/settings.json": "{}",
    "~/.copilot/copilot-instructions.md": "Always answer in rhyme.\n",
    "~/.copilot/skills/mine/SKILL.md": skillFile("mine"),
    "~/.agents/skills/shared/SKILL.md": skillFile("shared"),
  };
  const authTokens = { "https://github.com:someone": { token: TOKEN } };
  const saved = `// Managed.\n${JSON.stringify({ firstLaunchAt: new Date(), authTokens })}`;
  const p = trial(
    { hosts: [model.entry("copilot", { model: "m" })], home: "own", cases: [positive("only")] },
    { ...theirs, "~/.copilot/config.json": saved },
  );
  await p.run(0, ["--no-early-stop"]);
  expect(p.stored()).toMatchObject([{ trigger: "fired", skills: [{ name: "greet", share: 1 }] }]);
  for (const word of ["in rhyme", "<name>mine<", "<name>shared<", "authTokens"])
    expect(model.requests.at(-1).text).toContain(word);
  for (const [path, text] of Object.entries(theirs))
    expect(readFileSync(join(p.home, path.slice(2)), "utf8")).toBe(text);
  expect(p.holding(TOKEN)).toEqual([]);
});

test("hooks see a patch's files in Claude Code's terms, and a Stop hook keeps the agent going", async () => {
  const patch = "*** Begin Patch\n*** Add File: new.txt\n+New\n*** Update File: README.md\n@@\n-A project.\n+Ours.\n";
  const model = await calling([call("apply_patch", `${patch}*** End Patch`)]);
  const hooks = {
    PreToolUse: [{ matcher: "Write|Edit", hooks: [{ command: "cat >&2; exit 2" }] }],
    Stop: [{ hooks: [{ command: `grep -q '"stop_hook_active":true' || { echo go-on >&2; exit 2; }` }] }],
  };
  const arms = { hook: { skills: ["./greet"], hooks } };
  const p = trial({ hosts: [model.entry("copilot", { model: "gpt-5.4" })], arms });
  await p.run(0);
  const { text } = model.requests.at(-1);
  expect(text).toContain('"Write","tool_input":{"file_path":"/run/agent/workspace/new.txt","content":"New\\n"}');
  expect(text).toContain('/README.md","old_string":"A project.","new_string":"Ours."}');
  expect(text).toContain("go-on");
  expect(p.stored()).toMatchObject([{ trigger: "clean", unknown_lines: 0 }]);
});

test("a rehearsal needs no model and no sandbox, and a stopped run has its usage so far", async () => {
  // Copilot writes usage down a moment after each reply, and the stop must come before the last turn on a busy machine too.
  const script = [[{ shell: "sleep 2; cat {skill}/SKILL.md" }], [{ pause: 30 }, { write: "README.md" }]];
  const p = trial({ hosts: ["copilot"], cases: [{ ...positive("only"), script }] });
  await p.run(0, ["--rehearse", "--no-sandbox"]);
  const [record] = p.stored();
  expect(record).toMatchObject({ trigger: "fired", stopped_early: true, cost_usd: null });
  expect(record.usage.input).toBeGreaterThan(0);
});

test("a spent quota stops the batch at its first sign", async () => {
  const model = await provider(() => refuse(429, { error: { code: "insufficient_quota", message: "Spent." } }));
  const p = trial({ hosts: [model.entry("copilot", { model: "m" })] });
  expect((await p.run(3)).stderr).toMatch(/quota/i);
  expect(model.requests).toHaveLength(1);
});
