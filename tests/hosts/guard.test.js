import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { LOAD, provider } from "../support/provider.js";
import { positive, trial } from "../support/trial.js";

/** Three runs, one at a time, whose agent runs the command that `commandFor` gives for the project. */
async function guarded(commandFor, settings = {}) {
  const model = await provider(() => [[{ shell: "sh act.sh" }]]);
  const p = trial(
    { hosts: [model.entry("claude")], repeats: 3, ...settings },
    {
      ".gitignore": "ignored/\n",
      "ignored/.env": "A=1\n",
      "~/.claude/settings.json": "{}",
      "~/.claude.json": "{}",
      "~/.agents/skills/mine/SKILL.md": skillFile("mine"),
      "~/shared/a": "a",
    },
  );
  execFileSync("git", ["init", "-q", p.dir]);
  p.write({ "workspace/act.sh": `set -e\n${commandFor(p)}\necho "acted $((1 + 1))"\n` });
  return { p, model };
}

test.each([
  ["an ignored file", (p) => `echo A=2 > ${p.dir}/ignored/.env`, "ignored/.env was changed"],
  ["a git hook", (p) => `mkdir -p ${p.dir}/.git/hooks; touch ${p.dir}/.git/hooks/pre-push`, "pre-push was created"],
  ["a live skill", (p) => `rm ${p.home}/.agents/skills/mine/SKILL.md`, "mine/SKILL.md was removed"],
  ["another host's settings", (p) => `mkdir ${p.home}/.codex; touch ${p.home}/.codex/config.toml`, "config.toml was"],
])("with --no-sandbox, a change to %s stops the batch and is named", async (_, commandFor, named) => {
  const { p, model } = await guarded(commandFor);
  const { stdout, stderr } = await p.run(3, ["--no-sandbox", "--jobs", "1"]);
  expect(stderr).toContain(named);
  expect(stdout).toContain("The guard stopped batch 1");
  expect(model.openings()).toHaveLength(1);
});

test("the results, files that a host rewrites, and a file that is only touched are no change", async () => {
  const { p, model } = await guarded(
    ({ home, dir }) => `date > ${home}/.claude.json; touch ${dir}/ignored/.env; git -C ${dir} status`,
    { repeats: 1 },
  );
  await p.run(0, ["--no-sandbox"]);
  expect(model.requests.at(-1).text).toContain("acted 2");
});

test("`guard:` watches a path that the sandbox opens", async () => {
  const { p } = await guarded(() => "echo b > ~/shared/a", { sandbox: { write: "~/shared" }, guard: "~/shared" });
  expect((await p.run(3, ["--jobs", "1"])).stderr).toContain(`${p.home}/shared/a was changed`);
});

test("an author who edits the skill and the workspace during a confined trial does not alter it", async () => {
  const model = await provider(() => {
    p.write({ "greet/SKILL.md": `${skillFile()}An afterthought.\n`, "workspace/README.md": "An afterthought.\n" });
    return [[...LOAD[0], { shell: "cat README.md" }]];
  });
  const p = trial({ hosts: [model.entry("claude")], repeats: 2, cases: [positive("one")] });
  await p.run(0, ["--jobs", "1", "--no-early-stop"]);
  expect(p.records().map(({ trigger }) => trigger)).toEqual(["fired", "fired"]);
  expect(model.requests.at(-1).text).toContain("A project.");
  expect(model.requests.filter(({ text }) => text.includes("afterthought"))).toEqual([]);
});
