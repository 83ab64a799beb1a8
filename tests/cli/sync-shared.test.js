// A home that several processes use at once, and that any of them may die in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { holdHome } from "../../src/features/library/sync/locks.ts";
import { contents, killedAt, namesIn, team } from "../support/homes.js";
import { ROOT } from "../support/project.js";

test("eight syncs at once all succeed, and a reader never sees half a skill or a stranger", async () => {
  const names = Array.from({ length: 20 }, (_, n) => `s${n + 10}`);
  const t = team(names);
  const eight = () => Promise.all(Array.from({ length: 8 }, () => t.sync()));
  const check = (results) => {
    expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(Array(8).fill([0, ""]));
    expect(results.flatMap(({ written }) => written).sort()).toEqual(names);
  };
  check(await eight());
  for (const name of names) t.publish(name, 2);
  let isGoing = true;
  const results = eight().finally(() => (isGoing = false));
  while (isGoing) {
    expect(names).toEqual(expect.arrayContaining(namesIn(t.copy())));
    for (const name of names) {
      try {
        expect(readFileSync(join(t.link(name), "SKILL.md"), "utf8")).toMatch(/Version \d\n$/);
      } catch (error) {
        // A skill is missing between the two renames that replace it.
        if (error.code !== "ENOENT") throw error;
      }
    }
    await tick();
  }
  check(await results);
  expect(namesIn(t.copy())).toEqual(names);
});

test("a removal waits for other runs, and not for the caller's own", async () => {
  const t = team(["a", "b"]);
  await t.call();
  const [first, second] = [holdHome(t.home), holdHome(t.home)];
  t.drop("a");
  t.publish("b", 2);
  expect(await t.sync()).toMatchObject({ code: 0, deferred: ["a"], removed: [], written: ["b"] });
  expect(await t.call({ hold: second })).toMatchObject({ deferred: ["a"] });
  expect(namesIn(t.link())).toEqual(["a", "b"]);
  first();
  expect(await t.call({ hold: second })).toMatchObject({ deferred: [], removed: ["a"] });
  second();
});

test("a lease from another PID namespace holds while its process lives, and no longer", async () => {
  const t = team(["a"]);
  await t.call();
  t.drop("a");
  const script = `(await import(process.argv[1])).holdHome(process.argv[2]); console.log("held");
    process.stdin.on("data", () => process.reallyExit(9));`;
  const node = [process.execPath, "--input-type=module", "-e", script, join(ROOT, "dist/index.js"), t.home];
  const wrapper =
    process.platform === "linux" ? ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--die-with-parent"] : [];
  const [program, ...args] = [...wrapper, ...node];
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  expect(await t.call()).toMatchObject({ deferred: ["a"] });
  child.stdin.write("end, with no release\n");
  await once(child, "close");
  expect(await t.call()).toMatchObject({ removed: ["a"] });
});

test("killed before any one of its changes, a sync leaves whole skills and a home that the next one mends", async () => {
  let stepsWithoutSkill = 0;
  for (let step = 1; ; step++) {
    const t = team(["changed", "dropped"]);
    await t.call();
    const old = { changed: contents(t.stored("changed")), dropped: contents(t.stored("dropped")) };
    t.publish("changed", 2);
    t.publish("added");
    t.drop("dropped");
    const { code } = await t.cli([], killedAt(step));
    if (!namesIn(t.copy()).includes("changed")) stepsWithoutSkill++;
    for (const name of namesIn(t.copy()))
      expect([old[name], contents(t.stored(name))]).toContainEqual(contents(t.copy(name)));
    expect(await t.call(), `step ${step}`).toMatchObject({ skipped: [], failed: [], notes: [] });
    expect([namesIn(t.copy()), namesIn(t.link())]).toEqual(Array(2).fill(["added", "changed"]));
    for (const name of ["added", "changed"]) expect(contents(`${t.link(name)}/`)).toEqual(contents(t.stored(name)));
    expect(Object.keys(contents(join(t.home, ".agents/.skills.skilltrial")))).not.toContain("staging");
    if (code !== 0) continue;
    expect(step).toBeGreaterThan(20);
    // The one step is the second of the two renames that replace a skill.
    return expect(stepsWithoutSkill).toBe(1);
  }
}, 180_000);

