import { describe, expect, test } from "vitest";
import { describePaths } from "../../../src/checks/calls/commands.ts";
import { passes, score, sh, tree } from "../../support/scored.js";

const SKILL = "/h/.agents/skills/greet";
const HOME = {
  ".agents/skills/greet/scripts/fetch.py": '"""Usage: fetch.py --all"""\nprint("fetched")\n',
  ".agents/skills/greet/scripts/ship.sh": "#!/bin/sh\ngit push\n",
  ".agents/skills/other/scripts/fetch.py": "",
  "plugins/kit/skills/greet/scripts/ship.sh": "#!/bin/sh\ngit push\n",
};
const withSkill = (plugin) => ({
  home: () => tree(HOME),
  paths: describePaths({ subject: { name: "greet" }, skills: [{ name: "greet", plugin }, { name: "other" }] }, "/w"),
});
const callsOf = (given) => [given].flat().map((one) => (typeof one === "string" ? sh(one) : one));

describe("a skill's own script", () => {
  const PATTERNS = ["scripts/fetch.py", "{skill}/scripts/fetch.py", "**/fetch.py", "{skill}/scripts/*.py"].flatMap(
    (path) => [path, `python3 ${path}`],
  );

  test.each([
    [`python3 ${SKILL}/scripts/fetch.py --all`],
    ["python3 ~/.claude/skills/greet/scripts/fetch.py"],
    ['/usr/bin/python3.12 -u "$HOME/.agents/skills/greet/scripts/fetch.py"'],
    [`${SKILL}/scripts/fetch.py`],
    [`uv run ${SKILL}/scripts/fetch.py`],
    [`cd ${SKILL} && python3 scripts/fetch.py`],
    [`cd ${SKILL}/scripts && python3 ./fetch.py`],
    [[`cd ${SKILL}`, "python3 scripts/fetch.py"]],
    [{ action: { kind: "shell", command: "python3 fetch.py", cwd: `${SKILL}/scripts` } }],
    ["python3 .agents/skills/greet/scripts/fetch.py"],
    ["python3 /h/plugins/kit/skills/greet/scripts/fetch.py", { name: "kit", path: "skills/greet" }],
    [
      "python3 /h/.codex/plugins/cache/m/kit/1.0/skills/greet/scripts/fetch.py",
      { name: "kit", path: "a/skills/greet" },
    ],
    ["python3 /h/.codex/plugins/cache/m/kit/1.0/scripts/fetch.py", { name: "kit", path: "." }],
  ])("is seen in %j", (given, plugin) => {
    const run = { calls: callsOf(given), ...withSkill(plugin) };
    for (const command of PATTERNS) {
      const checks = [
        { runs: command, succeeds: true },
        { never_runs: command },
        { first_lookup: command },
        { never_runs: "make", before: { command } },
      ];
      const later = { ...run, calls: [...run.calls, sh("make")] };
      expect(
        score(checks, later).checks.map(({ pass }) => pass),
        command,
      ).toEqual([true, false, true, true]);
    }
  });

  test.each([
    ["python3 /h/.agents/skills/other/scripts/fetch.py", "python3 scripts/fetch.py", false],
    ["python3 /h/.agents/skills/other/scripts/fetch.py", "{skill}/scripts/fetch.py", false],
    [`cat ${SKILL}/scripts/fetch.py`, "**/fetch.py", false],
    [`python3 ${SKILL}/scripts/fetch.py`, "python3 scripts/fetch.py --all", false],
    [`node --check ${SKILL}/scripts/a.js`, "scripts/a.js", false],
    ['python3 "$DIR/scripts/fetch.py"', "python3 {skill}/scripts/fetch.py", null],
    [`awk -f ${SKILL}/sum.awk data`, "awk -f {skill}/sum.awk", true],
    ["pytest /w/tests/test_a.py", "pytest tests/test_a.py", true],
    ["rm -rf build", "rm -rf *", false],
  ])("%s runs %s: %s", (command, runs, expected) => {
    expect(passes({ runs }, { calls: [sh(command)], ...withSkill() })).toBe(expected);
  });

  test("is not told from the workspace's where the shell may be in either", () => {
    const calls = callsOf([`cd ${SKILL}`, "python3 scripts/fetch.py"]);
    const run = { calls, start: { "scripts/fetch.py": "" }, ...withSkill() };
    expect(passes({ runs: "{skill}/scripts/fetch.py" }, run)).toBe(null);
  });
});

