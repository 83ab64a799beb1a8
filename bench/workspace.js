// What a large workspace costs, against `cp -a` and `git status`. `node bench/workspace.js 5000` takes fewer files.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../build/attempt/attempt.js";
import { readEvidence, readOutcome } from "../build/attempt/evidence.js";
import { Lookout } from "../build/attempt/lookout.js";
import { Site } from "../build/attempt/site.js";
import { planTrial } from "../build/index.js";
import { provenSandbox } from "../build/sandbox/detect.js";
import { readChange } from "../build/snapshot/change.js";
import { diffOf } from "../build/snapshot/diff.js";
import { PINNED_PATH } from "../scripts/setup/commands.js";
import { machine, scratch, sizeArgument, target, timed } from "./measure.js";
import { environment, SCRIPT, slowModel, trial, writeFiles, writeProject } from "./trials/greeting.js";

const FILES = sizeArgument(50_000, 2500);
const ROUNDS = 3;
const CALLS = SCRIPT.length - 1;
/** The load is the first call, and the look before the second shows that it came in time. */
const LOOKS_TO_SETTLE = 2;

const root = scratch();
const model = await slowModel();
const env = { PATH: PINNED_PATH, ...environment(root) };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const since = (began) => (performance.now() - began) / 1000;

/** Sources of about 1 KB, ten to a folder, four folders deep. */
function writeSources() {
  for (let n = 0; n < FILES; n++) {
    const path = `packages/p${Math.floor(n / 1000)}/src/m${Math.floor(n / 10) % 100}/file-${n}.js`;
    const lines = Array.from(
      { length: 20 },
      (_, line) => `export const value${line} = compute(${n}, "step ${line}");\n`,
    );
    writeFiles(join(root, "workspace"), { [path]: lines.join("") });
  }
}

async function floor(template, round) {
  const copy = join(root, `copy-${round}`);
  const cp = await timed("cp", ["-a", template, copy], root, env);
  const status = () => timed("git", ["status", "--porcelain"], copy, env);
  // The first reads every file, since the index knows other inodes.
  await status();
  return { cp, status: await status() };
}

let looking = [];
const { look } = Lookout.prototype;
Lookout.prototype.look = function () {
  const began = performance.now();
  look.call(this);
  looking.push(since(began));
};

/** All of one attempt but the host's own time, with nothing prepared ahead, and then its diff. */
async function oneRun(job, site) {
  looking = [];
  const began = performance.now();
  const { evidence } = await attempt(job, site);
  const diff = diffOf(readChange(evidence, site.startOf(job)));
  const seconds = since(began) - readOutcome(evidence).seconds;
  // Its folder is removed meanwhile, which must not slow the next floor.
  while (existsSync(evidence.replace(/\.evidence$/, ""))) await sleep(50);
  if (String(diff.flatMap(({ added }) => added)) !== "Hello") throw new Error("The diff is not the script's edit.");
  return { seconds: looking.reduce((sum, one) => sum + one, seconds), look: median(looking) };
}

/** Its moment is named, so the verdict stays open and each call is looked at until the edit. */
async function singleRuns() {
  const file = JSON.parse(readFileSync(join(root, "trial.yaml"), "utf8"));
  writeFiles(root, { "open.yaml": JSON.stringify({ ...file, defaults: { before: "edit" } }) });
  const plan = planTrial(join(root, "open.yaml"), { env, earlyStop: false });
  const [{ job }] = plan.cells;
  const site = new Site({ env, inputs: plan.sources, sandbox: provenSandbox(env), hidden: [] });
  try {
    const rounds = [];
    // The first round does what a batch does once.
    await oneRun(job, site);
    for (let round = 0; round < ROUNDS; round++)
      rounds.push({ ...(await floor(site.template(job).folder, round)), ...(await oneRun(job, site)) });
    return (key) => median(rounds.map((round) => round[key]));
  } finally {
    site.close();
  }
}

/** Through the built CLI, by the times in its evidence. */
async function batch() {
  const [began, earlier] = [Date.now() / 1000, readdirSync(root)];
  const seconds = await trial(root, ROUNDS + 1, "--no-early-stop");
  const folder = join(
    root,
    readdirSync(root).find((name) => !earlier.includes(name)),
    "runs",
  );
  const runs = readdirSync(folder)
    .map((id) => readEvidence(join(folder, id, "1")))
    .map(({ outcome, looks }) => {
      const start = Date.parse(outcome.started) / 1000;
      return { start, end: start + outcome.seconds, looks: looks.filter(({ final }) => !final).length };
    })
    .sort((a, b) => a.start - b.start);
  return {
    before: runs[0].start - began,
    between: median(runs.slice(1).map(({ start }, index) => start - runs[index].end)),
    after: began + seconds - runs.at(-1).end,
    lateLooks: Math.max(...runs.map(({ looks }) => looks)) - LOOKS_TO_SETTLE,
  };
}

try {
  writeProject(root, model.origin);
  // Caches the preflight.
  await trial(root, 1);
  writeSources();
  const [single, whole] = [await singleRuns(), await batch()];
  const [cp, status] = [single("cp"), single("status")];
  const allowed = 1.5 * cp + CALLS * status;
  const rows = {
    "cp -a": cp,
    "git status": status,
    "one look": single("look"),
    [`target: 1.5 cp -a, and ${CALLS} git status`]: allowed,
    "a run alone: prepare, witness, diff": single("seconds"),
    "in a batch: between two hosts": whole.between,
    "once a batch: before the first host": whole.before,
    "once a batch: after the last host": whole.after,
  };
  const row = ([name, seconds]) => [name, { seconds: +seconds.toFixed(2), "of cp -a": +(seconds / cp).toFixed(2) }];
  console.log(`\nA workspace of ${FILES} files, and runs of ${CALLS} calls on Claude Code:`);
  console.table(Object.fromEntries(Object.entries(rows).map(row)));
  console.log(machine());
  target(`a run alone, of 1.5 cp -a and ${CALLS} git status`, single("seconds") / allowed, 1);
  target("looks after the verdict is settled", whole.lateLooks, 0, "");
} finally {
  await model.close();
}
