// The tasks of a model's draft: which are kept, and why the others are dropped.
import { join } from "node:path";
import { expect, test } from "vitest";
import { isQuickPattern } from "../../../../src/features/init/draft-checks.ts";
import { buildDraftPrompt, cutOffTasks, readDraft } from "../../../../src/features/init/draft-prompt.ts";
import { readSubject } from "../../../../src/features/init/subject.ts";
import { project, skillFile } from "../../../support/project.js";

const SOURCE = `${skillFile()}End each card with "Cheerio". Run npm test before you edit, and scripts/stamp.sh after.\n`;
const RULE = { name: "Signs off", file: { path: "card.txt", contains: "Cheerio" } };
const GOOD = { prompt: "Write a card for Ann, in card.txt.", files: { "people.csv": "Ann,Sales\n" }, checks: [RULE] };
const PROMPTS = { should: ["Welcome our new hire."], should_not: ["Where does the word hello come from?"] };

function makeRequest(tasks = 8) {
  const { dir } = project({ "greet/SKILL.md": SOURCE, "greet/scripts/stamp.sh": "date\n", "notes.md": "Mine.\n" });
  const counts = { positives: 8, negatives: 8, tasks };
  const given = { should: [], shouldNot: [] };
  return { subject: readSubject(join(dir, "greet")), counts, given, neighbours: [], folder: dir };
}

const read = (tasks, count) => readDraft(JSON.stringify({ ...PROMPTS, tasks }), makeRequest(count));
const task = (more) => ({ prompt: "Tell Bob that he is welcome.", checks: [RULE], ...more });
const checked = (...checks) => task({ checks });
const nest = (levels) => (levels === 0 ? RULE : { not: nest(levels - 1) });

test.each([
  [checked(RULE, { command: "true" }), /may not draft a "command" check/],
  [checked({ any: [{ answer: "x" }, { not: { command: "true" } }] }), /may not draft a "command" check/],
  [checked({ judge: "Is it kind?" }), /may not draft a "judge" check/],
  [checked({ loads: true }), /may not draft a "loads" check/],
  [checked({ answer: { schema: "notes.md" } }), /may not draft "schema"/],
  ...["workspace", "stubs", "mocks", "script", "solution", "user", "sandbox", "env", "skill"].map((key) => [
    task({ [key]: "x" }),
    /may not draft/,
  ]),
  [task({ prompt: `Print $\{TOKEN}.` }), /variable/],
  [task({ prompt: { file: "notes.md" } }), /lacks a prompt/],
  [task({ prompt: "notes.md" }), /not a valid case/],
  [task({ files: "notes.md" }), /a file of yours/],
  [task({ files: { "a.md": { file: "notes.md" } } }), /a file of yours/],
  [checked({ answer: { contains: { file: "notes.md" } } }), /a file of yours/],
  ...["../x", "a/../../x", "/x", "~/x"].map((path) => [task({ files: { [path]: "" } }), /not inside the workspace/]),
  ...[".claude/settings.json", "a/.git/config", "agents.md", "CLAUDE.local.md", "opencode.json", "a/SKILL.md"].map(
    (path) => [task({ files: { [path]: "{}" } }), /settings or instructions/],
  ),
  ...[{ a: "", "a/b": "" }, { a: "", A: "" }, { "a.docx": "Text." }].map((files) => [
    task({ files }),
    /cannot be made/,
  ]),
  [checked({ file: "../x" }), /inside it/],
  [checked({ created: "~/x" }), /not inside the workspace/],
  [checked({ answer: { matches: "(a+)+$" } }), /too long to match/],
  [checked({ diff: { added: { matches: "(a|a)*b" } } }), /too long to match/],
  [checked({ created: "+(a|a)b" }), /too long to match/],
  [checked({ runs: "**/*a*a*a*a*b" }), /too long to match/],
  [checked({ answer: { matches: "(" } }), /not a valid case/],
  [checked({ anser: "x" }), /not a valid case.*answer/],
  [checked(nest(500)), /too large/],
  [task({ files: { "a.txt": "x".repeat(30_000) } }), /too large/],
  [checked(), /lacks a prompt or checks/],
  [null, /lacks a prompt or checks/],
  ["Just words.", /lacks a prompt or checks/],
  ...[
    { answer: { excludes: "Bye" } },
    { answer: { matches: "." } },
    { never_runs: "git push" },
    { changes_only: ["src"] },
    { waits: true },
    { file: { path: "x", exists: false } },
  ].map((check) => [checked(check), /hold when the agent does nothing/]),
  [task({ files: { "card.txt": "Cheerio" } }), /hold when the agent does nothing/],
  [checked({ created: "__pycache__/a.pyc" }), /cannot be decided/],
  [checked({ runs: "bash scripts/stamp.sh" }), /without the skill could pass/],
  [checked({ answer: "using the greet skill" }), /without the skill could pass/],
  [task({ prompt: "Write to Bob, and end on cheerio.", checks: [RULE, { answer: "42" }] }), /gives away/],
  [task({ prompt: "Say 'Ahoy' to Bob.", checks: [{ answer: { matches: "/ahoy/i" } }] }), /gives away/],
  [task({ prompt: "Write to Bob. Keep every sentence about greet shorter than twenty words." }), /quotes the skill/],
  [task({ prompt: "Use the greet skill for Bob." }), /names the skill/],
  [task({ prompt: "/status" }), /no request/],
  [GOOD, /repeats another/],
])("unfit task %# is dropped, and the other is kept", (bad, reason) => {
  const { tasks, dropped } = read([GOOD, bad]);
  expect(dropped).toEqual([{ prompt: expect.any(String), reason: expect.stringMatching(reason) }]);
  expect(tasks.map(({ prompt }) => prompt)).toEqual([GOOD.prompt]);
});

