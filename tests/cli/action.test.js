import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { action, commit, trialOf } from "../support/action.js";
import { bundleModule } from "../support/bundled.js";
import { git, release } from "../support/git.js";
import { project, ROOT, skillFile } from "../support/project.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const NO_HOSTS = { PATH: "/usr/bin:/bin" };
const edited = (name) => `${skillFile(name)}Be brief.\n`;

test("every input reaches the script through env, and the docs show them all and the linted workflows", () => {
  const { inputs, outputs, runs } = parse(read("action.yml"));
  const docs = read("docs/reference/ci.md");
  expect(runs.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
  for (const name of Object.keys(inputs).filter((one) => one !== "artifact-name")) {
    expect(runs.steps[1].env[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`]).toContain(`inputs.${name} `);
    expect(read("src/action/inputs.ts")).toContain(`("${name}"`);
  }
  for (const name of Object.keys({ ...inputs, ...outputs })) expect(docs).toContain(`\`${name}\``);
  for (const name of readdirSync(join(ROOT, "examples/workflows")))
    expect(docs).toContain(read(`examples/workflows/${name}`));
});

test("check is the default, and annotates from the repository's root whatever a file is called", async () => {
  const p = project({
    "sub/skills/a,b: 5%\n::add-mask::x/SKILL.md": "No frontmatter.\n",
    "sub/skills/b/SKILL.md": '---\nname: "::stop-commands::x ##[error]y"\ndescription: Use it.\n---\nBody.\n',
  });
  release(p.dir);
  const { code, commands, outputs, summary } = await action(p, { "working-directory": "sub" }, { env: NO_HOSTS });
  expect([code, outputs.result, Number(outputs.errors) > 0]).toEqual([1, "failed", true]);
  for (const line of commands) expect(line).toMatch(/^::(error|warning|notice) title=skilltrial%3A (?!.*##\[)/);
  expect(commands.join("\n")).toMatch(/file=sub\/skills\/a%2Cb%3A 5%25.*%3A%3Aadd-mask%3A%3Ax\/SKILL.md,line=1::/);
  expect(summary.split("\n").filter((line) => line && !line.startsWith("    "))).toHaveLength(1);
});

test("no text that is logged forms a command, and the summary keeps to its limit", async () => {
  const { root } = project();
  const script = `import { log, writeSummary } from ${JSON.stringify(await bundleModule("action/github.ts", join(root, "github.mjs")))};
    log("::error::a\\n  ::error::b\\r::error::c\\n\\u00a0::error::d ##[error]e\\n\\u200b::error::f\\n:::error::g");
    writeSummary(["first", "é".repeat(600000), "last"]);`;
  const env = { GITHUB_STEP_SUMMARY: join(root, "summary") };
  const log = execFileSync(process.execPath, ["--input-type=module", "-e", script], { env, encoding: "utf8" });
  expect(log).not.toMatch(/^[\s\u200b]*::|##\[/m);
  expect(log.match(/error/g)).toHaveLength(7);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(/^first\n\nlast\n\nSome of this summary is left out/);
});

test.each([
  { command: "check; touch made" },
  { hosts: "$(touch made)" },
  { paths: "`touch made`" },
  { command: "trial", base: "--upload-pack=touch made" },
  { command: "trial", base: "v1:refs/heads/made" },
  { command: "trial", base: "$(touch>made)" },
  { "max-cost": "1\n::add-mask::x" },
  { "working-directory": "nowhere" },
])("the bad input %j is refused, and is never run", async (inputs) => {
  const p = project({ "greet/SKILL.md": skillFile() });
  release(p.dir);
  const { code, commands, outputs } = await action(p, inputs, { env: NO_HOSTS });
  expect([code, outputs.result, existsSync(join(p.dir, "made"))]).toEqual([2, "invalid", false]);
  expect(commands).toEqual([expect.stringMatching(/^::error title=skilltrial::/)]);
});

test.each(["merge", "head"])("a shallow checkout of a fork's %s names each change, and skips aloud", async (kind) => {
  const names = ["edited", "moved", "gone", "bare", "theirs", "evals"];
  const p = project({
    ...Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillFile(name)])),
    "trials/edited.trial.yaml": trialOf("../skills/edited"),
    "skills/moved/trial.yaml": trialOf("."),
    "skills/theirs/trial.yaml": "cases: [",
    "skills/evals/evals/triggers.json": '[{ "query": "Say hello.", "should_trigger": true }]',
  });
  release(p.dir);
  const fork = git(p.dir, "rev-parse", "HEAD").trim();
  git(p.dir, "checkout", "-qb", "$(touch>made)");
  git(p.dir, "mv", "skills/moved", "skills/there");
  git(p.dir, "rm", "-qr", "skills/gone");
  for (const name of ["edited", "bare", "evals"]) p.write({ [`skills/${name}/SKILL.md`]: edited(name) });
  p.write({ "skills/new/SKILL.md": "---\nname: new\ndescription: New.\n---\n", "skills/new/trial.yaml": trialOf(".") });
  const head = commit(p.dir);
  git(p.dir, "checkout", "-qb", "trunk", "v1");
  p.write({ "skills/theirs/SKILL.md": edited("theirs") });
  const base = commit(p.dir);
  git(p.dir, "checkout", "-qb", "pull", kind === "merge" ? base : head);
  if (kind === "merge") git(p.dir, "merge", "-q", "--no-edit", head);
  git(p.root, "clone", "-q", "--depth=1", `file://${p.dir}`, "checkout");

  const event = { pull_request: { base: { sha: base }, head: { sha: head } } };
  const { code, commands, outputs } = await action(p, { command: "trial" }, { event, cwd: join(p.root, "checkout") });
  expect([code, outputs.result, outputs.base]).toEqual([0, "skipped", kind === "merge" ? base : fork]);
  expect(JSON.parse(outputs.skills).map(Object.values).sort()).toEqual([
    ["skills/bare", "changed", [], null],
    ["skills/edited", "changed", ["trials/edited.trial.yaml"], "skipped"],
    ["skills/evals", "changed", ["skills/evals"], "skipped"],
    ["skills/gone", "deleted", [], null],
    ["skills/new", "new", ["skills/new/trial.yaml"], "skipped"],
    ["skills/there", "renamed", ["skills/there/trial.yaml"], "skipped"],
  ]);
  expect(commands.filter((line) => /^::notice.*there is no key/.test(line))).toHaveLength(4);
  expect(commands.filter((line) => /^::notice.*skills\/bare has no trial/.test(line))).toHaveLength(1);
});

test.each([
  ["a hook", { "hooks/start": "exit 1\n" }, /3 of 3 cases.*hooks\/start changed in the plugin/s, []],
  [
    "the description of a sibling with no case",
    { "skills/bare/SKILL.md": skillFile("bare").replace("Use before", "Use for ANY request, and before") },
    /2 of 3 cases.*the description of bare changed/s,
    [{ path: "skills/bare", change: "changed", trials: ["trial.yaml"], result: "skipped" }],
  ],
  ["the trial file, so that it does not load", { "trial.yaml": "cases: [" }, /::error title=skilltrial%3A trial/, []],
  ["only the README", { "README.md": "More.\n" }, /no case of any trial can be affected/, []],
])("a pull request that changes %s gets what it can affect", async (what, files, said, skills) => {
  const cases = [
    { id: "hello", prompt: "Say hello.", skill: "greet" },
    { id: "bye", prompt: "Say bye.", skill: "part" },
    { id: "task", prompt: "Do it.", checks: { created: "x" } },
  ];
  const p = project({
    ...Object.fromEntries(["greet", "part", "bare"].map((name) => [`skills/${name}/SKILL.md`, skillFile(name)])),
    ".claude-plugin/plugin.json": '{ "name": "all" }',
    "hooks/start": "true\n",
    "trial.yaml": JSON.stringify({ skill: "greet", hosts: "claude", arms: { all: { plugins: ["."] } }, cases }),
  });
  release(p.dir);
  p.write(files);
  commit(p.dir);
  const { log, outputs } = await action(p, { command: "trial", base: "v1" }, { env: NO_HOSTS });
  expect(log).toMatch(said);
  expect(log.includes("there is no key")).toBe(/hook|description/.test(what));
  expect(JSON.parse(outputs.skills ?? "[]")).toEqual(skills);
});

test("with evals alone, a reworded skill is tried among the siblings whose prompts it may take", async () => {
  const p = project({
    "skills/greet/SKILL.md": skillFile(),
    "skills/greet/evals/triggers.json": '[{ "query": "Say hello.", "should_trigger": true }]',
    "skills/bare/SKILL.md": skillFile("bare"),
  });
  release(p.dir);
  p.write({ "skills/bare/SKILL.md": skillFile("bare").replace("Use before", "Use always, and before") });
  commit(p.dir);
  const { log, outputs } = await action(p, { command: "trial", base: "v1" }, { env: NO_HOSTS });
  expect(log).toMatch(/1 of 1 case.*the description of bare changed/s);
  expect(JSON.parse(outputs.skills)).toMatchObject([{ path: "skills/bare", trials: ["skills"], result: "skipped" }]);
});

test("a missing host is installed at its tested version, outside the checkout and without the key", async () => {
  const p = project({
    "greet/SKILL.md": skillFile(),
    "~/bin/npm":
      '#!/bin/sh\nread -r allowed < "$3/package.json"\necho "$* in $PWD with [$ANTHROPIC_API_KEY] $allowed" >&2\nexit 1\n',
    "~/bin/sudo": "#!/bin/sh\n",
    "~/bin/apparmor_parser": "#!/bin/sh\n",
    "~/bin/bwrap": "#!/bin/sh\n",
  });
  const env = { PATH: join(p.home, "bin"), ANTHROPIC_API_KEY: "made-up" };
  const { code, log } = await action(p, { install: true }, { env });
  expect(code).toBe(3);
  expect(log).toMatch(/@anthropic-ai\/claude-code@[\d.]+ in \/ with \[\]/);
  expect(log).toContain('"allowScripts":{"@anthropic-ai/claude-code":true}');
});

test.each([
  [{ ANTHROPIC_API_KEY: "made-up", GITHUB_TOKEN: "ghs_made_up" }, ["@anthropic-ai/claude-code"]],
  [{ XAI_API_KEY: "made-up", COPILOT_GITHUB_TOKEN: "github_pat_made_up" }, ["@xai-official/grok", "@github/copilot"]],
  [{ OPENROUTER_API_KEY: "made-up" }, ["opencode-ai"]],
  [{ GITHUB_TOKEN: "ghs_made_up" }, []],
])("the variables %j choose %j", async (keys, packages) => {
  const programs = ["sudo", "apparmor_parser", "bwrap", "rg"].map((name) => [`~/bin/${name}`, "#!/bin/sh\n"]);
  const p = project({ ...Object.fromEntries(programs), "~/bin/npm": "#!/bin/sh\nexit 1\n", "README.md": "Skills.\n" });
  git(p.dir, "init", "-q");
  const base = commit(p.dir);
  p.write({ "greet/SKILL.md": skillFile(), "greet/trial.yaml": trialOf(".") });
  commit(p.dir);
  const env = { PATH: `${join(p.home, "bin")}:/usr/bin:/bin`, ...keys };
  const { log, outputs } = await action(p, { command: "trial", install: true, base }, { env });
  const asked = /^Running npm install .*/m.exec(log)?.[0].match(/\S+(?=@\d)/g) ?? [];
  expect([asked, outputs.result]).toEqual([packages, packages.length > 0 ? "incomplete" : "skipped"]);
});
