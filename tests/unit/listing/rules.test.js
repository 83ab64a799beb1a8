import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { explainPlugin, explainSkill, RULES } from "../../../src/listing/index.ts";
import { examined, hostsWith, rulesOf, skillFile } from "../../support/examined.js";
import { folder } from "../../support/folders.js";

const ALL = "claude codex copilot gemini grok opencode pi";
const one = (source, files = {}) => examined(join(folder({ "a/SKILL.md": source, ...files }), "a"))[0];
const withBody = (body, files) => one(skillFile("a", undefined, body), files);
const header = (text) => skillFile("a", text);

test.each([
  ["invalid-yaml", 3, "copilot pi", header("description: Use when: asked")],
  ["invalid-yaml", 3, "claude codex copilot grok pi", header("description: Use when: asked\n  twice")],
  ["invalid-yaml", 3, "codex copilot opencode pi", header("description: **Bold** words")],
  ["invalid-yaml", 3, "claude codex copilot opencode pi", header('description: "Say "hi" back"')],
  ["invalid-yaml", 4, "copilot opencode pi", header("description: Greets.\nargument-hint: [a] [b]")],
  ["invalid-yaml", 4, "copilot opencode pi", header(`description: Greets.\ntags: ${"[".repeat(30_000)}`)],
  ["yaml-comment", 3, "claude copilot gemini grok opencode pi", header("description: Fix issue #12 quickly")],
  ["field-type", 4, "copilot", header("description: Greets.\nallowed-tools:\n  a: b")],
  ["field-type", 3, "copilot opencode pi", header("description: 123")],
  ["name-format", 2, "copilot", skillFile("a/b")],
  ["text-before-frontmatter", 1, "claude codex copilot gemini opencode pi", `\n${skillFile("a")}`],
  ["no-frontmatter", 1, ALL, "---\nname: a\ndescription: Greets.\n\nSay hello.\n"],
  ["encoding", 1, "claude codex copilot grok opencode pi", Buffer.from(`\ufeff${skillFile("a")}`, "utf16le")],
  ["encoding", 1, "codex grok", Buffer.from(skillFile("a", undefined, "caf\xe9"), "latin1")],
  ["binary-file", 1, ALL, Buffer.from([0x50, 0x4b, 3, 4, 0, 0, 0xff, 0])],
  ["huge-file", 1, "claude copilot", skillFile("a", undefined, "Text.\n".repeat(200_000))],
])("%s on line %i fails on %s", (rule, line, hosts, source) => {
  const { findings } = one(source);
  expect(findings).toMatchObject([{ rule, line, severity: "error", listing: true }]);
  expect(findings[0].hosts.sort().join(" ")).toBe(hosts);
  expect(RULES.find(({ id }) => id === rule).hosts).toEqual(expect.arrayContaining(findings[0].hosts));
});

test.each([
  "description: Greets people.  # keep this short",
  "description: 'Use when: asked about C# or #general'",
  "description: >\n  Greets people,\n\n  and: more # too",
  "description: Greets\n  people.\n# a remark\nmetadata:\n  tags: [a, b]\n  deep:\n    - x: 1",
  "summary: &text Greets people.\ndescription: *text",
])("sound frontmatter has no finding: %j", (text) => {
  const skill = one(header(text));
  expect([rulesOf(skill), hostsWith(skill, "ok").length, hostsWith(skill, "name-only")]).toEqual([[], 6, ["codex"]]);
});

test("a pipe is reported, and never opened", () => {
  const root = folder({ "a/notes.md": "" });
  execFileSync("mkfifo", [join(root, "a/SKILL.md")]);
  expect(examined(root).map(rulesOf)).toEqual([["unreadable-file"]]);
});

test("a description within the specification that one host cuts is a warning", () => {
  const skill = one(header(`description: ${"é".repeat(300)}`));
  expect(skill.findings).toMatchObject([{ rule: "long-description", severity: "warning", hosts: ["grok"] }]);
  expect(skill.predictions.grok).toEqual({ status: "cut", description: `${"é".repeat(198)}…` });
});

test("hiding on purpose is no error", () => {
  const policy = { "a/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n" };
  const skill = one(header("description: Deploys.\ndisable-model-invocation: true"), policy);
  expect(skill.hiddenFrom.sort()).toEqual(["claude", "codex", "copilot", "grok", "pi"]);
  expect(hostsWith(skill, "absent")).toEqual(skill.hiddenFrom);
  expect(skill.findings.map(({ severity }) => severity)).toEqual(["warning", "info"]);
});

test("a linked SKILL.md and a misspelt key are found", () => {
  const skill = one("-> ../real.md", { "real.md": header("description: Greets.\nallowed_tools: Read") });
  expect([rulesOf(skill), hostsWith(skill, "absent")]).toEqual([["linked-file", "misspelt-key"], ["codex"]]);
});

