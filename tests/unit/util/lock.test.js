import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockFolder } from "../../../src/util/lock.ts";
import { folder } from "../../support/folders.js";
import { project } from "../../support/project.js";

test("a held folder is refused, by the holder's process id, until it is released", async () => {
  const { dir } = project();
  const release = await lockFolder(dir);
  await expect(lockFolder(dir)).rejects.toThrow(`process ${process.pid}`);
  release();
  (await lockFolder(dir))();
  expect(readdirSync(dir)).toEqual([]);
});

test("of many that come at once, exactly one holds it", async () => {
  const { dir } = project();
  const tries = await Promise.allSettled(Array.from({ length: 10 }, () => lockFolder(dir)));
  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

/** Leaves a pipe that nobody holds open, as a process that was killed does. */
function leavePipe(dir, pid, machine) {
  const path = join(dir, ".lock", `${pid}_${randomUUID()}_${machine}.lock`);
  mkdirSync(join(dir, ".lock"));
  execFileSync("mkfifo", [path]);
  return path;
}

test("a lock holds while its process lives, and is free as soon as that is killed", async () => {
  const { dir } = project();
  const pipe = leavePipe(dir, 7, hostname());
  const holder = spawn("sh", ["-c", 'exec 3<>"$0"; echo held; read _', pipe]);
  onTestFinished(() => holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  await expect(lockFolder(dir)).rejects.toThrow(`process 7 on ${hostname()}`);
  holder.kill("SIGKILL");
  await once(holder, "close");
  (await lockFolder(dir))();
  expect(readdirSync(dir)).toEqual([]);
});

test("an abandoned lock is cleared, though a living process has its id", async () => {
  const { dir } = project();
  leavePipe(dir, process.pid, hostname());
  (await lockFolder(dir))();
  expect(readdirSync(dir)).toEqual([]);
});

test.each([
  ["the lock of release 0.1.0", `${process.pid}_1_1_${hostname()}`],
  ["its lock from another machine", "7_1_1_other.lock"],
  ["a stray file", ".DS_Store"],
])("%s is cleared at once", async (_, name) => {
  const { dir } = project({ [`.lock/${name}`]: "" });
  await lockFolder(dir);
  expect(readdirSync(join(dir, ".lock"))).toEqual([expect.not.stringContaining(name)]);
});

test("another machine's lock cannot be checked, so it holds, and the way out is named", async () => {
  const { dir } = project();
  leavePipe(dir, 7, "other_machine");
  await expect(lockFolder(dir)).rejects.toThrow(/process 7 on other_machine.*remove .*\.lock/);
});

test("a Mac clears its own abandoned lock after its host name has changed", async () => {
  const platform = Object.getOwnPropertyDescriptor(process, "platform");
  onTestFinished(() => {
    Object.defineProperty(process, "platform", platform);
    vi.unstubAllEnvs();
  });
  Object.defineProperty(process, "platform", { value: "darwin" });
  vi.stubEnv("PATH", `${folder({ ioreg: `#!/bin/sh\necho '  "IOPlatformUUID" = "A-1"'` })}:${process.env.PATH}`);
  const { dir } = project();
  const release = await lockFolder(dir);
  const [name] = readdirSync(join(dir, ".lock"));
  release();
  mkdirSync(join(dir, ".lock"));
  execFileSync("mkfifo", [join(dir, ".lock", name.replace(`_${hostname()}.`, "_on-another-network."))]);
  (await lockFolder(dir))();
  expect(readdirSync(dir)).toEqual([]);
});
