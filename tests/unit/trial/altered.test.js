import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { listTreeFiles } from "../../../src/snapshot/tree.ts";
import { listHypotheses } from "../../../src/trial/hypotheses.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { findSections } from "../../../src/trial/sections.ts";
import { project } from "../../support/project.js";

const HEAD = "---\nname: style\n# A comment\ndescription: Use before any edit.\n---\n\n# Style\n\nAn opening line.\n\n";
const NAMES = "## Names\n\nUse nouns, é.\n\n```md\n## Fenced\n```\n\n### Examples\n\nA first example.\n\n";
const TESTS = "Tests\n-----\n\n    ## Indented\n\n> ## Quoted\n\n### Examples ###\n\nA second example.\n\n";
const LAST = "## The `last` one\n\nNo final line break.";
const SKILL = HEAD + NAMES + TESTS + LAST;

function plan(skill, { bytes = SKILL, before = () => {}, ...settings } = {}) {
  const trial = {
    hosts: ["claude"],
    arms: { whole: { skills: "./style" }, altered: { skills: [{ path: "./style", ...skill }] } },
    cases: [{ id: "one", prompt: "Edit it.", should_trigger: true, checks: { answer: "done" } }],
    ...settings,
  };
  const made = project({
    "style/SKILL.md": bytes,
    "style/references/secret.md": "The secret is a pelican.\n",
    "style/agents/openai.yaml": "policy: { allow_implicit_invocation: true }\n",
    "trial.yaml": JSON.stringify(trial, null, 2),
  });
  before(made);
  const planned = planTrial(`${made.dir}/trial.yaml`, { env: { HOME: made.home } });
  const { job } = planned.cells.find(({ arm }) => arm === "altered");
  const { input } = job.skills[0] ?? job.ambient.skills[0];
  const files = Object.fromEntries(listTreeFiles(planned.sources.get(input)).map(({ path, read }) => [path, read()]));
  return { planned, job, files, text: files["SKILL.md"].toString() };
}

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const SAVED = {
  "UTF-8": (text) => Buffer.from(text),
  "a BOM and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "CR alone": (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "Latin-1": (text) => Buffer.from(text, "latin1"),
  "UTF-16LE": utf16,
  "UTF-16BE": (text) => utf16(text).swap16(),
};

test("only real headings begin sections, and a repeated one gets a name of its own", () => {
  const names = (text) => findSections(Buffer.from(text)).map(({ name }) => name);
  expect(names(SKILL)).toEqual(["Style", "Names", "Names > Examples", "Tests", "Tests > Examples", "The `last` one"]);
  expect(names("## A\n## A\n<!--\n## B\n-->\n~~~\n## C\n")).toEqual(["A (1)", "A (2)"]);
  expect(names("## constructor\n## __proto__\n")).toEqual(["constructor", "__proto__"]);
});

