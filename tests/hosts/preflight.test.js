import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { provider } from "../support/provider.js";
import { negative, positive, realHost, trial, until } from "../support/trial.js";

const BASELINE = { arms: { none: {}, skill: { skills: ["./greet"] } } };
const MANY = Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`workspace/many/${n}`, `${n}\n`]));
const HIDDEN = { "greet/SKILL.md": skillFile("greet", "disable-model-invocation: true\n") };

test.each([
  [
    "claude",
    "a leak from the workspace",
    BASELINE,
    { "workspace/.claude/skills/greet/SKILL.md": skillFile() },
    /leaks/,
  ],
  [
    "claude",
    "a leak through a link in a large workspace",
    BASELINE,
    { ...MANY, "workspace/.claude/skills/greet/SKILL.md": "-> ../../../greet.txt", "workspace/greet.txt": skillFile() },
    /leaks/,
  ],
  ["codex", "a leak from the workspace", BASELINE, { "workspace/.agents/skills/greet/SKILL.md": skillFile() }, /leaks/],
  [
    "claude",
    "a leak from the home",
    { ...BASELINE, home: "own" },
    { "~/.claude/skills/greet/SKILL.md": skillFile() },
    /leaks/,
  ],
  [
    "codex",
    "a leak from the home",
    { ...BASELINE, home: "own" },
    { "~/.agents/skills/greet/SKILL.md": skillFile() },
    /leaks/,
  ],
  [
    "codex",
    "instructions that do not arrive",
    {
      arms: {
        told: { skills: ["./greet"], instructions: "Be brief.", settings: { codex: { project_doc_max_bytes: 4 } } },
      },
    },
    {},
    /instructions are not whole/,
  ],
  ["claude", "an unlisted skill", {}, { "greet/SKILL.md": skillFile("greet", "paths: '*.rs'\n") }, /not listed/],
  ["claude", "a hidden skill that no prompt calls", { cases: [positive("one")] }, HIDDEN, /hidden from the model/],
  ["claude", "a hidden skill with only negative cases", {}, HIDDEN, /every negative case would be clean/],
  [
    "codex",
    "a copy in another host's folder",
    BASELINE,
    { "workspace/.claude/skills/greet/SKILL.md": skillFile() },
    /leaks/,
  ],
  [
    "claude",
    "a prompt that is a command",
    { cases: [{ prompt: "/status is down." }] },
    {},
    /begins with \/status.*never reaches/,
  ],
  [
    "claude",
    "a skill that is not installed, with only negative cases",
    { arms: { a: { skills: "./greet", install: "none" } } },
    {},
    /never shown/,
  ],
  [
    "claude",
    "an arm's hooks that are off",
    { arms: { one: { skills: ["./greet"], hooks: { PreToolUse: [{ hooks: [{ command: "true" }] }] } } } },
    { "workspace/.claude/settings.json": '{"disableAllHooks":true}' },
    /hook/,
  ],
  [
    "claude",
    "a skill tool that is denied",
    {},
    { "workspace/.claude/settings.json": '{"permissions":{"deny":["Skill(greet)"]}}' },
    /refused|not listed/,
  ],
])("%s: %s is exit 3, with no request to the provider", async (host, _, settings, files, cause) => {
  const model = await provider();
  const p = trial({ hosts: [model.entry(host)], ...settings }, files);
  const { stderr } = await p.run(3);
  expect(stderr).toContain("Preflight failed");
  expect(stderr).toMatch(cause);
  expect(model.requests).toEqual([]);
  expect(p.records()).toEqual([]);
});

test("a large workspace is proved and scored like a small one", async () => {
  const model = await provider(() => [[{ shell: "echo changed > many/7" }]]);
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "sh scripts/allow.sh || exit 2" }] }] };
  const checks = [{ command: 'test "$(git status --short)" = " M many/7"' }, { changes_only: ["many/7"] }];
  const p = trial(
    { hosts: [model.entry("claude")], arms: { skill: { skills: ["./greet"] } }, cases: [{ prompt: "Edit.", checks }] },
    { ...MANY, "workspace/.claude/settings.json": JSON.stringify({ hooks }), "workspace/scripts/allow.sh": "true\n" },
  );
  await p.run(0);
  expect(p.records()).toMatchObject([{ pass: true }]);
  await until(() => readdirSync(p.tmp).length === 0);
});

