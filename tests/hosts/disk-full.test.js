import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { provider } from "../support/provider.js";
import { machineWith, trial } from "../support/trial.js";

const smallDisk = (kilobytes, path) => machineWith("--size", String(kilobytes * 1024), "--tmpfs", path);

test("when the results' disk fills, that is said, whole runs are kept, and resume makes the rest", async () => {
  const model = await provider(() => [[{ shell: "head -c 200000 /dev/urandom > large" }]]);
  const p = trial({ hosts: [model.entry("claude")], repeats: 3 });
  // The small disk goes with its namespace, so what it holds is copied out first.
  const keep = ["sh", "-c", '"$@"; code=$?; cp -a small/out out; exit $code', "sh"];
  const inside = [...smallDisk(400, join(p.dir, "small")), ...keep];
  const { stderr } = await p.run(3, ["--out", "small/out", "--jobs", "1"], { inside });
  expect(stderr).toContain("The disk is full");
  expect(p.records().map(({ trigger }) => trigger)).toEqual(["clean"]);
  expect(readdirSync(join(p.dir, "out/runs"))).toHaveLength(1);
  await p.run(0);
  expect(p.records().map(({ batch, attempts }) => `${batch}.${attempts}`)).toEqual(["1.1", "2.1", "2.1"]);
});

test("a disk that is full from the start is a clear error, and nothing is spent", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  const { stderr } = await p.run(3, [], { inside: smallDisk(4, join(p.dir, "out")) });
  expect([stderr, model.requests]).toEqual([expect.stringContaining("The disk is full"), []]);
});

test("a temporary folder that is full from the start is not blamed on the sandbox", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] });
  const { stderr } = await p.run(3, [], { inside: smallDisk(4, p.tmp) });
  expect([stderr, model.requests]).toEqual([expect.stringContaining("The disk is full"), []]);
});

test.each(["claude", "codex"])("a run of %s that fills its own disk is an error, with no verdict", async (host) => {
  const model = await provider(() => [[{ shell: "cat /dev/zero > ~/large" }], [{ load: "greet" }]]);
  const p = trial({ hosts: [model.entry(host)] });
  await p.run(3, [], { inside: smallDisk(64 * 1024, p.tmp) });
  const error = { kind: "limit", message: expect.stringContaining("SKILLTRIAL_MAX_DISK") };
  expect(p.records()).toMatchObject([{ status: "error", trigger: null, error }]);
});
