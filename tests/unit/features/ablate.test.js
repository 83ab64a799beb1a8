import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyTrimmed } from "../../../src/features/ablate/apply.ts";
import { ablate } from "../../../src/features/ablate/index.ts";
import { renderAblationPage } from "../../../src/features/ablate/page.tsx";
import { listDanglingParts, trimSkill } from "../../../src/features/ablate/references.ts";
import { findApplyBlocker, judgeParts, judgeTrimmed } from "../../../src/features/ablate/result.ts";
import { keepParts, markUnseenLoads, planSubsets, planTest } from "../../../src/features/ablate/stages.ts";
import { listParts, selectSubject } from "../../../src/features/ablate/subject.ts";
import { renderAblated } from "../../../src/features/ablate/terminal.ts";
import { listTreeFiles, readTreeText } from "../../../src/snapshot/tree.ts";
import { chooseSubsets } from "../../../src/stats/ablation.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { madeUpAblation } from "../../support/ablation.js";
import { project } from "../../support/project.js";

const HEAD = "---\nname: style\ndescription: Use before any edit.\n---\n\n# Style\n\n";
const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];
const BODY = EIGHT.map((n) => `## Rule ${n}\n\nFollow the rule R${n} always.\n\n`).join("");

function open({ files = {}, options = {}, before = () => {}, ...settings } = {}) {
  const cases = EIGHT.map((n) => ({ id: `c${n}`, prompt: `Do task ${n}.`, checks: { answer: "done" } }));
  const trial = { skill: "./style", hosts: ["claude"], cases, ...settings };
  const made = project({ "style/SKILL.md": HEAD + BODY, "trial.yaml": JSON.stringify(trial), ...files });
  before(made);
  const plan = planTrial(join(made.dir, "trial.yaml"), { env: { HOME: made.home }, ...options });
  const session = () => {
    const subject = selectSubject(plan);
    return { plan, subject, parts: listParts(subject), folder: join(made.dir, "out") };
  };
  return { ...made, plan, session };
}

/** Makes a stage's records with no host. `decide` gets the text of the run's skill and the number of its case. */
const play = ({ cells, sources }, decide) =>
  cells.flatMap(({ job, repeats, ...cell }) => {
    const text = readTreeText(sources.get(job.skills[0].input), "SKILL.md");
    const usual = { ...cell, status: "ok", loaded: true, pages: [], model: "m" };
    return Array.from({ length: repeats }, (_, at) => ({ ...usual, ...decide(text, Number(cell.case[1]), at) }));
  });

function playBoth(decide, settings) {
  const session = open(settings).session();
  const { plan, design } = planSubsets(session, chooseSubsets(8, 8));
  const earlier = play(plan, decide);
  const found = judgeParts(session.parts, earlier, design);
  const trimmed = keepParts(
    session,
    found.parts.map(({ kept }) => kept),
  );
  const fresh = play(planTest(session, trimmed, 2), decide);
  const result = { ...found, source: "style", trimmed: "trimmed", test: judgeTrimmed(fresh, earlier) };
  const needed = found.parts.filter(({ verdict }) => verdict !== "not-shown").map(({ name }) => name);
  return {
    ...result,
    needed,
    earlier,
    fresh,
    text: readTreeText(trimmed, "SKILL.md"),
    blocked: findApplyBlocker(result),
  };
}

const halves = (text, n) => ({ pass: text.includes(n < 4 ? "R2" : "R5") });

test("of 8 sections on 8 cases it finds the two that each decide half, in 104 runs", () => {
  const { needed, earlier, fresh, text, test, blocked } = playBoth(halves);
  expect(needed).toEqual(["Rule 2", "Rule 5"]);
  expect(earlier.length + fresh.length).toBe(104);
  expect(text).toBe(`${HEAD}## Rule 2\n\nFollow the rule R2 always.\n\n## Rule 5\n\nFollow the rule R5 always.\n\n`);
  expect([test.outcome, blocked]).toEqual(["no-loss-seen", null]);
});

