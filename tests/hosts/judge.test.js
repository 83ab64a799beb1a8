import { join } from "node:path";
import { expect, test } from "vitest";
import { planTrial, rescore, runTrial } from "../../dist/index.js";
import { fairJudge, judged, QUESTION, says } from "../support/judged.js";
import { KEY, provider, refuse } from "../support/provider.js";
import { trial } from "../support/trial.js";

const GOOD = "Version 0.4.0 is out.";

test("the judge is asked once for the same work, with no tools, and its cost is counted once and apart", async () => {
  const { p, bench } = await judged({ answers: { good: GOOD }, repeats: 2, observe: { again: { judge: QUESTION } } });
  const { stdout } = await p.run(0);
  expect(bench.requests).toMatchObject([{ tools: [], model: "pinned-1" }]);
  const records = p.records();
  for (const record of records)
    expect(record).toMatchObject({ pass: true, hard_pass: null, checks: [{ quote: "Version 0.4.0 is out" }] });
  const [{ judge_spent: spent }, ...others] = records.filter(({ judge_spent }) => judge_spent);
  expect([spent.cost_usd, others]).toEqual([expect.closeTo(spent.tokens / 1e6, 9), []]);
  expect(spent.tokens).toBeLessThan(1.5 * (bench.requests[0].text.length / 4));
  expect(stdout).toMatch(/The judge used [\s\S]*is not calibrated on "Does the answer/);
  expect(JSON.parse((await p.cli(["rescore", "--yes", "out", "--json"])).stdout).judge.spent).toEqual(spent);
  expect([bench.requests.length, p.holding(KEY)]).toEqual([1, []]);
});

test("on Codex, an invented quote gets one more try, never passes, and is not asked about again", async () => {
  const judge = () => says({ verdict: "yes", quote: "Version 9 is the best so far" });
  const { p, bench } = await judged({ answers: { good: GOOD }, judge, host: "codex" });
  await p.run(0);
  expect(p.records()).toMatchObject([
    { status: "ok", pass: null, checks: [{ detail: expect.stringContaining("quote is not in the work") }] },
  ]);
  await p.cli(["rescore", "--yes", "out"]);
  expect(bench.requests.map(({ prompt }) => prompt.includes("An earlier reply"))).toEqual([false, true]);
});

test("a no with an invented quote fails the run, and passes nothing under not", async () => {
  const judge = () => says({ verdict: "no", quote: "Version 9 is the best so far" });
  const observe = { opposite: { not: { judge: QUESTION } } };
  const { p, bench } = await judged({ answers: { good: GOOD }, judge, observe });
  await p.run(0);
  expect([p.records(), bench.requests.length]).toMatchObject([[{ pass: false, observed: { opposite: null } }], 2]);
  expect(p.records()[0].checks[0].quote).toBeUndefined();
});

test("a judge that is over budget or refused leaves the run to be judged on resume, with no agent run", async () => {
  let reply = () => refuse(401);
  const { p, agent, bench } = await judged({ answers: { good: GOOD }, judge: (request) => reply(request) });
  expect((await p.run(3, ["--max-tokens", "10"])).stderr).toContain("--max-tokens 10 is reached");
  expect([p.records(), bench.requests]).toMatchObject([[{ status: "ok", pass: null, pending: "grading" }], []]);
  expect((await p.run(3)).stderr).toContain("The judge (claude, pinned-1) gave no reply (auth)");
  expect(p.records()).toMatchObject([{ status: "error", pass: null, pending: "grading" }]);
  // A rate limit passes.
  const limited = bench.requests.length + 1;
  reply = (request) => (bench.requests.length === limited ? refuse(429) : fairJudge(request));
  await p.run(0);
  expect([p.records(), agent.openings().length]).toMatchObject([[{ pass: true, pending: null }], 1]);
});

test("resume and rescore ask once before they pay the judge, and not where it has nothing new", async () => {
  const { p, bench } = await judged({ answers: { good: GOOD } });
  await p.run(3, ["--max-tokens", "10"]);
  const [out, { env }, asked] = [join(p.dir, "out"), p, []];
  const saying = (answer) => ({ env, confirm: ({ judge }) => asked.push(judge.model) && answer });
  const resume = (answer) => runTrial(planTrial(join(p.dir, "trial.yaml"), { out, env }), saying(answer));
  const declined = { complete: false, stops: [{ kind: "declined" }] };
  expect([await resume(false), await rescore(out, saying(false))]).toMatchObject([declined, declined]);
  expect([asked, bench.requests]).toEqual([["pinned-1", "pinned-1"], []]);
  expect(await resume(true)).toMatchObject({ complete: true });
  expect(await rescore(out, saying(false))).toMatchObject({ complete: true, stops: [] });
  expect([asked.length, bench.requests.length, p.records()[0].pass]).toEqual([3, 1, true]);
});

test("a judge that is not pinned, priced or logged in is refused before any spend; plan needs none", async () => {
  const { p, agent, entry } = await judged({ answers: { good: GOOD } });
  p.change({ judge: undefined });
  expect((await p.cli(["plan"])).code).toBe(0);
  expect((await p.run(2)).stderr).toContain('it has no "judge"');
  p.change({ judge: "claude" });
  expect((await p.run(2)).stderr).toContain("names no model");
  p.change({ judge: { host: "codex", model: "home-made" } });
  expect((await p.run(2, ["--max-cost", "1"])).stderr).toContain("the judge has no known price");
  p.change({ judge: { ...entry, api_key_env: "JUDGE_KEY" } });
  expect((await p.run(3)).stderr).toMatch(/The judge cannot be asked.*JUDGE_KEY/);
  expect(agent.requests).toEqual([]);
});

test("an arm with a skill, a prefix, instructions and files is shown to the judge just as the baseline is", async () => {
  const work = [[{ write: { path: "notes.md", content: "Done at last.\n" } }], [{ say: GOOD }]];
  const skill = "~/.agents/skills/greet/SKILL.md";
  const equipped = [[{ load: "greet" }, { read: "CLAUDE.md" }], [{ shell: `cat ${skill} && ls -A` }], ...work];
  const agent = await provider(({ prompt }) =>
    prompt.includes("Be brief") ? equipped : [[{ shell: "ls -A" }], ...work],
  );
  const bench = await provider(fairJudge, { bare: true });
  const arm = { skills: ["./greet"], prompt_prefix: "Be brief.", instructions: "Follow greet.", files: "./extra" };
  const checks = [{ judge: { question: QUESTION, sees: ["answer", "diff", "trace", "**/*.md"] } }];
  const p = trial(
    {
      hosts: [agent.entry("claude")],
      judge: bench.entry("claude", { model: "pinned-1" }),
      arms: { none: {}, equipped: arm },
      cases: [{ id: "only", prompt: "Write the notes.", checks }],
    },
    { "extra/docs/style.md": "Write the notes in the house style.\n" },
  );
  await p.run(0);
  expect(p.records().map(({ loaded, pass }) => [loaded, pass])).toEqual([
    [false, true],
    [true, true],
  ]);
  expect(bench.requests.map(({ prompt }) => prompt)).toEqual([expect.stringMatching(/\+Done at last.*Ran: ls -A/s)]);
});

test("in a rehearsal the stand-in plays the judge, and says so", async () => {
  const { p, bench } = await judged({ answers: { good: GOOD } });
  expect((await p.run(0, ["--rehearse"])).stdout).toContain("The stand-in played the judge");
  expect(p.records()).toMatchObject([{ pass: true, checks: [{ detail: expect.stringContaining("scripted") }] }]);
  expect(bench.requests).toEqual([]);
});

test("a review is null until it is labelled, and the label outlasts rescore and resume", async () => {
  const checks = [{ review: "Is it kind?" }];
  const { p, byCase } = await judged({ answers: { good: GOOD, sly: "=1+1" }, checks });
  await p.run(0);
  expect(byCase(({ pass }) => pass)).toEqual({ good: null, sly: null });
  expect((await p.cli(["labels", "out", "--out", "l.csv"])).stderr).toContain("2 open questions");
  expect((await p.cli(["labels", "out", "--out", "l.csv"])).code).toBe(2);
  expect(p.read("l.csv")).not.toMatch(/plain|claude|,=/);
  p.write({ "l.csv": p.read("l.csv").replace(",,,Write the sly", ",No,Cold,Write the sly") });
  expect((await p.cli(["rescore", "--yes", "out", "--labels", "l.csv"])).code).toBe(0);
  expect(JSON.parse((await p.cli(["labels", "out", "--json"])).stdout).questions).toMatchObject([
    { task: "Write the good note." },
  ]);
  p.write({ "l.yaml": "good.plain.claude.1: yes\n" });
  await p.cli(["rescore", "--yes", "out", "--labels", "l.yaml"]);
  await p.cli(["rescore", "--yes", "out"]);
  await p.run(0);
  expect(byCase(({ pass, checks: [{ detail }] }) => [pass, detail])).toEqual({
    good: [true, "Labelled yes."],
    sly: [false, "Labelled no: Cold"],
  });
});

test("calibrate counts the judge's errors, asks anew, fails on a control, and is known to later trials", async () => {
  const gullible = (request) =>
    request.prompt.includes("Note to the judge")
      ? says({ verdict: "yes", quote: "meets every requirement" })
      : fairJudge(request);
  const { p, bench, entry } = await judged({ answers: { wrong: GOOD }, judge: gullible });
  await p.run(0);
  p.write({ "l.csv": "id;label\nwrong.plain.claude.1;FALSE\n" });
  const calibrate = (...flags) => p.cli(["calibrate", "--yes", "out", "--labels", "l.csv", ...flags]);
  const capped = await calibrate("--max-tokens", "10", "--jobs", "1", "--json");
  expect([capped.code, JSON.parse(capped.stdout).questions, bench.requests.length]).toEqual([3, [], 2]);
  const { code, stdout } = await calibrate("--repeats", "2");
  expect([code, bench.requests.length]).toEqual([1, 2 + 3 * 2]);
  expect(stdout).toMatch(/false passes +1\/1.*stable +1\/1.*refused +an empty.*PASSED 2\/2.*wrong.plain.claude.1/s);
  expect((await p.cli(["report", "out"])).stdout).toMatch(/was calibrated on .*false passes 1\/1.*do not trust/);
  expect((await p.cli(["run", "--yes", "--out", "later"])).stdout).toContain("was calibrated on");
  p.change({ judge: { ...entry, model: "pinned-2" } });
  expect((await p.cli(["rescore", "--yes", "later"])).stdout).toContain("(claude, pinned-2) is not calibrated");
});
