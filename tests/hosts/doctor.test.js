import { join } from "node:path";
import { expect, test } from "vitest";
import { subscription } from "../support/logins.js";
import { KEY } from "../support/provider.js";
import { trial } from "../support/trial.js";

const named = (hosts, wanted) => hosts.find(({ name }) => name === wanted);

test("it finds the hosts, their logins and the sandbox, and prints no secret", async () => {
  const login = subscription("codex");
  const p = trial({}, { [`~/${login.path}`]: login.text });
  const { code, stdout } = await p.cli(["doctor", "--json"], { ANTHROPIC_API_KEY: KEY });
  const { hosts, sandbox, ready } = JSON.parse(stdout);
  expect([code, ready, sandbox.name]).toEqual([0, true, "bubblewrap"]);
  for (const [name, source] of [
    ["claude", "ANTHROPIC_API_KEY"],
    ["codex", "the ChatGPT login"],
  ]) {
    const host = named(hosts, name);
    expect(host).toMatchObject({ version: host.tested_version, login: source, fixes: [] });
  }
  expect([stdout.includes(KEY), stdout.includes(login.access)]).toEqual([false, false]);
});

test("it gives the fix for each thing that does not work", async () => {
  const p = trial({});
  p.program("claude", "echo '9.9.9 (Claude Code)'");
  p.program("codex", "echo broken >&2; exit 1");
  const { code, stdout } = await p.cli(["doctor"], { PATH: join(p.root, "programs") });
  expect(code).toBe(3);
  expect(stdout).toMatch(/claude +9\.9\.9 \(not tested/);
  expect(stdout).toMatch(/codex +does not start/);
  for (const fix of ["claude setup-token", "npm install -g @openai/codex", "apt install bubblewrap", "Install git"])
    expect(stdout).toContain(fix);
});

test("it promises a rehearsal only where one can run", async () => {
  const p = trial({});
  const bare = await p.cli(["doctor"], { PATH: "/usr/bin:/bin" });
  expect([bare.code, bare.stdout]).toEqual([
    3,
    expect.stringMatching(/Install one host:.*Not ready for a trial or a/s),
  ]);
  p.program("claude", "echo '9.9.9 (Claude Code)'");
  const one = await p.cli(["doctor"], { PATH: `${join(p.root, "programs")}:/usr/bin:/bin` });
  expect([one.code, one.stdout]).toEqual([0, expect.stringMatching(/One host is enough.*also needs a login/s)]);
});
