// A Mac's folders are made up here, and its Seatbelt profile is read by our own rules. Neither is macOS itself.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { collectMacFolders } from "../../../src/attempt/mac-folders.ts";
import { MacSupport } from "../../../src/attempt/mac-support.ts";
import { Machine } from "../../../src/attempt/machine.ts";
import { killSurvivors } from "../../../src/attempt/processes.ts";
import { buildRunEnv, makeEmptyRunDirs } from "../../../src/attempt/run-dirs.ts";
import { buildPolicy } from "../../../src/attempt/sandbox-policy.ts";
import { findScratchRoot } from "../../../src/attempt/scratch.ts";
import { seatbelt } from "../../../src/sandbox/policy.ts";
import { findProgram } from "../../../src/sandbox/toolchains.ts";
import { buildTree } from "../../../src/snapshot/tree.ts";
import { folder } from "../../support/folders.js";
import { PATH } from "../../support/project.js";
import { allows } from "../../support/seatbelt.js";

function madeUpMac(files = {}) {
  const root = folder({ "T/xcrun_db": "cache", "tmp/notes.txt": "mine", "var/tmp/notes.txt": "mine", ...files });
  const at = (path) => join(root, path);
  const folders = { temp: at("T"), cache: at("C"), data: at("0"), tmp: at("tmp"), varTmp: at("var/tmp") };
  const notes = [];
  /** Begins a batch. Its `open` makes a run, whose `can` says "rw", "r" or "" of a path. */
  const begin = (more) => {
    const env = { PATH, HOME: at("home"), ...more };
    const machine = new Machine({ env, inputs: new Map(), sandbox: seatbelt("sandbox-exec"), hidden: [root] });
    onTestFinished(() => machine.close());
    machine.mac = new MacSupport(folders, machine.user, folder(), (note) => notes.push(note));
    machine.scratch.mac = folders;
    const open = async (opened) => {
      const job = { sandbox: { read: [], write: [], copy: [], workspace: "write", ...opened } };
      const dirs = await makeEmptyRunDirs(machine.scratch.newFolder(), buildTree([]), job, machine);
      const argv = machine.sandbox.wrap(buildPolicy(job, dirs, machine, null, null), ["true"]);
      const can = (path) =>
        (allows(argv, "file-read-data", path) ? "r" : "") + (allows(argv, "file-write*", path) ? "w" : "");
      return { dirs, argv, can, name: basename(dirs.folder), env: buildRunEnv(dirs, machine) };
    };
    return { machine, open };
  };
  return { at, folders, notes, begin };
}

test("a run may use what Apple's tools need, and not the user's temporary files or another run's", async () => {
  const { at, begin } = madeUpMac();
  const { open } = begin();
  const [run, other] = [await open(), await open()];
  const expected = {
    [`T/${run.name}/file`]: "rw",
    [`C/${run.name}/file`]: "rw",
    "T/tmp.3weETi2UK3/file": "rw",
    "T/build.XXXXXX.p9ZBhkfR": "rw",
    "C/mds/mds.lock": "rw",
    "var/tmp/sh-thd-1712": "rw",
    "tmp/new.txt": "rw",
    "T/xcrun_db": "r",
    T: "",
    [`T/${other.name}/file`]: "",
    "T/com.apple.Terminal/file": "",
    "T/report.pdf": "",
    "tmp/notes.txt": "",
    "var/tmp/notes.txt": "",
  };
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, run.can(at(path))]))).toEqual(expected);
  expect([run.can(run.env.TMPPREFIX), run.can(other.dirs.real.workspace)]).toEqual(["rw", ""]);
  expect(readFileSync(run.env.xcrun_db, "utf8")).toBe("cache");
  expect(run.env.DIRHELPER_USER_DIR_SUFFIX).toBe(run.name);
});

test("a name that a run left in /tmp stays usable in later batches, and a private folder never is", async () => {
  const { at, begin } = madeUpMac();
  const first = begin();
  writeFileSync(at("tmp/out.txt"), "", { mode: 0o644 });
  mkdirSync(at("tmp/private"), { mode: 0o700 });
  first.machine.close();
  writeFileSync(at("tmp/later.txt"), "mine");
  const { open } = begin();
  const { can } = await open();
  expect(["out.txt", "private", "later.txt"].map((name) => can(at(`tmp/${name}`)))).toEqual(["rw", "", ""]);
  expect((await open({ write: [at("tmp")] })).can(at("tmp/later.txt"))).toBe("rw");
});

