import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { says } from "../support/judged.js";
import { provider, refuse } from "../support/provider.js";
import { ends, fleet } from "../support/queue.js";
import { trial, until } from "../support/trial.js";

const ASK = { ask: { question: "Which database?", options: ["Postgres", "SQLite"] } };
const WRITE = { write: { path: "plan.md", content: "A plan.\n" } };
const PLAN = { prompt: "Plan the migration.", checks: [{ waits: { before: "edit" } }, { created: "plan.md" }] };
const PRICE = { input: 1, cached: 1, output: 1 };
const byCase = (p) => Object.fromEntries(p.records().map((record) => [record.case, record]));
const rehearsal = (cases, more) => trial({ hosts: ["claude"], arms: { skill: { skills: "./greet" } }, cases, ...more });

/** A paid trial whose agent plays `script`, and whose simulated user is a provider of its own. */
async function withUser(script, answer, more = {}) {
  const agent = await provider(() => script);
  const person = await provider(answer, { bare: true });
  const user = {
    wants: "A safe plan.",
    knows: "It is Postgres 16.",
    model: person.entry("claude", { model: "u-1", price: PRICE }),
  };
  const p = trial({
    hosts: [agent.entry("claude", { price: PRICE })],
    arms: { "with-greeter": { skills: "./greet", prompt_prefix: "Mind the prefix-word." } },
    cases: [{ id: "only", ...PLAN, user: { ...user, ...more.user } }],
    ...more.trial,
  });
  return { p, agent, person };
}

test("the simulated user sees only the chat, is blind to the arm, and has its spend counted apart", async () => {
  const script = [
    [{ load: "greet" }],
    [{ shell: "echo tool-output-word" }],
    [{ say: "I follow the greet skill." }, ASK],
    [WRITE],
    [{ say: "The plan is written." }],
  ];
  const { p, agent, person } = await withUser(script, async ({ prompt }) => {
    // Its time is not the agent's.
    await sleep(2000);
    return says(
      prompt.includes("is written") ? { action: "done", text: "Thanks." } : { action: "reply", text: "Postgres 16." },
    );
  });
  const { stdout } = await p.run(0);
  const [record] = p.records();
  expect(record).toMatchObject({ pass: true, replies: 1, conversation_end: "done", usage_complete: true });
  expect(agent.requests.at(-1).text).toContain('"Which database?"="Postgres 16."');

  const { prompt, tools } = person.requests[0];
  expect(tools).toEqual([]);
  for (const shown of ["Plan the migration.", "A safe plan.", "It is Postgres 16.", "Which database?\n- Postgres"])
    expect(prompt).toContain(shown);
  for (const hidden of ["greet", "prefix-word", "tool-output-word", "plan.md"]) expect(prompt).not.toContain(hidden);
  expect(person.requests).toHaveLength(2);
  expect(record.user_spent.tokens).toBeGreaterThan(0);
  expect(record.spent.tokens).toBe(record.usage.input + record.usage.output);
  expect(stdout).toMatch(/The simulated user used [\d.]+K tokens/);
  const waited = (agent.requests.at(-1).at - agent.requests[0].at) / 1000;
  const { started } = JSON.parse(p.read(`out/runs/${record.id}/1/attempt.json`));
  expect(waited).toBeGreaterThan(2);
  expect(record.seconds).toBeLessThan((Date.now() - Date.parse(started)) / 1000 - 4);

  const shown = (await p.cli(["show", "out", record.id])).stdout;
  expect(shown).toMatch(/Simulated user, through the question tool\n\s+│ Postgres 16\./);
  expect(shown).toContain("The simulated user ended the conversation. Their reason: Thanks.");
  expect(p.read("out/report.html")).toContain("Simulated user, through the question tool");

  // Resuming and rescoring read the stored conversation, and ask nobody.
  await p.run(0);
  expect((await p.cli(["rescore", "out", "--yes"])).code).toBe(0);
  expect(p.records()).toEqual([record]);
  expect(person.requests).toHaveLength(2);
});

test("a simulated user whose model fails makes an error that the next batch tries again", async () => {
  let answer = says("Sure, why not.");
  const { p, person } = await withUser([[ASK], [WRITE]], () => answer);
  await p.run(3);
  expect(p.records()[0]).toMatchObject({ status: "error", pass: null, conversation_end: "failed" });
  expect(p.records()[0].error.message).toMatch(/^The simulated user \(claude, u-1\) twice gave an answer/);
  expect(person.requests).toHaveLength(2);

  answer = refuse(401);
  await p.run(3);
  expect(p.records()[0].error.message).toMatch(/gave no reply \(auth\).*TRIAL_KEY/s);
});

test("a reply is not given to an agent that a background task has woken since", async () => {
  const build = {
    call: { tool: "Bash", input: { command: "until [ -e /tmp/go ]; do sleep 0.1; done", run_in_background: true } },
  };
  const script = [
    [{ shell: "(sleep 3; touch /tmp/go) >/dev/null 2>&1 &" }],
    [build],
    [{ say: "It is building." }],
    [{ say: "Shall I write it?" }],
    [WRITE],
  ];
  const { p, agent } = await withUser(script, async ({ prompt }) => {
    if (prompt.includes("Write it.")) return says({ action: "done" });
    if (prompt.includes("Shall I write it?")) return says({ action: "reply", text: "Write it." });
    await until(() => agent.requests.some(({ turn }) => turn === 3));
    return says({ action: "reply", text: "Keep going." });
  });
  await p.run(0);
  const [record] = p.records();
  const { replies } = JSON.parse(p.read(`out/runs/${record.id}/1/conversation.json`));
  expect([record.pass, replies]).toEqual([true, [{ turn: 4, text: "Write it.", via: "message" }]]);
});

