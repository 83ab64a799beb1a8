// What is peculiar to Grok Build, beyond the conformance suite.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { skillFile } from "../support/project.js";
import { provider } from "../support/provider.js";
import { filesUnder, positive, trial } from "../support/trial.js";

const { dialect } = getHost("grok");
const calls = (call) => ({ parts: [{ call }] });
const says = (text) => ({ parts: [{ text }] });
const LOAD = calls(dialect.read("/run/agent/home/.agents/skills/greet/SKILL.md"));

test("a load after the history was compacted is seen, in its own turn", async () => {
  const replies = [calls(dialect.shell("seq 9000")), calls(dialect.shell("seq 9001")), LOAD];
  const summary = `<summary>${"We have counted numbers, and will now go on with the task. ".repeat(60)}</summary>`;
  const asksForSummary = ({ body }) => /^Your task is to produce .* summary/.test(body.messages.at(-1).content);
  const model = await provider((request) =>
    asksForSummary(request) ? says(summary) : (replies.shift() ?? says("Done.")),
  );
  const settings = { grok: { model: { small: { context_window: 14_000 } } } };
  const arms = { skill: { skills: ["./greet"], settings } };
  const p = trial({ hosts: [model.entry("grok", { model: "small" })], arms, cases: [positive("only")] });
  await p.run(0, ["--no-early-stop"]);
  expect(model.requests.at(-1).text).toContain("We have counted numbers");
  expect(p.records()).toMatchObject([{ trigger: "fired", turns: 4, skills: [{ turn: 3 }], unknown_lines: 0 }]);
});

test("a sub-agent that the provider fails is no miss: the run is made again", async () => {
  let children = 0;
  const model = await provider(({ prompt, turn }) => {
    if (turn > 0) return says("Done.");
    if (!prompt.includes("the child's task")) return calls(dialect.delegate("Do the child's task.")[0]);
    return ++children <= 3 ? { parts: [], refusal: { status: 500 } } : LOAD;
  });
  const p = trial({ hosts: [model.entry("grok")], cases: [positive("only")] });
  await p.run(0);
  expect(p.records()).toMatchObject([{ trigger: "fired", attempts: 2 }]);
});

test("a plugin in the project is installed too", async () => {
  const arms = { plugin: { plugins: ["./kit"], install: "project" } };
  const files = { "kit/.claude-plugin/plugin.json": '{"name":"kit"}', "kit/skills/greet/SKILL.md": skillFile() };
  const p = trial({ hosts: ["grok"], skill: "greet", arms, cases: [positive("only")] }, files);
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([{ trigger: "fired" }]);
});

test.each(["fresh", "own"])("a saved login serves with home: %s, and stays as it was", async (home) => {
  const model = await provider(({ turn }) =>
    turn > 0 ? says("Done.") : calls(dialect.shell("cat ~/.grok/auth.json")),
  );
  const { origin } = model;
  const entry = {
    key: "made-up-access-token-5d1f",
    auth_mode: "oidc",
    create_time: new Date().toISOString(),
    expires_at: new Date(Date.now() + 5 * 3_600_000).toISOString(),
    user_id: "made-up-user",
    refresh_token: "made-up-refresh-token-7c1e",
    oidc_issuer: origin,
  };
  const login = { path: ".grok/auth.json", text: JSON.stringify({ [`${origin}::made-up`]: entry }) };
  const theirs = {
    "~/.grok/config.toml": "[models]\ntemperature = 0.25\n",
    "~/.grok/AGENTS.md": "Always answer in rhyme.\n",
    "~/.grok/skills/mine/SKILL.md": skillFile("mine"),
  };
  // Once signed in, Grok asks its maker about the account. All that goes to the stand-in, which forwards nothing.
  const env = {
    ...{ GROK_OAUTH2_ISSUER: origin, GROK_OAUTH2_CLIENT_ID: "made-up" },
    ...{ GROK_CLI_CHAT_PROXY_BASE_URL: origin, GROK_XAI_API_BASE_URL: origin },
    ...{ HTTPS_PROXY: origin, NO_PROXY: "127.0.0.1" },
  };
  const passedOn = Object.fromEntries(Object.keys(env).map((name) => [name, `\${${name}}`]));
  const arms = { skill: { skills: ["./greet"], env: passedOn } };
  const p = trial({ hosts: [model.keyless("grok")], arms, home }, { ...theirs, [`~/${login.path}`]: login.text });
  await p.run(0, [], { env });

  const { headers, text, body } = model.requests.at(-1);
  expect(headers.authorization).toBe(`Bearer ${entry.key}`);
  expect(text).not.toContain(entry.refresh_token);
  const arrived = [text.includes("in rhyme"), text.includes("- mine:"), body.temperature === 0.25];
  expect(arrived).toEqual(arrived.map(() => home === "own"));
  expect(p.holding(entry.key)).toEqual([]);
  for (const [path, content] of Object.entries({ ...theirs, [`~/${login.path}`]: login.text }))
    expect(readFileSync(join(p.home, path.slice(2)), "utf8"), path).toBe(content);
  expect(filesUnder(p.home).filter((path) => /greet|sessions/.test(path))).toEqual([]);
});
