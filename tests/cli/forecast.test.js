import { join } from "node:path";
import { expect, test } from "vitest";
import { runId } from "../../src/model/record.ts";
import { planTrial } from "../../src/trial/plan.ts";
import { project, skillFile } from "../support/project.js";
import { madeUp, writeResults } from "../support/results.js";

const tasks = (count) =>
  Array.from({ length: count }, (_, index) => ({
    id: `c${index}`,
    prompt: `Task ${index}.`,
    checks: [{ answer: { contains: "done" } }],
  }));

function trial(settings) {
  const made = project({
    "greet/SKILL.md": skillFile(),
    "trial.yaml": JSON.stringify({ skill: "./greet", hosts: ["claude"], cases: tasks(10), ...settings }),
  });
  return {
    ...made,
    async plan(...flags) {
      const { code, stdout, stderr } = await made.run(["plan", ...flags]);
      expect([code, stderr]).toEqual([0, ""]);
      return flags.includes("--json") ? JSON.parse(stdout) : stdout;
    },
    /** Results of this trial, in which each run cost a cent, 1,000 tokens and 10 seconds. */
    results(folder, options, fieldsOf = () => ({})) {
      const plan = planTrial(join(made.dir, "trial.yaml"), { env: { HOME: made.home }, ...options });
      const {
        manifest,
        records: [usual],
      } = madeUp({ skill: { c: [false] } }, { rehearsal: plan.rehearsal });
      const cells = plan.cells.map(({ job, ...cell }) => cell);
      const records = cells.flatMap(({ key, repeats, ...cell }) =>
        Array.from({ length: repeats }, (_, index) => ({
          ...usual,
          ...cell,
          id: runId(key, index + 1),
          ...fieldsOf(cell),
        })),
      );
      writeResults(join(made.dir, folder), { manifest: { ...manifest, trial: plan.trial, cells }, records });
    },
  };
}

test("with no earlier results, cost is not known and power is a range that is labelled as a guess", async () => {
  const { plan } = trial({ repeats: 5 });
  const [text, { estimate, warnings, power }] = await Promise.all([plan(), plan("--json")]);
  expect(text).toContain("Cost and time are not known");
  expect(text).toMatch(
    /"skill" against "none" on claude:\n +as planned: 3\d to \d\d points\n +with 20 cases: .*\n +with 10 repeats: .*guesses/s,
  );
  expect([estimate, warnings]).toEqual([null, []]);
  const least = ({ effects }) => effects[0].effect;
  expect(least(power[0].more_cases)).toBeLessThan(least(power[0].detectable));
  expect(least(power[0].more_repeats)).toBeLessThan(least(power[0].detectable));
});

test.each([
  [{}, "This trial can show a difference"],
  [{ cases: tasks(5) }, "This trial is too small"],
  [{ cases: [{ prompt: "Greet.", should_trigger: true }] }, "This trial compares no two arms"],
])("it opens with what the trial can show (%#)", async (settings, answer) => {
  expect((await trial(settings).plan()).slice(0, answer.length)).toBe(answer);
});

test("an ambient skill is compared with its placebo, as any other is", async () => {
  const arms = { none: {}, whole: { skills: "./tone" }, placebo: { skills: { path: "./tone", placebo: true } } };
  const { plan, write } = trial({ skill: undefined, arms });
  write({ "tone/SKILL.md": skillFile("tone", "metadata:\n  mode: ambient\n") });
  const { power } = await plan("--json");
  expect(power.map(({ arm, over }) => `${arm}/${over}`)).toEqual(["whole/none", "placebo/none", "whole/placebo"]);
});

test("the newest real results that fit give the estimate and the baseline's rates", async () => {
  const { plan, results, write } = trial({});
  results(".skilltrial/1", {}, () => ({ seconds: 99 }));
  results(".skilltrial/2", { repeats: 2 });
  results(".skilltrial/3", { rehearse: true });
  results(".skilltrial/4", { model: "another" });
  write({ ".skilltrial/5/trial.json": "{" });
  const { estimate, power } = await plan("--json");
  expect(estimate).toMatchObject({ source: ".skilltrial/2", source_runs: 40, runs: 60, tokens: 60_000, seconds: 150 });
  expect(estimate.cost_usd).toBeCloseTo(0.6);
  expect(power[0]).toMatchObject({ basis: "earlier", source_runs: 20 });
  expect(await plan("--host", "claude,codex")).toMatch(/about \$0\.60.*from 40 runs in .*the other 60, on codex/);
});

test("--out shows what is left, and errors are left", async () => {
  const { plan, results } = trial({});
  results("out", { repeats: 1 }, (cell) => (cell.case === "c0" ? { status: "error" } : {}));
  expect(await plan("--out", "out", "--json")).toMatchObject({
    runs: 60,
    left: 42,
    estimate: { runs: 42, source_runs: 18 },
  });
});

test("runs that stop early say nothing of whole ones, and missing cost is not zero", async () => {
  const { plan, results } = trial({ cases: [{ prompt: "Greet.", should_trigger: true }] });
  results(".skilltrial/1", {}, () => ({ stopped_early: true, spent: { tokens: 500, cost_usd: null, partial: true } }));
  expect(await plan()).toContain("cost not known, at least 1.5K tokens");
  expect((await plan("--no-early-stop", "--json")).estimate).toBeNull();
});

test.each([
  [{ cases: tasks(5) }, /it has 5 cases and needs 6/],
  [{ cases: tasks(6) }, null],
  [{ cases: tasks(5), compare: [{ arm: "skill", alternative: "greater" }] }, null],
  [
    { cases: tasks(6), hosts: ["claude", "codex"] },
    /on claude, codex: it has 6 cases and needs 7, since 2 comparisons/,
  ],
  [{ cases: tasks(1) }, /it has 1 case and needs 6\. Add cases\. With 4 repeats/],
  [{ cases: tasks(1), repeats: 4 }, null],
  [{ cases: tasks(4), gates: [{ better: true }] }, /The gate .* cannot pass on claude: it has 4 cases/],
  [{ cases: tasks(25), gates: [{ no_worse_than: 0.1 }] }, /cannot pass .* needs 26 .* only if "skill" does better/],
  [{ cases: tasks(26), gates: [{ no_worse_than: 0.1 }] }, null],
])("it warns of a design that cannot answer, and of no other (%#)", async (settings, warning) => {
  const { warnings } = await trial(settings).plan("--json");
  expect(warnings.join("\n")).toMatch(warning ?? /^$/);
});

test("a gate on an amount is warned of where runs stop early", async () => {
  const cases = [{ id: "loads", prompt: "Say hello.", should_trigger: true }, ...tasks(1)];
  const warningsWith = async (scope) =>
    (await trial({ cases, gates: [{ measure: "tokens", at_most: 9000, ...scope }] }).plan("--json")).warnings.join(
      "\n",
    );
  expect(await warningsWith({})).toMatch(/needs whole runs.*\(loads\)\. Use --no-early-stop/);
  expect(await warningsWith({ cases: ["c0"] })).not.toContain("whole runs");
});

test("a smallest effect whose range has no upper end is given by its lower end", async () => {
  const text = await trial({ cases: tasks(7), repeats: 3 }).plan();
  expect(text).toMatch(/as planned: at least 59 points\n +with 14 cases: 30 to 41 points/);
});
