import { hash } from "node:crypto";
import { chmodSync, existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { editRole, getSkill, listSkills, planTrial, updateSkill } from "../../src/index.ts";
import { git, release } from "../support/git.js";
import { namesIn, team } from "../support/homes.js";
import { PATH } from "../support/project.js";

const optionsOf = ({ library, home }) => ({ library, env: { PATH, HOME: home } });

describe("a file that is kept in Git LFS", () => {
  const FILE = "The slides themselves.\n";
  const DIGEST = hash("sha256", FILE);
  const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${DIGEST}\nsize ${FILE.length}\n`;
  const IN_CHECKOUT = "lib/skills/deck/base.pptx";
  const IN_STORE = `lib/.git/lfs/objects/${DIGEST.slice(0, 2)}/${DIGEST.slice(2, 4)}/${DIGEST}`;
  const NAMED = expect.stringContaining("skills/deck/base.pptx is a Git LFS pointer");
  const synced = (t) => readFileSync(join(t.copy("deck"), "base.pptx"), "utf8");

  function withPointer() {
    const t = team(["deck"]);
    t.write({ [IN_CHECKOUT]: POINTER });
    release(t.library);
    return t;
  }

  test.each([IN_CHECKOUT, IN_STORE])("is named by each sync, and arrives once it is at %s", async (path) => {
    const t = withPointer();
    for (const _ of [1, 2, 3]) expect((await t.call()).notes).toEqual([NAMED]);
    t.write({ [path]: "Another file." });
    expect([(await t.call()).notes.at(-1), synced(t)]).toEqual([NAMED, POINTER]);
    t.write({ [path]: FILE });
    const { written, notes } = await t.call();
    expect([written, synced(t)]).toEqual([["deck"], FILE]);
    expect(notes).not.toContainEqual(NAMED);
  });

  test("is asked of git-lfs for a remote library, once", async () => {
    const t = withPointer();
    t.write({ "bin/git-lfs": `#!/bin/sh\ngit config remote.origin.url >> ${t.dir}/asked\nprintf '${FILE}'\n` });
    chmodSync(join(t.dir, "bin/git-lfs"), 0o755);
    const remote = { library: `file://${t.library}`, env: { PATH: `${t.dir}/bin:${PATH}`, HOME: t.home } };
    listSkills(remote);
    expect(existsSync(join(t.dir, "asked"))).toBe(false);
    await t.call(remote);
    getSkill("deck", remote);
    expect([synced(t), t.read("asked")]).toEqual([FILE, `${remote.library}\n`]);
  });

  test("reaches a trial and a copy, and stays a pointer when the copy is published", async () => {
    const t = withPointer();
    t.write({
      "trial.yaml": "library: lib\nskill: deck\nhosts: claude\ncases: [{ prompt: Go, should_trigger: true }]",
    });
    const plan = () => planTrial(join(t.dir, "trial.yaml"), optionsOf(t));
    expect(plan().sources.notes).toEqual([NAMED]);
    t.write({ [IN_STORE]: FILE });
    const { sources, cells } = plan();
    expect(sources.get(cells[0].job.skills[0].input).entries).toContainEqual(
      expect.objectContaining({ digest: DIGEST }),
    );

    getSkill("deck", { ...optionsOf(t), dir: join(t.dir, "copy") });
    t.write({ "copy/more.md": "More.\n" });
    const { skills } = await updateSkill("deck", join(t.dir, "copy"), optionsOf(t));
    expect([t.read("copy/base.pptx"), skills[0].files]).toEqual([FILE, [{ path: "more.md", change: "added" }]]);
    expect(git(t.library, "show", "HEAD:skills/deck/base.pptx")).toBe(POINTER);
  });
});

test("a long list has the versions that git gives for each skill alone, through merges", () => {
  const names = Array.from({ length: 16 }, (_, n) => `s${n + 10}`);
  const t = team(names);
  release(t.library);
  const commit = (note, versions) => {
    for (const [name, version] of Object.entries(versions)) t.publish(name, version);
    t.write({ "lib/notes.md": note });
    git(t.library, "add", ".");
    git(t.library, "commit", "-qm", note);
  };
  git(t.library, "branch", "side");
  commit("Main", { s20: 2, s21: 2 });
  git(t.library, "switch", "-q", "side");
  commit("Side", { s21: 2, s22: 2, s23: 2 });
  commit("Undo", { s23: 1 });
  git(t.library, "switch", "-q", "-");
  git(t.library, "merge", "-q", "--no-commit", "-X", "ours", "side");
  commit("Merge", { s24: 2 });
  commit("No skill", {});
  const versions = listSkills(optionsOf(t)).skills.map(({ version }) => version);
  expect(versions).toEqual(
    names.map((name) => git(t.library, "rev-list", "-1", "HEAD", `skills/${name}`).slice(0, 12)),
  );
  expect(new Set(versions).size).toBe(4);
});

describe("a host's folder that a variable has moved", () => {
  test("gets its link, which goes with the skill even if the variable is no longer set", async () => {
    const t = team(["a"]);
    const moved = join(t.dir, "moved");
    await t.call();
    const { written } = await t.call({ env: { PATH, HOME: t.home, CLAUDE_CONFIG_DIR: moved } });
    expect([written, join(moved, "skills", readlinkSync(join(moved, "skills/a")))]).toEqual([["a"], t.copy("a")]);
    t.drop("a");
    await t.call();
    expect(namesIn(join(moved, "skills"))).toEqual([]);
  });

  test("is left alone by a sync of another home, and by one that a launched agent runs", async () => {
    const t = team(["a"]);
    const env = { COPILOT_HOME: join(t.dir, "moved") };
    await t.cli(["--home", "other"], env);
    const { stdout } = await t.run(["skill", "launch", "--library", "lib", "--", "env"], env);
    const launched = Object.fromEntries(
      [...stdout.matchAll(/^(HOME|SKILLTRIAL_\w+)=(.*)$/gm)].map((one) => one.slice(1)),
    );
    expect((await t.call({ env: { PATH, ...launched, ...env } })).unchanged).toEqual(["a"]);
    expect(existsSync(env.COPILOT_HOME)).toBe(false);
  });
});

describe("a role file", () => {
  const withRole = (text) => team(["a"], { "lib/roles/dev.yaml": text });

  test("may stand in a code fence", async () => {
    expect((await withRole("```yaml\nskills: [a]\n```\n").call({ role: "dev" })).written).toEqual(["a"]);
  });

  test.each([
    ["Here it is:\n```yaml\nskills: [a]\n```\n", /dev\.yaml:2: this code fence/],
    ["skills:\u00a0[a]\n", /dev\.yaml:1: .*no-break space/],
    ["skills:\n\u00a0\u00a0- a\n", /dev\.yaml:2: .*no-break space/],
    ["skills:\n  -\u00a0a\n", /dev\.yaml:2: .*no-break space/],
    ["skills:\n\t- a\n", /dev\.yaml:2: .*tabs/],
  ])("%j is refused with its cause", async (text, message) => {
    await expect(withRole(text).call({ role: "dev" })).rejects.toThrow(message);
  });

  test.each(["", "# To do.\n"])("that is empty (%j) removes no skill, and can be added to", async (text) => {
    const t = withRole(text);
    await t.call();
    await expect(t.call({ role: "dev" })).rejects.toThrow(/dev\.yaml: is empty.*skills: \[\]/);
    expect(namesIn(t.copy())).toEqual(["a"]);
    expect((await editRole("dev", { ...optionsOf(t), add: ["a"] })).skills).toEqual(["a"]);
  });
});
