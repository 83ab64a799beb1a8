import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scanFolder } from "../../src/snapshot/folder.ts";
import { git, release } from "../support/git.js";
import { withLibrary } from "../support/library.js";
import { project, skillFile } from "../support/project.js";

const hashOf = (folder) => scanFolder(folder, { skip: (path) => path === ".skilltrial-base" }).hash;
const refused = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });

describe.each(["local", "bare", "remote"])("a %s library", (kind) => {
  test("of updates made at once, those of different skills all land, and of one skill exactly one", async () => {
    const { dir, folder, ok, skill, edit, stored } = await withLibrary(kind, ["greet", "part", "wave"]);
    await ok("get", "greet", "--dir", "one");
    cpSync(join(dir, "one"), join(dir, "two"), { recursive: true });
    const copies = [
      ["greet", "one"],
      ["greet", "two"],
      ["part", "src/part"],
      ["wave", "src/wave"],
    ];
    for (const [, copy] of copies) edit(copy, `From ${copy}.`);
    const [one, two, ...others] = await Promise.all(
      copies.map(([name, copy]) => skill("update", name, "--dir", copy, "-m", `By ${copy}`)),
    );
    expect([[one.code, two.code].sort(), others.map(({ code }) => code)]).toEqual([
      [0, 1],
      [0, 0],
    ]);
    const [winner, loser] = one.code === 0 ? ["one", two] : ["two", one];
    expect(loser.stderr).toMatch(new RegExp(`stale copy.*By ${winner} \\(SKILL.md\\).*skill get greet`, "s"));
    expect(stored("skills/greet/SKILL.md")).toBe(`${skillFile()}From ${winner}.\n`);
    for (const name of ["part", "wave"]) expect(stored(`skills/${name}/SKILL.md`)).toContain(`From src/${name}.`);
    if (kind === "local") expect(git(folder, "status", "--porcelain")).toBe("");
  });
});

test("a skill is its whole folder, whatever git would drop or convert", async () => {
  const { dir, folder, ok, write, skill } = await withLibrary("local", [], {
    "greet/SKILL.md": skillFile().replaceAll("\n", "\r\n"),
    "greet/.gitignore": "*.log\n",
    "greet/.gitattributes": "* text=auto\n",
    "greet/kept.log": "a\r\nb\r\n",
    "greet/scripts/run.sh": "#!/bin/sh\n",
    'greet/é "odd"\\.bin': Buffer.from([0, 255, 13, 10]),
    "greet/page": "a file, then a folder",
  });
  symlinkSync("scripts/run.sh", join(dir, "greet/run"));
  await ok("add", "greet");
  await ok("get", "greet", "--dir", "copy");
  expect(hashOf(join(dir, "copy"))).toBe(hashOf(join(dir, "greet")));
  expect((await skill("get", "greet")).stdout).toBe(skillFile().replaceAll("\n", "\r\n"));

  for (const path of ["page", "scripts", "run"]) rmSync(join(dir, "copy", path), { recursive: true });
  write({ "copy/page/one.md": "one", "copy/scripts": "a folder, then a file", "copy/kept.log": "c\r\n" });
  await ok("update", "greet", "--dir", "copy");
  await ok("get", "greet", "--dir", "again");
  for (const path of [join(dir, "again"), join(folder, "skills/greet")])
    expect(hashOf(path)).toBe(hashOf(join(dir, "copy")));
  expect(git(folder, "ls-tree", "-r", "HEAD")).not.toContain(".skilltrial-base");
});

test("versions are logged, and any can be got or restored", async () => {
  const { ok, skill, edit, stored, read } = await withLibrary("bare");
  await ok("get", "greet", "--dir", "copy");
  for (const word of ["Second", "Third"]) {
    edit("copy", word);
    await ok("update", "greet", "--dir", "copy", "-m", `${word} note`);
  }
  const { versions } = await ok("log", "greet");
  expect(versions.map(({ note }) => note)).toEqual(["Third note", "Second note", "Add greet"]);
  expect((await skill("log", "greet", "--limit", "1")).stdout).toMatch(
    /Third note\n {2}modified SKILL.md\n.*\+Third\n$/s,
  );
  await ok("get", "greet", "--ref", versions[1].version, "--dir", "copy");
  await ok("update", "greet", "--dir", "copy");
  expect(stored("skills/greet/SKILL.md")).toBe(`${skillFile()}Second\n`);
  await ok("restore", "greet", versions[2].version);
  expect(stored("skills/greet/SKILL.md")).toBe(skillFile());

  edit("copy", "Mine");
  expect(await skill("get", "greet", "--dir", "copy")).toMatchObject(refused(/holds edits/));
  expect(read("copy/SKILL.md")).toContain("Mine");
});

