import { cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { readUsage } from "../../../../src/features/usage/index.ts";
import { folder } from "../../../support/folders.js";
import { ROOT } from "../../../support/project.js";
import { claudeSession, codexRollout, codexStream, jsonl } from "../../../support/sessions.js";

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

const TEXT = "---\nname: greet\ndescription: Use to greet.\n---\nSay hello.\n";
const WINDOWS_FILE = String.raw`C:\Users\A B\.agents\skills\greet\SKILL.md`;
const RELATIVE = String.raw`.agents\skills\greet\SKILL.md`;

/** What a single command is taken for. */
function classify(...step) {
  const { skills, unclear } = usageOf({ "a.jsonl": codexStream("t", step) });
  const found = skills.map(({ name, sessions }) => `${sessions > 0 ? "loaded" : "failed"} ${name}`);
  return [...found, ...unclear.map(({ skill }) => `unclear ${skill}`)].join(", ");
}

test.each([
  `Get-Content -Raw '${WINDOWS_FILE}'`,
  `get-content -LiteralPath "${WINDOWS_FILE}" -TotalCount 200 -Encoding UTF8`,
  `Get-Content ${FILE} | Select-Object -First 80`,
  `gc ${RELATIVE}`,
  `cat ${RELATIVE}`,
  `type ${RELATIVE}`,
  `cmd /c type ${RELATIVE}`,
  `cmd.exe /d /c "type ${RELATIVE}"`,
  `Get-Content README.md, ${RELATIVE}`,
  `(Get-Content '${WINDOWS_FILE}')[0..80] -join "\`n"`,
  `$p = '${WINDOWS_FILE}'; if (Test-Path $p) { Get-Content $p } else { 'none' }`,
  String.raw`Get-Content "$env:USERPROFILE\.codex\skills\greet\SKILL.md"`,
  String.raw`Get-Content (Join-Path $HOME '.codex\skills\greet\SKILL.md')`,
  String.raw`Set-Location .agents\skills\greet; Get-Content .\SKILL.md`,
  `[Console]::OutputEncoding = [Text.Encoding]::UTF8; Get-Content ${RELATIVE} 2>$null`,
  `[System.IO.File]::ReadAllText('${WINDOWS_FILE}', [Text.Encoding]::UTF8)`,
  `Select-String -Path '${WINDOWS_FILE}' -Pattern . -Context 0,5`,
  `pwsh -NoProfile -Command "Get-Content -Raw '${WINDOWS_FILE}'"`,
  `powershell.exe -Command 'Get-Content ${RELATIVE}'`,
  String.raw`"C:\\Program Files\\PowerShell\\7\\pwsh.exe" -Command "Get-Content 'C:\\shop\\greet\\SKILL.md'"`,
  String.raw`'C:\Windows\powershell.exe' -Command 'Get-Content '\''C:\shop\greet\SKILL.md'\'''`,
  'cat "$CODEX_HOME/skills/greet/SKILL.md"',
])("%s is a load", (command) => {
  expect(classify(command)).toBe("loaded greet");
});

test.each([
  [`Test-Path '${WINDOWS_FILE}'`, "", ""],
  [`Get-Content ${RELATIVE} | Measure-Object -Line`, "", ""],
  [`(Get-Content ${RELATIVE}).Count`, "", ""],
  [`Get-Content ${RELATIVE} > $null`, "", ""],
  [`Set-Content -Path ${RELATIVE} -Value 'x'; Get-Content ${RELATIVE}`, "", ""],
  [`Get-Content ${RELATIVE}; ls`, `Cannot find path '${WINDOWS_FILE}' because it does not exist.`, "failed greet"],
  [`$text = Get-Content ${RELATIVE}; $text[0..9]`, TEXT, "loaded greet"],
  [`$text = Get-Content ${RELATIVE}; $text[9..20]`, "Say hello.", "unclear greet"],
  [`python3 -c "print(open('${FILE}').read())"`, TEXT, "loaded greet"],
  [`python3 - <<'END'\nprint(open('${FILE}').read()[99:])\nEND`, "Say hello.", "unclear greet"],
  [`my-viewer ${FILE}`, "", "unclear greet"],
  ['cat "$FOLDER/SKILL.md"', TEXT, "loaded greet"],
  ["head .agents/skills/*/SKILL.md", TEXT + TEXT.replace("greet", "other"), "unclear greet, unclear other"],
  ["find . -name SKILL.md -exec cat {} +", "", "unclear null"],
  [`find . -name SKILL.md; git add ${FILE}; rg --files -g SKILL.md`, "", ""],
])("%j, which prints %j, is %j", (command, output, expected) => {
  expect(classify(command, 0, output)).toBe(expected);
});

const BODY = "Base directory for this skill: /skills/greet\n\nSay hello.";
const attachment = (content) => ({ type: "attachment", sessionId: "s", attachment: content });
const copilot = (type, data) => ({ type, data, id: JSON.stringify(data) });
const said = (role, text) => ({ type: "response_item", payload: { type: "message", role, content: [{ text }] } });

test.each(
  Object.entries({
    "a forked skill's sub-agent": ({ user }) => user(BODY, { isMeta: true, isSidechain: true, agentId: "a" }),
    "a forked skill on Windows": ({ user }) => user("Base directory for this skill: C:\\skills\\greet\r\n\r\nHello."),
    "a sub-agent's preloaded skill": ({ user }) =>
      user([{ text: "<command-name>greet</command-name>\n<skill-format>true</skill-format>" }, { text: BODY }]),
    "a file named with @": () => attachment({ type: "file", filename: `/shop/${FILE}` }),
    "an import in CLAUDE.md": () => attachment({ type: "nested_memory", path: `/shop/${FILE}` }),
    "a skill restored after compaction": () =>
      attachment({ type: "invoked_skills", skills: [{ name: "greet", content: BODY }] }),
    "a hook": () => attachment({ type: "hook_additional_context", content: [`Follow this:\n\n${TEXT}`] }),
    "the user's own command": ({ user }) => [
      user(`<bash-input>cat ${FILE}</bash-input>`),
      user(`<bash-stdout>${TEXT}</bash-stdout>`),
    ],
    "an MCP tool": ({ call }) => call("mcp__files__read", { path: FILE }, TEXT),
    "Claude Code's PowerShell tool": ({ call }) => call("PowerShell", { command: `gc ${RELATIVE}` }),
    "a sub-agent's call in its parent's file": ({ skill }) =>
      skill("greet").map((message) => ({ type: "progress", sessionId: "s", data: { agentId: "a", message } })),
    "a Codex hook": () => said("developer", TEXT),
    "a Codex user's command": () => said("user", `<user_shell_command>\n<command>cat ${FILE}</command>`),
    "Copilot CLI's PowerShell tool": () => [
      copilot("tool.execution_start", {
        toolCallId: "c",
        toolName: "powershell",
        arguments: { command: `gc ${FILE}` },
      }),
      copilot("tool.execution_complete", { toolCallId: "c", success: true }),
    ],
    "a Copilot CLI skill with no call": () => copilot("skill.invoked", { name: "greet" }),
  }),
)("a load through %s counts", (_, makeLines) => {
  const report = usageOf({ "a.jsonl": jsonl(makeLines(claudeSession("s"))) });
  expect([counts(report), report.unknown_lines]).toEqual([LOADED, []]);
});

test("a plugin's forked skill is one skill in its caller's file and its sub-agent's", () => {
  const child = claudeSession("s", { isSidechain: true, agentId: "a" });
  const report = usageOf({
    "s.jsonl": jsonl(claudeSession("s").skill("kit:greet")),
    "agent-a.jsonl": jsonl(child.user(BODY, { isMeta: true })),
  });
  expect(counts(report)).toEqual({ "kit:greet": [1, 0] });
});

test.each([
  ["a Stop hook's summary", [{ type: "system", subtype: "stop_hook_summary", sessionId: "s", stopReason: "" }], 0],
  ["a line that another host could have written", [{ type: "system", content: "Hello." }], 1],
  ["thousands of other lines", Array(3000).fill({ level: "info" }), 3000],
])("a transcript that begins with %s is read", (_, start, unknown) => {
  const report = usageOf({ "a.jsonl": jsonl(start, claudeSession("s").skill("greet")) });
  expect(report).toMatchObject({ transcripts: [{ host: "claude", skills: ["greet"] }], lines: { unknown } });
});

test.each([
  ["claude", claudeSession("s").say("Hi."), { type: "attachment", attachment: { type: "novel" } }, "attachment/novel"],
  [
    "codex",
    { type: "thread.started", thread_id: "t" },
    { type: "item.completed", item: { type: "novel" } },
    "item.completed/novel",
  ],
  ["codex", { type: "session_meta", payload: { id: "t" } }, { type: "novel" }, "novel"],
  ["copilot", copilot("session.start", { sessionId: "s" }), copilot("tool.novel", {}), "tool.novel"],
  ["gemini", { sessionId: "s", projectHash: "h" }, { type: "novel" }, "novel"],
  ["grok", { type: "text", data: "Hi." }, { type: "novel" }, "novel"],
  ["opencode", { type: "step_start", sessionID: "s", part: { id: "p" } }, { type: "novel", sessionID: "s" }, "novel"],
])("a line that the reader of %s does not know is counted by its kind", (host, known, novel, kind) => {
  expect(usageOf({ "a.jsonl": jsonl(known, novel, novel) })).toMatchObject({
    lines: { read: 1, unknown: 2, damaged: 0 },
    unknown_lines: [{ host, kind, count: 2 }],
  });
});

test("each file that adds nothing is listed with its cause", () => {
  const began = (more) => jsonl(claudeSession(JSON.stringify(more), more).say("Hi."));
  const files = {
    "notes.md": "",
    "package.json": "{}",
    "titles.jsonl": jsonl({ type: "summary", summary: "A title" }),
    "codex.jsonl": codexStream("t"),
    "old.jsonl": began({ timestamp: "2020-01-01T00:00:00Z" }),
    "elsewhere.jsonl": began({ cwd: "/other" }),
  };
  const { skipped } = usageOf(files, { hosts: ["claude"], since: "2026-01-01", project: "/shop" });
  expect(Object.fromEntries(skipped.map(({ file, cause }) => [file.split("/").at(-1), cause]))).toEqual({
    "notes.md": "name",
    "package.json": "content",
    "titles.jsonl": "no-session",
    "codex.jsonl": "host",
    "old.jsonl": "since",
    "elsewhere.jsonl": "project",
  });
});

const ROLLOUTS = {
  origin: codexRollout({ id: "a" }, "One", 1, 10),
  fork: codexRollout({ id: "b", forked_from_id: "a" }, "One", 1, 10, "Two", 100),
  twin: codexRollout({ id: "t", forked_from_id: "a" }, "One", 1, 10, "Two", 100),
  deep: codexRollout({ id: "c", forked_from_id: "b" }, "One", 1, 10, "Two", 100, "Three", 1000),
  early: codexRollout({ id: "e", forked_from_id: "a" }, "One", 1, "Other", 5000),
  fresh: codexRollout({ id: "f", forked_from_id: "a", parent_thread_id: "a" }, "A task", 1, 10),
};

test.each([
  ["origin fork deep", 1111],
  ["deep fork", 1111],
  ["deep", 1111],
  ["origin fork twin", 211],
  ["origin fork deep early", 6111],
  ["fork early", 5111],
  ["origin fresh", 22],
  ["origin origin", 11],
])("the Codex rollouts %s count each request once", (names, input) => {
  const files = names.split(" ").map((name, index) => [`${index}.jsonl`, ROLLOUTS[name]]);
  expect(usageOf(Object.fromEntries(files))).toMatchObject({ sessions: 1, usage: { input } });
});

test("overlapping pieces of a Claude Code session and the branches of its forks count each reply once", () => {
  const piece = (sessionId, ...ids) => {
    const { say } = claudeSession(sessionId, sessionId === "s" ? {} : { forkedFrom: { sessionId: "s" } });
    return jsonl(ids.map((id) => ({ ...say(""), uuid: id.repeat(36), message: { ...say("").message, id } })));
  };
  const files = { "a.jsonl": piece("s", "1", "2"), "b.jsonl": piece("s", "2", "3"), "c.jsonl": piece("f", "2", "4") };
  expect(usageOf(files)).toMatchObject({ sessions: 1, usage: { input: 400 } });
});

test("an advisor's tokens are added to its reply's", () => {
  const reply = claudeSession("s").say("Done.");
  const iterations = [
    { type: "message", ...reply.message.usage },
    { type: "advisor_message", input_tokens: 900, output_tokens: 70 },
  ];
  const advised = { ...reply, message: { ...reply.message, usage: { ...reply.message.usage, iterations } } };
  expect(usageOf({ "a.jsonl": jsonl(advised) }).usage).toEqual({ input: 1000, cached: 90, output: 75 });
});

test("the stretches of a resumed Copilot CLI session add up, unless each gives the total so far", () => {
  const metrics = (inputTokens) => ({ modelMetrics: { m: { usage: { inputTokens } } } });
  const inputOf = (...ends) => {
    const lines = jsonl(
      copilot("session.start", { sessionId: "s" }),
      ends.map((end) => copilot("session.shutdown", end)),
    );
    return usageOf({ "a.jsonl": lines, "copy.jsonl": lines }).usage.input;
  };
  expect(inputOf(metrics(50), metrics(20))).toBe(70);
  expect(inputOf({ accountingSnapshot: metrics(50) }, { accountingSnapshot: metrics(70) })).toBe(70);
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
  expect(usageOf({ "a.jsonl": jsonl(asked) })).toMatchObject({ skills: [], unclear: [{ skill: "greet" }] });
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

test("a truncated database counts as far as it goes, and no copy of it is left", () => {
  const [store, temporary] = [join(folder(), "opencode.db"), folder()];
  writeFileSync(store, readFileSync(join(ROOT, "tests/fixtures/store/opencode.db")).subarray(0, 6144));
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => vi.unstubAllEnvs());
  const report = readUsage([store], { env: { HOME: temporary } });
  expect(report).toMatchObject({ sessions: 1, problems: [{ kind: "damaged" }] });
  expect(report.usage.input).toBeGreaterThan(0);
  expect(readdirSync(temporary)).toEqual([]);
});
