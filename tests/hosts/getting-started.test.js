// Pages of the manual, done as written on the real Claude Code.
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { blocksOf, callsIn } from "../support/docs.js";
import { project, ROOT, skillFile } from "../support/project.js";
import { KEY, provider } from "../support/provider.js";
import { realHost } from "../support/trial.js";

/** A machine with Claude Code and no other host. */
function machine(files) {
  const p = project(files);
  const bin = join(p.root, "bin");
  mkdirSync(bin);
  symlinkSync(realHost("claude"), join(bin, "claude"));
  symlinkSync(process.execPath, join(bin, "node"));
  const env = { PATH: `${bin}:/usr/bin:/bin`, XDG_CACHE_HOME: inject("cache") };
  return { ...p, run: (args, more) => p.run(args, { ...env, ...more }) };
}

test("getting started leads from one SKILL.md to a report", async () => {
  const p = machine({ "skills/house-style/SKILL.md": skillFile("house-style") });
  const model = await provider(({ prompt }) => (prompt.includes("HTTP 409") ? [] : [[{ load: "house-style" }]]));
  const printed = {};
  for (const { language, body } of blocksOf("docs/guide/does-it-load.md")) {
    if (language === "yaml") p.write({ "trial.yaml": body });
    for (const words of language === "sh" ? callsIn(body) : []) {
      const line = words.join(" ");
      if (line === "run") {
        // No step before this one has had a login.
        expect(await p.run(words)).toMatchObject({ code: 3, stderr: expect.stringContaining("ANTHROPIC_API_KEY") });
        const entry = JSON.stringify(model.entry("claude"));
        p.write({ "trial.yaml": p.read("trial.yaml").replace("[claude]", `[${entry}]`) });
      }
      const { code, stdout, stderr } = await (line === "run"
        ? p.run([...words, "--yes"], { TRIAL_KEY: KEY })
        : p.run(words));
      expect(code, `${line}: ${stderr}`).toBe(0);
      printed[line] = stdout;
      if (line === "run") expect(existsSync(join(p.dir, /^Report: (.*)$/m.exec(stderr)[1]))).toBe(true);
    }
  }
  expect(printed).toEqual({
    doctor: expect.stringContaining("also needs a login"),
    check: expect.stringMatching(/house-style +ok /),
    init: expect.stringContaining("Wrote trial.yaml"),
    plan: expect.stringMatching(/^This trial compares no two arms.*\n9 runs(?!.*Warning)/s),
    "run --rehearse": expect.stringContaining("REHEARSAL"),
    run: expect.stringMatching(/^(?!.*REHEARSAL).*✓ yes +✓ 6\/6/s),
    report: printed.run.trimStart(),
    "show plain.skill.claude.1": expect.stringContaining("loaded: house-style"),
  });
  const { code, stderr } = await p.run(["show"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/as in: skilltrial show [\w-]+\.skill\.claude\.\d/)]);
});

test("the labels in docs/reference/judge.md answer the review in its trial", async () => {
  const blocks = blocksOf("docs/reference/judge.md").filter(({ language }) => language === "yaml");
  const [trial, labels] = [blocks[0], blocks.find(({ body }) => body.includes("review: yes"))];
  const p = machine();
  cpSync(join(ROOT, "examples/router"), p.dir, { recursive: true });
  p.write({ "trial.yaml": trial.body, "labels.yaml": labels.body });
  await p.run(["run", "--rehearse", "--repeats", "1", "--out", "out"]);
  const { code, stderr } = await p.run(["rescore", "out", "--labels", "labels.yaml"]);
  expect(code, stderr).toBe(0);
  const reviews = p.records().map(({ arm, checks }) => [arm, checks.find(({ name }) => name === "review").pass]);
  expect(Object.fromEntries(reviews)).toEqual({ skill: true, none: false });
});
