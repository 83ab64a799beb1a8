// What a user gets: the tarball installed globally, and the git URL installed into a project. npm's exit code proves
// nothing (it is 0 for a dangling link), so each is made to rehearse a trial, far from the checkout.
import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PATH, project, ROOT, skillFile } from "../support/project.js";

const INSTALL_TIME = 1_800_000;
const TRIAL = {
  "greet/SKILL.md": skillFile(),
  "trial.yaml": `skill: ./greet
hosts: [claude, codex]
repeats: 1
cases:
  - { id: wanted, prompt: Change the greeting., should_trigger: true }
  - { id: unwanted, prompt: What time is it?, should_trigger: false }
`,
};

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "package-")));
const source = join(scratch, "source");
afterAll(() => rmSync(scratch, { recursive: true, force: true }), INSTALL_TIME);

async function run(cwd, [program, ...args], env = process.env) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

const npm = (cwd, ...args) => run(cwd, ["npm", ...args, "--no-audit", "--no-fund", "--prefer-offline"]);

async function expectRehearsal(command) {
  const { dir, home, records } = project(TRIAL);
  await run(dir, [command, "run", "--rehearse", "--out", "out"], { PATH, HOME: home });
  const verdicts = records().map((record) => `${record.host} ${record.case} ${record.trigger}`);
  expect(verdicts.sort()).toEqual([
    "claude unwanted clean",
    "claude wanted fired",
    "codex unwanted clean",
    "codex wanted fired",
  ]);
}

// A repository of the working tree, so that what is not yet committed is tested and this checkout's dist/ is left alone.
beforeAll(async () => {
  const listed = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const path of listed.split("\0").filter((one) => one && existsSync(join(ROOT, one)))) {
    cpSync(join(ROOT, path), join(source, path), { verbatimSymlinks: true });
  }
  const git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  for (const args of [["init"], ["add", "--all"], ["commit", "--message", "Package"]]) {
    await run(source, [...git, ...args], { PATH, HOME: scratch });
  }
}, INSTALL_TIME);

describe("the tarball, installed globally", () => {
  const prefix = join(scratch, "prefix");
  beforeAll(async () => {
    const clone = join(scratch, "clone");
    await run(scratch, ["git", "clone", source, clone], { PATH, HOME: scratch });
    // Packing keeps a build that is current. The git URL below is what installs the tools and builds afresh.
    symlinkSync(realpathSync(join(ROOT, "node_modules")), join(clone, "node_modules"));
    cpSync(join(ROOT, "dist"), join(clone, "dist"), { recursive: true });
    await npm(clone, "pack", "--pack-destination", scratch);
    rmSync(clone, { recursive: true });
    const tarball = readdirSync(scratch).find((name) => name.endsWith(".tgz"));
    await npm(scratch, "install", "--global", "--prefix", prefix, join(scratch, tarball));
  }, INSTALL_TIME);

  test("rehearses a trial on both hosts", () => expectRehearsal(join(prefix, "bin/skilltrial")));

  test("holds the build, the schema and its dependencies, and nothing of the development", () => {
    const installed = join(prefix, "lib/node_modules/skilltrial");
    const names = readdirSync(installed);
    expect(names).toEqual(expect.arrayContaining(["dist", "assets", "trial.schema.json", "LICENSE"]));
    expect(names.filter((name) => /^(src|build|tests|scripts|bench|\..*)$/.test(name))).toEqual([]);
    const modules = readdirSync(join(installed, "node_modules"));
    expect(modules).toEqual(expect.arrayContaining(["yaml", "zod"]));
    expect(modules.filter((name) => ["typescript", "vitest", "bullmq"].includes(name))).toEqual([]);
  });
});

describe("the git URL, installed into an empty project", () => {
  const consumer = join(scratch, "consumer");
  beforeAll(async () => {
    mkdirSync(consumer);
    writeFileSync(join(consumer, "package.json"), '{ "private": true, "type": "module" }');
    await npm(consumer, "install", `git+${pathToFileURL(source)}`);
  }, INSTALL_TIME);

  test("rehearses a trial on both hosts", () => expectRehearsal(join(consumer, "node_modules/.bin/skilltrial")));

  test("gives a program the API, with its types", async () => {
    const program = `import { planTrial, readResults, runTrial, type Verdict } from "skilltrial";

const plan = planTrial("trial.yaml", { rehearse: true, out: "out", hosts: ["claude"] });
const { folder, complete } = await runTrial(plan, { jobs: 2 });
const verdicts: (Verdict | null)[] = readResults(folder).records.map((record) => record.trigger);
console.log(JSON.stringify({ complete, verdicts: verdicts.sort() }));

// @ts-expect-error If this compiles, the types have decayed to any.
export const wrong = () => runTrial(plan, { jobs: "two" });
`;
    writeFileSync(join(consumer, "main.ts"), program);
    const strictly = ["--strict", "--skipLibCheck", "false", "--module", "nodenext", "--lib", "es2023"];
    const nodeTypes = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    await run(consumer, [join(ROOT, "node_modules/.bin/tsc"), ...strictly, ...nodeTypes, "main.ts"]);

    const { dir, home } = project(TRIAL);
    const printed = await run(dir, [process.execPath, join(consumer, "main.js")], { PATH, HOME: home });
    expect(JSON.parse(printed)).toEqual({ complete: true, verdicts: ["clean", "fired"] });
  });
});
