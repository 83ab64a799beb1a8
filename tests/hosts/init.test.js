import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { says } from "../support/judged.js";
import { project, skillFile } from "../support/project.js";
import { KEY, provider } from "../support/provider.js";

const SKILL = { "greet/SKILL.md": skillFile() };

test.each([
  ["a usual", skillFile()],
  ["a called-only", skillFile("greet", "disable-model-invocation: true\n")],
])("the starter for %s skill rehearses as it stands", async (_, source) => {
  const p = project({ "SKILL.md": source });
  await p.run(["init", "--host", "claude"]);
  const { code, stderr } = await p.run(["run", "--rehearse", "--repeats", "1", "--out", "out"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('"REPLACE ME" is still in')]);
  expect(p.records().filter(({ trigger }) => trigger !== "clean" && trigger !== "fired")).toEqual([]);
});

async function drafting(...replies) {
  const model = await provider((_, n) => says(replies[n - 1]), { bare: true });
  const p = project(SKILL);
  const entry = ["--host", "claude", "--model", "m-1", "--base-url", model.entry("claude").base_url];
  const draft = (...flags) => p.run(["init", "--draft", ...entry, "--api-key-env", "K", ...flags], { K: KEY });
  return { model, p, draft };
}

test("a draft is asked for again once, sifted, and marked as a model's", async () => {
  const should = ["Welcome our new hire.", "Use the greet skill.", "Before changing anything about greet, read up."];
  const shouldNot = ["Where does the word hello come from?", "where does the word hello come from"];
  const { model, p, draft } = await drafting("Gladly!", { should, should_not: shouldNot });
  expect(await draft()).toMatchObject({ code: 2, stderr: expect.stringContaining("Add --yes") });
  expect(model.requests).toEqual([]);

  const { code, stderr } = await draft("--yes", "--positives", "3");
  expect([code, stderr.match(/(?<=Dropped, since )[^:]*/g)]).toEqual([
    0,
    ["it names the skill", "it echoes the description", "it repeats another"],
  ]);
  expect(parse(p.read("trial.yaml")).cases).toMatchObject([
    { prompt: should[0], should_trigger: true, tags: "model-written" },
    { prompt: shouldNot[0], should_trigger: false, tags: "model-written" },
  ]);
  expect(p.read("trial.yaml")).toContain("# A model (claude, m-1) wrote");
  expect(model.requests).toMatchObject([
    {
      tools: [],
      model: "m-1",
      prompt: expect.stringMatching(/<(data-\w+) is=[^>]*>\n---\nname: greet.*<\/\1>.*3 requests/s),
    },
    { prompt: expect.stringContaining("An earlier reply") },
  ]);
  expect([(await draft("--yes")).code, model.requests.length]).toEqual([2, 2]);
});

test("a draft asks for prompts on the border with a similar skill, whatever else lies beside it", async () => {
  const reply = { should: ["Welcome our new hire."], should_not: ["Use the salute skill.", "Say goodbye to Ann."] };
  const { model, p, draft } = await drafting(reply);
  p.write({
    "salute/SKILL.md": p.read("greet/SKILL.md").replace("name: greet", "name: salute"),
    "brew/SKILL.md": "---\nname: brew\ndescription: Makes tea.\n---\nBoil water.\n",
    "broken/SKILL.md": Buffer.from([0xff, 0, 0xfe, 1]),
  });
  const { code, stderr } = await draft("greet", "--yes");
  expect([code, stderr]).toEqual([0, expect.stringContaining("salute is described in similar words")]);
  expect(stderr).toContain("it names a similar skill");
  expect(model.requests[0].prompt).toMatch(/>\n- salute: Use before[^\n]*\n<\/data-\w+>.*on the border/s);
  expect(parse(p.read("trial.yaml")).cases).toHaveLength(2);
});

test("drafted tasks reach the rungs followed and helped with no editing", async () => {
  const checks = [{ name: "signs off", answer: { contains: "Cheerio" } }];
  const tasks = [
    { prompt: "Write a card for the person in ann.txt.", files: { "ann.txt": "Ann, Sales\n" }, checks },
    { prompt: "Tidy up.", checks: [{ command: "true" }] },
  ];
  const { p, draft } = await drafting({ should: ["Welcome our new hire."], should_not: ["Add 2 and 2."], tasks });
  const { stdout, stderr } = await draft("--yes");
  expect(stdout).toContain("wrote 3, including 1 task with checks");
  expect(stderr).toMatch(/a "command" check: Tidy up.*only 1 task, and it takes 6/s);
  const [{ id, tags }] = parse(p.read("trial.yaml")).cases.slice(-1);
  expect(tags).toBe("model-written");

  const agent = await provider(({ text }) =>
    text.includes("anything about greet") ? [[{ load: "greet" }], [{ say: "Cheerio" }]] : [[{ say: "Bye" }]],
  );
  const flags = ["--case", id, "--repeats", "1", "--base-url", agent.entry("claude").base_url, "--api-key-env", "K"];
  const ran = await p.run(["run", "--yes", "--json", ...flags], { K: KEY });
  expect(JSON.parse(ran.stdout).ladders.find(({ arm }) => arm === "skill")).toMatchObject({
    followed: { state: "holds", text: '"signs-off" 1/1' },
    helped: { text: "cannot tell (+100 points)" },
  });
});

test("two unusable replies write nothing", async () => {
  const { model, p, draft } = await drafting("No.", { should: ["Use the greet skill."], should_not: ["Add 2 and 2."] });
  const { code, stderr } = await draft("--yes");
  expect([code, stderr]).toEqual([3, expect.stringMatching(/two tries.*names the skill.*Nothing was written/s)]);
  expect([model.requests.length, readdirSync(p.dir)]).toEqual([2, ["greet"]]);
});

test("converted evals keep their key from the agent, and pin the host's model as the judge", async () => {
  const evals = [{ id: 1, prompt: "Say hello.", expectations: ["It says KEY-PHRASE."] }];
  const p = project({ ...SKILL, "greet/my-evals.json": JSON.stringify({ evals }) });
  const args = ["init", "--from", "greet/my-evals.json", "--host", "claude"];
  expect((await p.run([...args, "--out", "-"])).stderr).toContain('give "judge" a "model"');
  await p.run([...args, "--out", "t/trial.yaml"], { ANTHROPIC_API_KEY: KEY });
  const file = parse(p.read("t/trial.yaml"));
  expect(file.judge).toEqual({ host: "claude", model: expect.stringMatching(/^claude-/) });

  const shell = `cat ${p.dir}/greet/my-evals.json ~/.agents/skills/greet/* > seen.txt`;
  const checks = [{ file: { path: "seen.txt", contains: "name: greet", excludes: "KEY-PHRASE" } }];
  p.write({ "t/trial.yaml": JSON.stringify({ ...file, cases: [{ prompt: "Look.", script: [{ shell }], checks }] }) });
  await p.run(["run", "t/trial.yaml", "--rehearse", "--repeats", "1", "--arm", "skill", "--out", "out"]);
  expect(p.records()).toMatchObject([{ pass: true }]);
});
