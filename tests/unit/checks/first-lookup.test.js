import { expect, test } from "vitest";
import { checkFirstLookup } from "../../../src/checks/kinds/first-lookup.ts";

const shell = (command, outcome = "ok") => ({ tool: "sh", action: { kind: "shell", command }, outcome });
const read = (path) => ({ tool: "open", action: { kind: "read", path }, outcome: "ok" });
const mcp = { tool: "my_index_find", action: { kind: "mcp", server: "my_index", tool: "find" }, outcome: "ok" };
const kind = (name) => ({ tool: name, action: { kind: name }, outcome: "ok" });

function check(calls, is, { ignore = [], ended = true, over = true } = {}) {
  const turns = calls.map((call, index) => ({
    agent: "main",
    number: index + 1,
    endedAt: over ? index : null,
    calls: [call],
  }));
  const check = { is: [is], ignore };
  return checkFirstLookup(check, { turns, end: ended ? { fault: null } : null }, true);
}

test.each(["find", "my-index", "my-index.find", "mcp__my-index__find"])("an MCP tool may be named %s", (name) => {
  expect(check([mcp], name).pass).toBe(true);
});

test.each([
  kind("skill"),
  kind("housekeeping"),
  kind("script"),
  read("/run/agent/home/.agents/skills/search/SKILL.md"),
  shell("cat /run/agent/home/.agents/skills/search/SKILL.md | head -50"),
  shell("sed -n '1,200p' ~/.agents/skills/search/SKILL.md"),
  shell("cd ~/.claude/skills/search && cat SKILL.md"),
  shell("pwd; echo 'grep x .'"),
  shell("grep x .", "denied"),
])("%j is no lookup", (call) => {
  expect(check([call, mcp], "find")).toMatchObject({ pass: true, first: "my_index.find" });
});

test.each([
  read("/run/agent/workspace/skills/search/SKILL.md"),
  kind("search"),
  shell("ls"),
  shell("grep x missing.txt", "failed"),
  shell("cat ~/.agents/skills/search/SKILL.md src/app.js"),
  shell("cat ~/.agents/skills/search/SKILL.md Makefile"),
  shell("cat ~/.agents/skills/search/SKILL.md && rg x"),
])("%j is one", (call) => {
  expect(check([call, mcp], "my-index.find").pass).toBe(false);
});

test("a command is matched by its words, and must come first in its chain", () => {
  expect(check([shell("cd src && npx index search x")], "index search").pass).toBe(true);
  expect(check([shell("rg x; index search x")], "index search").pass).toBe(false);
  expect(check([shell("index searcher")], "index search").pass).toBe(false);
  expect(
    check([shell("ls && git status; index search x")], "index search", { ignore: ["ls", "git status"] }).pass,
  ).toBe(true);
});

test("what was tried first is kept beside what ran", () => {
  expect(check([shell("rg x", "denied"), mcp], "find")).toMatchObject({ first: "my_index.find", tried: "rg x" });
});

test("no lookup fails a run that ended, and says nothing of one that did not", () => {
  expect(check([kind("skill")], "find").pass).toBe(false);
  expect(check([kind("skill")], "find", { ended: false }).pass).toBeNull();
  expect(check([mcp], "find", { ended: false, over: false })).toMatchObject({ pass: null });
});
