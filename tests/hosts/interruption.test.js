import { randomInt } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { descendantsOf, processes, survivorsOf } from "../support/processes.js";
import { HANG, provider } from "../support/provider.js";
import { HOSTS, trial, until } from "../support/trial.js";

/** Longer than any test here waits, so no process ends by itself. `npm run bench` measures how soon they are ended. */
const LIFETIME_SECONDS = 900;

/** It stays after its input closes, as careless servers do. */
const MCP_SERVER = `setTimeout(() => {}, ${LIFETIME_SECONDS * 1000});
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const serverInfo = { name: "idle", version: "1" };
  const result = { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;

/** Starts two runs, one at a time, and waits until the first is done and the second is busy with grandchildren. */
async function busyBatch(host, flags) {
  const nap = `sleep ${LIFETIME_SECONDS}.${randomInt(1e9)}`;
  const model = await provider((_, n) => (n === 2 ? [[{ shell: "sh spawn.sh" }]] : []));
  const p = trial(
    { hosts: [model.entry(host)], repeats: 2 },
    {
      "workspace/spawn.sh": `(cd / && setsid ${nap} &)\n(env -i setsid ${nap} &)\n${nap}\n`,
      "workspace/server.cjs": MCP_SERVER,
      "workspace/.mcp.json": JSON.stringify({ mcpServers: { idle: { command: "node", args: ["server.cjs"] } } }),
    },
  );
  const batch = p.start(["--jobs", "1", ...flags]);
  const naps = () => processes().filter(({ command }) => command.startsWith(nap));
  await until(() => naps().length === 3 || batch.child.exitCode !== null);
  expect(naps(), batch.output.stderr).toHaveLength(3);
  const family = [...descendantsOf(batch.child.pid), ...naps()].filter(({ command }) => !command.includes("reaper"));
  if (host === "claude") expect(family.map(({ command }) => command)).toContain("node server.cjs ");
  return { p, model, batch, family };
}

const SETUPS = HOSTS.flatMap((host) => [
  [host, []],
  [host, ["--no-sandbox"]],
]);

test.each(SETUPS)("Ctrl-C on %s %j: exit 130, no orphan, finished runs reported", async (host, flags) => {
  const { p, batch, family } = await busyBatch(host, flags);
  process.kill(-batch.child.pid, "SIGINT");
  const { code, stdout, stderr } = await batch.done;
  expect(code).toBe(130);
  expect(survivorsOf(family)).toEqual([]);
  expect(p.records().map(({ trigger }) => trigger)).toEqual(["clean"]);
  expect(stdout).toContain("1/1");
  expect(p.read("out/report.html")).toContain("1 of 2 runs");
  expect(stderr).toContain("skilltrial run --out out");
  expect(readdirSync(p.tmp)).toEqual([]);
});

test.each(SETUPS)("kill -9 on %s %j: no orphan, resume runs the rest", async (host, flags) => {
  const { p, model, batch, family } = await busyBatch(host, flags);
  batch.child.kill("SIGKILL");
  await expect.poll(() => survivorsOf(family), { timeout: 60_000, interval: 20 }).toEqual([]);
  await p.run(0, flags);
  expect(model.openings()).toHaveLength(3);
  expect(p.records().map(({ batch, attempts, trigger }) => [batch, attempts, trigger])).toEqual([
    [1, 1, "clean"],
    [2, 1, "clean"],
  ]);
  await until(() => readdirSync(p.tmp).length === 0);
});

// A terminal sends Ctrl-C to the whole process group, so the programs that prepare a run die of it too.
test.each(["claude", "git", "cp"])("Ctrl-C while `%s` prepares a run is exit 130, and no failure", async (name) => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  await p.run(0);
  const waiting = join(p.root, "waiting");
  const wait = `touch ${waiting}; exec sleep 60`;
  p.program(name, name === "git" ? `case "$*" in *init*) ${wait};; esac\nPATH=\${PATH#*:} exec git "$@"` : wait);
  const batch = p.start(["--repeats", "2"]);
  await until(() => existsSync(waiting));
  process.kill(-batch.child.pid, "SIGINT");
  const { code, stdout, stderr } = await batch.done;
  expect([code, stderr]).toEqual([130, expect.stringContaining("Interrupted")]);
  expect(stdout).toContain("1/1");
  expect(p.records()).toHaveLength(1);
});

test("Ctrl-C in the preflight spends nothing", async () => {
  const model = await provider(() => HANG);
  const p = trial({ hosts: [model.entry("claude")] });
  const batch = p.start([], { env: { XDG_CACHE_HOME: "" } });
  await until(() => batch.output.stderr.includes("Preflight"));
  process.kill(-batch.child.pid, "SIGINT");
  const { code, stderr } = await batch.done;
  expect([code, model.requests]).toEqual([130, []]);
  expect(stderr).not.toMatch(/failed|Trial: /);
});
