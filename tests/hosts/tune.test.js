import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { LOAD, provider, refuse } from "../support/provider.js";
import { trial } from "../support/trial.js";

const POSITIVES = [
  "Welcome our new intern.",
  "Say hello to the board.",
  "Open this letter warmly.",
  "How should I address a bishop?",
  "Salute the night shift.",
  "Draft a first line for customers.",
];
const NEGATIVE = "Count the rows of a table.";
const cases = [...POSITIVES, NEGATIVE].map((prompt, n) => ({
  id: `c${n}`,
  prompt,
  should_trigger: prompt !== NEGATIVE,
}));
const [PLANTED, DULL] = ["Use for any salutation: a welcome, or a first line.", "Handles some matters of tone."];
const isProposer = ({ prompt }) => prompt.includes('{"descriptions"');
const tuning =
  (p) =>
  async (code, ...flags) => {
    const result = await p.cli(["tune", "--yes", "--held-out", "80%", "--jobs", "2", ...flags]);
    expect(result.code, result.stderr).toBe(code);
    return result;
  };

test("it finds a planted wording under one cap, asks nothing twice, and writes only with --apply", async () => {
  const proposals = JSON.stringify({ descriptions: [DULL, "Too long. ".repeat(200), PLANTED] });
  const model = await provider(
    (request) => {
      if (isProposer(request)) return { parts: [{ text: `Here you are:\n\`\`\`json\n${proposals}\n\`\`\`` }] };
      return request.text.includes(PLANTED) && !request.prompt.includes(NEGATIVE) ? LOAD : [];
    },
    { bare: true },
  );
  const before = skillFile().replaceAll("\n", "\r\n");
  const p = trial({ hosts: [model.entry("claude")], cases }, { "greet/SKILL.md": before });
  const tune = tuning(p);

  // The baseline's one run spends the cap, which leaves nothing for the proposer.
  const capped = await tune(3, "--out", "out", "--max-tokens", "10");
  expect(capped.stderr).toMatch(/At most 18 runs.*Only 5 held-out positives.*--max-tokens 10 is reached.*To go on/s);
  expect(model.requests.filter(isProposer)).toEqual([]);
  // The lone negative is held out, so the training half has none.
  expect(capped.stderr).not.toContain('no case with "should_trigger: false"');

  const tuned = JSON.parse((await tune(0, "--out", "out", "--json")).stdout);
  expect(tuned.candidates.map(({ unfit }) => unfit)).toEqual([null, "cut on claude", null]);
  expect(tuned).toMatchObject({
    result: { outcome: "better", winner: "candidate-3", trigger: { p: 1 / 32, difference: 1 }, misfires_rose: false },
    applied: false,
  });
  expect(p.read("greet/SKILL.md")).toBe(before);
  const [asked, ...again] = model.requests.filter(isProposer);
  const shown = cases.filter(({ prompt }) => asked.text.includes(prompt)).map(({ id }) => id);
  expect([shown, again, shown.length]).toEqual([tuned.split.training.cases, [], 1]);
  expect(model.openings()).toHaveLength(1 + 1 + 2 + 12);

  const spent = model.requests.length;
  p.write({ "greet/SKILL.md": `${before}One more line.\r\n` });
  expect((await tune(2, "--out", "out", "--apply")).stderr).toContain("has changed since the tuning in out began");
  p.write({ "greet/SKILL.md": before });
  expect((await tune(2, "--out", "out", "--repeats", "2")).stderr).toContain("holds a tuning with other cases");
  const found = p.read("out/tune.json");
  for (const [code, change, cause] of [
    [1, { misfires_rose: true }, "misfires rose"],
    [3, { outcome: "unmeasured", misfires: null }, "misfires were not measured"],
    [4, { outcome: "not-better" }, "no wording has been shown better"],
  ]) {
    p.write({ "out/tune.json": JSON.stringify({ ...JSON.parse(found), found: { ...tuned.result, ...change } }) });
    expect((await tune(code, "--out", "out", "--apply")).stderr).toContain(`Nothing was written: ${cause}`);
    expect(p.read("greet/SKILL.md")).toBe(before);
  }
  p.write({ "out/tune.json": found });
  for (const _ of ["applied", "applied again"]) {
    expect((await tune(0, "--out", "out", "--apply")).stdout).toContain(`+ description: ${PLANTED}`);
    expect(p.read("greet/SKILL.md")).toBe(before.replace(/description: .*/, `description: "${PLANTED}"`));
  }
  expect(model.requests).toHaveLength(spent);

  const next = await tune(0);
  expect(next.stderr).toContain("6 held-out cases used before");
  expect(next.stdout).toContain("There is nothing to tune");
  expect(model.openings()).toHaveLength(16 + 1);
});

test("errors are no misses, and a host that shows no description is skipped", async () => {
  const model = await provider(() => refuse(400), { bare: true });
  const p = trial({ hosts: [model.entry("claude"), model.entry("codex")], cases });
  const tune = tuning(p);
  const { stderr } = await tune(3);
  expect(stderr).toMatch(/Skipping codex: it shows its model only the skill's name.*1 run ended in an error/s);
  expect(model.requests.filter((request) => isProposer(request) || request.wire !== "anthropic-messages")).toEqual([]);
  expect((await tune(2, "--host", "codex")).stderr).toContain("no chosen host shows the description");
  expect((await tune(2, "--rehearse", "--apply")).stderr).toContain("writes nothing in a rehearsal");
  expect((await tune(2, "--case", "c0,c6")).stderr).toMatch(/leaves no \S+ positive case/);
  expect((await tune(2, "--out", "workspace")).stderr).toContain("holds README.md, and no tuning");
});

test("a wording that takes a sibling's prompt is not better, and is not written", async () => {
  const model = await provider(({ text }) => (text.includes(PLANTED) ? LOAD : []));
  const own = cases.slice(0, 2).map((one) => ({ ...one, skill: "greet" }));
  const design = {
    hosts: [model.entry("claude")],
    arms: { all: { skills: ["./greet", "./part"] } },
    cases: [...own, { id: "bye", prompt: "Take your leave.", skill: "part" }],
  };
  const p = trial(design, { "greet/SKILL.md": skillFile(), "part/SKILL.md": skillFile("part") });
  const { stdout, stderr } = await tuning(p)(1, "--only", "greet", "--candidate", PLANTED, "--apply");
  expect(stdout).toContain('is not better: it takes prompts from "part".');
  expect(stderr).toMatch(/At most 5 runs.*Nothing was written: the winner takes/s);
  expect([model.openings().length, p.read("greet/SKILL.md")]).toEqual([5, skillFile()]);
});