test("the user's own copy of the skill never stands in for the arm's", async () => {
  const model = await provider();
  const theirs = "---\nname: greet\ndescription: An older copy.\n---\nOther words altogether.\n";
  const files = { "~/.claude/skills/greet/SKILL.md": theirs, "~/.codex/skills/greet/SKILL.md": theirs };
  const p = trial({ hosts: [model.entry("claude"), model.entry("codex")], home: "own" }, files);
  const { stderr } = await p.run(3);
  for (const host of ["claude", "codex"]) expect(stderr).toContain(`${host}, arm "skill": "greet" is listed twice`);
  expect(model.requests).toEqual([]);
});

test("a sandbox that leaks for real runs is caught by the probe file", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  // It passes the quick probe at the start, and opens the cache folder to a host.
  const cache = join(p.home, ".cache/skilltrial");
  const opening = `for word; do shift; [ "$word" = --remount-ro ] && [ -z "$opened" ] && opened=1 && set -- "$@" --ro-bind-try ${cache} ${cache}; set -- "$@" "$word"; done`;
  const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
  p.program("bwrap", `case "$*" in *stream-json*) ${opening};; esac\nexec ${real} "$@"`);
  const { stderr } = await p.run(3, [], { env: { XDG_CACHE_HOME: "" } });
  expect(stderr).toContain("a file outside the sandbox could be read");
  expect(model.requests).toEqual([]);
});

test("a hidden skill is fine where the cases call it by name, and other skills are recorded", async () => {
  const model = await provider();
  const cases = [{ prompt: "/greet the team", should_trigger: true }];
  const files = { ...HIDDEN, "workspace/.claude/skills/other/SKILL.md": skillFile("other") };
  const p = trial({ hosts: [model.entry("claude")], cases }, files);
  await p.run(0);
  expect(p.records()[0].trigger).toBe("fired");
  expect(JSON.parse(p.read("out/trial.json")).listings[0].others).toContain("other");
});

test.each([
  ["read-only", "disallowed-tools: Edit Write\n", "Audit."],
  ["with no shell", "disallowed-tools: Bash Edit Write\n", "Audit."],
  ["read-only and hidden", "disallowed-tools: Bash Edit Write\ndisable-model-invocation: true\n", "/greet now"],
])("a skill that is %s can be tried", async (_, frontmatter, prompt) => {
  const cases = [{ id: "yes", prompt, should_trigger: true }, negative("no")];
  const p = trial({ hosts: ["claude"], cases }, { "greet/SKILL.md": skillFile("greet", frontmatter) });
  await p.run(0, ["--rehearse"]);
  expect(
    p
      .records()
      .map(({ trigger }) => trigger)
      .sort(),
  ).toEqual(["clean", "fired"]);
});

test("a skill whose text the workspace holds too can be tried, and reading the workspace's copy is no load", async () => {
  const cases = [positive("own"), { ...negative("copy"), script: [{ shell: "cat CONTRIBUTING.md" }] }];
  const p = trial({ hosts: ["codex", "grok"], cases }, { "workspace/CONTRIBUTING.md": skillFile() });
  await p.run(0, ["--rehearse"]);
  const verdicts = p.records().map((record) => `${record.case} ${record.trigger}`);
  expect(verdicts.sort()).toEqual(["copy clean", "copy clean", "own fired", "own fired"]);
});

test("a prompt that begins with a path reaches the model, and is tried", async () => {
  const p = trial({ hosts: ["claude", "codex"], cases: [{ prompt: "/api/orders is slow.", should_trigger: false }] });
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([{ trigger: "clean" }, { trigger: "clean" }]);
});

test("it is cached in the user's cache folder, by host version and arm content", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  const plays = async (...flags) =>
    (await p.run(0, flags, { env: { XDG_CACHE_HOME: "" } })).stderr.includes("Preflight");
  expect(await plays()).toBe(true);
  expect(readdirSync(join(p.home, ".cache/skilltrial/preflight"))).toHaveLength(1);
  expect(await plays("--out", "other", "--repeats", "2", "--no-early-stop")).toBe(false);
  // A hook adds one play, and the arm's other proofs stand.
  p.change({ arms: { skill: { skills: ["./greet"], hooks: { PreToolUse: [{ hooks: [{ command: "true" }] }] } } } });
  expect(await plays()).toBe(true);
  expect(readdirSync(join(p.home, ".cache/skilltrial/preflight"))).toHaveLength(2);
  p.change({ arms: undefined });
  p.write({ "greet/SKILL.md": `${skillFile()}One more rule.\n` });
  expect(await plays()).toBe(true);
  p.program("claude", `[ "$1" = --version ] && echo 9.9.9 || exec '${realHost("claude")}' "$@"`);
  expect(await plays("--repeats", "2")).toBe(true);
});