test("a subset that is too short for its load to be seen is not said to have missed it", () => {
  const session = open({ files: { "style/SKILL.md": HEAD + BODY.slice(0, BODY.indexOf("## Rule 2")) } }).session();
  const { plan, design } = planSubsets(session, 8);
  const seen = play(plan, (text, n) => ({
    pass: n < 7 && text.includes("R1"),
    loaded: n < 7 && text.includes("Rule"),
  }));
  const { warnings } = judgeParts(session.parts, markUnseenLoads(session, plan, seen), design);
  const missed = plan.cells.filter((cell) => cell.case === "c7" && design.get(cell.arm).some(Boolean));
  expect(seen.filter(({ loaded }) => !loaded).length).toBeGreaterThan(8);
  expect(warnings[0]).toContain(`did not load in ${missed.length} of 64 runs`);
  expect(warnings[1]).toBe('The skill never loaded in "c7".');
});

test("the fresh test catches sections that stand in for each other", () => {
  const { needed, test, blocked } = playBoth((text, n) => ({
    pass: n > 0 ? text.includes("R2") : /R4|R5|R6/.test(text),
  }));
  expect(needed).toEqual(["Rule 2"]);
  expect(test).toMatchObject({ outcome: "worse", lost_cases: ["c0"] });
  expect(blocked).toMatch(/did worse/);
});

test.each([
  [{ loaded: false, pass: true }, /did not load in 72 of 72 runs/],
  [{ status: "error", pass: null }, /72 of 72 runs neither passed nor failed/],
  [{ pass: false }, /No run passed/],
  [{ rehearsal: true, loaded: false, pass: false }, /never saw. To have the stand-in do/],
])("runs that are all %j say nothing about the parts", (record, cause) => {
  const { unmeasured, needed, blocked } = playBoth(() => record);
  expect(unmeasured).toMatch(cause);
  expect([needed, blocked]).toEqual([[], "the parts have not been measured"]);
});

test("a fresh run with no load is not held against the trimmed skill, and an unknown one leaves its test incomplete", () => {
  const { earlier, fresh } = playBoth(halves);
  const change = (count, more) => fresh.map((run, at) => (at >= fresh.length - count ? { ...run, ...more } : run));
  const judge = (count, more) => judgeTrimmed(change(count, more), earlier);
  expect(judge(1, { loaded: false, pass: false })).toMatchObject({ outcome: "no-loss-seen", trimmed: { runs: 15 } });
  expect(judge(2, { loaded: false, pass: false })).toMatchObject({
    outcome: "incomplete",
    reason: expect.stringContaining("c7"),
  });
  expect(judge(1, { status: "error" }).outcome).toBe("incomplete");
  expect(judge(16, { model: "another", pass: false }).outcome).toBe("incomplete");
  expect(judge(1, { pass: false }).outcome).toBe("worse");
});

test("the trimmed skill keeps the files that its parts refer to, and names the references that break", () => {
  const files = {
    "style/SKILL.md": `${HEAD}## Run\n\nRun main.py on \`forms/\`. See bad.md and [more](#old-notes).\n\n## Old notes\n\nSee old.md.\n`,
    "style/README.md": "The skill has old.md.",
    "style/scripts/main.py": "import helper",
    ...Object.fromEntries(
      ["scripts/helper.py", "scripts/spare.py", "forms/a.md", "bad.md", "old.md"].map((path) => [
        `style/${path}`,
        "Text.",
      ]),
    ),
  };
  const session = open({ files }).session();
  const verdicts = { Run: "needed", "bad.md": "harmful" };
  const judged = session.parts.map(({ name }) => ({
    name,
    verdict: verdicts[name] ?? "not-shown",
    kept: name === "Run",
  }));
  const { parts, tree } = trimSkill(session, judged);
  expect(listTreeFiles(tree).map(({ path }) => path)).toEqual([
    "README.md",
    "SKILL.md",
    "forms/a.md",
    "scripts/helper.py",
    "scripts/main.py",
  ]);
  expect(listDanglingParts(session, parts, tree)).toEqual(["Old notes", "bad.md"]);
});

