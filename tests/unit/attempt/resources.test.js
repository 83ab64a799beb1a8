import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Machine } from "../../../src/attempt/machine.ts";
import { ProcessTree } from "../../../src/attempt/process-tree.ts";
import { parsePs, parseTop } from "../../../src/attempt/process-usage.ts";
import { readResourceLimits } from "../../../src/attempt/resource-limits.ts";
import { ResourceWatch } from "../../../src/attempt/resources.ts";
import { makeEmptyRunDirs } from "../../../src/attempt/run-dirs.ts";
import { runShell } from "../../../src/attempt/shell.ts";
import { requireSandbox } from "../../../src/sandbox/detect.ts";
import { buildTree } from "../../../src/snapshot/tree.ts";
import { folder } from "../../support/folders.js";
import { PATH } from "../../support/project.js";

const [MB, GB] = [1024 ** 2, 1024 ** 3];
const SANDBOX = requireSandbox(process.env);
const SETTINGS = { read: [], write: [], copy: [], workspace: "write" };
const SMALL = { SKILLTRIAL_MAX_MEMORY: "40MB", SKILLTRIAL_MAX_DISK: "8MB", SKILLTRIAL_MAX_PROCESSES: "40" };
/** Long enough for several samples. */
const LINGER = "sleep 2";

function machineWith(limits, sandbox = SANDBOX) {
  const machine = new Machine({ env: { PATH, HOME: folder(), ...limits }, inputs: new Map(), sandbox, hidden: [] });
  onTestFinished(() => machine.close());
  const makeDirs = async () => {
    const dirs = await makeEmptyRunDirs(machine.scratch.newFolder(), buildTree([]), { sandbox: SETTINGS }, machine);
    mkdirSync(dirs.real.workspace);
    return dirs;
  };
  const run = async (command, dirs) =>
    runShell({ command, sandbox: SETTINGS, timeout: 60 }, dirs ?? (await makeDirs()), machine);
  return { machine, makeDirs, run };
}

const zeros = (megabytes) => `head -c ${megabytes * MB} /dev/zero`;
/** Holds that much memory, and then does the rest. */
const hold = (megabytes, rest) => `perl -e '$held = "x"; $held x= ${megabytes * MB}; ${rest}'`;

describe.each([
  ["in the sandbox", SANDBOX],
  ["with no sandbox", null],
])("%s", (_, sandbox) => {
  const expectEnded = async (_, greedy, limit) => {
    const { run } = machineWith(SMALL, sandbox);
    const [ended, beside] = await Promise.all([run(`${greedy}; sleep 50`), run(`${zeros(1)} > small; ${LINGER}`)]);
    expect(ended).toMatchObject({ ending: "limit", excess: expect.stringContaining(`SKILLTRIAL_MAX_${limit}`) });
    expect(beside).toMatchObject({ ending: "exit", code: 0 });
  };

  test.each([
    ["one large file", `${zeros(16)} > big`, "DISK"],
    ["files in the home and the temporary folder", `${zeros(6)} > ~/a; ${zeros(6)} > $TMPDIR/b`, "DISK"],
    ["many empty files", "seq 9000 | xargs touch", "DISK"],
    ["one large process", hold(60, "sleep 50"), "MEMORY"],
    ["several small processes", `for n in 1 2 3 4; do ${hold(15, "sleep 50")} & done`, "MEMORY"],
    ["many processes", "for n in $(seq 45); do (sleep 50 &); done", "PROCESSES"],
  ])("%s ends its own command, and not the one beside it", expectEnded);

  test.each([
    ["a deleted file that is still open", `exec 5> gone; rm gone; ${zeros(16)} >&5`, "DISK"],
    ["a daemon", `(setsid ${hold(60, "sleep 50")} &)`, "MEMORY"],
  ])("%s ends its own command, and not the one beside it", { tags: ["linux"] }, expectEnded);
});

