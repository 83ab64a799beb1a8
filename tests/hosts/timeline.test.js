import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { browser, HOSTILE, SPELLED, UNPRINTABLE } from "../support/browser.js";
import { trial } from "../support/trial.js";

const open = browser();

const RUN = "v1.2.skill.claude.1";
const STYLE = "Write every greeting in lower case.\nNever end a greeting with an exclamation mark.\n";

test("a real run's timeline is in show and in report.html, and outlives the loss of its evidence", async () => {
  const script = [
    { delegate: [{ load: "greet" }] },
    { read: "{skill}/style.md" },
    { shell: "cat hostile.txt; seq 1000 1200; exit 3" },
    { write: { path: "README.md", content: `${HOSTILE}\n` } },
    { say: HOSTILE },
  ];
  const checks = [{ name: "says-hello", answer: { contains: "hello" } }];
  const p = trial(
    {
      ...{ hosts: ["claude"], arms: { skill: { skills: ["./greet"] } }, observe: { counted: { runs: "seq" } } },
      cases: [{ id: "v1.2", prompt: "Greet.", should_trigger: true, then_reads: "style.md", checks, script }],
    },
    { "greet/style.md": STYLE, "workspace/hostile.txt": HOSTILE },
  );
  expect((await p.run(0, ["--rehearse"])).stderr).toContain("Report: out/report.html");
  const show = async (...flags) => (await p.cli(["show", "out", RUN, ...flags])).stdout;

  const { turns, diff, answer, notes, record } = JSON.parse(await show("--json"));
  const marks = turns.flatMap((turn) => turn.marks.map(({ kind }) => [kind, turn.subagent, turn.number]));
  expect(marks).toEqual([
    ["load", 1, 1],
    ["page", null, 2],
    ["edit", null, 4],
    ["moment", null, 4],
  ]);
  expect([answer, notes]).toEqual([HOSTILE, []]);
  expect(diff).toEqual([{ path: "README.md", change: "modified", text: `@@ -1,1 +1,1 @@\n-A project.\n+${HOSTILE}` }]);

  const text = await show();
  for (const part of [
    "REHEARSAL",
    "in a sub-agent (100% of its body)",
    "a required page",
    "(failed)",
    SPELLED,
    record.reason,
  ])
    expect(text).toContain(part);
  expect(text).toMatch(/yes +counted +ran `cat .*✗ failed +says-hello/s);
  expect(text).not.toMatch(UNPRINTABLE);
  expect([text.includes("│ 1100\n"), (await show("--full")).includes("│ 1100\n")]).toEqual([false, true]);

  const page = await open(join(p.dir, "out/report.html"));
  await page.locator(".grid a").click();
  expect(await page.locator(".mark b").allInnerTexts()).toEqual(["loaded", "page read", "first edit", "load deadline"]);
  expect(await page.locator(".file .added").innerText()).toContain(SPELLED);
  expect([await page.locator(".said").last().innerText(), await page.locator("img").count()]).toEqual([SPELLED, 0]);

  p.change({ observe: { renamed: { runs: "seq" } } });
  expect((await p.cli(["rescore", "out"])).stderr).toContain("Report: out/report.html");
  expect(p.read("out/report.html")).toContain("renamed");

  rmSync(join(p.dir, "out/report.html"));
  mkdirSync(join(p.dir, "out/report.html"));
  expect((await p.run(0, ["--rehearse"])).stderr).toContain("report.html could not be written");
  expect(p.records()).toHaveLength(1);

  rmSync(join(p.dir, "out/inputs"), { recursive: true });
  expect(await show()).toMatch(/Turn 4.*Note: There is no diff/s);
  p.write({ [`out/runs/${record.id}/1/job.json`]: "{" });
  expect(await show()).toMatch(/loaded: greet.*✓ fired.*Note: The evidence .* is damaged/s);
  p.write({ "out/trial.json": p.read("out/trial.json").replace('"host": "claude"', '"host": "mine"') });
  expect(await show()).toContain('The host "mine" is not registered');
});