test("the output counts a file's tokens apart, and says why a file stays and whether a loss may be chance", () => {
  const found = playBoth(halves);
  const file = { ...found.parts[0], kind: "file", tokens: 900, interval: [-0.7, 0.7] };
  const parts = [...found.parts, { ...file, name: "a.md" }, { ...file, name: "b.md", kept: true }];
  const render = (interval) =>
    renderAblated({
      ...found,
      skill: "style",
      rehearsal: true,
      runs: 104,
      parts,
      test: { ...found.test, outcome: "worse", interval },
    }).replace(/\s+/g, " ");
  expect(render([-0.3, 0.1])).toMatch(
    /too few runs.* tokens of SKILL.md and about 900 tokens of other files.*It keeps "b.md".*may be chance/,
  );
  expect(render([-0.9, -0.1])).not.toContain("may be chance");
});

test("the output opens with what the parts do, and with how the trimmed skill did", () => {
  const { parts, test: own } = madeUpAblation();
  const opening = (fields) => renderAblated(madeUpAblation(fields)).split("\n")[0];
  expect(opening()).toBe(
    'Of the 5 parts of "house-style", "Naming" is needed, "Always add a wrapper" is harmful, 2 were not shown to matter, and 1 was not measured. A trimmed skill, which lacks 3 parts, showed no loss against the whole one in 32 fresh runs.',
  );
  expect(opening({ parts: parts.slice(0, 2), test: { ...own, outcome: "worse" } })).toBe(
    'Of the 2 parts of "house-style", "Naming" is needed, and the other was not shown to matter. A trimmed skill, which lacks 1 part, did worse than the whole one in 32 fresh runs.',
  );
  expect(opening({ parts: [parts[1]], test: null })).toBe(
    'No part of "house-style" was shown to matter in these cases.',
  );
});

test("the page draws what was measured of each part, and sets the trimmed skill against the whole", () => {
  const html = renderAblationPage(madeUpAblation());
  const text = html.slice(html.indexOf("<main>")).replace(/(<[^>]*>|\s)+/g, " ");
  expect(text).toContain("Always add a wrapper section harmful · cut 180 tokens −31 points −55 to −7");
  expect(text).toMatch(/whole 5 parts 2,800 tokens 14 of 16 runs.*trimmed 2 parts 470 tokens 15 of 16 runs/);
  // One part was not measured, and another's interval says nothing.
  expect([html.split("<circle").length - 1, html.split('class="span"').length - 1]).toEqual([4, 3]);
  expect(html).toContain('href="test/report.html#cases?arm=trimmed&amp;outcome=failed"');

  const blind = renderAblationPage(madeUpAblation({ unmeasured: "No run passed.", trimmed: null, test: null }));
  expect(blind).toContain("No run passed.");
  expect(blind).not.toMatch(/<circle|id="trimmed"/);
});

test("the cases that a filter leaves out are known, and the trimmed arm is marked as cut", () => {
  const session = open({ options: { cases: EIGHT.slice(2).map((n) => `c${n}`) } }).session();
  expect(session.subject.untried).toEqual(["c0", "c1"]);
  const { arms } = planTest(session, keepParts(session, []), 1).trial;
  expect(arms.map(({ skills }) => skills[0].altered)).toEqual([undefined, "without"]);
});

test("each host gets subsets of its own, and all of them share the whole skill's preflight", () => {
  const hosts = ["claude", { host: "claude", name: "other", model: "another" }];
  const { plan } = planSubsets(open({ hosts }).session(), 8);
  expect(plan.runs).toBe(2 * 8 * 8);
  expect(new Set(plan.cells.map(({ arm }) => arm)).size).toBe(plan.runs);
  expect(new Set(plan.cells.map((cell) => plan.findProvingCell(cell).job.skills[0].input)).size).toBe(1);
});

