import { describe, expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";

const FILES = { "greet/SKILL.md": skillFile(), "greet/pages/style.md": "Say hello before anything else.\n" };
const CLEAN = `skill: ./greet
hosts: [claude]
cases:
  - id: "7"
    prompt: Grüße — say “hello”
    should_trigger: true
  - prompt: What is two and two?
    should_trigger: false
`;

async function plan(trial, files = {}, ...flags) {
  return project({ ...FILES, ...files, "trial.yaml": trial }).run(["plan", "--json", ...flags]);
}

async function mistakes(trial, files) {
  const { code, stderr } = await plan(trial, files);
  expect(code).toBe(2);
  expect(stderr).not.toMatch(/\n\s+at /);
  return stderr.trim().split("\n");
}

describe("mistakes", () => {
  test("all are listed at once, each with its line, cause and nearest key", async () => {
    expect(
      await mistakes(`skill: ./greet
repeat: 5
hosts: [claud]
workspace: ./nowhere
timeout: soon
cases:
  - id: a
    promt: Hello
    should_trigger: true
    then_reads: page/*.md
  - id: a
    prompt: Hello
    should_trigger: maybe
    before: edti
  - id: c
`),
    ).toEqual([
      'trial.yaml:2: unknown key "repeat". Did you mean "repeats"?',
      'trial.yaml:3: unknown host "claud". Did you mean "claude"?',
      expect.stringMatching(/^trial.yaml:4: \.\/nowhere does not exist/),
      'trial.yaml:5: "timeout" must be a number, not "soon".',
      'trial.yaml:8: unknown key "promt". Did you mean "prompt"?',
      expect.stringMatching(/^trial.yaml:10: "page\/\*\.md" matches no text file/),
      'trial.yaml:11: two cases have the id "a". Rename one.',
      'trial.yaml:13: "should_trigger" must be true or false, not "maybe".',
      'trial.yaml:14: "before" must be edit or answer, not "edti". Did you mean "edit"?',
      'trial.yaml:15: case 3 needs "prompt". Add it.',
    ]);
  });

  test.each([
    ["an empty file", "", /needs "cases"/],
    ["no skill and no arms", "cases: [{ prompt: Hi }]", /needs "skill" or "arms"/],
    ["a list at the top", "- prompt: Hi", /must be a map/],
    ["a colon in a prompt", "skill: greet\ncases:\n  - prompt: Fix this: now", /trial.yaml:3: .*Quote the value/],
    ["a tab", "skill: greet\ncases:\n\t- prompt: Hi", /trial.yaml:3: .*tabs/],
    ["a key given twice", `${CLEAN}skill: greet`, /trial.yaml:9: "skill" is given twice/],
    ["a folder with no SKILL.md", "skill: greet/pages\ncases: [{ prompt: Hi }]", /trial.yaml:1: .*has no SKILL.md/],
    ["a skill that no arm has", "skill: ./greet\narms: { none: }\ncases: [{ prompt: Hi }]", /no arm has the skill/],
    [
      "a file outside the workspace",
      "skill: greet\ncases: [{ prompt: Hi, files: { ../x: y } }]",
      /inside the workspace/,
    ],
    [
      "a moment on a negative case",
      "skill: greet\ncases: [{ prompt: Hi, should_trigger: false, before: edit }]",
      /counts only/,
    ],
    [
      "a ref outside git",
      "arms: { a: { skills: [{ path: greet, ref: v1 }] } }\ncases: [{ prompt: Hi }]",
      /not in a git repo/,
    ],
    ["one host twice", `${CLEAN.replace("[claude]", "[claude, { host: claude, model: x }]")}`, /"name" of its own/],
    [
      "an unknown case in only",
      `${CLEAN}arms: { a: { skills: greet, only: { cases: [8] } } }`,
      /trial.yaml:9: there is no case "8"/,
    ],
    [
      "a step with two keys",
      "skill: greet\ncases: [{ prompt: Hi, script: [{ load: true, say: Hi }] }]",
      /exactly one of/,
    ],
    ["a tab under a value", "skill: greet\ncases:\n  - id: a\n\tprompt: Hi", /trial.yaml:4: .*tabs/],
    ["a no-break space", "skill:\u00a0greet\ncases: [{ prompt: Hi }]", /trial.yaml:1: .*no-break space/],
    [
      "a prompt cut at a #",
      "skill: greet\ncases:\n  - prompt: Fix issue #12 today",
      /trial.yaml:3: .*"#12 today" for a comment/,
    ],
    ["a path for a text", `${CLEAN}every_arm: { instructions: greet/SKILL.md }`, /write \{ file: greet\/SKILL.md \}/],
    ["{ file } for files", `${CLEAN}every_arm: { files: { file: greet } }`, /write "files: greet"/],
    ["a bare command for a moment", `${CLEAN}defaults: { before: git commit }`, /\{ command: git commit \}/],
    ["an empty only", `${CLEAN}every_arm: { only: { hosts: [] } }`, /"hosts" is empty/],
    ["a stub with no value", `${CLEAN}stubs: { gh: }`, /"gh" has no value/],
    ["too many runs", `${CLEAN}repeats: 900000`, /1,800,000 runs, and the limit is/],
  ])("%s", async (_, trial, message) => {
    expect((await mistakes(trial)).join("\n")).toMatch(message);
  });

  test("a key pasted in place of its variable's name is not repeated", async () => {
    const lines = await mistakes(CLEAN.replace("[claude]", "[{ host: claude, api_key_env: sk-ant-secret }]"));
    expect(lines).toEqual([expect.stringContaining("name of a variable")]);
    expect(lines[0]).not.toContain("sk-ant");
  });

  test("a mistake in a file that the trial names is placed in that file", async () => {
    const files = {
      "cases.jsonl": '{"prompt": "Hi"}\n\n{"prompt": "Hi", "tag": "x"}\n{"prompt": \n',
      "hooks.json": '{\n  "hooks": {\n    "PreToolUs": []\n  }\n}',
    };
    expect(await mistakes("arms: { a: { hooks: hooks.json } }\ncases: cases.jsonl", files)).toEqual([
      'cases.jsonl:3: unknown key "tag". Did you mean "tags"?',
      expect.stringMatching(/^cases.jsonl:4: not valid JSON/),
      'hooks.json:3: unknown key "PreToolUs". Did you mean "PreToolUse"?',
    ]);
  });

  test("a user's text cannot steer the terminal", async () => {
    expect((await mistakes(`${CLEAN}"\\e[2J": 1`)).join()).not.toContain("\x1b");
  });
});

describe("a file as people save it gives the same plan", () => {
  test("or, in an older encoding, a message with the line and the fix", async () => {
    expect((await mistakes(Buffer.from(CLEAN.replace(/[—“”]/g, "-"), "latin1"))).join()).toMatch(
      /trial.yaml:\d+: .*Save it as UTF-8/,
    );
  });

  test.each([
    ["a BOM", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["yes and NO", CLEAN.replace("true", "yes").replace("false", "NO")],
    ["a number for an id", CLEAN.replace('"7"', "7")],
    ["one host with no list", CLEAN.replace("[claude]", "claude")],
    ["document markers", `---\n${CLEAN}...\n`],
    ["the path of SKILL.md", CLEAN.replace("./greet", "greet/SKILL.md")],
  ])("%s", async (_, saved) => {
    const { cases, runs } = JSON.parse((await plan(saved)).stdout);
    expect(runs).toBe(6);
    expect(cases.map(({ id, prompt, should_trigger }) => [id, prompt, should_trigger])).toEqual([
      ["7", "Grüße — say “hello”", true],
      ["what-is-two-and-two", "What is two and two?", false],
    ]);
  });
});

test("a key at the wrong level is told where it belongs, and is not taken for a misspelling", async () => {
  const trial = "skill: ./greet\nreplies: [Yes]\ncases: [{ prompt: Hello., answer: { contains: Hi } }]\n";
  const { stderr } = await project({ "greet/SKILL.md": skillFile(), "trial.yaml": trial }).run(["plan"]);
  expect(stderr).toContain('trial.yaml:2: unknown key "replies". It belongs under "defaults" or "cases".');
  expect(stderr).toContain('trial.yaml:3: unknown key "answer". It belongs under "checks"');
});