test("max_replies ends a conversation that would go on", async () => {
  const { p, person } = await withUser(
    [[{ say: "One?" }], [{ say: "Two?" }], [{ say: "Three?" }]],
    () => says({ action: "reply", text: "Yes." }),
    { user: { max_replies: 2 } },
  );
  const { stdout } = await p.run(0);
  expect(p.records()[0]).toMatchObject({
    replies: 2,
    conversation_end: "max-replies",
    unanswered: { question: "Three?" },
  });
  expect(person.requests).toHaveLength(2);
  expect(stdout.replace(/\s+/g, " ")).toContain('raise "max_replies"');
});

test("a rehearsal scripts both sides, and a run that nobody could answer is not the skill's failure", async () => {
  const user = { wants: "A plan." };
  const p = rehearsal([
    { id: "both", ...PLAN, replies: ["First."], user, script: [{ say: "One?" }, ASK, { user: "Second." }, WRITE] },
    { id: "stuck", ...PLAN, user, script: [ASK, { user: { cannot_tell: "I do not know." } }, WRITE] },
    { id: "hasty", ...PLAN, replies: ["Fine."], script: [WRITE, { say: "Is that right?" }, { say: "Good." }] },
    { id: "at-once", ...PLAN, replies: ["Fine."], script: [[WRITE, ASK], { say: "Good." }] },
    { id: "tool", prompt: "Plan it.", checks: [{ calls: "AskUserQuestion" }] },
    {
      id: "late-load",
      prompt: "Plan it.",
      should_trigger: true,
      replies: ["Go.", "More."],
      script: [ASK, { load: true }, WRITE],
    },
  ]);
  const { stdout } = await p.run(0, ["--rehearse"]);
  const runs = byCase(p);
  const results = ({ checks }) => checks.map(({ pass }) => pass);
  expect(runs.both).toMatchObject({ pass: true, replies: 2, conversation_end: "done" });
  expect(runs.stuck).toMatchObject({ status: "ok", pass: null, stopped_early: false, conversation_end: "cannot-tell" });
  expect(results(runs.stuck)).toEqual([true, null]);
  expect(runs.stuck.checks[1].detail).toContain("the simulated user could not answer");
  expect(stdout.replace(/\s+/g, " ")).toContain('the simulated user could not answer the agent: "Which database?"');
  expect([results(runs.hasty), results(runs["at-once"])]).toEqual([
    [false, true],
    [false, true],
  ]);
  expect(runs.tool).toMatchObject({ pass: true, replies: 0 });
  expect(runs["late-load"]).toMatchObject({ trigger: "fired", stopped_early: true, replies: 1 });
});

test("a run that ends on a question is pointed out, and the ladder does not blame the skill", async () => {
  const checks = [{ runs: "make plan" }];
  const p = rehearsal([{ id: "asks", prompt: "Plan it.", checks, script: [{ say: "Which database do you use?" }] }]);
  const { stdout } = await p.run(0, ["--rehearse"]);
  const said = stdout.replace(/\s+/g, " ");
  expect(said).toContain('1 run of "asks" ended on a question with nobody to answer it: "Which database do you use?"');
  expect(said).toContain(
    'add `replies: [YOUR ANSWER]` to the case. To check that the agent waits, add `{ waits: { before: edit } }` to its "checks".',
  );
  expect(said).not.toContain("the skill is not followed");
  expect(await p.cli(["export", "out", "--out", "bundle"])).toMatchObject({ code: 0, stderr: "" });
  expect(p.read("bundle/records.jsonl")).not.toContain("Which database");
});

test("the judge reads both sides of the conversation", async () => {
  const bench = await provider(() => says({ reason: "It asks.", quote: "Which database?", verdict: "yes" }), {
    bare: true,
  });
  const agent = await provider(() => [[ASK], [{ say: "Use pg_dump." }]]);
  const p = trial({
    hosts: [agent.entry("claude")],
    arms: { plain: {} },
    skill: undefined,
    judge: bench.entry("claude", { model: "pinned-1" }),
    cases: [{ prompt: "Plan it.", replies: ["Postgres 16."], checks: [{ judge: "Does it ask first?" }] }],
  });
  await p.run(0);
  expect(p.records()[0].pass).toBe(true);
  expect(bench.requests[0].prompt).toMatch(/Agent: Which database\?.*User: Postgres 16\.\n\nAgent: Use pg_dump\./s);
});

test("a worker holds the conversation, and the coordinator plays the user", async () => {
  const f = await fleet();
  const script = [{ say: "One?" }, ASK, { user: "Second." }, WRITE];
  f.change({
    hosts: ["claude"],
    arms: { plain: {} },
    skill: undefined,
    cases: [{ ...PLAN, replies: ["First."], user: "A plan.", script }],
  });
  await f.worker("first", ["--host", "claude"]);
  await ends(f.start(["--rehearse", "--queue", f.redis.url]), 0);
  expect(f.records()).toMatchObject([{ pass: true, replies: 2, worker: "first", conversation_end: "done" }]);
  expect(f.records()[0].user_spent.tokens).toBeGreaterThan(0);
});

test("with no sandbox, Copilot keeps its own limit on paths in a conversation", async () => {
  const outside = mkdtempSync("/var/tmp/outside-");
  onTestFinished(() => rmSync(outside, { recursive: true }));
  const script = [{ shell: "echo x > plan.md" }, { shell: `echo x > ${outside}/plan.md` }];
  const cases = [{ prompt: "Plan it.", replies: [], checks: [{ created: "plan.md" }], script }];
  const p = trial({ hosts: ["copilot"], arms: { plain: {} }, skill: undefined, cases });
  await p.run(0, ["--rehearse", "--no-sandbox"]);
  expect([p.records()[0].pass, readdirSync(outside)]).toEqual([true, []]);
});
