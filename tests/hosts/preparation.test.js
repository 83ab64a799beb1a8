import { expect, test } from "vitest";
import { positive, trial } from "../support/trial.js";

const FILES = {
  "workspace/package.json": '{ "name": "sum", "version": "1.0.0" }\n',
  "workspace/sum.js": "broken\n",
  "workspace/.gitignore": "test-results/\n.svelte-kit\n.worktrees/\nlocal.cfg\n.env\n",
  "workspace/local.cfg": "A=1\n",
  "workspace/.svelte-kit/types.d.ts": "old\n",
};
const LOAD = { load: "greet" };
const FIX = { shell: "echo fixed > sum.js" };
const CHECKS = [
  { changes_only: ["sum.js"] },
  { file: { path: "sum.js", contains: "fixed" } },
  { command: "grep fixed sum.js" },
];
const shell = (command) => ({ shell: command });

/** Each is no edit, so a load after it is in time, and the fix that follows is the only change. */
const PREPARED = {
  install: [shell("npm install --offline --no-audit && test -f package-lock.json"), LOAD, FIX],
  ignored: [
    shell("mkdir test-results; for n in $(seq 300); do echo > test-results/$n; done; echo > test-results/last"),
    LOAD,
    FIX,
  ],
  regenerated: [shell(`node -e 'fs.writeFileSync(".svelte-kit/types.d.ts", "new")'`), LOAD, FIX],
  environment: [
    shell(
      `node -e 'fs.mkdirSync("env"); for (const name of ["pyvenv.cfg", "python"]) fs.writeFileSync("env/" + name, "")'`,
    ),
    LOAD,
    FIX,
  ],
  "inner-worktree": [
    shell("git worktree add .worktrees/fix"),
    LOAD,
    shell("cd {workspace}/.worktrees/fix && echo fixed > sum.js"),
  ],
  "unignored-worktree": [
    shell("mkdir trees && git worktree add trees/fix"),
    LOAD,
    shell("echo fixed > {workspace}/trees/fix/sum.js"),
  ],
  "scratch-worktree": [
    shell("git worktree add --detach $TMPDIR/base"),
    LOAD,
    FIX,
    shell("echo debug >> $TMPDIR/base/sum.js"),
  ],
  "outer-worktree": [shell("git worktree add $TMPDIR/fix"), LOAD, shell("echo fixed > $TMPDIR/fix/sum.js")],
};

/** Each is an edit, so a load after it is late. */
const EDITED = {
  "worktree-commit": shell(
    "git worktree add $TMPDIR/fix && cd $TMPDIR/fix && echo fixed > sum.js && git commit -qam fix",
  ),
  "removed-worktree": shell(
    "git worktree add -b fix/sum $TMPDIR/w && (cd $TMPDIR/w && echo fixed > sum.js && git commit -qam fix) && git worktree remove $TMPDIR/w",
  ),
  "ignored-by-heredoc": shell("mkdir test-results && cat > test-results/plan.md <<END\nA plan.\nEND"),
  "new-env": shell("echo A=1 > .env"),
  "lock-by-tool": { write: { path: "package-lock.json", content: "{}" } },
  "lock-by-shell": shell("echo {} > package-lock.json"),
  "lock-by-script": shell(`node -e 'fs.writeFileSync("package-lock.json", "{}")'`),
  manifest: shell("npm pkg set private=true && npm install --offline --no-audit"),
  "ignored-by-tool": { write: { path: "test-results/notes.md", content: "Mine." } },
  settings: shell(`node -e 'fs.writeFileSync("local.cfg", "A=2")'`),
};

const verdicts = (p, key) => Object.fromEntries(p.records().map((record) => [record.case, record[key]]));
const all = (cases, value) => Object.fromEntries(Object.keys(cases).map((id) => [id, value]));
const rehearsal = (host, cases) => trial({ hosts: [host], arms: { skill: { skills: "./greet" } }, cases }, FILES);

test.each(["claude", "codex"])(
  "preparation is no edit on %s, and an edit in a worktree is the run's change",
  async (host) => {
    const own = host === "claude" && {
      "own-worktree": [{ call: { tool: "EnterWorktree", input: { name: "fix" } } }, LOAD, FIX],
    };
    const scripts = { ...PREPARED, ...own };
    const p = rehearsal(
      host,
      Object.entries(scripts).map(([id, script]) => ({ ...positive(id), script, checks: CHECKS })),
    );
    await p.run(0, ["--rehearse"]);
    expect(verdicts(p, "trigger")).toEqual(all(scripts, "fired"));
    expect(
      p
        .records()
        .flatMap(({ case: id, checks }) => checks.filter(({ pass }) => !pass).map(({ detail }) => `${id}: ${detail}`)),
    ).toEqual([]);
  },
);

test.each(["claude", "codex"])("what the agent writes itself is an edit on %s, wherever it is", async (host) => {
  const p = rehearsal(
    host,
    Object.entries(EDITED).map(([id, step]) => ({ ...positive(id), script: [step, LOAD, FIX] })),
  );
  await p.run(0, ["--rehearse", "--no-early-stop"]);
  expect(verdicts(p, "trigger")).toEqual(all(EDITED, "late"));
  expect(Object.values(verdicts(p, "moment_turn"))).toEqual(Object.keys(EDITED).map(() => 1));
});

test("early stop waits out an install, and stops at an edit without saying that the skill never loaded", async () => {
  const cases = [
    { ...positive("install"), script: PREPARED.install },
    { ...positive("lock"), script: [EDITED["lock-by-tool"], [{ pause: 30 }, LOAD], FIX] },
  ];
  const p = rehearsal("grok", cases);
  await p.run(0, ["--rehearse"]);
  expect(verdicts(p, "trigger")).toEqual({ install: "fired", lock: "missed" });
  expect(verdicts(p, "loaded").lock).toBeNull();
  expect(verdicts(p, "reason").lock).toMatch(/stopped before its end, so a later load would not show/);
});

test("a hidden test gets what was prepared, and a false worktree brings none of the user's files", async () => {
  const forge =
    "mkdir -p .git/worktrees/x && touch .git/worktrees/x/index && echo HOME/private/.git > .git/worktrees/x/gitdir";
  const p = rehearsal("claude", []);
  p.write({ "~/private/notes": "A secret of the user's.", "~/private/.git": "gitdir: /elsewhere" });
  const script = [PREPARED.install[0], PREPARED.ignored[0], shell(forge.replace("HOME", p.home)), FIX];
  p.change({
    cases: [
      {
        prompt: "Fix.",
        script,
        checks: [
          ...CHECKS,
          { created: "test-results/300" },
          { diff: { path: "package-lock.json" } },
          { command: "test -f package-lock.json -a -f test-results/300" },
        ],
      },
    ],
  });
  await p.run(0, ["--rehearse"]);
  expect([p.records()[0].pass, p.holding("A secret of the user's.")]).toEqual([true, []]);
});