test("files in a run's /dev/shm count as memory", { tags: ["linux"] }, async () => {
  const { excess } = await machineWith(SMALL).run(`${zeros(50)} > /dev/shm/held; sleep 50`);
  expect(excess).toMatch(/more than 40 MB of memory/);
});

test("shared pages, holes, hard links and the files that a run began with are not held against it", {
  tags: ["linux"],
}, async () => {
  const { run, makeDirs } = machineWith(SMALL);
  const dirs = await makeDirs();
  writeFileSync(join(dirs.real.workspace, "given"), Buffer.alloc(12 * MB));
  const files = `truncate -s 500M holes; ${zeros(5)} > a; ln a b; ln a c; exec 5< given 6>> a`;
  // The wait is past the first routine measurement of the folder.
  const forks = hold(15, "fork; fork; fork; sleep 7");
  expect(await run(`${files}; ${forks}`, dirs)).toMatchObject({ ending: "exit", code: 0 });
});

test("where runs within their limits use up the machine together, only the largest is ended", async () => {
  const { run, machine } = machineWith(SMALL);
  machine.limits.capacity.memory = 50 * MB;
  const [largest, other] = await Promise.all([run(hold(32, "sleep 50")), run(hold(16, "sleep 9"))]);
  expect(largest.excess).toMatch(/running out of memory.*Lower --jobs/);
  expect(other).toMatchObject({ ending: "exit", code: 0 });
});

test("the kernel bounds a file between two samples, and a limit that is off is not set", {
  tags: ["linux"],
}, async () => {
  const show = async (limits) => (await machineWith(limits).run("cat /proc/self/limits")).output;
  expect(await show({ SKILLTRIAL_MAX_DISK: "2GB" })).toMatch(new RegExp(`Max file size +${3 * GB} `));
  expect(await show({ SKILLTRIAL_MAX_DISK: "off" })).toMatch(/Max file size +unlimited/);
});

test("processor time includes children that have ended", { tags: ["linux"] }, async () => {
  const { machine, makeDirs } = machineWith({}, null);
  const dirs = await makeDirs();
  const work = "perl -e '1 while (times)[0] + (times)[1] < 0.2'";
  const tree = new ProcessTree(["/bin/sh", "-c", `${work}; ${work}; sleep 50`], { PATH }, dirs, null);
  const watch = new ResourceWatch(tree.child.pid, dirs, machine, () => {});
  onTestFinished(() => {
    watch.close();
    tree.kill();
  });
  await vi.waitUntil(() => watch.readCpuSeconds() > 0.35, { timeout: 40_000 });
  expect(watch.readCpuSeconds()).toBeLessThan(1);
});

test.each([
  [{ memory: 64 * GB, disk: 900 * GB, processes: 1000 }, [32 * GB, 32 * GB, 500]],
  [{ memory: 2 * GB, disk: 10 * GB, processes: 512 }, [1.5 * GB, 5 * GB, 256]],
])("the usual limits follow what the machine has: %j", (capacity, expected) => {
  const { memory, disk, processes } = readResourceLimits({}, capacity);
  expect([memory, disk, processes]).toEqual(expected);
});

test.each([
  ["SKILLTRIAL_MAX_MEMORY", "8"],
  ["SKILLTRIAL_MAX_DISK", "0GB"],
  ["SKILLTRIAL_MAX_DISK", "-1GB"],
  ["SKILLTRIAL_MAX_PROCESSES", "4GB"],
])("%s=%s is refused", (name, value) => {
  expect(() => readResourceLimits({ [name]: value })).toThrow(`${name}: "${value}" is not a limit. Give `);
});

test("the listings of macOS's ps and top are read", () => {
  expect([...parsePs("  501     1   501  2048 125:01.50\n").values()]).toEqual([
    { pid: 501, parent: 1, group: 501, threads: 1, residentBytes: 2 * MB, cpuSeconds: 7501.5 },
  ]);
  expect([...parseTop("Processes: 3 total\n\nPID    MEM\n501    12M+\n77*    2048K\n")]).toEqual([
    [501, 12 * MB],
    [77, 2 * MB],
  ]);
});
