import { execFileSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { planTrial } from "../../src/index.ts";
import { git, release } from "../support/git.js";
import { PATH, project, skillFile } from "../support/project.js";

const FIXED = { file: { path: "app.txt", contains: "fixed" } };

/** A project with a repository at `app`, and a folder `log` that a setup may write. */
function withRepository(files = {}) {
  const made = project({ "greet/SKILL.md": skillFile(), "app/app.txt": "broken\n", "log/runs": "", ...files });
  const app = join(made.dir, "app");
  release(app);
  git(app, "branch", "-M", "main");
  const trial = (workspace, more = {}) => {
    const cases = [{ id: "fix", prompt: "Fix it.", checks: [FIXED] }];
    made.write({
      "trial.yaml": JSON.stringify({ skill: "./greet", workspace, sandbox: { write: "./log" }, cases, ...more }),
    });
  };
  const plan = () => planTrial(join(made.dir, "trial.yaml"), { env: { PATH, HOME: made.home } });
  const commit = (text) => {
    made.write({ "app/app.txt": text });
    git(app, "commit", "-qam", "Later");
  };
  return { ...made, app, trial, plan, commit, count: `echo ran >> ${made.dir}/log/runs` };
}

const filesOf = ({ sources, trial }) =>
  Object.fromEntries(
    sources
      .get(trial.cases[0].workspace[0])
      .entries.filter(({ kind }) => kind === "file")
      .map(({ path, read }) => [path, read().toString()]),
  );

test("every way to name a commit gives that commit, and no later one", () => {
  const { app, trial, plan, commit } = withRepository();
  const first = git(app, "rev-parse", "HEAD").trim();
  git(app, "tag", "-am", "Annotated", "v2");
  commit("later\n");
  const workspaces = [
    ...["v1", "v2", first, first.slice(0, 8), "main~1"].map((ref) => ({ git: "./app", ref })),
    { git: `file://${app}`, ref: "v1" },
    { path: "./app", ref: "v1" },
  ];
  for (const workspace of workspaces) {
    trial(workspace);
    const planned = plan();
    expect([filesOf(planned), planned.trial.cases[0].origin.commit]).toEqual([{ "app.txt": "broken\n" }, first]);
  }
});

test("a branch that moves changes the runs, and one that cannot be reached is said to be the last fetched", async () => {
  const { app, trial, plan, commit, run } = withRepository();
  trial({ git: "./app", ref: "main" });
  const before = plan().cells[0].key;
  commit("later\n");
  const after = plan().cells[0].key;
  expect(after).not.toBe(before);
  renameSync(app, `${app}-gone`);
  expect(plan().cells[0].key).toBe(after);
  expect(await run(["plan"])).toMatchObject({ code: 0, stderr: expect.stringContaining("the last commit fetched") });
});

test("a remote's tag is asked for once, its login is in no message, and the trial's own secrets stay out of it", async () => {
  const { dir, app, trial, write, run, plan, home } = withRepository({ "app/hidden/t.sh": "true\n" });
  const url = "https://me:sesame-1234@example.invalid/app.git";
  write({ "~/.gitconfig": `[url "${app}"]\ninsteadOf = ${url}\n[protocol "https"]\nallow = never\n` });
  trial({ git: url, ref: "v1", setup: `pip install git+${url}` });
  expect(JSON.stringify(plan().trial)).not.toContain("sesame");
  write({ "~/.gitconfig": '[protocol "https"]\nallow = never\n' });
  expect(await run(["plan"])).toMatchObject({ code: 0, stderr: "" });
  expect(() => execFileSync("grep", ["-r", "sesame", home])).toThrow();

  git(app, "remote", "add", "origin", "git@example.invalid:app");
  const cases = [{ prompt: "Fix it.", checks: { command: "sh t.sh", hidden: "./hidden" } }];
  write({ "app/trial.yaml": JSON.stringify({ skill: "../greet", workspace: { git: url, ref: "v1" }, cases }) });
  expect(filesOf(planTrial(join(dir, "app/trial.yaml"), { env: { PATH, HOME: home } }))).toEqual({
    "app.txt": "broken\n",
  });

  for (const workspace of [{ git: url, ref: "main" }, url]) {
    trial(workspace);
    const { code, stdout, stderr } = await run(["plan", "--json"]);
    expect([code, stdout + stderr]).toEqual([2, expect.not.stringContaining("sesame")]);
  }
});

test.each([{ git: "." }, { path: ".", ref: "HEAD" }, "."])(
  "%j holds no trial file, hidden test or solution",
  (workspace) => {
    const checks = [{ command: "sh t.sh", hidden: "./hidden/{case}" }];
    const defaults = { checks, solution: "./solutions/{case}" };
    const { dir, home } = project({
      "../greet/SKILL.md": skillFile(),
      "app.txt": "broken\n",
      "hidden/fix/deep/t.sh": "true\n",
      "solutions/fix/app.txt": "fixed\n",
      "trial.yaml": JSON.stringify({ skill: "../greet", workspace, defaults, cases: [{ id: "fix", prompt: "Fix." }] }),
    });
    release(dir);
    expect(filesOf(planTrial(join(dir, "trial.yaml"), { env: { PATH, HOME: home } }))).toEqual({
      "app.txt": "broken\n",
    });
  },
);

test("mistakes in a workspace are told with their next step", async () => {
  const { trial, run } = withRepository();
  const wrong = [
    { git: "./app", ref: "nope" },
    { git: "./absent" },
    { git: "./greet" },
    { setup: "true" },
    { git: "./app", path: "sub" },
  ];
  trial(undefined, { cases: wrong.map((workspace) => ({ prompt: "Fix it.", workspace })) });
  const { code, stderr } = await run(["plan"]);
  expect(code).toBe(2);
  for (const part of [
    'no branch, tag or commit "nope"',
    "Check the path",
    "root of a repository",
    'needs "git"',
    "no folder sub",
  ])
    expect(stderr).toContain(part);
});

test("submodules and LFS files are said to be missing", async () => {
  const { app, trial, run } = withRepository({ "app/big.bin": "version https://git-lfs.github.com/spec/v1\n" });
  git(app, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor/lib`);
  git(app, "commit", "-qm", "Add a submodule");
  trial({ git: "./app" });
  expect((await run(["plan"])).stderr).toMatch(/submodules.*vendor\/lib.*\n.*LFS.*big\.bin/);
});

const INSTALL = `mkdir -p .venv/bin && printf '#!/bin/sh\\ngrep fixed "%s/app.txt"\\n' "$PWD" > .venv/bin/real && chmod +x .venv/bin/real && ln -s "$PWD/.venv/bin/real" .venv/bin/check`;
const INSTALLED = {
  id: "fix",
  prompt: "Fix it.",
  checks: { command: ".venv/bin/check" },
  solution: { "app.txt": "fixed\n" },
};

test.each([[[]], [["--no-sandbox"]]])(
  "setup runs once for two processes, and its absolute paths work %j",
  async (flags) => {
    const { trial, run, read, count } = withRepository();
    trial({ git: "./app", setup: `${count}; sleep 1; ${INSTALL}` }, { cases: [INSTALLED] });
    expect([(await run(["plan"])).code, read("log/runs")]).toEqual([0, ""]);
    for (const { code, stdout, stderr } of await Promise.all([1, 2].map(() => run(["plan", "--validate", ...flags]))))
      expect(code, stdout + stderr).toBe(0);
    expect(read("log/runs")).toBe("ran\n");
  },
);

test("Maven is told the setup's home and JDK, and finds the user's mirrors there without their logins", async () => {
  const mirror = (url) => `<mirror><id>ours</id><url>${url}</url><mirrorOf>*</mirrorOf></mirror>`;
  const mirrors = ["http://a:sesame@127.0.0.1:1/", "http://127.0.0.1:2/"].map(mirror).join("");
  const { home, trial, run } = withRepository({
    "~/.m2/settings.xml": `<settings><password>sesame</password><!-- ${mirror("sesame")} -->${mirrors}</settings>`,
    "~/jdk/bin/java": "#!/bin/sh\nprintf '\\033[1mtheir own %s\\n' JDK\n",
  });
  trial({ git: "./app", setup: "echo $MAVEN_OPTS; $JAVA_HOME/bin/java; cat ~/.m2/settings.xml; false" });
  const { stderr } = await run(["plan", "--validate"], { JAVA_HOME: `${home}/jdk` });
  expect(stderr).toMatch(/ {2}-Duser.home=\/run\/agent\/home .*\n {2}their own JDK\n/);
  expect(stderr).toContain("<mirrors><mirror><id>central</id><url>http://127.0.0.1:2/</url>");
  expect(stderr).toContain("not given a mirror of ~/.m2/settings.xml");
  expect(stderr).not.toContain("sesame");
});

test("a setup gets registry settings, but no key and no source; its failure is shown and not cached", async () => {
  const { app, home, trial, run, read, count } = withRepository({
    "~/.npmrc": "registry=http://127.0.0.1:1/\n_authToken=sesame\n",
  });
  trial({
    git: "./app",
    setup: `${count}; env | grep -i 'sesame\\|registry'; cat ${app}/app.txt ${home}/.npmrc; exit 7`,
  });
  for (const _ of [1, 2]) {
    const { code, stderr } = await run(["plan", "--validate"], {
      MY_KEY: "sesame",
      PIP_INDEX_URL: "http://a:sesame@127.0.0.1:1/",
    });
    expect(code).toBe(3);
    expect(stderr).toMatch(
      /exit code 7:\n {2}\$ echo.*\n {2}npm_config_registry=http:\S+\n.*No such file.*\n.*No such file.*\nMend.*\n.*PIP_INDEX_URL/,
    );
  }
  expect(read("log/runs")).toBe("ran\nran\n");
  trial({ path: "./app", setup: "sleep 60", setup_timeout: 0.2 });
  expect(await run(["plan", "--validate"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("setup_timeout"),
  });
});

test.each([
  ["SIGINT", 130],
  ["SIGKILL", null],
])("a setup that %s ends is run again", async (signal, code) => {
  const { dir, root, trial, start, run, read, write, count } = withRepository({ "../tmp/kept": "" });
  trial({ git: "./app", setup: `${count}; [ -e ${dir}/log/go ] || sleep 60; ${INSTALL}` }, { cases: [INSTALLED] });
  const { child, done } = start(["plan", "--validate"], { TMPDIR: join(root, "tmp") });
  await vi.waitUntil(() => read("log/runs"), { timeout: 20_000 });
  child.kill(signal);
  expect((await done).code).toBe(code);
  await vi.waitUntil(() => readdirSync(join(root, "tmp")).length === 1, { timeout: 20_000 });
  write({ "log/go": "" });
  expect([(await run(["plan", "--validate"])).code, read("log/runs")]).toEqual([0, "ran\nran\n"]);
});
