import { join } from "node:path";
import { expect, test } from "vitest";
import { warnOfWeakCases } from "../../../src/batch/forecast/case-warnings.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { echoesDescription, namesSkill } from "../../../src/trial/wording.ts";
import { project } from "../../support/project.js";

const DESCRIPTION = "Use when writing release notes or a changelog for a new version.";
const yes = (id, prompt, more) => ({ id, prompt, should_trigger: true, ...more });
const no = (id, prompt) => ({ id, prompt, should_trigger: false });
const SOUND = [yes("a", "Tell customers what changed in 2.1."), no("b", "What does semver mean?")];

function warnings(cases, options, settings) {
  const { dir, home } = project({
    "notes/SKILL.md": `---\nname: release-notes\ndescription: ${DESCRIPTION}\n---\nBe brief.\n`,
    "notes/scripts/lock.sh": "true\n",
    "own/scripts/lock.sh": "true\n",
    "own/.claude/commands/ship.md": "Ship it.\n",
    "trial.yaml": JSON.stringify({ skill: "./notes", hosts: "claude", cases, ...settings }),
  });
  return warnOfWeakCases(planTrial(join(dir, "trial.yaml"), { env: { HOME: home }, ...options }));
}

const LONG = "Sum up everything that we merged during the last two weeks for";
test.each([
  [[yes("c", "REPLACE ME"), no("d", "REPLACE ME")], /^"REPLACE ME" is still in 2 prompts \(c, d\)/],
  [[yes("c", "Use the release notes skill on this.")], /^The skill is named in 1 prompt \(c\)/],
  [[yes("c", "I am writing release notes or a changelog.")], /^The skill's description is echoed in 1 prompt \(c\)/],
  [
    [no("c", "tell customers  what changed in 2.1")],
    /^One prompt is expected both to load the skill and not to \(a and c\)/,
  ],
  [[yes("c", "Tell customers what changed in 2.1!")], /^Prompts are duplicates, or nearly \(a = c\)/],
  [[yes("c", `${LONG} sales.`), yes("d", `${LONG} support.`)], /^Prompts are duplicates, or nearly \(c ≈ d\)/],
  [
    [yes("c", "/release-note for 3.0")],
    /^A prompt begins with a \/name that is not a skill .*\/release-note in c.*Did you mean "release-notes"/,
  ],
])("a weakness gets one line (%#)", (more, line) => {
  expect(warnings([...SOUND, ...more])).toEqual([expect.stringMatching(line)]);
});

test("sound designs get none", () => {
  const cases = [
    ...SOUND,
    yes("called", "/release-notes for 3.0"),
    yes("dollar", "Go by $release-notes here."),
    yes("elsewhere", SOUND[0].prompt, { workspace: "./own" }),
    yes("command", "/ship today", { workspace: "./own" }),
    yes("path", "/etc/motd should say what is new."),
    no("hard", "Who wrote the release-notes skill?"),
    ...[yes("near", `${LONG} sales.`), no("miss", `${LONG} me.`)],
  ];
  expect([warnings(cases), warnings(cases, { cases: ["a"] })]).toEqual([[], []]);
});

test("a rehearsal says how to script a case that has checks, and a real trial does not", () => {
  const checks = [{ answer: { contains: "2.1" } }];
  const cases = [
    ...SOUND,
    yes("c", "Sum up May.", { checks }),
    yes("d", "What is new?", { checks, script: [{ say: "2.1" }] }),
  ];
  expect([warnings(cases), warnings(cases, { rehearse: true })]).toEqual([
    [],
    [expect.stringMatching(/^1 case has checks and no "script" \(c\).*none: \[\{ say.*skill: \[\{ load: true/)],
  ]);
});

test("a skill that the arm's prefix calls by name needs no negative case", () => {
  const arms = { none: {}, called: { skills: "./notes", prompt_prefix: "/release-notes" } };
  expect(warnings(SOUND.slice(0, 1), {}, { arms })).toEqual([]);
});

test("no negatives is said once, and many cases are counted", () => {
  expect(warnings(Array.from({ length: 40 }, (_, n) => yes(`c${n}`, `release-notes ${n}`)))).toEqual([
    expect.stringMatching(/^The skill "release-notes" has no case with "should_trigger: false"/),
    expect.stringContaining("40 prompts (c0, c1, c2, c3, c4 and 35 more)"),
  ]);
});

test.each([
  ["Merge these PDF files.", "pdf", false],
  ["Use pdf to merge them.", "pdf", true],
  ["Try the “pdf” skill.", "pdf", true],
  ["Draft the release notes.", "release-notes", false],
  ["Edit docs/release-notes.md.", "release-notes", false],
  ["Please run /release-notes now.", "release-notes", true],
  ["Use the c++ (new) skill.", "+++", false],
])("%s names %s: %s", (prompt, name, expected) => {
  expect(namesSkill(prompt, name)).toBe(expected);
});

test("an echo is found in a language with no spaces", () => {
  const description = "当用户需要为新版本编写发布说明或更新日志时使用";
  expect(["请为新版本编写发布说明", "告诉客户我们改了什么"].map((one) => echoesDescription(one, description))).toEqual([
    true,
    false,
  ]);
});

test.each([
  [[{ shell: "sh scripts/lock.sh" }], true],
  [[{ shell: "ls && ./scripts/lock.sh --all" }], true],
  [[{ read: "scripts/lock.sh" }], true],
  [[{ shell: "sh {skill}/scripts/lock.sh" }], false],
  [[{ shell: "cd {skill}" }, { shell: "sh scripts/lock.sh" }], false],
  [[{ write: "scripts/lock.sh" }, { shell: "sh scripts/lock.sh" }], false],
  [[{ shell: "echo true > scripts/lock.sh; sh scripts/lock.sh" }], false],
  [[{ shell: "sh scripts/other.sh" }], false],
])("a script step that looks for the skill's file in the workspace is pointed to {skill}: %j", (script, isWarned) => {
  const warnOf = (more) => warnings([...SOUND, yes("c", "Lock it.", { script, ...more })]);
  const line = expect.stringMatching(/\(scripts\/lock\.sh in c\)\. .* write \{skill\}\/scripts\/lock\.sh\.$/);
  expect(warnOf()).toEqual(isWarned ? [line] : []);
  expect(warnOf({ workspace: "./own" })).toEqual([]);
});
