import { expect, test } from "vitest";
import { says } from "../support/judged.js";
import { KEY, provider } from "../support/provider.js";
import { trial } from "../support/trial.js";

const FLAGS = ["--rehearse", "--host", "claude", "--repeats", "1"];
const verdicts = (p, pick) => Object.fromEntries(p.records().map((run) => [`${run.case}.${run.arm}`, pick(run)]));

test("a trigger set gives verdicts", async () => {
  const queries = [
    { query: "Greet", should_trigger: true },
    { query: "Count", should_trigger: false },
  ];
  const p = trial({}, { "greet/evals/queries.json": JSON.stringify(queries) });
  await p.run(0, ["greet/evals/queries.json", ...FLAGS]);
  expect(verdicts(p, (run) => run.trigger)).toEqual({ "greet.skill": "fired", "count.skill": "clean" });
});

test("a prompts CSV gives verdicts, and rescore remembers its skill and workspace", async () => {
  const rows = (should) => `id,should_trigger,prompt\ncalled,${should},Use $greet now\n`;
  const p = trial({}, { "wave/SKILL.md": "---\nname: wave\n---\n", "prompts.csv": rows(true) });
  await p.run(0, ["prompts.csv", "--skill", "greet", "--workspace", "workspace", ...FLAGS]);
  expect(verdicts(p, (run) => run.trigger)).toEqual({ "called.skill": "fired" });
  p.write({ "prompts.csv": rows(false) });
  expect((await p.cli(["rescore", "out"])).stdout).toContain("fired → misfired");
});

test("evals.json is judged by a pinned model that sees the agent's files, and a lost assertion never passes", async () => {
  const assertions = ["The greeting is warm.", { type: "file_exists", path: "hello.txt" }, { type: "git_clean" }];
  const evals = [{ id: 1, prompt: "Greet those in names.txt.", files: ["evals/files/names.txt"], assertions }];
  const p = trial({}, { "greet/evals/evals.json": JSON.stringify({ evals }), "greet/evals/files/names.txt": "Ada\n" });
  const paid = await provider(
    ({ tools, prompt }) =>
      tools.length > 0
        ? [[{ shell: "sed 's/^/A warm welcome to /' names.txt > hello.txt" }]]
        : says({ quote: "A warm welcome to Ada", verdict: prompt.includes("+A warm welcome to Ada") ? "yes" : "no" }),
    { bare: true },
  );
  const env = { ANTHROPIC_API_KEY: KEY, ...paid.pairing("claude") };
  const { stdout, stderr } = await p.run(0, ["greet", ...FLAGS.slice(1)], { env });

  const { model } = JSON.parse(p.read("out/trial.json")).trial.judge;
  expect(paid.requests.filter(({ tools }) => tools.length === 0).map((one) => one.model)).toContain(model);
  expect(stderr).toContain(`The judge is claude, with ${model}.`);
  for (const output of [stdout, stderr]) expect(output).toMatch(/Not carried over.*git_clean/);
  const open = [null, true, true, null];
  const passes = (run) => [run.pass, ...run.checks.map(({ pass }) => pass)];
  expect(verdicts(p, passes)).toEqual({ "1.none": open, "1.skill": open });

  p.write({ "labels.yaml": "1.skill.claude.1: { uncarried: yes }\n" });
  await p.cli(["rescore", "out", "--labels", "labels.yaml"], env);
  expect(verdicts(p, (run) => run.pass)).toEqual({ "1.none": null, "1.skill": true });
});
