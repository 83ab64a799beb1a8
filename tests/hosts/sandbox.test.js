import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { HOSTS, machineWith, trial } from "../support/trial.js";

test.each(HOSTS)("a run of %s writes only its own folders, and sees nothing of the user's", async (host) => {
  const model = await inquiry();
  const p = trial({ hosts: [model.entry(host)], repeats: 2 }, { "~/notes.txt": "mine", "../beside.txt": "mine" });
  await model.expectThat(
    p,
    {
      can: ["mkdir made", 'mkdir "$HOME/made"', 'mkdir "$TMPDIR/made"', "git commit --allow-empty -m made"],
      cannot: [
        `cat ${p.home}/notes.txt`,
        `cat ${p.dir}/trial.yaml`,
        `cat ${p.dir}/out/trial.json`,
        `ls ${p.tmp}/skilltrial-*/*`,
        `touch ${p.home}/made`,
        `touch ${p.dir}/made`,
        "touch /run/agent/made",
        'test -n "$CALLERS_OWN"',
        `test -e /proc/${process.pid}/cmdline && grep -q vitest /proc/${process.pid}/cmdline`,
      ],
    },
    [],
    { env: { CALLERS_OWN: "set" } },
  );
  expect(p.records().map(({ sandbox }) => sandbox)).toEqual(["bubblewrap", "bubblewrap"]);
  expect(readdirSync(p.home)).toEqual(["notes.txt"]);
  expect(readdirSync(p.tmp)).toEqual([]);
});

// The temporary folder is hidden as a whole, so each of these must be elsewhere to show that it is hidden by name.
test("the home, the checkout, the results, the cache and the hosts' folders are hidden wherever they are", async () => {
  const model = await inquiry();
  const p = trial({ hosts: [model.entry("claude")] });
  const files = ["open/file", "home/file", "checkout/file", "claude/.credentials.json", "codex/auth.json"];
  p.write(Object.fromEntries(files.map((path) => [`../disk/${path}`, "{}"])));
  const disk = join(p.root, "disk");
  execFileSync("git", ["init", "-q", join(disk, "checkout")]);
  for (const folder of ["tmp", "checkout/trial"]) mkdirSync(join(disk, folder));
  const inside = machineWith("--bind", disk, "/mnt", "--bind", p.dir, "/mnt/checkout/trial");
  const env = {
    HOME: "/mnt/home",
    TMPDIR: "/mnt/tmp",
    XDG_CACHE_HOME: "/mnt/cache",
    CLAUDE_CONFIG_DIR: "/mnt/claude",
    CODEX_HOME: "/mnt/codex",
  };
  const hidden = [...files.slice(1), "checkout/trial/trial.yaml", "checkout/trial/out/trial.json"];
  await model.expectThat(
    p,
    {
      can: ["cat /mnt/open/file"],
      cannot: [
        "touch /mnt/open/made",
        "ls /mnt/tmp/skilltrial-*/*",
        "ls /mnt/cache/skilltrial/preflight",
        ...hidden.map((path) => `cat /mnt/${path}`),
      ],
    },
    ["/mnt/checkout/trial/trial.yaml"],
    { inside, env },
  );
});

test("`sandbox:` opens paths to read, to write, or as a copy for each run", async () => {
  const model = await inquiry();
  const sandbox = { read: ["~/docs", "./data"], write: "~/shared", copy: ["~/.m2", "./cache"] };
  const files = ["~/docs/a", "data/a", "~/shared/a", "~/.m2/a", "cache/a", "~/closed/a"];
  const p = trial(
    { hosts: [model.entry("claude")], repeats: 2, sandbox },
    Object.fromEntries(files.map((path) => [path, "original"])),
  );
  await model.expectThat(p, {
    can: [
      `cat ${p.home}/docs/a ~/docs/a ${p.dir}/data/a`,
      `echo run >> ${p.home}/shared/log && echo run >> ~/shared/log`,
      `grep original ~/.m2/a && echo changed > ~/.m2/a && grep changed ${p.home}/.m2/a`,
      `grep original ${p.dir}/cache/a && echo changed > ${p.dir}/cache/a`,
    ],
    cannot: ["touch ~/docs/b", `touch ${p.dir}/data/b`, `cat ${p.home}/closed/a`, `cat ${p.dir}/trial.yaml`],
  });
  expect(readFileSync(join(p.home, "shared/log"), "utf8")).toBe("run\n".repeat(4));
  expect([readFileSync(join(p.home, ".m2/a"), "utf8"), p.read("cache/a")]).toEqual(["original", "original"]);
});

test("a read-only workspace can be read and not written, on both hosts", async () => {
  const model = await inquiry();
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)), sandbox: { workspace: "read-only" } });
  await model.expectThat(p, {
    can: ["cat README.md", "git status", "touch ~/made"],
    cannot: ["touch made", "echo >> README.md"],
  });
});

test("--no-sandbox is recorded, and shown in every report", async () => {
  const model = await inquiry();
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)) });
  const { stdout } = await model.expectThat(p, { can: [`cat ${p.dir}/trial.yaml`, "touch made"] }, ["--no-sandbox"]);
  expect(p.records().map(({ sandbox }) => sandbox)).toEqual([null, null]);
  expect(stdout).toContain("--no-sandbox");
  expect((await p.cli(["report", "out"])).stdout).toContain("--no-sandbox");
  expect(JSON.parse((await p.cli(["report", "out", "--json"])).stdout).sandboxed).toBe(false);
});

test.each([
  ["cannot start", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", /uid map.*apparmor_parser/s],
  ["confines nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', /a hidden file could be read/],
  ["is not installed", null, /apt install bubblewrap/],
])("a sandbox that %s is exit 3 with the fix, and nothing runs", async (_, body, fix) => {
  const model = await inquiry();
  const p = trial({ hosts: [model.entry("claude")] });
  if (body) p.program("bwrap", body);
  const env = body ? {} : { PATH: join(p.root, "programs") };
  const { stderr } = await p.run(3, [], { env });
  expect(stderr).toMatch(fix);
  expect(stderr).toContain("--no-sandbox");
  expect(model.requests).toEqual([]);
  expect(existsSync(join(p.dir, "out/runs"))).toBe(false);
});
