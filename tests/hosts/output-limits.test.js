import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { provider } from "../support/provider.js";
import { filesUnder, HOSTS, trial } from "../support/trial.js";

const MB = 1024 * 1024;
const GIGABYTE = `head -c ${1024 * MB}`;

/** Runs the trial, and expects our own memory and the results to stay far below what the agent printed. */
async function expectBounded(p, code) {
  const peak = join(p.root, "peak");
  const onExit = `require("node:fs").writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
  p.write({ "../peak.cjs": `process.on("exit", () => ${onExit});` });
  await p.run(code, [], { env: { NODE_OPTIONS: `--require ${peak}.cjs` } });
  expect(Number(p.read("../peak")) * 1024).toBeLessThan(400 * MB);
  expect(filesUnder(join(p.dir, "out")).reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(70 * MB);
}

test.each(HOSTS)("an agent on %s prints a gigabyte and leaves a file of that size", async (host) => {
  const model = await provider(() => [[{ shell: `truncate -s 1G large; yes ${"x".repeat(200)} | ${GIGABYTE}` }]]);
  const p = trial({ hosts: [model.entry(host)] });
  await expectBounded(p, 0);
  expect(p.records()[0].trigger).toBe("clean");
});

const REPLY = JSON.stringify({
  type: "assistant",
  message: { id: "1", content: [{ type: "text", text: "x".repeat(4000) }] },
});

test.each([
  ["one line", `${GIGABYTE} /dev/zero`, "limit", /limit for a line/],
  ["replies", `yes '${REPLY}' | ${GIGABYTE}`, "limit", /limit for a run/],
  ["tiny lines", `yes | ${GIGABYTE}`, "limit", /limit for a run/],
  ["tiny lines on stderr", `yes | ${GIGABYTE} >&2; exit 1`, "host", /exited with 1/],
])("a host that prints a gigabyte as %s is an error", async (_, body, kind, message) => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")], timeout: 100 });
  p.fakeClaude(body);
  await expectBounded(p, 3);
  expect(p.records()).toMatchObject([{ trigger: null, error: { kind, message: expect.stringMatching(message) } }]);
});
