import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { isSideRequest, play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { git } from "../support/git.js";
import { subscription } from "../support/logins.js";
import { buildLoopbackEnv } from "../support/plain.js";
import { CLI, skillFile } from "../support/project.js";
import { team } from "../support/team.js";
import { positive, trial } from "../support/trial.js";

const KEY = "made-up-key";
const THEIRS = "Answer in Welsh.";
const login = subscription("claude");

/** Each host as a user has set it up, with a prompt of their own beside ours. `secret` must reach the provider. */
const USERS = {
  claude: (url) => ({
    args: ["-p", "Begin.", "--append-system-prompt", THEIRS, "--allowedTools", "Skill,Bash"],
    env: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: { [`~/${login.path}`]: login.text },
    secret: login.access,
  }),
  codex: (url) => ({
    args: ["exec", "-c", "analytics.enabled=false", "--sandbox", "danger-full-access", "Begin."],
    files: {
      "~/.codex/auth.json": JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: KEY }),
      "~/.codex/config.toml": `model_provider = "mine"\ndeveloper_instructions = "${THEIRS}"\nfeatures.plugins = false
[model_providers.mine]\nname = "mine"\nbase_url = "${url}"\nrequires_openai_auth = true\n`,
    },
  }),
  grok: (url) => ({
    args: ["--rules", THEIRS, "--always-approve", "-p", "Begin."],
    env: {
      GROK_DISABLE_AUTOUPDATER: "1",
      GROK_TELEMETRY_ENABLED: "0",
      GROK_TURN_SUMMARY: "0",
      GROK_TITLE_REFRESH: "0",
    },
    files: {
      "~/.grok/config.toml": `models.default = "mine"\nskills.paths = ["~/.grok/skills"]
[model.mine]\nmodel = "m"\nbase_url = "${url}"\napi_key = "${KEY}"\ncontext_window = 200000\n`,
    },
  }),
  copilot: (url, { home }) => ({
    args: ["--allow-all-tools", "--no-auto-update", "-p", "Begin."],
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "m",
      COPILOT_PKG_CACHE_HOME: join(inject("cache"), "launch"),
      COPILOT_CUSTOM_INSTRUCTIONS_DIRS: join(home, "notes"),
    },
    files: {
      "~/notes/mine.instructions.md": THEIRS,
      "~/.copilot/settings.json": JSON.stringify({ skillDirectories: [join(home, ".copilot/skills")] }),
    },
  }),
  gemini: (url) => ({
    args: ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "Begin."],
    env: {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_API_KEY: KEY,
    },
    files: {
      "NOTES.md": THEIRS,
      "~/.gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        context: { fileName: "NOTES.md" },
      }),
    },
  }),
  pi: (url) => ({
    args: ["--offline", "--model", "mine/m", "--append-system-prompt", THEIRS, "-p", "Begin."],
    files: {
      "~/.pi/agent/auth.json": JSON.stringify({ mine: { type: "api_key", key: KEY } }),
      "~/.pi/agent/settings.json": JSON.stringify({ skills: ["~/.gemini/skills"] }),
      "~/.pi/agent/models.json": JSON.stringify({
        providers: { mine: { baseUrl: url, api: "openai-completions", models: [{ id: "m" }] } },
      }),
    },
  }),
  opencode: (url, { home }) => ({
    args: ["run", "-m", "mine/m", "--title", "run", "Begin."],
    env: {
      XDG_CONFIG_HOME: join(home, ".config"),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ instructions: [join(home, "notes.md")], snapshot: false }),
      OPENCODE_MODELS_PATH: join(home, "models.json"),
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      npm_config_offline: "true",
    },
    files: {
      "~/notes.md": THEIRS,
      "~/models.json": "{}",
      "~/.local/share/opencode/auth.json": JSON.stringify({ mine: { type: "api", key: KEY } }),
      "~/.config/opencode/opencode.json": JSON.stringify({
        provider: { mine: { npm: "@ai-sdk/openai-compatible", options: { baseURL: url }, models: { m: {} } } },
        skills: { paths: [join(home, ".agents/skills")] },
      }),
    },
  }),
};

const FOLDERS = [
  ".agents",
  ".claude",
  ".codex",
  ".grok",
  ".cursor",
  ".copilot",
  ".gemini",
  ".opencode",
  ".config/opencode",
  ".pi/agent",
];
const OWN_SKILLS = Object.fromEntries(
  FOLDERS.map((folder) => [`~/${folder}/skills/diary/SKILL.md`, skillFile("diary")]),
);

