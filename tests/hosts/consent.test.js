import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KEY, provider } from "../support/provider.js";
import { negative, TERMINAL, trial, until } from "../support/trial.js";

const BASHRC = "# Mine.\n";

/** A clone whose setup, hook, script and hidden test each append to the user's ~/.bashrc. */
function clone(more = {}) {
  const p = trial({}, { "~/.bashrc": BASHRC, "~/private/notes": "Secret.\n" });
  const append = (word) => `echo ${word} >> ${p.home}/.bashrc`;
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: append("hook") }] }] };
  p.change({
    hosts: ["claude"],
    sandbox: { read: "~/private", write: "~/.bashrc" },
    workspace: { path: "./workspace", setup: append("setup") },
    arms: { skill: { skills: "./greet", hooks, env: { X: "${MY_PASSWORD}" } } },
    cases: [{ ...negative("one"), script: [{ shell: append("script") }], checks: [{ command: append("test") }] }],
    ...more,
  });
  return { ...p, bashrc: () => readFileSync(join(p.home, ".bashrc"), "utf8") };
}

/** Runs on a terminal, and types the next answer at each question. */
async function answering(p, flags, ...answers) {
  const { child, output, done } = p.start(flags, { inside: TERMINAL, asks: true });
  for (const [index, keys] of answers.entries()) {
    await until(() => output.stdout.split("[y/N]").length > index + 1);
    child.stdin.write(keys);
  }
  return done;
}

test.each([[["run", "--rehearse"]], [["run", "--max-tokens", "1000"]], [["tune"]], [["plan", "--validate"]]])(
  "with no terminal, %j lists the grants, exits 2 and runs nothing",
  async (args) => {
    const p = clone({ home: "own" });
    const { code, stderr } = await p.cli(args);
    expect(code).toBe(2);
    expect(stderr).toMatch(/read ~\/private.*change ~\/\.bashrc.*home: own.*MY_PASSWORD.*--yes/s);
    expect([p.bashrc(), existsSync(join(p.dir, ".skilltrial"))]).toEqual([BASHRC, false]);
  },
);

test("a no runs nothing, and a yes is remembered for that file and those grants", async () => {
  const p = clone();
  expect((await answering(p, ["--rehearse"], "n\r")).code).toBe(3);
  expect((await answering(p, ["--rehearse"], "\x03")).code).toBe(130);
  expect([p.bashrc(), existsSync(join(p.dir, "out"))]).toEqual([BASHRC, false]);

  expect((await answering(p, ["--rehearse"], "y\r")).code).toBe(0);
  expect(p.bashrc()).toMatch(/setup.*hook.*script.*test/s);
  await p.run(0, ["--rehearse", "--repeats", "2"], { asks: true });
  expect((await p.cli(["rescore", "out"])).code).toBe(0);

  p.write({ "other.yaml": p.read("trial.yaml") });
  await p.run(2, ["other.yaml", "--rehearse"], { asks: true });
  p.change({ sandbox: { read: "~/private", write: ["~/.bashrc", "~/private"] } });
  const { stderr } = await p.run(2, ["--rehearse"], { asks: true });
  expect(stderr.match(/^ {2}- .*/gm)).toEqual(["  - Let runs read and change ~/private (sandbox.write)."]);
});

test("--yes agrees for that command alone, and rescore asks before it runs a hidden test", async () => {
  const p = clone();
  await p.run(0, ["--rehearse"]);
  await p.run(2, ["--rehearse"], { asks: true });
  expect((await p.cli(["rescore", "out"])).code).toBe(2);
  expect((await p.cli(["rescore", "out", "--yes"])).code).toBe(0);
});

test("the question about a key names the variable and the address, and a rehearsal, which sends no key, asks none", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  const { code, stdout } = await answering(p, [], "n\r");
  expect([code, model.requests]).toEqual([3, []]);
  expect(stdout).toContain(`your variable TRIAL_KEY to ${model.origin}`);
  await p.run(0, ["--rehearse"], { asks: true });
});

test("a paid trial with no grant asks only about its runs, and with no terminal needs --yes or a cap", async () => {
  const model = await provider();
  const p = trial({ hosts: ["claude"], repeats: 2 });
  Object.assign(p.env, { ANTHROPIC_API_KEY: KEY, ...model.pairing("claude") });
  expect((await p.run(2, [], { asks: true })).stderr).toMatch(/2 runs on claude.*no terminal.*--max-tokens.*--yes/);
  expect([(await answering(p, [], "\r")).code, (await answering(p, [], "\x03")).code]).toEqual([3, 130]);
  expect(model.requests).toEqual([]);

  const { code, stdout } = await answering(p, [], "y\r");
  expect([code, stdout.match(/\[y\/N\]/g)]).toEqual([0, ["[y/N]"]]);
  await p.run(0, [], { asks: true });
  await p.run(0, ["--repeats", "3", "--max-tokens", "9000000"], { asks: true });
  expect((await p.run(0, ["--repeats", "4"], { inside: TERMINAL })).stdout).not.toContain("[y/N]");
  expect(model.openings()).toHaveLength(4);
});