test("a synced copy builds on the version that was installed, and a foreign folder in its place on none", async () => {
  const { home, write, ok, skill, edit, stored } = await withLibrary("local");
  const installed = join(home, ".agents/skills/greet");
  const editInstalled = (line) => write({ "~/.agents/skills/greet/SKILL.md": `${skillFile()}${line}\n` });
  const publish = async (line) => {
    await ok("get", "greet", "--dir", "copy");
    edit("copy", line);
    return (await ok("update", "greet", "--dir", "copy", "-m", line)).skills[0].version;
  };
  await publish("Two.");
  await ok("sync");
  editInstalled("Three.");
  const { skills } = await ok("update", "greet", "--dir", join(home, ".claude/skills/greet"));
  expect(stored("skills/greet/SKILL.md")).toContain("Three.");

  await ok("sync");
  await publish("Four.");
  editInstalled("Five.");
  const stale = await skill("update", "greet", "--dir", installed);
  expect(stale).toMatchObject(refused(new RegExp(`since version ${skills[0].version}.*Four`, "s")));
  expect(stale.stderr).not.toContain("skills/greet-latest");

  await ok("sync");
  renameSync(installed, join(home, "moved"));
  editInstalled("Mine.");
  expect(await skill("update", "greet", "--dir", installed)).toMatchObject(refused(/does not say which version/));
});

test("the commands in a refusal work as they are printed", async () => {
  const files = { "b/SKILL.md": `${skillFile()}B.\n`, "c/SKILL.md": `${skillFile()}C.\n` };
  const { run, ok, location, stored } = await withLibrary("bare", ["greet"], files);
  await ok("role", "dev", "--add", "greet", "--write");
  await ok("update", "greet", "--dir", "b");
  const { stderr } = await run(["skill", "update", "greet", "--dir", "c", "--library", location, "--role", "dev"]);
  const commands = stderr.match(/(?<=^ {2}skilltrial ).*/gm);
  expect(commands.map((command) => command.split(" ")[1])).toEqual(["get", "log", "update"]);
  for (const command of commands) expect(await run(command.split(" "))).toMatchObject({ code: 0 });
  expect(stored("skills/greet/SKILL.md")).toContain("C.");
  const { versions } = await ok("log", "greet");
  expect(versions[0].role).toBe("dev");
  expect((await ok("get", `greet@${versions[1].version}`)).text).toContain("B.");
});

test("--library, --role and --json may come before the subcommand, and outrank the environment", async () => {
  const { run, ok, location } = await withLibrary("local", ["greet", "wave"]);
  await ok("role", "dev", "--add", "wave");
  const env = { SKILLTRIAL_LIBRARY: "nowhere", SKILLTRIAL_ROLE: "nobody" };
  const { stdout } = await run(["skill", "--library", location, "--role", "dev", "--json", "list"], env);
  expect(JSON.parse(stdout)).toMatchObject({ role: "dev", skills: [{ name: "wave" }] });
});

test("a role that is to write a skill's first version can sync before it has", async () => {
  const { write, ok } = await withLibrary("local", ["greet"], { "wave/SKILL.md": skillFile("wave") });
  write({ "../library/roles/dev.yaml": "name: dev\nskills: [greet, wave]\nwrites: [wave]\n" });
  expect(await ok("sync", "--role", "dev")).toMatchObject({
    written: ["greet"],
    notes: [expect.stringContaining("no wave yet")],
  });
  await ok("add", "wave", "--role", "dev");
  expect(await ok("sync", "--role", "dev")).toMatchObject({ written: ["wave"], notes: [] });
});

test("a folder with no known base cannot undo a version unasked", async () => {
  const { ok, skill, edit, stored } = await withLibrary("local", ["greet"], {
    "a/SKILL.md": `${skillFile()}A\n`,
    "b/SKILL.md": `${skillFile()}B\n`,
  });
  const { skills } = await ok("update", "greet", "--dir", "a");
  edit("src/greet", "From the folder that was added");
  expect(await skill("update", "greet", "--dir", "src/greet")).toMatchObject(refused(/stale copy/));
  expect(await skill("update", "greet", "--dir", "b")).toMatchObject(refused(`--base ${skills[0].version}`));
  await ok("update", "greet", "--dir", "b", "--base", skills[0].version);
  expect(await skill("add", "a")).toMatchObject(refused(/already has a different greet/));
  expect(stored("skills/greet/SKILL.md")).toBe(`${skillFile()}B\n`);
});

