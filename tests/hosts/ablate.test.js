import { expect, test } from "vitest";
import { provider } from "../support/provider.js";
import { trial } from "../support/trial.js";

const HEAD = "---\nname: greet\ndescription: Use before any greeting.\n---\n\n";
const NEEDED = "## Password\n\nThe word to answer with is pelican, always.\n\n";
const SKILL = `${HEAD}${NEEDED}## History\n\nThis skill was first written on a Tuesday.\n`;

/** The model answers rightly only if it has been shown the one section. */
async function setUp(settings) {
  const model = await provider((request) => [
    [{ load: "greet" }],
    [{ say: JSON.stringify(request).includes("pelican") ? "Done." : "I cannot." }],
  ]);
  const cases = [{ id: "hello", prompt: "Say hello.", should_trigger: true, checks: { answer: "Done" } }];
  return { model, made: trial({ hosts: [model.keyless("claude")], cases, ...settings }, { "greet/SKILL.md": SKILL }) };
}

test("ablate finds the needed section, stops at a cap, resumes, and trims the skill only with --apply", async () => {
  const { model, made } = await setUp();
  const ablate = async (code, ...flags) => {
    const result = await made.cli(["ablate", "--out", "out", "--subsets", "10", "--repeats", "1", ...flags]);
    expect(result.code, result.stderr).toBe(code);
    return result;
  };
  const capped = await ablate(3, "--max-tokens", "1", "--jobs", "1", "--apply");
  expect(capped.stderr).toMatch(/--max-tokens 1 .*Nothing was written.*To go on: skilltrial ablate/s);

  const { stdout, stderr } = await ablate(0, "--yes");
  expect(stdout).toMatch(
    /^Of the 2 parts of "greet", "Password" is needed, and the other was not shown to matter. A trimmed/,
  );
  expect(stderr).toContain("Report: out/report.html");
  expect(made.read("out/report.html")).toMatch(/Password.*needed.*15 tokens.*History.*No loss was seen/s);
  expect(stderr).not.toContain("Preflight");
  expect(["greet/SKILL.md", "out/trimmed/greet/SKILL.md"].map(made.read)).toEqual([SKILL, HEAD + NEEDED]);
  const paid = model.requests.length;

  made.write({ "greet/SKILL.md": `${SKILL}More.\n` });
  expect((await ablate(2, "--apply")).stderr).toContain("has changed since the ablation");
  made.write({ "greet/SKILL.md": SKILL });
  const applying = await ablate(0, "--apply", "--json");
  expect(applying.stderr).not.toMatch(/Ablating \d|Testing the trimmed/);
  const applied = JSON.parse(applying.stdout);
  expect(applied).toMatchObject({
    runs: 12,
    parts: [
      { name: "Password", tokens: 15, effect: 1, verdict: "needed" },
      { name: "History", verdict: "not-shown" },
    ],
    test: { outcome: "no-loss-seen" },
    applied: true,
  });
  expect(["greet/SKILL.md", "out/original/greet/SKILL.md"].map(made.read)).toEqual([HEAD + NEEDED, SKILL]);
  expect(JSON.parse((await ablate(0, "--apply", "--json")).stdout)).toEqual(applied);
  expect(model.requests.length).toBe(paid);
});

test("a placebo loads, and shows the model nothing of the skill", async () => {
  const { model, made } = await setUp({ arms: { placebo: { skills: [{ path: "./greet", placebo: true }] } } });
  await made.run(0);
  expect(made.records()).toMatchObject([{ loaded: true, skills: [{ name: "greet", share: 1 }], pass: false }]);
  expect(JSON.stringify(model.requests)).not.toMatch(/pelican|Tuesday/);
});
