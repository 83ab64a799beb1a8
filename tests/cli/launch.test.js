import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, PATH, ROOT, skillFile } from "../support/project.js";
import { ambientFile, team } from "../support/team.js";

const ROLE = ["--library", "lib", "--role", "support"];
const prompt = (...flags) => ["skill", "prompt", ...ROLE, "--run-dir", "run", ...flags];
const launch = (command, ticket = "1") => ["skill", "launch", ...ROLE, "--var", `ticket=${ticket}`, "--", ...command];
const sh = (script, ticket) => launch(["sh", "-c", script], ticket);
const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

test("prompt fills each variable once, and leaves other braces alone", async () => {
  const actions = `$${"{{ github.sha }}"}`;
  const body = `{{ ticket }} \\{{ticket}} ${actions} {{a | b}} {{skill.dir}}`;
  const { run, dir } = team({ "lib/skills/house/SKILL.md": ambientFile("house", body).replaceAll("\n", "\r\n") });
  const { code, stdout } = await run(prompt("--var", "ticket={{skill.dir}}=$&"));
  const folder = join(dir, "run/ambient-skills/house");
  expect([code, stdout]).toEqual([0, `{{skill.dir}}=$& {{ticket}} ${actions} {{a | b}} ${folder}\n`]);
  expect(readdirSync(folder)).toEqual(["tone.md"]);
});

test("a missing variable is named with its line and flag, and nothing is written or run", async () => {
  const { run, dir, home } = team();
  for (const args of [prompt(), ["skill", "launch", ...ROLE, "--", "touch", "run", "--json"]]) {
    const { code, stdout, stderr } = await run(args);
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/skills\/house\/SKILL.md:8: \{\{ticket\}\} has no value. Pass --var ticket=VALUE/);
  }
  expect([readdirSync(dir), readdirSync(home)]).toEqual([["lib"], []]);
});

test("prompt writes through no link in its folder", async () => {
  const { run, dir, home } = team();
  mkdirSync(join(dir, "run/ambient-skills"), { recursive: true });
  symlinkSync(home, join(dir, "run/ambient-skills/house"));
  expect((await run(prompt("--var", "ticket=1"))).code).toBe(0);
  mkdirSync(join(dir, "other"));
  symlinkSync(home, join(dir, "other/ambient-skills"));
  expect((await run(prompt("--var", "ticket=1", "--run-dir", "other"))).code).toBe(2);
  expect(readdirSync(home)).toEqual([]);
});

test("any program gets the role's home, the user's git identity, its streams and its exit code", async () => {
  const made = team({
    "~/.config/git/config": "[user]\nname = Desk\n",
    "~/.agents/skills/diary/SKILL.md": skillFile(),
  });
  const script = 'ls ~/.agents/skills; git config user.name; echo "$SKILLTRIAL_ROLE $SKILLTRIAL_LIBRARY"; cat; exit 42';
  const { child, done } = made.start(sh(script));
  child.stdin.end("typed");
  const { code, stdout, stderr } = await done;
  expect([code, stdout]).toEqual([42, `greet\nDesk\nsupport ${made.lib}\ntyped`]);
  expect(stderr).toMatch(/^skilltrial: sh is no host .*SKILLTRIAL_PROMPT_FILE\.\n$/);
  expect(readdirSync(join(made.home, ".agents/skills"))).toEqual(["diary"]);
  expect(await made.run(launch(["./nothing"]))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("./nothing"),
  });
});

test("launches share a home but not a prompt, and none takes a skill from another", async () => {
  const made = team();
  const show = 'cat "$SKILLTRIAL_PROMPT_FILE"; ls ~/.agents/skills';
  const first = made.start(sh(`echo "$SKILLTRIAL_PROMPT_FILE"; read go; ${show}`, "A"));
  await until(() => first.output.stdout);
  made.commit({ "lib/roles/support.yaml": "skills: [house]\n" });
  expect((await made.run(sh(show, "B"))).stdout).toContain('"B"');
  first.child.stdin.end("\n");
  const { stdout } = await first.done;
  expect(stdout).toMatch(/"A".*greet/);
  expect(existsSync(stdout.split("\n")[0])).toBe(false);
  expect((await made.run(sh(show))).stdout).not.toContain("greet");
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])(
  "%s reaches the host, and its death by that signal is ours",
  async (signal) => {
    const { dir, home } = team();
    const host = `process.once("${signal}", () => console.log("caught")); console.log("up"); setTimeout(() => {}, 60000)`;
    // In a session of its own, so that no terminal is in play.
    const options = { cwd: dir, env: { PATH, HOME: home }, detached: true };
    const child = spawn(process.execPath, [CLI, ...launch(["node", "-e", host])], options);
    onTestFinished(() => child.kill());
    const ended = once(child, "exit");
    for (const line of ["up\n", "caught\n"]) {
      expect(String(await once(child.stdout, "data"))).toBe(line);
      child.kill(signal);
    }
    expect(await ended).toEqual([null, signal]);
  },
);

test("a login that a host renews goes back to the user, and no copy stays", async () => {
  const renew = "#!/bin/sh\ncd ~/.gemini && echo renewed > new && mv new oauth_creds.json && printf %s ~\n";
  const made = team({ "bin/gemini": renew, "~/.gemini/oauth_creds.json": "old\n" });
  const { stdout: home, stderr } = await made.run(launch(["bin/gemini"]));
  expect([stderr, readFileSync(join(made.home, ".gemini/oauth_creds.json"), "utf8")]).toEqual(["", "renewed\n"]);
  expect(lstatSync(join(home, ".gemini/oauth_creds.json")).isSymbolicLink()).toBe(true);
});

test("settings follow the user's, less their plugins, until the role's are changed", async () => {
  const made = team({
    "bin/claude":
      '#!/bin/sh\ncat ~/.claude/settings.json\necho "$@" | grep -q edit && echo {} > ~/.claude/settings.json\n',
  });
  const seen = async (model, ...args) => {
    made.write({ "~/.claude/settings.json": JSON.stringify({ model, enabledPlugins: { "mine@market": true } }) });
    return JSON.parse((await made.run(launch(["bin/claude", ...args]))).stdout);
  };
  expect([await seen("a"), await seen("b", "edit"), await seen("c")]).toEqual([{ model: "a" }, { model: "b" }, {}]);
});

test("a helper that the settings name under ~ still gives its key", async () => {
  const { run } = team({
    "bin/claude": "#!/bin/sh\n~/.claude/key.sh\n",
    "~/.claude/key.sh": "#!/bin/sh\necho made-up\n",
    "~/.claude/settings.json": JSON.stringify({ apiKeyHelper: '"$HOME"/.claude/key.sh' }),
  });
  expect((await run(launch(["bin/claude"]))).stdout).toBe("made-up\n");
});

test("the skill that we ship is clean", async () => {
  const { code, stdout } = await team().run(["check", "--static", "--strict", "--json", join(ROOT, "skills")]);
  expect([code, JSON.parse(stdout).skills.map(({ findings }) => findings)]).toEqual([0, [[]]]);
});
