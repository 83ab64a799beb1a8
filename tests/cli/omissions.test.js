import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { planTrial } from "../../src/index.ts";
import { git, release } from "../support/git.js";
import { PATH, project, skillFile } from "../support/project.js";

const CASES = [{ prompt: "Greet.", should_trigger: true }];

/** The files of the workspace and of the skill, as runs get them, and the notes. */
function snapshots(p, settings, file = "trial.yaml") {
  p.write({ [file]: JSON.stringify({ hosts: "claude", cases: CASES, ...settings }) });
  const { cells, sources } = planTrial(join(p.dir, file), { env: { PATH, HOME: p.home } });
  const paths = (hash) => sources.get(hash).entries.flatMap(({ kind, path }) => (kind === "folder" ? [] : path));
  const [{ job }] = cells;
  return { workspace: job.workspace.flatMap(paths), skill: paths(job.subject.input), notes: sources.notes.join("\n") };
}

function ownProject() {
  const p = project({
    "app.js": "",
    "skills/greet/SKILL.md": skillFile(),
    "skills/greet/pages/style.md": "Style.",
    "skills/other/SKILL.md": skillFile("other"),
    ".agents/skills/greet/SKILL.md": `${skillFile()}An older copy.\n`,
    "docs/renamed/SKILL.md": skillFile(),
  });
  mkdirSync(dirname(join(p.dir, ".claude/skills/greet")), { recursive: true });
  symlinkSync("../../skills/greet", join(p.dir, ".claude/skills/greet"));
  release(p.dir);
  return p;
}

test.each([
  ["a folder", "."],
  ["a ref", { path: ".", ref: "v1" }],
  ["a repository", { git: "." }],
])("a workspace that is %s is given without any copy of the skill, and with other skills", (_, workspace) => {
  const { workspace: files, skill, notes } = snapshots(ownProject(), { skill: "./skills/greet", workspace });
  expect(files).toEqual(["app.js", "skills/other/SKILL.md"]);
  expect(skill).toEqual(["SKILL.md", "pages/style.md"]);
  expect(notes).toMatch(/runs get it without .*skills\/greet/);
});

test("a plugin's skills are left out too, and a workspace that is the skill keeps its other files", () => {
  const plugin = project({ "app.js": "", "skills/greet/SKILL.md": skillFile(), ".claude-plugin/plugin.json": "{}" });
  const arms = { none: {}, plugin: { plugins: "." } };
  expect(snapshots(plugin, { arms, workspace: "." }).workspace).toEqual([".claude-plugin/plugin.json", "app.js"]);
  const whole = project({
    ...{ "SKILL.md": `${skillFile()}See forms.md and README.md, and run scripts/fill.py on app.js.\n` },
    ...{
      "references/style.md": "Style.",
      "forms.md": "See [more](docs/more.md).",
      "docs/more.md": "More.",
      "scripts/fill.py": "",
    },
    ...{ "README.md": "Read me.", "app.js": "", "docs/api.md": "An API.", "scripts/build.sh": "" },
  });
  expect(snapshots(whole, { skill: ".", workspace: "." }).workspace).toEqual([
    "README.md",
    "app.js",
    "docs/api.md",
    "scripts/build.sh",
  ]);
});

const SECRETS = {
  ".env": "A=1",
  ".env.local": "A=1",
  "api/.env": "A=1",
  "config/master.key": "0f",
  "local.json": '{ "apiKey": "made-up-value" }',
  "secrets/token": "x",
};
const KEPT = {
  ".env.example": "A=",
  ".gitignore": ".env*\n*.key\nlocal.json\nsecrets/\ndata/\nnode_modules\n",
  "data/rows.json": "[]",
  "fixtures/test.pem": "not ignored",
  "node_modules/a/.env": "A=1",
};
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

test.each([[false], [true]])("ignored secrets are left out and named, in a checkout (%s) or not", (isCheckout) => {
  const p = project({
    ...under("app", { ...SECRETS, ...KEPT }),
    ...under("greet", { "SKILL.md": skillFile(), ".env": "A=1", ".gitignore": ".env" }),
  });
  if (isCheckout) release(p.dir);
  const { workspace, skill, notes } = snapshots(p, { skill: "./greet", workspace: "./app" });
  expect([workspace, skill]).toEqual([Object.keys(KEPT), [".gitignore", "SKILL.md"]]);
  expect(notes).toMatch(/app, since git ignores them and they may hold secrets: \.env, .*"files"/);
});

test("rules above the workspace count, and a file that is tracked or named by itself is kept", () => {
  const p = project({
    ".gitignore": ".env*",
    "app/.env": "A=1",
    "app/.env.test": "A=1",
    "greet/SKILL.md": skillFile(),
  });
  const settings = { skill: "./greet", workspace: "./app" };
  expect(snapshots(p, settings).workspace).toEqual([]);
  release(p.dir);
  git(p.dir, "add", "--force", "app/.env.test");
  expect(snapshots(p, settings).workspace).toEqual([".env.test"]);
  expect(snapshots(p, { ...settings, defaults: { files: "./app/.env" } }).workspace).toEqual([".env.test", ".env"]);
});
