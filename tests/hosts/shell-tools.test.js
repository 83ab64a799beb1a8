import { expect, test } from "vitest";
import { ROOT } from "../support/project.js";
import { provider } from "../support/provider.js";
import { HOSTS, machineWith, trial } from "../support/trial.js";

test("preflight names each of a here-document, mktemp and git that fails in the agent's shell", async () => {
  const model = await provider();
  const env = { SHELL: "/usr/bin/zsh", TMPPREFIX: "/usr/zsh", GIT_DIR: "/missing" };
  const p = trial({ hosts: [model.entry("claude")], arms: { skill: { skills: ["./greet"], env } } });
  p.program("mktemp", "echo 'mktemp: mkdtemp failed: Operation not permitted' >&2; exit 1");
  const { stderr } = await p.run(3);
  expect(stderr).toMatch(/a here-document fails in the agent's shell: .*temp file for here document/);
  expect(stderr).toMatch(/`mktemp -d` fails in the agent's shell: mktemp: mkdtemp failed/);
  expect(stderr).toMatch(/`git status` fails in the agent's shell: fatal: not a git repository/);
  expect(model.requests).toEqual([]);
});

test("a program that the arm replaces, or that the workspace's settings refuse, is no fault", async () => {
  const model = await provider();
  const stubs = { git: "exit 1" };
  const stubbed = trial({ hosts: [model.entry("codex")], stubs });
  const settings = JSON.stringify({ permissions: { deny: ["Bash(git:*)"] } });
  const refusing = trial({ hosts: [model.entry("claude")] }, { "workspace/.claude/settings.json": settings });
  await Promise.all([stubbed.run(0), refusing.run(0)]);
  expect(model.openings()).toHaveLength(2);
});

// As on a Mac, no path is remapped and /tmp is not the run's own.
test("with real paths and a read-only /tmp, zsh has here-documents, and the model is not told of the trial", async () => {
  const script = "zsh -c 'cat <<EOF\nhere-$((6 * 7))\nEOF'; pwd; env | grep -v ^PATH=";
  const model = await provider(() => [[{ shell: script }]]);
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)) });
  const inside = machineWith("--ro-bind", "/tmp", "/tmp", "--bind", p.root, p.root);
  await p.run(0, ["--no-sandbox"], { inside, env: { USER: "ann", XDG_CACHE_HOME: "" } });
  const answers = model.requests.filter(({ turn }) => turn === 1);
  expect(answers).toHaveLength(2);
  for (const { text } of answers) {
    for (const part of ["here-42", "USER=ann", `${p.tmp}/work-`]) expect(text).toContain(part);
    // The hosts are installed in this checkout, whatever that is called.
    expect(text.replaceAll(ROOT, "")).not.toMatch(/skilltrial/i);
  }
});