const NAMES = ["a", "b", "c"];
const name = fc.constantFrom(...NAMES);
const where = fc.constantFrom("copy", "link");
const event = fc.oneof(
  fc.tuple(fc.constant("publish"), name, fc.constantFrom("triggered", "triggered", "ambient")),
  fc.tuple(fc.constant("role"), fc.subarray(NAMES)),
  fc.tuple(fc.constant("foreign"), name, where, fc.boolean()),
  fc.tuple(fc.constant("clear"), name, where),
  fc.tuple(fc.constant("edit"), name),
  fc.tuple(fc.constant("kill"), fc.integer({ min: 5, max: 40 })),
  fc.tuple(fc.constant("sync")),
);

async function play(events) {
  const t = team(NAMES, { "mine/SKILL.md": "Mine" });
  const [foreign, ambient] = [new Map(), new Set()];
  let [role, version] = [NAMES, 1];
  const acts = {
    publish(name, mode) {
      t.publish(name, ++version, `metadata:\n  mode: ${mode}\n`);
      ambient[mode === "ambient" ? "add" : "delete"](name);
    },
    role(names) {
      role = names;
      t.write({ "lib/roles/dev.yaml": `skills: [${names}]\n` });
    },
    clear(name, where) {
      rmSync(t[where](name), { recursive: true, force: true });
      foreign.delete(t[where](name));
    },
    foreign(name, where, isLink) {
      const path = t[where](name);
      acts.clear(name, where);
      mkdirSync(isLink ? t[where]() : path, { recursive: true });
      if (isLink) symlinkSync(join(t.dir, "mine"), path);
      else writeFileSync(join(path, "SKILL.md"), "Theirs");
      foreign.set(path, contents(path, true));
    },
    edit(name) {
      if (!foreign.has(t.copy(name)) && existsSync(t.copy(name))) appendFileSync(join(t.copy(name), "SKILL.md"), "!");
    },
    kill: (step) => t.cli(["--role", "dev"], killedAt(step)),
    async sync() {
      const result = await t.call({ role: "dev" });
      const wanted = role.filter((name) => !ambient.has(name));
      const skipped = wanted.filter((name) => foreign.has(t.copy(name)) || foreign.has(t.link(name)));
      const ours = wanted.filter((name) => !skipped.includes(name));
      expect(result).toMatchObject({ skipped, failed: [] });
      expect(namesIn(t.copy()).filter((name) => !foreign.has(t.copy(name)))).toEqual(ours);
      // A link stays with a folder that someone took over, since it serves that folder now.
      const linked = namesIn(t.link()).filter((name) => existsSync(t.link(name)) && !foreign.has(t.link(name)));
      expect(linked.filter((name) => !foreign.has(t.copy(name)))).toEqual(ours);
      for (const name of ours) expect(contents(`${t.link(name)}/`)).toEqual(contents(t.stored(name)));
    },
  };
  for (const [act, ...args] of [["role", NAMES], ...events, ["sync"]]) {
    await acts[act](...args);
    for (const [path, before] of foreign) expect(contents(path, true)).toEqual(before);
  }
  expect(contents(join(t.dir, "mine"))).toEqual({ "SKILL.md": "Mine" });
}

test("whatever happens, nothing foreign changes and the home ends equal to the role", async () => {
  const settings = { seed: Number(process.env.SEED ?? 8), numRuns: Number(process.env.PLAYS ?? 20) };
  await fc.assert(fc.asyncProperty(fc.array(event, { minLength: 12, maxLength: 20 }), play), settings);
}, 600_000);
