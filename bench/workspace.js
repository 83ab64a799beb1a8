// What a large workspace adds to the whole of `skilltrial run`, against `cp -a` and `git status`.
// `node bench/workspace.js 5000` takes fewer files.
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readEvidence } from "../build/attempt/evidence.js";
import { WorkspaceDiffer } from "../build/snapshot/differ.js";
import { scanFolder } from "../build/snapshot/folder.js";
import { initRepository } from "../build/snapshot/git.js";
import { machine, QUICK, scratch, sizeArgument, target, timed } from "./measure.js";
import { environment, SCRIPT, slowModel, trial, writeFiles, writeProject } from "./trials/greeting.js";

const FILES = sizeArgument(50_000, 2500);
const ROUNDS = QUICK ? 1 : 3;
const CALLS = SCRIPT.length - 1;
/** The load is the first call, and the look before the second shows that it came in time. */
const LOOKS_TO_SETTLE = 2;
const BATCHES = [
  { name: "1 run, first batch", runs: 1, isFirst: true },
  { name: "1 run, second batch", runs: 1 },
  { name: "4 runs, second batch", runs: 4 },
];

const root = scratch();
const [small, large] = ["small", "large"].map((name) => join(root, name));
const model = await slowModel();
const now = () => Date.now() / 1000;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const medians = (rounds) =>
  Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, median(rounds.map((round) => round[key]))]));

/** Sources of about 1 KB, ten to a folder, four folders deep. */
function writeSources() {
  for (let n = 0; n < FILES; n++) {
    const path = `packages/p${Math.floor(n / 1000)}/src/m${Math.floor(n / 10) % 100}/file-${n}.js`;
    const lines = Array.from(
      { length: 20 },
      (_, line) => `export const value${line} = compute(${n}, "step ${line}");\n`,
    );
    writeFiles(join(large, "workspace"), { [path]: lines.join("") });
  }
}

const copy = (name) => timed("cp", ["-a", join(large, "workspace"), join(root, name)], root, {});

/** One `git status` and one look, in turns, on a workspace with no edit. */
async function looking() {
  const workspace = join(root, "looked-at");
  await copy("looked-at");
  const start = scanFolder(workspace);
  // Git reads again the files that are no older than its index, to the second.
  await sleep(1100);
  initRepository(workspace);
  writeFiles(root, { stamp: "" });
  const witness = new WorkspaceDiffer(workspace, start, join(root, "stamp"));
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const status = await timed("git", ["status", "--porcelain"], workspace, environment(large));
    const began = performance.now();
    if (witness.compare().length > 0) throw new Error("A look saw an edit where there is none.");
    rounds.push({ status, look: (performance.now() - began) / 1000 });
  }
  return medians(rounds);
}

/** The built CLI from its start to its exit, and the parts of that by the times in its evidence. */
async function command(project, { runs, isFirst }) {
  const { HOME, TMPDIR } = environment(project);
  for (const cache of isFirst ? [".cache", "Library"] : []) rmSync(join(HOME, cache), { recursive: true, force: true });
  const [began, earlier] = [now(), readdirSync(project)];
  const seconds = await trial(project, runs, "--no-early-stop");
  const ended = now();
  while (readdirSync(TMPDIR).length > 0) {
    if (now() - ended > 600) throw new Error(`Something was left in ${TMPDIR}.`);
    await sleep(20);
  }
  const removal = now() - ended;
  const out = readdirSync(project).find((name) => !earlier.includes(name));
  const hosts = readdirSync(join(project, out, "runs"))
    .map((id) => readEvidence(join(project, out, "runs", id, "1")))
    .map(({ outcome, looks }) => {
      if (String(looks.at(-1).changed) !== "greeting.txt") throw new Error("The change is not the script's edit.");
      return { start: Date.parse(outcome.started) / 1000, seconds: outcome.seconds, looks: looks.length - 1 };
    })
    .sort((a, b) => a.start - b.start);
  const [before, after] = [hosts[0].start - began, ended - hosts.at(-1).start - hosts.at(-1).seconds];
  const during = hosts.reduce((sum, host) => sum + host.seconds, 0);
  const between = ended - began - before - during - after;
  return { seconds, before, during, between, after, removal, looks: Math.max(...hosts.map(({ looks }) => looks)) };
}

/** Each figure is less that of the same command on a workspace of one file. */
async function added(batch, round) {
  const cp = await copy(`copy-${BATCHES.indexOf(batch)}-${round}`);
  const [without, within] = [await command(small, batch), await command(large, batch)];
  const more = Object.fromEntries(Object.keys(within).map((key) => [key, within[key] - without[key]]));
  return { ...more, cp, whole: within.seconds, looks: within.looks };
}

const rounded = (row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [key, +value.toFixed(2)]));

try {
  for (const project of [small, large]) {
    mkdirSync(project);
    writeProject(project, model.origin);
  }
  writeSources();
  const { status, look } = await looking();
  const rounds = BATCHES.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, batch] of BATCHES.entries()) rounds[index].push(await added(batch, round));
  const { cp } = medians(rounds.flat());
  const allowed = 1.5 * cp + CALLS * status;
  const batches = BATCHES.map((batch, index) => ({ ...batch, ...medians(rounds[index]) }));

  console.log(`\nA workspace of ${FILES} files, and runs of ${CALLS} calls on Claude Code. Seconds, as medians:`);
  console.table([rounded({ "cp -a": cp, "git status": status, "one look": look, "allowed a run": allowed })]);
  const row = ({ name, runs, whole, seconds, before, during, between, after, removal }) => [
    name,
    rounded({
      "whole command": whole,
      added: seconds,
      allowed: runs * allowed,
      "added, of cp -a": seconds / cp,
      "before the first host": before,
      "in hosts": during,
      "between hosts": between,
      "after the last": after,
      "removal after the exit": removal,
    }),
  ];
  console.table(Object.fromEntries(batches.map(row)));
  console.log(machine());
  for (const { name, runs, seconds } of batches)
    target(`${name}: added time, of 1.5 cp -a and ${CALLS} git status a run`, seconds / (runs * allowed), 1);
  target(
    "looks after the verdict is settled",
    Math.max(...rounds.flat().map(({ looks }) => looks)) - LOOKS_TO_SETTLE,
    0,
    "",
  );
} finally {
  await model.close();
}
