// `plan`, resume and `report` on 10,000 and 100,000 runs, as many cases and as many repeats.

import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withCommas } from "../build/model/text.js";
import { CLI } from "../scripts/setup/commands.js";
import { inTurns, machine, QUICK, scratch, target } from "./measure.js";
import { envIn, grow, runSeed } from "./support/folders.js";

const RUNS = QUICK ? 1000 : 10_000;
const TARGET = { overParsing: 5, growth: 12, megabytes: 500 };
/** Cases and repeats, for so many runs in two arms. */
const SHAPES = { "many cases": (runs) => [runs / 2, 1], "many repeats": (runs) => [50, runs / 100] };

const PARSE = `const { readdirSync, readFileSync } = require("node:fs");
for (const id of readdirSync("out/runs")) JSON.parse(readFileSync("out/runs/" + id + "/record.json", "utf8"));`;
const FLOOR = "only parsing";
const READING = {
  [FLOOR]: ["-e", PARSE],
  report: [CLI, "report", "out"],
  "report --json": [CLI, "report", "out", "--json", "--out", "report.json"],
  "report as HTML": [CLI, "report", "out", "--out", "report.html"],
};
const OTHERS = { plan: [CLI, "plan", "--out", "out"], resume: [CLI, "run", "--yes", "--out", "out"] };

const root = scratch();
const [probe, used] = [join(root, "probe.cjs"), join(root, "used.json")];
writeFileSync(
  probe,
  `process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(used)}, JSON.stringify(process.resourceUsage())));`,
);

function measured(args, cwd) {
  // Through a shell that forks: on Linux a child's peak memory starts at its parent's.
  const command = ["-c", '"$@"; exit', "-", process.execPath, "--require", probe, ...args];
  const { status, stderr } = spawnSync("sh", command, { cwd, env: envIn(root), stdio: ["ignore", "ignore", "pipe"] });
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}:\n${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(used, "utf8"));
  return { cpu: (userCPUTime + systemCPUTime) / 1e6, peak: (maxRSS * 1024) / 1e6 };
}

/** Quick commands take more rounds, since their ratio is the closest to its target. */
async function figuresFor(shape, runs, [readingRounds, otherRounds]) {
  const folder = await grow(root, ...SHAPES[shape](runs));
  const jobsOf = (commands) =>
    Object.fromEntries(Object.entries(commands).map(([name, args]) => [name, () => measured(args, folder)]));
  const figures = { ...inTurns(readingRounds, jobsOf(READING)), ...inTurns(otherRounds, jobsOf(OTHERS)) };
  const read = (path) => readFileSync(join(folder, path), "utf8");
  const { totals, complete } = JSON.parse(read("report.json"));
  const { batches } = JSON.parse(read("out/trial.json"));
  if (totals.planned !== runs || !complete || batches.length !== 1) throw new Error("Resume did not accept the runs.");
  const page = read("report.html");
  const count = (pattern) => withCommas(page.match(pattern).length);
  const megabytes = (Buffer.byteLength(page) / 1e6).toFixed(1);
  const parts = `${count(/<[a-z]/g)} elements and ${count(/<details class="run"/g)} timelines`;
  console.log(`${withCommas(runs)} runs, ${shape}: the page has ${megabytes} MB, ${parts}.`);
  rmSync(folder, { recursive: true });
  return figures;
}

const heading = (runs) => `${withCommas(runs)} runs, s`;
const table = [
  ["", heading(RUNS), "Over parsing", heading(RUNS * 10), "Growth", "Peak there, MB"],
  Array(6).fill("---"),
];

await runSeed(root);
for (const shape of Object.keys(SHAPES)) {
  const small = await figuresFor(shape, RUNS, QUICK ? [1, 1] : [5, 3]);
  const large = await figuresFor(shape, RUNS * 10, [1, 1]);
  for (const [name, { cpu }] of Object.entries(small)) {
    const [what, { cpu: largeCpu, peak }] = [`${shape}: ${name}`, large[name]];
    const [overParsing, growth] = [name in READING && cpu / small[FLOOR].cpu, largeCpu / cpu];
    const figures = [cpu.toFixed(2), overParsing ? overParsing.toFixed(1) : "", largeCpu.toFixed(1), growth.toFixed(1)];
    table.push([name === FLOOR ? what.replace("m", "M") : name, ...figures, Math.round(peak)]);
    if (name === FLOOR) continue;
    if (overParsing) target(`${what}, against ${FLOOR}`, overParsing, TARGET.overParsing);
    target(`${what}, on ten times the runs`, growth, TARGET.growth);
    target(`${what}, its peak memory there`, peak, TARGET.megabytes, " MB");
  }
}
table.push(["Target", "", TARGET.overParsing, "", TARGET.growth, TARGET.megabytes]);
console.log(`\n${table.map((row) => `| ${row.join(" | ")} |`.replaceAll("|  |", "| |")).join("\n")}`);
console.log(`\nSeconds are of CPU time, on all threads. ${machine()}`);
