import { cpSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readUsage } from "../../build/usage/index.js";
import { folder } from "../support/folders.js";
import { ROOT } from "../support/project.js";
import { claudeSession, codexStream, jsonl } from "../support/sessions.js";

const usageOf = (files, options) => readUsage([folder(files)], { env: { HOME: folder() }, ...options });
const counts = ({ skills }) => Object.fromEntries(skills.map((one) => [one.name, [one.sessions, one.failed_loads]]));
const FILE = ".agents/skills/greet/SKILL.md";
const [LOADED, FAILED] = [{ greet: [1, 0] }, { greet: [0, 1] }];

test.each([
  ["a read whose output is left out", [[`cat ${FILE}`]], LOADED],
  ["a read after cd", [["bash -lc 'cd .agents/skills/greet && sed -n 1,200p SKILL.md'"]], LOADED],
  ["a read in a chain that later fails", [[`cat ${FILE} && npm test`, 1, "---\nname: greet\n"]], LOADED],
  ["a read, then an improvement", [[`cat ${FILE}`], [`echo more >> ${FILE}`]], LOADED],
  ["a read after a write that failed", [[`echo x > ${FILE}`, 1], [`cat ${FILE}`]], LOADED],
  ["a read after a backup", [[`cp ${FILE} /tmp/old/greet/SKILL.md`], [`cat ${FILE}`]], LOADED],
  ["a wrong path", [[`cat ${FILE}`, 1]], FAILED],
  ["a wrong path behind a pipe", [[`cat ${FILE} | head -99`, 0, `cat: ${FILE}: No such file or directory`]], FAILED],
  ["wc and ls", [[`wc -l ${FILE}; ls ${FILE}`]], {}],
  ["output thrown away", [[`cat ${FILE} > /dev/null`]], {}],
  ["a glob", [["cat .agents/skills/*/SKILL.md"]], {}],
  ["the session's own skill", [[`echo x > /shop/${FILE}`], [`cat ${FILE}`]], {}],
  ["a draft that is read and changed", [["cat out/greet/SKILL.md"], ["echo x >> out/greet/SKILL.md"]], {}],
])("%s", (_, steps, expected) => {
  expect(counts(usageOf({ "a.jsonl": codexStream("t", ...steps) }))).toEqual(expected);
});

test("a slash command counts if it brought a skill, and a skill tool unless the session wrote the skill", () => {
  const { user, call, skill, say } = claudeSession("s");
  const lines = jsonl(
    user("<command-name>/clear</command-name>"),
    user("<local-command-stdout></local-command-stdout>"),
    user("<command-message>named</command-message>\n<command-name>/named</command-name>"),
    user("Base directory for this skill: /skills/named", { isMeta: true }),
    call("Write", { file_path: "/shop/.claude/skills/own/SKILL.md" }),
    skill("own"),
    call("Skill", { skill: "gone" }, "Unknown skill", true),
    call("Skill", { skill: "gone" }, "Unknown skill", true),
    say("Done."),
  );
  expect(counts(usageOf({ "a.jsonl": lines }))).toEqual({ named: [1, 0], gone: [0, 2] });
});

test("a call with no result counts only if the model went on", () => {
  const { call, say } = claudeSession("s");
  const asked = call("Read", { file_path: `/shop/${FILE}` }).slice(0, 2);
  expect(counts(usageOf({ "a.jsonl": jsonl(asked) }))).toEqual({});
  expect(counts(usageOf({ "a.jsonl": jsonl(asked, say("Done.")) }))).toEqual(LOADED);
});

test("a copy, a fork and a sub-agent's file are one session, with each reply counted once", () => {
  const first = { uuid: "0".repeat(36) };
  const [main, fork] = [claudeSession("s"), claudeSession("f")];
  const child = claudeSession("s", { isSidechain: true, agentId: "a" });
  const own = jsonl(main.user("Hi", first), main.skill("greet"));
  const report = usageOf({
    "s.jsonl": own,
    "copy.jsonl": own,
    "f.jsonl": jsonl(fork.user("Hi", first), fork.skill("greet"), fork.say("More.")),
    "s/subagents/agent-a.jsonl": jsonl(child.user("Task"), child.skill("greet")),
  });
  expect(report).toMatchObject({ sessions: 1, usage: { input: 300, cached: 270, output: 15 } });
  expect(counts(report)).toEqual(LOADED);
});

test("a session of many thousand replies loses no token", () => {
  const { call, skill } = claudeSession("s");
  const work = Array.from({ length: 4000 }, () => call("Bash", { command: "ls" })).flat();
  const report = usageOf({ "a.jsonl": jsonl(work, skill("greet")) });
  expect([report.usage.input, counts(report)]).toEqual([400_100, LOADED]);
});

test("streams that were appended to one file are told apart", () => {
  const report = usageOf({ "log.jsonl": ["a", "b"].map((id) => codexStream(id, [`cat ${FILE}`])).join("") });
  expect([report.sessions, report.usage.input, counts(report)]).toEqual([2, 200, { greet: [2, 0] }]);
});

