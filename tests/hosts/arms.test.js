import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { release } from "../support/git.js";
import { project, skillFile } from "../support/project.js";

const FILES = { "greet/SKILL.md": skillFile(), "rival/SKILL.md": skillFile("rival") };
const STAGE = {
  home: "/run/agent/home",
  workspace: "/run/agent/workspace",
  skill: (name = "greet") => `/run/agent/home/.agents/skills/${name}`,
};

/** Runs a trial as a real one, with the stand-in as its provider, and returns what the stand-in was sent. */
async function trial(host, files, body, script = [], { env, prepare } = {}) {
  const requests = [];
  const { dialect } = getHost(host);
  const standIn = await startStandIn((request) => {
    requests.push(request);
    return play(script, request, dialect, STAGE);
  });
  onTestFinished(() => standIn.close());
  const entry = JSON.stringify({ host, base_url: standIn.origin + dialect.basePath, api_key_env: "KEY" });
  const one = project({ ...FILES, ...files, "trial.yaml": `hosts: [${entry}]\nrepeats: 1\n${body}` });
  prepare?.(one);
  const result = await one.run(["run", "--yes", "--out", "out", "--no-early-stop", "--jobs", "1"], {
    KEY: "made-up-key",
    ...env,
  });
  return { ...one, ...result, requests };
}

test.each(["claude", "codex"])("on %s, arms differ in nothing but what they declare", async (host) => {
  const arms = "arms: { a:, b:, told: { instructions: Mind the extra rule. } }";
  const { code, requests } = await trial(
    host,
    { "ws/AGENTS.md": "Mind the workspace's rule.\n" },
    `workspace: ws\n${arms}\ncases: [{ prompt: Hi }]`,
  );
  expect(code).toBe(0);
  const texts = requests.map(({ text }) => text.replace(/\b[0-9a-f]{7}\b/g, "COMMIT"));
  const told = texts.find((text) => text.includes("extra rule"));
  expect(told).toContain("Mind the workspace's rule.\n\nMind the extra rule.");
  expect(texts.filter((text) => text !== told)).toEqual(Array(2).fill(told.replace("\n\nMind the extra rule.", "")));
});

test("a skill at a git ref is that version, installed without its evals, and never pasted into the prompt", async () => {
  const prepare = ({ dir, write }) => {
    release(dir);
    write({ "greet/SKILL.md": skillFile().replace("Use before", "Reworded: use before") });
  };
  const body = "arms: { old: { skills: [{ path: greet, ref: v1 }] } }\ncases: [{ prompt: Hi, should_trigger: true }]";
  const script = [[{ shell: "ls {skill}/" }]];
  const { code, requests } = await trial("claude", { "greet/evals/answers.json": "{}" }, body, script, { prepare });
  expect(code).toBe(0);
  expect(requests[0].text).toContain("- greet: Use before");
  expect(requests[1].text).not.toMatch(/Reworded|Always begin work|evals/);
});

test("an arm's files, model, settings and variables arrive, and nothing of the caller's does", async () => {
  const body = `every_arm: { files: { shared.txt: from-every-arm } }
arms:
  a:
    files: { own.txt: from-the-arm }
    model: { claude: claude-haiku-4-5 }
    settings: { claude: { env: { FROM_SETTINGS: from-settings } } }
    env: { PASSED_TOKEN: "\${MY_TOKEN}" }
cases: [{ prompt: Hi }]`;
  const env = { MY_TOKEN: "a-borrowed-secret", CANARY: "from-the-caller" };
  const { code, requests, dir } = await trial("claude", {}, body, [[{ shell: "cat *.txt; env; git status --short" }]], {
    env,
  });
  expect(code).toBe(0);
  const { text, model } = requests.at(-1);
  expect(model).toBe("claude-haiku-4-5");
  for (const word of ["from-every-arm", "from-the-arm", "from-settings", "a-borrowed-secret"])
    expect(text).toContain(word);
  expect(text).not.toMatch(/from-the-caller|\?\? own.txt/);
  const [id] = readdirSync(join(dir, "out/runs"));
  expect(readFileSync(join(dir, "out/runs", id, "1/stream.jsonl"), "utf8")).toContain("PASSED_TOKEN=[redacted]");
});

test.each(["claude", "codex"])("on %s, a rival that loads instead is recorded and reported", async (host) => {
  const body =
    "arms: { both: { skills: [greet, rival] } }\ncases: [{ id: a, prompt: Hi, skill: greet }, { id: b, prompt: Ho, skill: rival }, { id: c, prompt: Hm, should_trigger: false }]";
  const { stdout, records } = await trial(host, {}, body, [[{ load: "rival" }]]);
  expect(records().map(({ trigger, skills }) => [trigger, skills.map(({ name }) => name)])).toEqual([
    ["missed", ["rival"]],
    ["fired", ["rival"]],
    ["misfired", ["rival"]],
  ]);
  expect(stdout).toMatch(/both +greet +· +1 +·/);
});

test("a built-in skill that Codex reads is recorded", async () => {
  const script = [[{ shell: "cat {home}/.codex/skills/.system/skill-creator/SKILL.md" }]];
  const { records } = await trial("codex", {}, "skill: greet\ncases: [{ prompt: Hi, should_trigger: false }]", script);
  expect(records()).toMatchObject([{ trigger: "clean", skills: [{ name: "skill-creator", turn: 1, failed: false }] }]);
});

test.each([
  [
    "a hook whose script is missing",
    "hooks: { PreToolUse: [{ hooks: [{ command: node missing.mjs }] }] }",
    /PreToolUse hook `node missing.mjs` failed/,
  ],
  [
    "an MCP server that does not start",
    "mcp: { index: { command: node, args: [missing.mjs] } }",
    /MCP server "index" did not start/,
  ],
])("preflight stops at %s, before any request", async (_, part, message) => {
  const { code, stderr, requests } = await trial("claude", {}, `arms: { a: { ${part} } }\ncases: [{ prompt: Hi }]`);
  expect([code, requests.length]).toEqual([3, 0]);
  expect(stderr).toMatch(message);
});

test("output that Codex never shows its model is no load", async () => {
  const cat = `await tools.exec_command({ cmd: "cat ${STAGE.skill()}/SKILL.md" })`;
  const exec = (input) => [{ call: { tool: "exec", input } }];
  const script = [
    exec(cat),
    exec(
      `// @exec: {"max_output_tokens": 200000}\nconst pad = " word".repeat(20000); text(pad + (${cat}).output + pad)`,
    ),
    exec(`// @exec: {"max_output_tokens": 200000}\ntext(" word".repeat(20000)); text(${cat})`),
  ];
  const { records, requests } = await trial(
    "codex",
    {},
    "skill: greet\ncases: [{ prompt: Hi, should_trigger: true }]",
    script,
  );
  expect(requests).toHaveLength(4);
  expect(requests[3].text).not.toContain("Always begin work");
  expect(records()).toMatchObject([{ trigger: "missed", skills: [] }]);
});
