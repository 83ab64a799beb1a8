import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lock } from "../../src/results/lock.ts";
import { project } from "../support/project.js";

test("a held folder is refused, by the holder's process id, until it is released", async () => {
  const { dir } = project();
  const release = await lock(dir);
  await expect(lock(dir)).rejects.toThrow(`process ${process.pid}`);
  release();
  (await lock(dir))();
  expect(readdirSync(dir)).toEqual([]);
});

test("of many that come at once, exactly one holds it", async () => {
  const { dir } = project();
  const tries = await Promise.allSettled(Array.from({ length: 10 }, () => lock(dir)));
  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test.each([
  ["a process that has ended", () => `${spawnSync("true").pid}_1_1_${hostname()}`],
  ["an earlier process with a live one's id", () => `${process.pid}_0_1_${hostname()}`],
  ["no process", () => ".DS_Store"],
])("the claim of %s is cleared at once", async (_, claim) => {
  const name = claim();
  const { dir } = project({ [`.lock/${name}`]: "" });
  await lock(dir);
  expect(readdirSync(join(dir, ".lock"))).toEqual([expect.not.stringContaining(name)]);
});

test("another machine's claim cannot be checked, so it holds, and the way out is named", async () => {
  const { dir } = project({ ".lock/7_1_1_other_machine": "" });
  await expect(lock(dir)).rejects.toThrow(/process 7 on other_machine.*remove .*\.lock/);
});