const clean = codexStream("t", [`cat ${FILE}`]);
test.each([
  ["a BOM and CRLF", `\ufeff${clean.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le")],
  ["a word from stderr first", `Reading prompt from stdin...\n${clean}`],
  [
    "an indented array",
    JSON.stringify(
      clean
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
      null,
      2,
    ),
  ],
])("a stream saved with %s reads the same", (_, content) => {
  const report = usageOf({ "a.jsonl": content });
  expect([counts(report), report.usage, report.problems]).toEqual([LOADED, { input: 100, cached: 40, output: 7 }, []]);
});

test("each bad file is named, and the rest are counted", () => {
  const loading = (id) => codexStream(id, [`cat ${FILE}`]);
  const report = usageOf({
    "cut.jsonl": loading("a").slice(0, -20),
    "garbled.jsonl": loading("b").replace("\n", "\n{oops\n"),
    "huge.jsonl": loading("c").replace("\n", `\n"${"x".repeat(17 * 1024 * 1024)}"\n`),
    "other.jsonl": jsonl({ level: "info" }),
    "packed.jsonl.gz": gzipSync(loading("d")),
    "dangling.jsonl": "-> nowhere",
    "package.json": "{}",
  });
  expect(Object.fromEntries(report.problems.map(({ file, kind }) => [file.split("/").at(-1), kind]))).toEqual({
    "cut.jsonl": "truncated",
    "garbled.jsonl": "damaged",
    "huge.jsonl": "damaged",
    "other.jsonl": "foreign",
    "packed.jsonl.gz": "unreadable",
    "dangling.jsonl": "unreadable",
  });
  expect([counts(report), report.sessions_without_usage]).toEqual([{ greet: [3, 0] }, 1]);
});

test("since goes by each load's time, and project by whole folder names", () => {
  const [old, recent] = [claudeSession("s"), claudeSession("s", { timestamp: "2026-06-01T00:00:00Z" })];
  const files = { "a.jsonl": jsonl(old.skill("stale"), recent.skill("greet")), "b.jsonl": codexStream("t") };
  expect(counts(usageOf(files, { since: "2026-05-01" }))).toEqual(LOADED);
  expect(usageOf(files, { project: "/shop" })).toMatchObject({ sessions: 1, sessions_without_project: 1 });
  expect(usageOf(files, { project: "/sho" }).sessions).toBe(0);
  for (const since of ["2026-02-30", "30", "1/2/2026", "2026-13-01"])
    expect(() => usageOf(files, { since })).toThrow("--since");
});

test("older and exported forms: a Gemini CLI document, an OpenCode export, a Codex script with no reported calls", () => {
  const result = [{ functionResponse: { id: "c", response: { output: "Body" } } }];
  const toolCalls = [{ id: "c", name: "activate_skill", args: { name: "greet" }, status: "success", result }];
  const part = {
    id: "p",
    type: "tool",
    tool: "skill",
    state: { status: "completed", input: { name: "greet" }, output: "" },
  };
  const input = `text(await tools.exec_command({"cmd":"cat ${FILE}"}))`;
  const report = usageOf({
    "chat.json": JSON.stringify(
      { sessionId: "g", projectHash: "h", messages: [{ id: "m", type: "gemini", model: "m", toolCalls }] },
      null,
      2,
    ),
    "export.json": JSON.stringify({ info: { id: "ses_a" }, messages: [{ info: {}, parts: [part] }] }, null, 2),
    "rollout.jsonl": jsonl(
      { type: "session_meta", payload: { id: "t" } },
      { type: "response_item", payload: { type: "custom_tool_call", call_id: "c", name: "exec", input } },
      { type: "response_item", payload: { type: "custom_tool_call_output", call_id: "c", output: "Script completed" } },
    ),
  });
  expect(report.skills).toMatchObject([{ name: "greet", sessions: 3, hosts: ["codex", "gemini", "opencode"] }]);
  expect(report.usage).toBeNull();
});

// SQLite wrote the fixture with pages of 512 bytes: 40 steps, a row that overflows, and a last row that is only in the log.
test("OpenCode's store is read with its log, and nothing is written beside it", () => {
  const data = folder();
  const store = join(data, "opencode");
  cpSync(join(ROOT, "tests/fixtures/store"), store, { recursive: true });
  const read = () => readUsage([], { env: { HOME: folder(), XDG_DATA_HOME: data } });
  expect(read()).toMatchObject({ sessions: 1, usage: { input: 400, output: 40 }, problems: [] });
  expect(counts(read())).toEqual({ overflowing: [1, 0], logged: [1, 0] });
  expect(readdirSync(store)).toEqual(["opencode.db", "opencode.db-wal"]);
  truncateSync(join(store, "opencode.db"), 4096);
  expect(read().problems).toMatchObject([{ kind: "damaged" }]);
});
