// Results folders of any size that resume accepts, grown from four real runs of Claude Code against the stand-in.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mergePlan } from "../../build/batch/merge.js";
import { hashScoring } from "../../build/batch/scorer.js";
import { getHost } from "../../build/hosts/registry.js";
import { planTrial, readResults } from "../../build/index.js";
import { runId } from "../../build/model/record.js";
import { ResultsWriter } from "../../build/results/writer.js";
import { play } from "../../build/stand-in/play.js";
import { startStandIn } from "../../build/stand-in/server.js";
import { makeRandom } from "../../build/stats/random.js";
import { CLI, PINNED_PATH } from "../../scripts/setup/commands.js";
import { timed } from "../measure.js";
import { environment, FILES, writeFiles } from "../trials/greeting.js";

const SCRIPT = [
  [{ load: "greet" }],
  [{ shell: "cat greeting.txt" }],
  [{ shell: "echo Hello > greeting.txt" }],
  [{ say: "Done." }],
];

export const envIn = (root) => ({ PATH: PINNED_PATH, ...environment(root) });

/** Two arms, three checks and two observations. A case passes if its word is in the answer. */
function writeTrial(folder, words, repeats, origin) {
  writeFiles(folder, FILES);
  const cases = words.map((word, n) => ({
    id: `greeting-${n}`,
    prompt: `Customer ${n} says that the greeting is misspelled. Mend it, and say what you did.`,
    tags: [`area-${n % 7}`],
    checks: [{ answer: { contains: word } }],
  }));
  writeFileSync(join(folder, "cases.jsonl"), cases.map((one) => `${JSON.stringify(one)}\n`).join(""));
  const trial = {
    skill: "./greet",
    workspace: "./workspace",
    hosts: [{ host: "claude", base_url: origin, api_key_env: "BENCH_KEY" }],
    repeats,
    defaults: {
      should_trigger: true,
      checks: [{ file: { path: "greeting.txt", contains: "Hello" } }, { changes_only: ["greeting.txt"] }],
    },
    observe: { looked: { runs: "cat greeting.txt" }, tested: { runs: "npm test" } },
    cases: { from: "cases.jsonl" },
  };
  writeFileSync(join(folder, "trial.yaml"), JSON.stringify(trial));
}

/** A pass and a failure in each arm, in `seed/out`. */
export async function runSeed(root) {
  const standIn = await startStandIn((request) =>
    play(SCRIPT, request, getHost("claude").dialect, { workspace: ".", home: "~", skill: () => "." }),
  );
  try {
    for (const name of ["HOME", "TMPDIR"]) mkdirSync(envIn(root)[name], { recursive: true });
    writeTrial(join(root, "seed"), ["Done", "Finished"], 1, standIn.origin);
    await timed(process.execPath, [CLI, "run", "--yes", "--out", "out"], join(root, "seed"), envIn(root));
  } finally {
    await standIn.close();
  }
}

/** A project with its results in `out`. Each run has a record of its own, and a link to the evidence of a seed run. */
export async function grow(root, cases, repeats) {
  const [folder, seed] = [join(root, `${cases}x${repeats}`), readResults(join(root, "seed/out"))];
  const words = Array.from({ length: cases }, (_, n) => `Done ${n}`);
  writeTrial(folder, words, repeats, seed.manifest.trial.hosts[0].base_url);
  const plan = planTrial(join(folder, "trial.yaml"), { env: envIn(root), out: join(folder, "out") });
  const results = await ResultsWriter.open(plan.out);
  const { batches, listings } = seed.manifest;
  results.saveManifest({ ...mergePlan(plan, null, plan.out).manifest, batches, listings });
  results.close();
  cpSync(join(seed.folder, "inputs"), join(plan.out, "inputs"), { recursive: true });
  const random = makeRandom("bench");
  for (const cell of plan.cells) {
    const scoring = hashScoring(cell, plan.trial);
    for (let repeat = 1; repeat <= cell.repeats; repeat++) {
      const passes = random() < (cell.arm === "skill" ? 0.7 : 0.55);
      const like = seed.records.find(({ arm, pass }) => arm === cell.arm && pass === passes);
      const id = runId(cell.key, repeat);
      const run = join(plan.out, "runs", id);
      mkdirSync(run, { recursive: true });
      symlinkSync(join(seed.folder, "runs", like.id, "1"), join(run, "1"));
      const record = { ...varied(like, random), id, case: cell.case, repeat, scoring };
      writeFileSync(join(run, "record.json"), `${JSON.stringify(record, null, 2)}\n`);
    }
  }
  return folder;
}

function varied(record, random) {
  const [input, output] = [20_000 + Math.round(random() * 60_000), 300 + Math.round(random() * 2000)];
  const cost_usd = input * 1e-6 + output * 15e-6;
  return {
    ...record,
    usage: { input, cached: Math.round(input * 0.8), output },
    cost_usd,
    seconds: Math.round(20_000 + random() * 60_000) / 1000,
    spent: { ...record.spent, tokens: input + output, cost_usd },
  };
}
