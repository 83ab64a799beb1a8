import { expect, test } from "vitest";
import { subscription } from "../support/logins.js";
import { HOSTS, machineWith, positive, trial } from "../support/trial.js";

/** The kernel's counters, from the pairs of lines (names, then values) in /proc/net/snmp. */
function counters(text) {
  const rows = text
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const named = (names, row) => names.map((name, column) => [`${names[0]}${name}`, Number(rows[row + 1][column])]);
  return Object.fromEntries(rows.flatMap((names, row) => (row % 2 === 0 ? named(names, row) : [])));
}

// In a network of its own with only loopback, any other address counts as "no route", and a look-up at a local name
// server as "no port".
test.each([
  ["a fresh home", []],
  ["the user's own home", ["--home", "own"]],
])("a preflight and a rehearsal in %s try no connection beyond loopback", async (_, flags) => {
  const logins = HOSTS.map((host) => subscription(host)).map(({ path, text }) => [`~/${path}`, text]);
  const p = trial({ hosts: HOSTS, cases: [positive("one")] }, Object.fromEntries(logins));
  const count = ["sh", "-c", '"$@"; code=$?; cat /proc/net/snmp > ../counters; exit $code', "sh"];
  const inside = [...machineWith("--unshare-net"), ...count];
  const { stderr } = await p.run(0, ["--rehearse", ...flags], { inside, env: { XDG_CACHE_HOME: "" } });
  expect(stderr).toContain("Preflight");
  expect(p.records().map(({ trigger }) => trigger)).toEqual(["fired", "fired"]);
  const counted = counters(p.read("../counters"));
  expect(counted["Tcp:ActiveOpens"]).toBeGreaterThan(0);
  expect(counted).toMatchObject({ "Ip:OutNoRoutes": 0, "Udp:NoPorts": 0 });
});