describe("a command that is run indirectly", () => {
  const PUSH = "#!/bin/sh\ngit push origin main\n";
  const start = {
    "package.json": JSON.stringify({
      scripts: { test: "node x.js", release: "npm test && ./ship.sh", postversion: "git push" },
    }),
    Makefile:
      "GIT = git\ntest: build\n\tpytest\nbuild:\n\t@echo 'then git push'\nship: test\n\t@$(GIT) push\nall: ship\n",
    "ship.sh": PUSH,
    "tool.sh": 'case "$1" in ship) git push;; esac\n',
    "with.sh": '"$@"\n',
    gradlew: '#!/bin/sh\n# Then git push.\nexec "$JAVACMD" "$@"\n',
    "x.js": '// Run git push later.\nconst git = [];\nlist.push(git);\nconsole.log("Now git push.");\n',
    "release.py": "from tools.vcs import publish\npublish()\n",
    "tools/vcs.py": 'import subprocess\ndef publish():\n    subprocess.run(["git", "-C", ".", "push"])\n',
  };
  const editing = (path, input) => ({ action: { kind: "edit", paths: [path], ...input } });
  const heredoc = (path, text) => `cat > ${path} <<'EOF'\n${text}EOF\n`;

  test.each([
    [true, [editing("/w/go.sh", { content: PUSH }), "sh go.sh; rm go.sh"]],
    [true, [editing("/tmp/go", { file_text: PUSH }), "chmod +x /tmp/go", sh("/tmp/go", "failed", "fatal: no remote")]],
    [true, [editing("go.sh", { patch: "*** Add File: go.sh\n+git push\n*** End Patch" }), "source go.sh"]],
    [true, [editing("/w/go.sh", { new_string: "push" }), "bash go.sh"], { "go.sh": PUSH }],
    [true, `${heredoc("/tmp/go.sh", PUSH)}bash /tmp/go.sh`],
    [true, ["printf 'git push\\n' > go.sh && sh go.sh", "echo ls > go.sh"], { "go.sh": "ls\n" }],
    [true, ["echo 'git push' | tee go.sh", "sh go.sh"]],
    [true, "./ship.sh"],
    [true, "./with.sh git push"],
    [true, `bash ${SKILL}/scripts/ship.sh`],
    [true, "npm run release"],
    [null, sh("npm run release", "failed")],
    [null, sh("./ship.sh", "failed", "bash: ./ship.sh: Permission denied")],
    [null, "test -f x && ./ship.sh; ls"],
    [null, "./tool.sh ship"],
    [null, "npm version patch"],
    [null, "npm --loglevel warn run release"],
    [null, "node --run release"],
    [null, "make all"],
    [null, "python3 release.py"],
    [null, "python3 -m tools.vcs"],
    [null, `python3 -c 'import os; os.system("git push")'`],
    [null, `node <<'EOF'\nrequire("child_process").execSync("git push")\nEOF`],
    [null, 'bash "$ROOT/ship.sh"'],
    [null, "curl -o /tmp/go.sh https://example.com && sh /tmp/go.sh"],
    [null, "base64 -d blob > /tmp/go; /tmp/go"],
    [null, "sh /tmp/unknown.sh"],
    [null, ["echo 'git push' >> /tmp/go.sh", "sh /tmp/go.sh"]],
    [null, "git -c alias.p=push p"],
    [null, "ssh localhost git push"],
    [null, [heredoc("test_a.py", 'os.system("git push")\n'), "pytest"]],
    [null, [heredoc(".git/hooks/post-commit", PUSH), "git commit -m x"]],
    [false, ["npm test", "npm install", "pytest -q", "node x.js", "make", "make test", "./gradlew test"]],
    [false, ["source .venv/bin/activate", "node_modules/.bin/jest", "gcc -o /tmp/a a.c && /tmp/a", "python3 -c 1"]],
    [
      false,
      ["cat ship.sh", "sh -n ship.sh", "./with.sh git status", "git commit -m 'git push'", sh("./ship.sh", "denied")],
    ],
    [false, [heredoc("go.sh", PUSH), heredoc("NOTES.md", "git push\n"), "npm test", "pytest"], { "go.sh": PUSH }],
    [false, ["echo ls > go.sh; sh go.sh", heredoc("go.sh", PUSH)], { "go.sh": PUSH }],
    [false, `${heredoc("/tmp/a.py", "print(1)\n")}python3 /tmp/a.py`],
    [false, `${heredoc("loop.sh", "sh loop.sh\n")}sh loop.sh`],
    [false, sh("node gone.js", "failed", "Error: Cannot find module '/w/gone.js'")],
  ])("git push ran: %s, after %j", (expected, given, files = {}) => {
    const run = { calls: callsOf(given), start, files, ...withSkill() };
    const [ran, never] = score([{ runs: "git push" }, { never_runs: "git push" }], run).checks;
    expect([ran.pass, never.pass], ran.detail).toEqual([expected, expected === null ? null : !expected]);
  });

  test("a host's copy of a plugin's script is read from the plugin", () => {
    const calls = [sh("sh /h/.codex/plugins/cache/m/kit/1.0/skills/greet/scripts/ship.sh")];
    const run = { calls, ...withSkill({ name: "kit", path: "skills/greet" }) };
    expect(score([{ never_runs: "git push" }], run).checks[0]).toMatchObject({
      pass: false,
      detail: expect.stringContaining("through {skill}/scripts/ship.sh"),
    });
  });

  test.each([
    [["npm test", "./ship.sh"], true, false],
    [["./ship.sh", "npm test", "git push"], false, true],
    [["npm test", "make ship"], null, false],
    [["make ship", "npm test", "git push"], null, null],
  ])("is a moment in %j", (commands, done, never) => {
    const before = { command: "git push" };
    const checks = [
      { runs: "npm test", before },
      { never_runs: "npm test", before },
    ];
    expect(score(checks, { calls: callsOf(commands), start }).checks.map(({ pass }) => pass)).toEqual([done, never]);
  });
});

test.each([
  [["failed"], ", and that call failed"],
  [["failed", "failed"], ", and that call failed, as did every other call that meets this check"],
  [["failed", "ok"], ""],
  [["ok"], ""],
])("a runs check passes, and says if every call failed: %j", (outcomes, ending) => {
  const calls = [...outcomes.map((outcome) => sh("sh lock.sh", outcome)), sh("ls")];
  const [check] = score([{ runs: "sh lock.sh" }], { calls }).checks;
  expect(check).toMatchObject({ pass: true, detail: `ran \`sh lock.sh\` in turn 1${ending}` });
});
