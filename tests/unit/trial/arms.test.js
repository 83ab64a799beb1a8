import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runsCommand } from "../../../src/shell/index.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { project, skillFile } from "../../support/project.js";

const FILES = { "greet/SKILL.md": skillFile(), "rival/SKILL.md": skillFile("rival") };

function planned(trial, files = {}, options = {}) {
  const { dir, home } = project({ ...FILES, ...files, "trial.yaml": trial });
  return planTrial(join(dir, "trial.yaml"), { env: { HOME: home }, ...options });
}

const jobs = (trial, files) => planned(trial, files).cells.map(({ job }) => job);
const unhashed = (text) => text.replace(/\{scripts\}\/\w+/g, "COPY");

describe("the files that a command names", () => {
  const files = {
    "check.sh": "exit 0",
    "context.md": "Be brief.",
    "package.json": "{}",
    "tools/own.sh": "exit 0",
    "work/package.json": "{}",
    "work/tools/own.sh": "exit 0",
  };
  const hooks = (command) => ({ Stop: [{ hooks: [{ type: "command", command, statusMessage: "Checking" }] }] });
  const trial = (arm) => `hosts: claude\nworkspace: work\narms: { a: ${JSON.stringify(arm)} }\ncases: [{ prompt: Hi }]`;

  test.each([
    ["sh check.sh", "sh COPY/check.sh"],
    ["cat 'context.md'", "cat COPY/context.md"],
    ["sh ./tools/own.sh", "sh COPY/own.sh"],
    ['sh "$CLAUDE_PROJECT_DIR"/check.sh', "sh COPY/check.sh"],
    [`sh "\${CLAUDE_PROJECT_DIR}/check.sh"`, "sh COPY/check.sh"],
    ["echo x | sh $CLAUDE_PROJECT_DIR/check.sh", "echo x | sh COPY/check.sh"],
  ])("%s runs a copy", (command, expected) => {
    expect(unhashed(jobs(trial({ hooks: hooks(command) }), files)[0].hooks[0].command)).toBe(expected);
  });

  test.each([
    "test -f package.json",
    "sh $CLAUDE_PROJECT_DIR/tools/own.sh",
    "echo Read context.md first",
    "date > context.md",
    "cat trial.yaml",
  ])("%s is left as it is", (command) => {
    const [job] = jobs(trial({ hooks: hooks(command) }), files);
    expect([job.hooks[0].command, job.scripts]).toEqual([command, []]);
  });

  test("a plugin's hooks.json names them from the plugin's root", () => {
    const json = JSON.stringify({ hooks: hooks(`sh \${CLAUDE_PLUGIN_ROOT}/bin/go.sh`) });
    const more = { ...files, "kit/hooks/hooks.json": json, "kit/bin/go.sh": "", "kit/bin/lib.sh": "" };
    const { cells, sources } = planned(trial({ hooks: "kit/hooks/hooks.json" }), more);
    expect(unhashed(cells[0].job.hooks[0].command)).toBe("sh COPY/go.sh");
    expect(sources.get(cells[0].job.scripts[0]).entries.map(({ path }) => path)).toEqual(["go.sh", "lib.sh"]);
  });

  test("so do an MCP server's arguments", () => {
    const mcp = { index: { command: "sh", args: [`\${CLAUDE_PROJECT_DIR}/check.sh`, "package.json"] } };
    expect(jobs(trial({ mcp }), files)[0].mcp.index.args.map(unhashed)).toEqual(["COPY/check.sh", "package.json"]);
  });
});

test("install holds for shared skills too, and the nearest one wins", () => {
  const trial = `hosts: claude
every_arm: { skills: greet, install: project }
arms: { a: { skills: rival }, b: { install: none, skills: { path: rival, install: home } } }
cases: [{ prompt: Hi }]`;
  expect(jobs(trial).map(({ skills }) => skills.map(({ name, install }) => `${name} ${install}`))).toEqual([
    ["greet project", "rival project"],
    ["greet none", "rival home"],
  ]);
});

test("the default baseline keeps the rivals, and never the skill under test", () => {
  const trial =
    "skill: greet\nhosts: claude\nevery_arm: { skills: [greet, rival] }\ncases: [{ prompt: Hi, checks: { first_lookup: rg } }]";
  expect(jobs(trial).map(({ skills }) => skills.map(({ name }) => name))).toEqual([["rival"], ["greet", "rival"]]);
});

test("a call by name in a prefix is spelled for each host", () => {
  const trial =
    "hosts: [claude, codex]\narms: { a: { skills: greet, prompt_prefix: /greet } }\ncases: [{ prompt: Hi }]";
  expect(jobs(trial).map(({ prompt }) => prompt)).toEqual(["/greet Hi", "$greet Hi"]);
});

test("1.0 is a number in a host's settings, and text in a variable", () => {
  const arm = "{ settings: { claude: { a: { b: 1.0 }, c: '1.0' } }, env: { V: 1.0 } }";
  const [{ settings, env }] = jobs(`hosts: claude\narms: { a: ${arm} }\ncases: [{ prompt: Hi }]`);
  expect([settings, env]).toEqual([{ a: { b: 1 }, c: "1.0" }, { V: "1.0" }]);
});

test("a host entry may have a name that every object has", () => {
  const [{ host }] = jobs(
    "skill: greet\nhosts: { host: claude, name: constructor, model: m }\ncases: [{ prompt: Hi }]",
  );
  expect([host.model, host.effort]).toEqual(["m", null]);
});

test.each([
  ["should_trigger: true, before: { command: 'echo one && echo two' }", "echo two"],
  ["checks: { first_lookup: ls / }", "ls /"],
])("a rehearsal of { %s } calls for the command, and does not run it", (keys, command) => {
  const { cells } = planned(`skill: greet\nhosts: claude\ncases: [{ prompt: Hi, ${keys} }]`, {}, { rehearse: true });
  const { shell } = cells[0].job.script.flat().find((step) => step.shell);
  expect(runsCommand(shell, command)).toBe(true);
  expect(execFileSync("sh", ["-c", shell], { encoding: "utf8" })).toBe("");
});
