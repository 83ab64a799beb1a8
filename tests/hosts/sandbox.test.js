import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { HOSTS, machineWith, trial } from "../support/trial.js";

/** Options that show `disk` at /opt. Node itself may be installed there, and then stays. */
function keepingNode(disk) {
  const installed = /^\/opt\/[^/]+/.exec(process.execPath) ?? [];
  return ["--bind", disk, "/opt", ...installed.flatMap((path) => ["--ro-bind", path, path])];
}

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
        `ls ${p.tmp}/work-*/*`,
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

// Each of these is put in /opt, which a run may read, to show that it is hidden by name.
test("the home, the checkout, the results, the cache and the hosts' folders are hidden wherever they are", async () => {
  const model = await inquiry();
  const p = trial({ hosts: [model.entry("claude")] });
  const files = ["open/file", "home/file", "checkout/file", "claude/.credentials.json", "codex/auth.json"];
  p.write(Object.fromEntries(files.map((path) => [`../disk/${path}`, "{}"])));
  const disk = join(p.root, "disk");
  execFileSync("git", ["init", "-q", join(disk, "checkout")]);
  for (const folder of ["tmp", "checkout/trial"]) mkdirSync(join(disk, folder));
  const inside = machineWith(...keepingNode(disk), "--bind", p.dir, "/opt/checkout/trial");
  const env = {
    HOME: "/opt/home",
    TMPDIR: "/opt/tmp",
    XDG_CACHE_HOME: "/opt/cache",
    CLAUDE_CONFIG_DIR: "/opt/claude",
    CODEX_HOME: "/opt/codex",
  };
  const hidden = [...files.slice(1), "checkout/trial/trial.yaml", "checkout/trial/out/trial.json"];
  await model.expectThat(
    p,
    {
      can: ["cat /opt/open/file"],
      cannot: [
        "touch /opt/open/made",
        "ls /opt/tmp/work-*/*",
        "ls /opt/cache/skilltrial/preflight",
        ...hidden.map((path) => `cat /opt/${path}`),
      ],
    },
    ["/opt/checkout/trial/trial.yaml"],
    { inside, env },
  );
});

test("drives, other homes and the system's secrets are hidden, and a toolchain or an opened path among them is not", async () => {
  const model = await inquiry();
  const p = trial({ hosts: [model.entry("claude")], sandbox: { read: ["/mnt/opened", "/usr/local/etc/opened"] } });
  const drive = ["mnt/c/notes", "mnt/opened/a", "mnt/conda/.condarc", "srv/site/a", "opt/private/a"];
  const conda = ["mnt/conda/conda-meta/history", "mnt/conda/ssl/cert.pem"];
  const settings = ["public", "private", "opened", "closed/a", "npmrc"].map((name) => `etc/${name}`);
  p.write(Object.fromEntries([...drive, ...conda, ...settings].map((path) => [`../disk/${path}`, "made up"])));
  p.write({ "../disk/mnt/conda/bin/tool": '#!/bin/sh\ncat "$(dirname "$0")/../ssl/cert.pem"\n' });
  const at = (path) => join(p.root, "disk", path);
  for (const path of ["etc/private", "etc/opened", "etc/closed", "opt/private"]) chmodSync(at(path), 0o700);
  const inside = machineWith(
    ...["--bind", at("mnt"), "/mnt", "--bind", at("srv"), "/srv", "--bind", at("etc"), "/usr/local/etc"],
    ...keepingNode(at("opt")),
  );
  await model.expectThat(
    p,
    {
      can: [
        "tool | grep made",
        "cat /mnt/opened/a",
        "grep made /usr/local/etc/public",
        "grep made /usr/local/etc/opened",
        "test -r /etc/passwd",
      ],
      cannot: [
        ...["/mnt/c/notes", "/mnt/conda/.condarc", "/srv/site/a", "/opt/private/a"].map((path) => `test -e ${path}`),
        ...["private", "closed/a"].map((name) => `test -r /usr/local/etc/${name}`),
        "grep made /usr/local/etc/npmrc",
        "chmod 644 /usr/local/etc/private",
        "test -r /etc/shadow",
        "test -e /var/log",
      ],
    },
    [],
    { inside, env: { PATH: `${p.env.PATH}:/mnt/conda/bin` } },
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
