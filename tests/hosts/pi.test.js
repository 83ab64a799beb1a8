import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { MCP_SERVER } from "../../src/features/conformance/fixture.ts";
import { positive, realHost, trial } from "../support/trial.js";

const installed = (name) => realpathSync(join(dirname(realHost("pi")), "node_modules/.bin", name));

/** A trial on pi as npm installs it: a script that runs with the `node` on PATH. */
function trialOnScript(settings) {
  const p = trial({ hosts: ["pi"], ...settings });
  mkdirSync(join(p.root, "programs"), { recursive: true });
  symlinkSync(installed("pi"), join(p.root, "programs/pi"));
  return p;
}

test("it runs with the Node that the user's shell gives it, even if an arm has a stub of that name", async () => {
  const script = [{ load: true }, { shell: "node > said.txt" }];
  const checks = [{ file: { path: "said.txt", contains: "the stub" } }];
  const p = trialOnScript({ stubs: { node: "the stub" }, cases: [{ ...positive("only"), script, checks }] });
  // Like a version manager's shim, this works only with the user's home.
  p.write({ "~/.node-version": "22" });
  p.program("node", `test -f "$HOME/.node-version" && exec '${installed("node")}' "$@"`);
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([{ trigger: "fired", pass: true }]);
});

test("a Node that is too old is named, with the next step", async () => {
  const p = trialOnScript({});
  p.program("node", "echo 22.9.0 /opt/old/node");
  const message =
    /pi needs Node 22\.19\.0 or later, and \/opt\/old\/node is 22\.9\.0\. Put a newer `node` first on PATH/;
  expect((await p.run(3, ["--rehearse"])).stderr.replace(/\s+/g, " ")).toMatch(message);
  const { hosts } = JSON.parse((await p.cli(["doctor", "--json"])).stdout);
  expect(hosts.find(({ name }) => name === "pi").fixes[0]).toMatch(message);
});

test("an arm's MCP tool is called, with its variables as they are written, and failed calls are seen to fail", async () => {
  const mcp = { "my-index": { command: "node", args: ["./server.mjs"], env: { INDEX_NAME: "!$HOME" } } };
  const script = [
    { call: { server: "my-index", tool: "find_code", input: { query: "greeting" } } },
    { read: "{skill}/../missing/SKILL.md" },
    { shell: "git merge nothing" },
  ];
  const checks = [{ first_lookup: { is: "find_code" } }, { runs: "git merge", succeeds: true }];
  const p = trial(
    { hosts: ["pi"], arms: { one: { skills: ["./greet"], mcp } }, cases: [{ ...positive("only"), script, checks }] },
    { "server.mjs": MCP_SERVER },
  );
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([
    { trigger: "missed", checks: [{ pass: true, first: "my-index.find_code" }, { pass: false }] },
  ]);
  expect(p.holding("found-by-!$HOME")).not.toEqual([]);
});
