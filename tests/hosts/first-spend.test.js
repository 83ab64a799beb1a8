import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { play } from "../../src/stand-in/play.ts";
import { subscription } from "../support/logins.js";
import { KEY, LOAD, provider, STAGE } from "../support/provider.js";
import { ends, fleet } from "../support/queue.js";
import { positive, trial } from "../support/trial.js";

const USAGE = { input: 31_000, cached: 17_000, cacheWrite: 11_000, cacheWrite1h: 7000, output: 900 };
const loading = (request) => ({ ...play(LOAD, request, getHost("claude").dialect, STAGE), usage: USAGE });
const tasks = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: `c${n}`,
    prompt: `Task ${n}.`,
    checks: [{ answer: { contains: "Done" } }],
  }));
const toArguments = (command) => command.split(" ").slice(1);

test("a stopped run of Claude Code's default model costs what the host would say, in rescore and on a worker too", async () => {
  const model = await provider(loading);
  const settings = { hosts: [model.entry("claude")], cases: [positive("one")] };
  const p = trial(settings);
  await p.run(0, ["--max-cost", "5"]);
  const [stopped] = p.records();
  expect(stopped).toMatchObject({ stopped_early: true, cost_source: "host-rates" });
  expect((await p.cli(["rescore", "out"], { XDG_CACHE_HOME: p.tmp, PATH: "/usr/bin:/bin" })).code).toBe(0);
  expect(p.records()).toEqual([stopped]);

  rmSync(join(p.dir, "out"), { recursive: true });
  await p.run(0, ["--max-cost", "5", "--no-early-stop"]);
  const [whole] = p.records();
  expect([whole.cost_source, whole.usage.input]).toEqual(["host", 2 * stopped.usage.input]);
  expect(whole.cost_usd).toBeCloseTo(2 * stopped.cost_usd, 9);

  const f = await fleet();
  f.change(settings);
  await f.worker("only", ["--host", "claude", "--allow-env", "TRIAL_KEY"], { TRIAL_KEY: KEY });
  await ends(f.coordinate("--max-cost", "5"), 0);
  expect(f.records()).toMatchObject([{ worker: "only", cost_usd: stopped.cost_usd }]);
});

test("a model that the host does not know has no cost, and the command that is offered in place of --max-cost works", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude", { model: "qwen3:8b" })] });
  const { stderr } = await p.run(2, ["--no-early-stop", "--max-cost=5"]);
  expect([stderr, model.requests]).toEqual([expect.stringContaining("no known price for qwen3:8b"), []]);
  const [command] = /skilltrial run .*/.exec(stderr);
  expect(command).toBe("skilltrial run --out out --yes --details --no-early-stop --max-tokens 1000000");
  expect(await p.cli(toArguments(command))).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("no known price"),
  });
  expect(p.records()).toMatchObject([{ status: "ok", cost_usd: null, cost_source: null }]);
});

test("the question names the model, after a range that is marked as an estimate at API prices", async () => {
  const { path, text } = subscription("claude");
  const p = trial({ hosts: ["claude"], repeats: 3 }, { [`~/${path}`]: text });
  const { stderr } = await p.run(2, [], { asks: true });
  expect(stderr).toMatch(
    /estimate.*\n +claude \((claude-\S+)\): 3 runs, \S+ to \S+ tokens, \$\S+ to \$\S+ at API prices.*Assumed.*3 runs on claude \(\1\)/s,
  );
});

test("plan proposes what fits a cap, its command makes just that, and a capped batch ends on a whole pair", async () => {
  // Each run costs a cent.
  const model = await provider(() => ({ parts: [{ text: "Done." }], usage: { input: 9000, cached: 0, output: 1000 } }));
  const p = trial({ hosts: [model.entry("codex", { price: { input: 1, output: 1 } })], cases: tasks(8), repeats: 3 });
  const plan = (...flags) => p.cli(["plan", "--out", "out", "--repeats", "2", ...flags]);
  const propose = async (cap) => JSON.parse((await plan("--max-cost", cap, "--json")).stdout);
  expect((await propose("0.001")).proposal).toMatchObject({ fits: false, command: null });
  expect((await plan("--max-cost", "5")).stdout).toMatch(
    /has 32 runs.*Assumed.*smallest effect.*To run it: skilltrial run/s,
  );
  expect(model.requests).toEqual([]);

  expect((await p.run(3, ["--jobs", "4", "--sample", "2", "--max-cost", "0.035"])).stderr).toContain(
    "leaves too little",
  );
  expect([model.requests.length, new Set(p.records().map((run) => run.case)).size]).toEqual([2, 1]);

  const { runs, left, cells, proposal } = await propose("0.05");
  expect([runs, left, proposal.quote.hosts[0].basis]).toEqual([6, 4, "earlier"]);
  expect(proposal.command).toBe("skilltrial run --out out --max-cost 0.05 --sample 3 --repeats 1");
  const { code, stderr } = await p.cli([...toArguments(proposal.command), "--yes"]);
  expect([code, stderr, model.requests.length]).toEqual([0, expect.not.stringContaining("--max-cost 0.05"), 6]);
  const name = (run) => `${run.case} ${run.arm}`;
  expect(p.records().map(name).sort()).toEqual(cells.map(name).sort());
});
