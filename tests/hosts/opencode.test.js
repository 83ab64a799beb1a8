// What the conformance suite does not reach of OpenCode.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { provider, refuse } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

const calling = (name, input) => ({ parts: [{ call: { name, input } }] });
const DONE = { parts: [{ text: "Done." }] };
const AUTH = ".local/share/opencode/auth.json";

test("in the user's own home it takes their provider, login and set-up, and the arm's skill over theirs", async () => {
  const turns = [calling("skill", { name: "greet" }), calling("bash", { command: 'echo "data=$XDG_DATA_HOME."' })];
  const model = await provider(({ turn }) => turns[turn] ?? DONE);
  const models = { m: { cost: { input: 1, output: 10 } } };
  const mine = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${model.origin}/v1` }, models };
  const theirs = {
    [AUTH]: JSON.stringify({ mine: { type: "api", key: "made-up-saved-key-91c4" } }),
    ".config/opencode/opencode.json": JSON.stringify({ model: "mine/m", provider: { mine } }),
    ".config/opencode/AGENTS.md": "Always answer in rhyme.\n",
    ".config/opencode/skills/greet/SKILL.md": `${skillFile()}The user's own copy.\n`,
    ".claude/skills/mine/SKILL.md": skillFile("mine"),
  };
  const files = Object.fromEntries(Object.entries(theirs).map(([path, text]) => [`~/${path}`, text]));
  const p = trial({ hosts: ["opencode"], home: "own", cases: [positive("one")] }, files);
  await p.run(0, ["--no-early-stop"]);
  const { headers, text } = model.requests.at(-1);
  expect(headers.authorization).toBe("Bearer made-up-saved-key-91c4");
  for (const words of ["Always answer in rhyme.", "<name>mine</name>", "data=."]) expect(text).toContain(words);
  expect(text).not.toContain("The user's own copy.");
  const [{ trigger, usage, cost_usd }] = p.records();
  expect(trigger).toBe("fired");
  expect(cost_usd).toBeCloseTo((usage.input - usage.cached + 10 * usage.output) / 1e6, 9);
  for (const [path, was] of Object.entries(theirs)) expect(readFileSync(join(p.home, path), "utf8")).toBe(was);
});

test("an effort that the model lacks is an error, and no request is paid for", async () => {
  const model = await provider(() => DONE);
  const theirs = { provider: { anthropic: { options: { baseURL: `${model.origin}/v1` } } } };
  const p = trial(
    {
      hosts: [{ host: "opencode", model: "anthropic/claude-sonnet-4-5", effort: "heroic" }],
    },
    {
      [`~/${AUTH}`]: JSON.stringify({ anthropic: { type: "api", key: "made-up-saved-key-91c4" } }),
      "~/.config/opencode/opencode.json": JSON.stringify(theirs),
    },
  );
  await p.run(3);
  expect(p.records()[0].error.message).toMatch(/has no effort "heroic"\. It has: .*high/);
  expect(model.requests).toEqual([]);
});

test("a spent quota, which OpenCode would retry, stops the batch at the first refusal", async () => {
  const error = { message: "You exceeded your current quota.", code: "insufficient_quota" };
  const model = await provider(() => refuse(429, { error }));
  const p = trial({ hosts: [model.entry("opencode", { model: "gpt-5.4" })] });
  expect((await p.run(3)).stderr).toMatch(/quota/);
  expect(model.requests).toHaveLength(1);
});

test("a skill of the same name in the workspace, which OpenCode might take instead, fails the preflight", async () => {
  const p = trial({ hosts: ["opencode"] }, { "workspace/.opencode/skills/greet/SKILL.md": skillFile() });
  expect((await p.run(3, ["--rehearse"])).stderr).toContain("Two skills have one name");
});