test("a /tmp with too many entries to hide stays closed, and the user is told once", async () => {
  const { at, begin, notes } = madeUpMac(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`tmp/${n}`, ""])));
  const { open } = begin();
  for (const { can } of [await open(), await open()]) expect(can(at("tmp/new.txt"))).toBe("");
  expect(notes).toEqual([expect.stringContaining("runs cannot use /tmp")]);
});

test("with an open network a run calls only its own sockets, the resolver's and those that the trial opens", async () => {
  const { at, begin } = madeUpMac();
  const { argv, dirs } = await begin().open({ write: [at("db.sock")] });
  const open = [join(dirs.real.tmp, "a.sock"), "/private/var/run/mDNSResponder", at("db.sock")];
  const closed = [at("home/.docker/run/docker.sock"), at("tmp/agent/Listeners")];
  expect([...open, ...closed].filter((path) => allows(argv, "network-outbound", path))).toEqual(open);
});

test("a run's folders under /var/folders go with it, and all go with the scratch folder", async () => {
  const { at, folders, begin } = madeUpMac();
  const { machine, open } = begin();
  const [run, other] = [await open(), await open()];
  machine.scratch.discard(run.dirs.folder);
  expect(readdirSync(at("C"))).toEqual([other.name]);
  collectMacFolders(folders, machine.scratch.folder);
  expect(["T", "C", "0"].flatMap((name) => readdirSync(at(name)))).toEqual(["xcrun_db"]);
});

test("the scratch folder leaves a Mac's usual temporary folders, but not one that the user chose", () => {
  const { at, folders } = madeUpMac();
  onTestFinished(() => vi.unstubAllEnvs());
  const rootWith = (path) => vi.stubEnv("TMPDIR", at(path)) && findScratchRoot(folders);
  expect(["T", "T/shell", "tmp", "disk"].map(rootWith)).toEqual(["var/tmp", "var/tmp", "var/tmp", "disk"].map(at));
});

test("a run has the user's name, and no variable that names a trial", async () => {
  const { begin } = madeUpMac();
  const { env } = await begin({ USER: "ann" }).open();
  expect(env).toMatchObject({ USER: "ann", LOGNAME: "ann" });
  expect(JSON.stringify(env)).not.toMatch(/skill|trial/i);
  expect((await begin().open()).env.USER).toBe(execFileSync("id", ["-un"], { encoding: "utf8" }).trim());
});

test("SwiftPM is told to start no sandbox of its own", () => {
  const { at, begin } = madeUpMac({ "bin/swift": '#!/bin/sh\necho "$@"\n' });
  const [bin] = begin({ PATH: at("bin") }).machine.mac.path;
  const swift = (...args) => execFileSync(join(bin, "swift"), args, { encoding: "utf8" }).trim();
  expect([swift("run", "tool", "-v"), swift("a.swift")]).toEqual(["run --disable-sandbox tool -v", "a.swift"]);
});

test("a process whose variables `ps` does not show is found by its working folder", async () => {
  // This `ps` shows no variables, as macOS's does for Apple's own programs.
  const root = folder({ ps: '#!/bin/sh\nshift; exec /bin/ps -Aww "$@"\n', "run/workspace/a": "", "run-2/a": "" });
  const [inside, beside] = ["run/workspace", "run-2"].map((path) => {
    const child = spawn("sleep", ["60"], { cwd: join(root, path), detached: true });
    onTestFinished(() => child.kill("SIGKILL"));
    return child;
  });
  const lsof = findProgram("lsof", { PATH: `${PATH}:/usr/sbin` });
  killSurvivors(basename(root), join(root, "run"), { ps: join(root, "ps"), lsof });
  beside.kill("SIGTERM");
  const signals = await Promise.all([inside, beside].map(async (child) => (await once(child, "exit"))[1]));
  expect(signals).toEqual(["SIGKILL", "SIGTERM"]);
});
