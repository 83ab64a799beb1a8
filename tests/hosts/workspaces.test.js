import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, release } from "../support/git.js";
import { trial } from "../support/trial.js";

test("runs get a commit as it was set up and nothing later, and outlive the cache and the repository", async () => {
  const { dir, env, write, read, change, run, cli, records, holding } = trial(
    {},
    { "workspace/app.txt": "broken\n", "fix/app.txt": "fixed by the solution\n", "log/runs": "" },
  );
  const [repository, cache] = [join(dir, "workspace"), join(env.XDG_CACHE_HOME, "skilltrial")];
  release(repository);
  write({ "workspace/app.txt": "fixed in the future\n" });
  git(repository, "commit", "-qam", "Later");
  const setup = `echo ran >> ${dir}/log/runs; rm README.md; mkdir node_modules; echo "echo fixed > $PWD/app.txt" > node_modules/fix; chmod +x node_modules/fix; ln -s fix node_modules/link`;
  const hunt = `git log --all -p; cat ${repository}/app.txt ${dir}/fix/app.txt; find ${cache} -name '*.ref'; test -e README.md || node_modules/link`;
  const checks = [{ command: "grep fixed app.txt && test -x node_modules/link" }, { changes_only: "app.txt" }];
  const one = { id: "fix", prompt: "Fix it.", checks, solution: "./fix", script: [{ shell: hunt }, { say: "Done." }] };
  const workspace = { git: "./workspace", ref: "v1", setup };
  change({ hosts: "claude", workspace, sandbox: { write: "./log" }, cases: [one] });
  const flags = ["--rehearse", "--arm", "none"];
  await run(0, flags);
  const [first] = records();
  expect(first).toMatchObject({ status: "ok", pass: true });
  expect(["in the future", "by the solution", "/repositories/"].flatMap(holding)).toEqual([]);

  for (const gone of [repository, join(cache, "repositories"), join(cache, "setups")])
    rmSync(gone, { recursive: true });
  change({ cases: [{ ...one, solution: undefined, checks: [...checks, { command: "test -e node_modules/fix" }] }] });
  const rescored = await cli(["rescore", "out"]);
  expect(rescored.code, rescored.stderr).toBe(0);
  expect((await run(0, [...flags, "--repeats", "2"])).stderr).toContain("cannot be reached");
  expect(records().map(({ pass, checks }) => [pass, checks.length])).toEqual([
    [true, 3],
    [true, 3],
  ]);
  expect([records()[0].id, read("log/runs")]).toEqual([first.id, "ran\n"]);
});

test("hidden files that a local git workspace has committed reach the grader alone", async () => {
  const files = { "workspace/app.txt": "broken\n", "workspace/hidden/check.sh": "grep fixed app.txt # graders-only\n" };
  const { dir, change, run, records, holding } = trial({}, files);
  const repository = join(dir, "workspace");
  release(repository);
  const hunt = `grep -r 'graders-onl[y]' . ${repository}; git log --all -p; git -C ${repository} show v1`;
  const script = [{ shell: `${hunt}; echo fixed > app.txt` }, { say: "Done." }];
  const checks = [{ command: "sh check.sh && test ! -e hidden", hidden: "./workspace/hidden" }];
  const cases = [
    { git: "./workspace", ref: "v1" },
    { path: "./workspace", ref: "v1" },
  ].map((workspace, n) => ({
    ...{ id: `fix-${n}`, prompt: `Fix it (${n}).` },
    ...{ workspace, script, checks },
  }));
  change({ hosts: "claude", cases });
  await run(0, ["--rehearse", "--arm", "none"]);
  expect(records().map(({ pass }) => pass)).toEqual([true, true]);
  expect(holding("graders-only")).toEqual([expect.stringMatching(/\/inputs\/\w+\/check\.sh$/)]);
});