test("in a subfolder of a repository, the user's own work is neither committed, read nor lost", async () => {
  const { dir, run, write, read } = project({
    "repo/team/skills/greet/SKILL.md": skillFile(),
    "repo/app.js": "1",
    "copy/SKILL.md": `${skillFile()}New\n`,
  });
  const repo = join(dir, "repo");
  const skill = (...args) => run(["skill", ...args, "--library", "repo/team"]);
  release(repo);
  write({ "repo/app.js": "2" });
  git(repo, "add", "app.js");
  write({ "repo/app.js": "3", "repo/team/skills/greet/SKILL.md": `${skillFile()}Draft\n` });
  expect(await skill("get", "greet")).toMatchObject({
    stdout: skillFile(),
    stderr: expect.stringContaining("skills/greet"),
  });
  expect(await skill("update", "greet", "--dir", "copy")).toMatchObject(refused(/uncommitted edits.*SKILL.md/));
  expect((await skill("update", "greet", "--dir", "repo/team/skills/greet")).code).toBe(0);
  expect(git(repo, "show", "--name-only", "--format=")).toBe("team/skills/greet/SKILL.md\n");
  expect([git(repo, "status", "--porcelain"), git(repo, "show", ":app.js"), read("repo/app.js")]).toEqual([
    "MM app.js\n",
    "2",
    "3",
  ]);
});

test("a plain folder serves for reading, and its first update keeps what was there", async () => {
  const { dir, run, write } = project({
    "lib/skills/greet/SKILL.md": skillFile(),
    "lib/roles/r.yaml": "# To be filled in\n",
  });
  const skill = (...args) => run(["skill", ...args, "--library", "lib"]);
  expect((await skill("get", "greet", "--dir", "copy")).code).toBe(0);
  expect(existsSync(join(dir, "lib/.git"))).toBe(false);
  write({ "copy/SKILL.md": `${skillFile()}New\n` });
  expect((await skill("update", "greet", "--dir", "copy")).code).toBe(0);
  expect((await skill("get", "greet", "--ref", "HEAD~1")).stdout).toBe(skillFile());
  expect((await skill("role", "r", "--add", "greet")).stdout).toContain("r gets: greet");
  expect(git(join(dir, "lib"), "show", "HEAD:roles/r.yaml")).toContain("# To be filled in");
});

test("a broken skill is refused with the reason, and makes no library", async () => {
  const { dir, folder, skill } = await withLibrary("local", [], {
    "bad/SKILL.md": "---\nname: bad\n---\nText\n",
    "greet/SKILL.md": skillFile(),
    secret: "x",
  });
  expect(await skill("add", "bad")).toMatchObject(refused(/bad\/SKILL.md:\d+: .*missing-description/));
  symlinkSync("../secret", join(dir, "greet/link"));
  expect(await skill("add", "greet")).toMatchObject(refused(/link that leaves the skill/));
  expect(existsSync(folder)).toBe(false);
});

test("a git URL gives its skills as they were committed", async () => {
  const { dir, ok, stored } = await withLibrary("local", [], {
    "up/.gitattributes": "*.md ident\n",
    "up/b/part/id.md": "$Id$",
    ...Object.fromEntries(
      ["a/greet", "a/wave", "b/part"].map((path) => [`up/${path}/SKILL.md`, skillFile(path.slice(2))]),
    ),
  });
  release(join(dir, "up"));
  const added = async (...more) =>
    (await ok("add", `file://${dir}/up`, ...more)).skills.map(({ name, status }) => `${name} ${status}`);
  expect(await added("--path", "a", "--skill", "wave")).toEqual(["wave added"]);
  expect((await added()).sort()).toEqual(["greet added", "part added", "wave unchanged"]);
  expect(stored("skills/part/id.md")).toBe("$Id$");
});