test("a plugin's skill is cut inside the plugin", () => {
  const files = { "kit/skills/style/SKILL.md": HEAD + BODY };
  const session = open({ files, skill: "style", arms: { kit: { plugins: "./kit" } } }).session();
  const { cells, sources } = planTest(session, keepParts(session, []), 1);
  expect(readTreeText(sources.get(cells.at(-1).job.plugins[0].input), "skills/style/SKILL.md")).toBe(HEAD);
});

test.each([
  ["## A\n### B\n## C\n", ["A", "C"]],
  ["# T\n## Steps\n### A\n### B\n", ["A", "B"]],
  ["# T\n## A\n## B\n## C\n# Appendix\n", ["A", "B", "C", "Appendix"]],
  ["# A\n## Detail\n# B\n", ["A", "B"]],
  ["# T\n<role>\nBe kind.\n</role>\n<steps>\n## Go\n</steps>\n", ["<role>", "<steps>"]],
  ["## When\n## Steps\n### A\nDo the first thing.\n### B\nDo the second thing.\n", ["When", "A", "B"]],
  ["## When\n## Steps\nNearly all of the text is here.\n### A\n### B\n", ["When", "Steps"]],
])("the parts of %j are %j, and the files that are for the agent", (body, names) => {
  const files = {
    "style/SKILL.md": HEAD.replace("# Style", body),
    "style/LICENSE.txt": "MIT",
    "style/README.md": "For people.",
    "style/a/b.md": "Text.",
  };
  const { parts } = open({ files }).session();
  expect(parts.map(({ name }) => name)).toEqual([...names, "a/b.md"]);
  expect(parts.at(-1).tokens).toBe(2);
});

test.each([
  [{ files: { "style/SKILL.md": `${HEAD}\`\`\`\n## Fenced\n\`\`\`\n` } }, {}, /has no sections/],
  [{ cases: [{ prompt: "Do it.", should_trigger: true }] }, {}, /has no task with "checks"/],
  [{ options: { rehearse: true } }, { apply: true }, /writes nothing in a rehearsal/],
  [{ options: { arms: ["none"] } }, {}, /no chosen arm has the skill/],
  [{}, { subsets: 1 }, /--subsets/],
])("refuses %j with %j", (settings, options, message) =>
  expect(ablate(open(settings).plan, options)).rejects.toThrow(message),
);

describe("applying", () => {
  const files = { "style/pages/a.md": "A page.", "style/evals/evals.json": "[]" };
  const apply = (made, session) => {
    const paths = { source: session.subject.source, backup: join(made.dir, "out/original"), folder: session.folder };
    applyTrimmed(session.subject.tree, keepParts(session, []), paths);
  };

  test("keeps the whole skill, and leaves the evals alone", () => {
    const made = open({ files });
    apply(made, made.session());
    expect(["style/SKILL.md", "style/evals/evals.json"].map(made.read)).toEqual([HEAD, "[]"]);
    expect(existsSync(join(made.dir, "style/pages"))).toBe(false);
    expect(["out/original/SKILL.md", "out/original/pages/a.md"].map(made.read)).toEqual([HEAD + BODY, "A page."]);
  });

  test("writes nothing if a file has changed meanwhile, or lies in a linked folder", () => {
    const changed = open({ files });
    const session = changed.session();
    changed.write({ "style/pages/a.md": "Edited." });
    expect(() => apply(changed, session)).toThrow(/has changed/);
    const before = ({ dir }) => symlinkSync("../shared", join(dir, "style/pages"));
    const linked = open({ files: { "shared/a.md": "A page." }, before });
    expect(() => apply(linked, linked.session())).toThrow(/behind a link/);
    for (const made of [changed, linked]) expect(made.read("style/SKILL.md")).toBe(HEAD + BODY);
  });
});