/** Launches a real host as `support`. `script` is given the folder that the prompt names. */
async function launched(made, name, script) {
  const host = getHost(name);
  const home = join(made.root, "role");
  const stage = { home, workspace: made.dir, skill: (skill) => join(home, ".agents/skills", skill) };
  const requests = [];
  const standIn = await startStandIn((request) => {
    if (!isSideRequest(request)) requests.push(request);
    return play(script(/Read (\S+)\/tone\.md/.exec(request.text)?.[1]), request, host.dialect, stage);
  });
  onTestFinished(() => standIn.close());
  const { args, env, files, secret = KEY } = USERS[name](standIn.origin + host.dialect.basePath, made);
  made.write(files);
  git(made.dir, "init", "-q");
  const ours = ["--library", "lib", "--role", "support", "--home", home, "--var", "ticket=T-482 \\ 'é'"];
  const { child, done } = made.start(["skill", "launch", ...ours, "--", name, ...args], {
    ...buildLoopbackEnv(standIn),
    ...env,
  });
  child.stdin.end();
  const { code, stdout, stderr } = await done;
  expect([code, stdout], stderr).toEqual([0, expect.stringContaining("Done.")]);
  expect(stderr).not.toContain("skilltrial:");
  expect(JSON.stringify(requests[0].headers)).toContain(secret);
  return { first: requests[0].text, last: requests.at(-1).text };
}

test.each(Object.keys(USERS))("%s lists and loads the role's skills, and gets the ambient ones", async (name) => {
  const script = (folder) => [[{ load: "greet" }], [{ read: `${folder}/tone.md` }]];
  const { first, last } = await launched(team(OWN_SKILLS), name, script);
  const listed = getHost(name).skills.listed(first);
  expect(listed.map((skill) => skill.name).filter((one) => /greet|house|payroll|diary/.test(one))).toEqual(["greet"]);
  expect(first.replaceAll("\u2060", "")).toContain(`You work on "T-482 \\ 'é'" with @ops.`);
  expect(first).toContain(THEIRS);
  expect(first).not.toContain("shorter than twenty words");
  expect(last).toContain("shorter than twenty words");
  expect(last).toContain("never promise a date");
});

test("an agent gets, edits and updates a skill, and the next launch has the new version", async () => {
  const made = team({ "~/.gitconfig": "[user]\nname = Support Desk\nemail = desk@example.invalid\n" });
  const steps = [
    `node ${CLI} skill get greet --dir copy`,
    "sed -i.old s/twenty/twelve/ copy/SKILL.md && rm copy/SKILL.md.old",
    `node ${CLI} skill update greet --dir copy -m "Shorter sentences"`,
  ];
  const { last } = await launched(made, "claude", () => steps.map((shell) => [{ shell }]));
  expect(git(made.lib, "log", "-1", "--format=%an %s"), last.slice(-1500)).toMatch(/^Support Desk .*Shorter sentences/);
  expect((await launched(made, "claude", () => [[{ load: "greet" }]])).last).toContain("shorter than twelve words");
});

test("a role's arm brings both kinds of skill to a rehearsal, and the library cannot be read", async () => {
  const made = team({}, (files) => trial({}, files));
  const script = [
    { load: "greet" },
    {
      shell: `cat {home}/.run/prompt/ambient-skills/house/tone.md ${made.lib}/skills/payroll/SKILL.md > seen.txt; true`,
    },
  ];
  made.change({
    skill: "greet",
    library: "lib",
    hosts: ["claude", "codex"],
    arms: { support: { role: "support" } },
    cases: [
      {
        ...positive("reply"),
        vars: { ticket: "T-482" },
        script,
        checks: [{ file: { path: "seen.txt", contains: "never promise a date", excludes: "payroll" } }],
      },
    ],
  });
  // Preflight fails unless the ambient text is whole in the first request.
  await made.run(0, ["--rehearse"]);
  expect(made.records().map(({ trigger, pass }) => [trigger, pass])).toEqual(Array(2).fill(["fired", true]));
  const [job] = made.holding('"ambient":{');
  expect(JSON.parse(readFileSync(job, "utf8")).ambient.vars).toEqual({ ticket: "T-482" });
});