test("a role changes only what it writes, and no role", async () => {
  const { folder, ok, skill, edit, stored } = await withLibrary("local", ["greet", "wave"], {
    "part/SKILL.md": skillFile("part"),
  });
  mkdirSync(join(folder, "roles"));
  writeFileSync(join(folder, "roles/r.yaml"), "# Reviewers\nskills: &all\n  - greet # since May\nwrites: *all\n");
  await ok("role", "r", "--add", "wave");
  expect(stored("roles/r.yaml")).toBe("# Reviewers\nskills: &all\n  - greet # since May\n  - wave\nwrites: [greet]\n");
  for (const name of ["greet", "wave"]) edit(`src/${name}`, "More");
  for (const args of [
    ["update", "wave", "--dir", "src/wave"],
    ["add", "part"],
    ["role", "r", "--add", "wave", "--write"],
  ])
    expect(await skill(...args, "--role", "r")).toMatchObject(refused(/may not change/));
  await ok("update", "greet", "--dir", "src/greet", "--role", "r");
  const [latest, first] = (await ok("log", "greet")).versions;
  expect(latest).toMatchObject({ role: "r", note: "Update greet" });
  await ok("role", "new", "--add", `greet@${first.version}`, "--write");
  expect((await ok("list", "--role", "new")).skills).toMatchObject([
    { name: "greet", version: first.version, writable: true },
  ]);
  expect(await ok("role", "r", "--remove", "greet")).toMatchObject({ skills: ["wave"], writes: [] });
});

test("a rejected push is explained, and a remote that is down is read from the last good copy", async () => {
  const { folder, skill, edit } = await withLibrary("remote");
  mkdirSync(join(folder, "hooks"), { recursive: true });
  writeFileSync(join(folder, "hooks/pre-receive"), "#!/bin/sh\necho Review first\nexit 1\n", { mode: 0o755 });
  edit("src/greet", "More");
  expect(await skill("update", "greet", "--dir", "src/greet")).toMatchObject(
    refused(/rejected.*Review first.*new branch/s),
  );
  renameSync(folder, `${folder}.away`);
  expect(await skill("get", "greet")).toMatchObject({
    code: 0,
    stdout: skillFile(),
    stderr: expect.stringContaining("last good copy"),
  });
  expect((await skill("update", "greet", "--dir", "src/greet")).code).toBe(3);
});

test("a login in a URL reaches neither output nor disk", async () => {
  const { folder, root, run } = await withLibrary("bare");
  git(folder, "update-server-info");
  const server = createServer((request, response) => {
    const file = join(root, new URL(request.url, "http://localhost").pathname);
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  const url = `http://someone:made-up-word@127.0.0.1:${server.address().port}`;
  const results = await Promise.all(
    [
      ["list", "--library", `${url}/library`],
      ["list", "--library", `${url}/none`],
      ["add", `${url}/library`, "--library", "new"],
      ["add", `${url}/none`, "--library", "new"],
    ].map((args) => run(["skill", ...args, "--json"])),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 3, 0, 2]);
  const files = scanFolder(root).entries.filter(({ kind }) => kind === "file");
  const written = [JSON.stringify(results), git(join(root, "project/new"), "log"), ...files.map((file) => file.read())];
  expect(written.filter((text) => text.includes("made-up-word"))).toEqual([]);
});

test("unsafe names, links and submodules in a library are left out, and named", async () => {
  const names = ["greet", "Greet", "-x"];
  const { dir, run } = project({
    ...Object.fromEntries(names.map((name) => [`lib/skills/${name}/SKILL.md`, skillFile()])),
    "lib/shared.md": "shared",
  });
  const [lib, skill] = [join(dir, "lib"), join(dir, "lib/skills/Greet")];
  for (const [path, target] of Object.entries({
    out: "../../../elsewhere",
    here: ".",
    up: "here/..",
    shared: "../../shared.md",
  }))
    symlinkSync(target, join(skill, path));
  release(lib);
  git(lib, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},skills/Greet/module`);
  git(lib, "commit", "-qm", "Submodule");
  const got = JSON.parse((await run(["skill", "get", "Greet", "--library", "lib", "--dir", "copy", "--json"])).stdout);
  expect(got.files).toEqual(["SKILL.md", "here", "shared"]);
  const left = got.notes
    .filter((note) => note.endsWith("left out."))
    .map((note) => note.split(" ")[0].slice("skills/".length));
  expect(left.sort()).toEqual(["-x", "Greet/module", "Greet/out", "Greet/up", "greet"]);
});