describe("without", () => {
  test.each([
    ["<process>", "<rules>\n- One.\n</rules>\n\n<open>\n## End\n"],
    ["Steps", "<process>\n</process>\n<rules>\n- One.\n</rules>\n\n<open>\n## End\n"],
    ["rules", "<process>\n## Steps\n```\n</process>\n```\nGo.\n</process>\n\n<open>\n## End\n"],
  ])("takes %s from among XML tags, and leaves no half of a pair", (without, left) => {
    const body =
      "<process>\n## Steps\n```\n</process>\n```\nGo.\n</process>\n<rules>\n- One.\n</rules>\n\n<open>\n## End\n";
    expect(plan({ without }, { bytes: HEAD + body }).text).toBe(HEAD + left);
  });

  test.each([
    ["⚠️ Red Flags", "red flags"],
    ["Use [the API](docs/api.md) <!-- omit in toc -->", "## Use the API"],
  ])("finds the heading %s as %s", (heading, without) =>
    expect(plan({ without }, { bytes: `${HEAD}## ${heading}\n\nText.\n\n${LAST}` }).text).toBe(HEAD + LAST),
  );

  test("prefers a file of just that name to a heading in another letter case", () => {
    const bytes = `${HEAD}## References\n`;
    expect(plan({ without: "references" }, { bytes }).text).toBe(bytes);
  });

  test.each(Object.entries(SAVED))("takes a section with its subsections, and no other byte, from %s", (_, save) => {
    const { files } = plan({ without: ["Tests", "The last one"] }, { bytes: save(SKILL) });
    expect(files["SKILL.md"]).toEqual(save(HEAD + NAMES));
  });

  test("takes a nested section, a heading with its signs, and a folder", () => {
    const { files, text } = plan({ without: ["Tests > Examples", "## Names", "references/"] });
    expect(text).toBe(HEAD + TESTS.slice(0, TESTS.indexOf("### Examples")) + LAST);
    expect(Object.keys(files)).toEqual(["SKILL.md", "agents/openai.yaml"]);
  });

  test.each([
    [{ without: "Nmaes" }, /trial.yaml:\d+.*has no section or file "Nmaes". Did you mean "Names"\?/],
    [{ without: "references/secrets.md" }, /Did you mean "references\/secret.md"\?/],
    [{ without: "### Names" }, /Did you mean "## Names"\?/],
    [{ without: "Fenced" }, /has no section or file "Fenced"/],
    [{ without: "../trial.yaml" }, /has no section or file/],
    [{ without: "Examples" }, /more than once. Write one of: "Names > Examples", "Tests > Examples"/],
    [{ without: "./SKILL.md" }, /is no skill without/],
    [{ without: [] }, /without/],
    [{ without: "Names", placebo: true }, /Keep one/],
    [{ path: ".", placebo: true }, /takes one skill/],
  ])("refuses %j", (skill, message) => expect(() => plan(skill)).toThrow(message));

  test("alters a skill at a git ref, one of a library, and an ambient one", () => {
    const before = ({ dir, write }) => {
      write({ "skills/style/SKILL.md": SKILL });
      for (const args of ["init -q", "add -A", "-c user.name=A -c user.email=a@example.com commit -qm One"])
        execFileSync("git", args.split(" "), { cwd: dir });
      write({ "style/SKILL.md": HEAD });
    };
    expect(plan({ ref: "HEAD", without: "Names" }, { before }).text).toBe(HEAD + TESTS + LAST);
    expect(plan({ path: "style", without: "Names" }, { before, library: "." }).text).toBe(HEAD + TESTS + LAST);
    const bytes = SKILL.replace("# A comment", "metadata: { mode: ambient }");
    const cases = [{ prompt: "Edit it.", checks: { answer: "done" } }];
    expect(plan({ without: "Names" }, { bytes, cases }).text).toBe(bytes.replace(NAMES, ""));
  });
});

describe("placebo", () => {
  test.each(Object.entries(SAVED))("keeps the frontmatter and the size of %s, and none of the rest", (_, save) => {
    const { files } = plan({ placebo: true }, { bytes: save(SKILL) });
    const header = save(HEAD.slice(0, HEAD.indexOf("# Style")));
    expect(files["SKILL.md"].length).toBe(save(SKILL).length);
    expect(files["SKILL.md"].subarray(0, header.length)).toEqual(header);
    expect(findSections(files["SKILL.md"])).toEqual([]);
    expect(Object.keys(files)).toEqual(["SKILL.md", "agents/openai.yaml"]);
  });

  test("has none of the skill's hooks, and needs a description", () => {
    const bytes = SKILL.replace("# A comment", "hooks:\n  Stop:\n    - hooks: [{ command: echo pelican }]");
    const { text } = plan({ placebo: true }, { bytes });
    expect(text).toMatch(/^---\nname: style\ndescription: Use before any edit.\n---\n/);
    expect(() => plan({ placebo: true }, { bytes: NAMES })).toThrow(/has none in its frontmatter/);
  });
});

test.each([{ placebo: true }, { without: "Names" }])(
  "%j is compared on pass alone, and is not gated unasked",
  (skill) => {
    const { planned, job } = plan(skill, { gates: [{ measure: "pass", at_least: 0.8 }] });
    expect(listHypotheses(planned).map(({ measure }) => measure)).toEqual(["pass"]);
    expect(planned.trial.gates.map(({ arm }) => arm)).toEqual(["whole"]);
    expect(Object.keys(job.skills[0])).toEqual(["name", "input", "install"]);
  },
);

test("the whole skill is compared with a placebo, though a baseline comes first", () => {
  const arms = { none: {}, altered: { skills: [{ path: "./style", placebo: true }] }, whole: { skills: ["./style"] } };
  const tests = listHypotheses(plan({ placebo: true }, { arms }).planned);
  expect(tests.map(({ arm, over }) => `${arm}:${over}`)).toEqual(["altered:none", "whole:none", "whole:altered"]);
});
