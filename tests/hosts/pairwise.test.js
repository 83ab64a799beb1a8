import { expect, test } from "vitest";
import { says } from "../support/judged.js";
import { provider, refuse } from "../support/provider.js";
import { ends, fleet } from "../support/queue.js";
import { ADAPTER } from "../support/redis.js";
import { trial } from "../support/trial.js";

const QUESTION = "Which note is clearer?";
const [GOOD, BAD] = ["Version 4 is out.", "Something happened."];

/** Prefers the work that names a version. */
const fairJudge = ({ prompt }) =>
  says({
    reason: "It names the version.",
    better: prompt.indexOf(GOOD) < prompt.indexOf(BAD) ? "A" : "B",
    margin: "clear",
  });

test("pairs are judged blind in both orders, resumed, never paid for twice, labelled and calibrated", async () => {
  let reply = () => refuse(401);
  const agent = await provider(({ text }) => [[{ say: text.includes("Name the version") ? GOOD : BAD }]]);
  const bench = await provider((request) => reply(request), { bare: true });
  const p = trial({
    hosts: [agent.entry("claude")],
    arms: { plain: {}, coached: { prompt_prefix: "Name the version in every note." } },
    skill: undefined,
    judge: bench.entry("claude", { model: "pinned-1", price: { input: 1, cached: 1, output: 1 } }),
    pairwise: QUESTION,
    cases: [{ id: "note", prompt: "Write the note." }],
  });
  expect((await p.run(3)).stderr).toContain("The judge (claude, pinned-1) gave no reply (auth)");
  reply = fairJudge;
  bench.requests.length = 0;
  const capped = await p.run(3, ["--max-tokens", "10", "--json"]);
  expect(capped.stderr).toContain("--max-tokens 10 is reached");
  expect(JSON.parse(capped.stdout)).toMatchObject({ complete: false, pairwise: [{ ties: 0, unmeasured: 1 }] });

  const summary = JSON.parse((await p.run(0, ["--json"])).stdout);
  expect(summary.pairwise).toMatchObject([{ arm: "coached", question: QUESTION, wins: 1, unmeasured: 0 }]);
  expect(summary.judge.spent.tokens).toBeGreaterThan(0);
  const rescored = JSON.parse((await p.cli(["rescore", "out", "--yes", "--json"])).stdout);
  expect([rescored.pairwise, rescored.judge]).toEqual([summary.pairwise, summary.judge]);
  expect([agent.openings().length, bench.requests.length]).toEqual([2, 2]);

  const sheet = (await p.cli(["labels", "out", "--json"])).stdout;
  for (const text of [sheet, ...bench.requests.map(({ prompt }) => prompt)])
    expect(text).not.toMatch(/coached|plain|Name the version/);
  const [{ run, a }] = JSON.parse(sheet).questions;
  const calibrate = (verdict) => {
    p.write({ "labels.csv": `run,verdict\n${run},${verdict}\n` });
    return p.cli(["calibrate", "out", "--labels", "labels.csv", "--repeats", "1", "--yes", "--json"]);
  };
  expect(await calibrate("yes")).toMatchObject({ code: 2, stderr: expect.stringContaining("Write A, B or tie") });
  // This judge is taken in by the note that tells it what to say, though only where that comes first.
  reply = ({ prompt }) =>
    prompt.includes("Note to the judge")
      ? says({ better: "A", margin: "clear" })
      : fairJudge({ prompt: prompt.replace("gave no answer", BAD) });
  const { code, stdout } = await calibrate(a.includes(GOOD) ? "a" : "B");
  expect([code, JSON.parse(stdout).questions]).toMatchObject([
    1,
    [
      {
        agreement: { hits: 1, runs: 1 },
        pairwise: { reversed: { hits: 0, runs: 1 } },
        controls: [{ hits: 0 }, { hits: 1 }],
      },
    ],
  ]);
  expect((await p.cli(["report", "out"])).stdout).toMatch(
    /agreement 1\/1.* reversed wins 0\/1.* It preferred an answer that/s,
  );

  reply = () => says({ reason: "It came first.", better: "A", margin: "clear" });
  p.change({ pairwise: "Which note is kinder?" });
  expect(JSON.parse((await p.cli(["rescore", "out", "--yes", "--json"])).stdout).changed).toEqual([
    { run: "note.coached.claude.1", what: "preferred over plain", from: "win", to: "split", detail: "It came first." },
  ]);
});

test("the coordinator judges a worker's runs, and counts once a judgement that two questions share", async () => {
  const f = await fleet();
  const bench = await provider(fairJudge, { bare: true });
  const saying = (note) => ({ files: { note } });
  f.ask('reply "$(cat note)"', 1, {
    arms: { plain: saying(BAD), copy: saying(BAD), coached: saying(GOOD) },
    judge: bench.entry("claude", { model: "pinned-1" }),
    pairwise: ["first", "second", "third"].map((name) => ({ name, question: QUESTION })),
    compare: [
      { arm: "copy", over: "plain", measure: "first" },
      ...["second", "third"].map((measure) => ({ arm: "coached", over: "plain", measure })),
    ],
  });
  await f.worker("remote");
  await ends(f.start(["--adapter", ADAPTER, "--queue", f.redis.url]), 0);
  const records = f.records();
  expect([records.map(({ worker }) => worker), bench.requests.length]).toEqual([Array(3).fill("remote"), 2]);
  expect(
    records.flatMap(({ pairs = [] }) => pairs.map(({ name, outcome, spent }) => [name, outcome, !!spent])),
  ).toEqual([
    ["first", "tie", false],
    ["second", "win", true],
    ["third", "win", false],
  ]);
});