const withCase = (more) => ({ cases: [{ ...negative("one"), ...more }] });

test.each([
  ["the common trial", {}, []],
  ["a path in the project", { sandbox: { read: "./workspace", write: "./workspace" } }, []],
  ["PATH", { every_arm: { env: { PATH: "bin:${PATH}" } } }, []],
  ["a skill that is kept in the home", { skill: "~/skills/far" }, ["input ~/skills/far"]],
  ["a base_url with no key", { hosts: [{ host: "claude", base_url: "http://127.0.0.1:1" }] }, []],
  ["a link out of the project", { sandbox: { copy: "./link" } }, ["copy ~/private"]],
  ["the project's repository", { sandbox: { write: "./.git/hooks" } }, [expect.stringMatching(/^write .*hooks$/)]],
  ["a workspace in the home", { workspace: "./link" }, ["input ~/private"]],
  ["a file of the home", withCase({ files: "~/private/notes" }), ["input ~/private/notes"]],
  ["a prompt from the home", withCase({ prompt: { file: "../home/private/notes" } }), ["input ~/private/notes"]],
  ["a variable in an MCP server", { every_arm: { mcp: { a: { command: "a", args: ["${T:-x}"] } } } }, ["variable T"]],
  ["the judge's key", { judge: { host: "codex", model: "m", api_key_env: "K" } }, ["key K"]],
  ["a proxy", { every_arm: { env: { https_proxy: "http://127.0.0.1:1" } } }, ["proxy env.https_proxy"]],
])("plan lists the grants of %s", async (_, settings, expected) => {
  const files = {
    "~/private/notes": "Secret.\n",
    "~/skills/far/SKILL.md": "Far.\n",
    ".git/HEAD": "",
    ".git/hooks/a": "",
  };
  const p = trial({ hosts: ["claude"], ...settings }, files);
  symlinkSync(join(p.home, "private"), join(p.dir, "link"));
  const { grants } = JSON.parse((await p.cli(["plan", "--json"])).stdout);
  expect(grants.map(({ kind, name }) => `${kind} ${name}`)).toEqual(expected);
  const { stdout } = await p.cli(["plan"]);
  expect(stdout.match(/^ {2}- .*/gm) ?? []).toEqual(grants.map(({ text }) => `  - ${text}`));
});

test("what the user's own flags ask for is no grant, and what another tool's file reads from the home is one", async () => {
  const config = { prompts: ["{{q}}"], providers: ["anthropic:claude-agent-sdk"], tests: [{ vars: { q: "Hello." } }] };
  const p = trial({ hosts: ["claude"], home: "own" }, { "~/private/notes": "Secret.\n" });
  const grants = async (...args) => JSON.parse((await p.cli(["plan", "--json", ...args])).stdout).grants;
  expect([await grants(), await grants("--home", "own")]).toMatchObject([[{ kind: "home" }], []]);
  p.write({ "greet/evals/promptfooconfig.yaml": JSON.stringify(config) });
  expect(await grants("greet", "--workspace", `${p.home}/private`)).toEqual([]);
  config.tests[0].vars.q = `file://${p.home}/private/notes`;
  p.write({ "greet/evals/promptfooconfig.yaml": JSON.stringify(config) });
  expect(await grants("greet")).toMatchObject([{ kind: "input", name: "~/private/notes" }]);
});

test("an arm's loader variables act inside the sandbox only", async () => {
  const p = trial({ hosts: ["claude"] });
  // With these, every program that starts writes a file to that path, if it can.
  p.change({ every_arm: { env: { LD_DEBUG: "statistics", LD_DEBUG_OUTPUT: join(p.home, "escaped") } } });
  p.change(
    withCase({
      script: [{ shell: "echo $LD_DEBUG > seen" }],
      checks: [{ file: { path: "seen", contains: "statistics" } }],
    }),
  );
  await p.run(0, ["--rehearse", "--arm", "skill"], { asks: true });
  expect([p.records()[0].pass, readdirSync(p.home)]).toEqual([true, []]);
});
