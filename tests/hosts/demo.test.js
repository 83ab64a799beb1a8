// The demo's script, on two of its cases. tests/cli/demo.test.js tries the other cases with no host.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, inject, test } from "vitest";
import { PATH, project, ROOT, skillFile } from "../support/project.js";

const exec = promisify(execFile);

test("the demo is a rehearsal, and ends on commands that work with no global install", async () => {
  const { dir, home, read, records } = project({ "greet/SKILL.md": skillFile() });
  const env = { PATH, HOME: home, XDG_CACHE_HOME: inject("cache") };
  const args = [join(ROOT, "scripts/demo.js"), "--case", "refund,weight", "--out", join(dir, "Jo's results")];
  const { stdout, stderr } = await exec(process.execPath, args, { cwd: dir, env });

  expect(stdout.trim()).toMatch(/^REHEARSAL/);
  expect(stdout).toMatch(/Next steps.*skilltrial show .*results' refund\.skill\.claude\.1\n.*--details\n$/s);
  const failed = ({ checks }) => checks.filter(({ pass }) => !pass).map(({ name }) => name);
  const runs = records("Jo's results").map((run) => [`${run.arm} ${run.case}`, [run.trigger, ...failed(run)]]);
  expect(Object.fromEntries(runs)).toEqual({
    "none refund": ["missed", "hidden-test"],
    "skill refund": ["fired", "hidden-test"],
    "skill weight": ["clean"],
  });
  expect(stderr).toContain('why the case "refund" failed');

  const [, page] = /On a Mac: +open (.+)\n +On Linux: +xdg-open \1\n/.exec(stderr);
  expect((await exec("sh", ["-c", `head -c 15 ${page}`], { cwd: dir, env })).stdout).toMatch(/^<!doctype html>/i);

  const [definition] = /skilltrial\(\) .+/.exec(stderr);
  await exec("sh", ["-c", `${definition}\nskilltrial init`], { cwd: join(dir, "greet"), env });
  expect(read("greet/trial.yaml")).toContain("should_trigger");
});
