import { describe, expect, test } from "vitest";
import { parseListeningPorts } from "../../../src/sandbox/busy-ports.ts";
import { requireSandbox } from "../../../src/sandbox/detect.ts";
import { bubblewrap, seatbelt } from "../../../src/sandbox/policy.ts";
import { folder } from "../../support/folders.js";
import { allows } from "../../support/seatbelt.js";

/** Out of order on purpose: the longer path must win wherever it stands. */
const POLICY = {
  cwd: "/home/a/run",
  rules: [
    { path: "/home/a/run", access: "write" },
    { path: "/home/a/tools/secret", access: "none" },
    { path: "/home/a/tools", access: "read" },
    { path: "/home/a", access: "none" },
  ],
};
const COMMAND = ["host", "--flag", "two words"];

describe("bubblewrap", () => {
  const wrap = (policy) => bubblewrap("/bin/bwrap").wrap(policy, COMMAND);

  test("the machine is read-only, wider rules come first, and hidden folders are sealed last", () => {
    const argv = wrap(POLICY);
    expect(argv[0]).toBe("/bin/bwrap");
    expect(argv.slice(argv.indexOf("--ro-bind"))).toEqual([
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
      ...["--tmpfs", "/home/a"],
      ...["--bind-try", "/home/a/run", "/home/a/run"],
      ...["--ro-bind-try", "/home/a/tools", "/home/a/tools"],
      ...["--tmpfs", "/home/a/tools/secret"],
      ...["--remount-ro", "/home/a", "--remount-ro", "/home/a/tools/secret"],
      ...["--chdir", "/home/a/run", "--", ...COMMAND],
    ]);
  });

  test("a run has its own processes and no powers, dies with us, and shares the network unless it is closed", () => {
    const line = wrap(POLICY).join(" ");
    for (const flag of ["--unshare-user", "--unshare-pid", "--cap-drop ALL", "--die-with-parent", "--new-session"])
      expect(line).toContain(flag);
    expect(line).not.toMatch(/--unshare-(net|all)/);
    expect(wrap({ ...POLICY, network: { exits: [2000] } })).toContain("--unshare-net");
  });

  test("of two rules for one path the later holds, and its source is shown there", () => {
    const rules = [
      { path: "/tmp", access: "none" },
      { path: "/tmp", access: "write", source: "/scratch/tmp" },
    ];
    const line = wrap({ cwd: "/", rules }).join(" ");
    expect(line).toContain("--bind-try /scratch/tmp /tmp");
    expect(line).not.toMatch(/--tmpfs|--remount-ro/);
  });
});

describe("Seatbelt", () => {
  const wrap = (policy) => seatbelt("/usr/bin/sandbox-exec").wrap(policy, COMMAND);

  test.each([
    ["/usr/lib/a", true, false],
    ["/dev/null", true, true],
    ["/home/a", true, false],
    ["/home/a/notes", false, false],
    ["/home/a/run/file", true, true],
    ["/home/a/tools/node", true, false],
    ["/home/a/tools/secret/key", false, false],
  ])("%s: read %s, write %s", (path, read, write) => {
    const argv = wrap(POLICY);
    expect([allows(argv, "file-read-data", path), allows(argv, "file-write*", path)]).toEqual([read, write]);
  });

  test("a closed network allows loopback but for its busy ports, and sockets in the run's folder", () => {
    const netstat = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED`;
    const network = { exits: [], closedPorts: parseListeningPorts(netstat) };
    const argv = wrap({ ...POLICY, network, sockets: ["/home/a/run"] });
    expect(argv[2].split("\n").filter((clause) => /network(\*|-outbound)/.test(clause))).toEqual([
      "(deny network*)",
      '(allow network-outbound (remote ip "localhost:*"))',
      '(deny network-outbound (remote ip "localhost:5432"))',
      '(deny network-outbound (remote ip "localhost:8080"))',
      expect.stringContaining("(allow network-outbound (remote unix-socket (subpath "),
    ]);
    const sockets = ["/home/a/run/a.sock", "/home/a/docker.sock", "/private/var/run/mDNSResponder"];
    expect(sockets.map((path) => allows(argv, "network-outbound", path))).toEqual([true, false, false]);
    expect(wrap(POLICY)[2]).not.toContain("remote ip");
  });

  test("a path is a parameter, and never part of the profile", () => {
    const path = '/Users/a "b" (c)';
    const [, flag, profile, ...rest] = wrap({ cwd: "/", rules: [{ path, access: "none" }] });
    expect([flag, profile.includes("Users")]).toEqual(["-p", false]);
    expect(rest).toEqual(["-D", `P0=${path}`, "--", ...COMMAND]);
  });
});

test("in a container, the advice is the options that start it", () => {
  const PATH = folder({ bwrap: '#!/bin/sh\necho "bwrap: Can\'t mount proc on /newroot/proc" >&2; exit 1\n' });
  const advice = /Can't mount proc.*docker run .*seccomp=unconfined.*systempaths=unconfined.*"runArgs".*unmask=ALL/s;
  expect(() => requireSandbox({ PATH, REMOTE_CONTAINERS: "true" }, "linux")).toThrow(advice);
});

test("Windows is sent to WSL", () => {
  expect(() => requireSandbox({}, "win32")).toThrow(/WSL/);
});