test("placeholders are left alone in a skill that takes arguments, but prices are not", () => {
  const takes = "description: Greets.\nargument-hint: name";
  expect(rulesOf(one(skillFile("a", takes, "Greet $1.")))).toEqual([]);
  expect(one(skillFile("a", takes, "Greet $1.\nIt costs $1.50.")).findings).toMatchObject([
    { rule: "placeholder", line: 7 },
  ]);
});

test.each([
  ["It costs $1.50.", "If it is an amount, write USD 1.50."],
  ["Use =B5*(1+$B$6) for growth.", "Move that code or formula"],
  ["```sh\nawk '{ print $2 }'\n```", "Move that code or formula"],
])("the fix for a placeholder suits the text: %s", (body, fix) => {
  expect(withBody(body).findings).toMatchObject([{ rule: "placeholder", fix: expect.stringContaining(fix) }]);
});

test.each([
  ["See [the rules](rules.md#top).", ["missing-reference"]],
  ["Read `references/rules.md` first.", ["missing-reference"]],
  ["Read `docs/start.md`, and see `docs/more.md`.", ["missing-reference"]],
  ["Read the project's `docs/start.md`.", []],
  ["The entry is `src/main.ts`, and plans go to `docs/plan.md`.", []],
  ["See [the guide](../guide.md).", ["outside-reference"]],
  ["See [this](here.md), [that](https://example.com/a.md) and [above](#top).", []],
  ["```md\n[a](rules.md)\n```\n````\n```\n[a](rules.md)\n````", []],
  ["1) ```md\n   [a](rules.md)\n   ```", []],
  ["+ ```sh\n  ls\n  ```\n\nSee [the rules](rules.md).", ["missing-reference"]],
  ["Links look like `[a](rules.md)` or [title](url) or [a]({dir}/x.md).", []],
  ["Edit `src/main.ts`, then run `scripts/build.sh`.", []],
  ["Keep schemas apart, for example in `references/schema.md`.", []],
])("references in %j", (body, rules) => {
  expect(rulesOf(withBody(body, { "guide.md": "", "a/here.md": "" }))).toEqual(rules);
});

test("a version is stale from the first commit that changes a skill without it", () => {
  const manifest = (version) => JSON.stringify({ name: "p", version }, null, 2);
  const root = folder({
    ".claude-plugin/marketplace.json": JSON.stringify({ name: "m", plugins: [{ name: "p", source: "./p" }] }),
    "p/.claude-plugin/plugin.json": manifest("1.0.0"),
    "p/skills/a/SKILL.md": skillFile("a"),
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: root });
  const commit = (path, content) => {
    writeFileSync(join(root, path), content);
    git("add", ".");
    git("commit", "-qm", "Change");
    return examined(root).flatMap(rulesOf);
  };
  git("init", "-q");
  expect(commit("README.md", "")).toEqual([]);
  expect(commit("p/README.md", "")).toEqual([]);
  expect(commit("p/skills/a/SKILL.md", header("description: Waves."))).toEqual(["plugin-version"]);
  expect(commit("p/.claude-plugin/plugin.json", manifest("1.0.1"))).toEqual([]);
});

test("files in memory are explained for one host", () => {
  const skill = { folder: "a", bytes: Buffer.from(`\ufeff${skillFile("a")}`) };
  expect(explainSkill(skill, "codex")).toMatchObject([{ rule: "byte-order-mark", file: "a/SKILL.md", fixable: true }]);
  expect(explainSkill(skill, "claude")).toEqual([]);
  const read = (path) => (path === ".claude-plugin/plugin.json" ? '{\n"name": "p",\n"author": "A"\n}' : null);
  expect(explainPlugin(read, "grok")).toMatchObject([{ rule: "plugin-author", line: 3 }]);
  expect(explainPlugin(read, "claude")).toEqual([]);
});

test.each([
  ["Work on {{ticket}}.", 5],
  ["```\n{{a}}\n```\n- One\n    - Ask {{ user.name }}.", 9],
  ["```sh\nsh {{skill.dir}}/run.sh\n```", 6],
  [`Use $${"{{ secrets.TOKEN }}"}, \`{{name}}\`, \\{{name}}, {{ a | b }} and {{"a": 1}}.`, undefined],
  ["1. ````html\n   ```\n   {{title}}\n   ````\n\n    {{indented}}\n\n~~~\n{{open}}", undefined],
])("a template in the triggered skill %j is found on line %s", (body, line) => {
  expect(withBody(body).findings.find(({ rule }) => rule === "template")?.line).toBe(line);
  expect(rulesOf(one(skillFile("a", "description: Greets.\nmetadata: { mode: ambient }", body)))).toEqual([]);
});