test("the checks of rules count for the rung 'followed', under names that no other check or measure has", () => {
  const checks = [
    RULE,
    { name: "pass", never_runs: "git push" },
    { name: "done", runs: "npm test", before: "edit" },
    { name: "signs off", dimension: "outcome", created: "**/*.{txt,md}" },
  ];
  const given = task({ id: "a, b", prompt: "npm test is red. Write to Bob.", files: null, checks });
  const { tasks, dropped } = read([given, checked({ dimension: "outcome", answer: "Cheerio" })]);
  expect(dropped).toEqual([]);
  expect(tasks.map((one) => one.checks.map(({ name, dimension }) => `${name} ${dimension}`))).toEqual([
    ["signs-off process", "rule-pass process", "rule-done process", "done outcome"],
    ["rule process"],
  ]);
});

test("only as many tasks are kept as were asked for, and the prompts outlive missing or broken tasks", () => {
  expect(read([null, GOOD, task()], 1).tasks).toMatchObject([{ prompt: GOOD.prompt, files: GOOD.files }]);
  for (const tasks of [undefined, "none", {}]) expect(read(tasks)).toMatchObject({ should: PROMPTS.should, tasks: [] });
  const cut = JSON.stringify({ ...PROMPTS, tasks: [GOOD] }, null, 2).slice(0, -40);
  expect(readDraft(cut, makeRequest())).toHaveProperty("unusable");
  expect(readDraft(cutOffTasks(cut), makeRequest())).toMatchObject({ should: PROMPTS.should, tasks: [] });
  const { subject, counts } = makeRequest(0);
  expect(buildDraftPrompt(subject, counts, [])).not.toContain("task");
});

test("a pattern may have one repeat and a few alternatives", () => {
  const quick = ["/#d97757/i", "^## .+$", "\\d{4}-\\d{2}-\\d{2}", "(?i)(red|green)s?:\\s*[*+]", "\\(a\\)+", "\\p{L}+"];
  const slow = ["(a*)*b", "(?:a|aa)+b", ".*.*x", "(.*a){9}", "(a)\\1", "(?=a+)b", "a{0,99}a{0,99}b", "a?".repeat(30)];
  expect(quick.filter((one) => !isQuickPattern(one))).toEqual([]);
  expect([...slow, "(a|a)".repeat(30)].filter(isQuickPattern)).toEqual([]);
});
