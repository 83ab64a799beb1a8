// `plan`, resume and `report` on 1,000 and 10,000 runs, as many cases and as many repeats.
// Neither time nor memory may grow faster than the number of runs.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { withCommas } from "../build/util/text.js";
import { CLI } from "../scripts/setup/commands.js";
import { inTurns, machine, measureResources, QUICK, scratch, target } from "./measure.js";
import { envIn, grow, runSeed } from "./support/folders.js";

const RUNS = QUICK ? 100 : 1000;
const GROWTH = 10;
/** Cases and repeats, for so many runs in two arms. */
const SHAPES = { "many cases": (runs) => [runs / 2, 1], "many repeats": (runs) => [50, runs / 100] };

const COMMANDS = {
  report: [CLI, "report", "out"],
  "report --json": [CLI, "report", "out", "--json", "--out", "report.json"],
  "report as HTML": [CLI, "report", "out", "--out", "report.html"],
  plan: [CLI, "plan", "--out", "out"],
  resume: [CLI, "run", "--yes", "--out", "out"],
};

const root = scratch();

async function figuresFor(shape, runs) {
  const folder = await grow(root, ...SHAPES[shape](runs));
  const jobs = Object.entries(COMMANDS).map(([name, args]) => [
    name,
    () => measureResources(args, folder, envIn(root)),
  ]);
  const figures = inTurns(QUICK ? 1 : 3, Object.fromEntries(jobs));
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

const headings = (runs) => [`${withCommas(runs)} runs, s`, "MB"];
const table = [["", ...headings(RUNS), ...headings(RUNS * GROWTH)], Array(5).fill("---")];

await runSeed(root);
for (const shape of Object.keys(SHAPES)) {
  const small = await figuresFor(shape, RUNS);
  const large = await figuresFor(shape, RUNS * GROWTH);
  for (const name of Object.keys(COMMANDS)) {
    const what = `${shape}: ${name}`;
    table.push([what, ...[small[name], large[name]].flatMap(({ cpu, peak }) => [cpu.toFixed(2), Math.round(peak)])]);
    target(`${what}, its time on ten times the runs`, large[name].cpu / small[name].cpu, GROWTH);
    target(`${what}, its peak memory there`, large[name].peak / small[name].peak, GROWTH);
  }
}
console.log(`\n${table.map((row) => `| ${row.join(" | ")} |`.replaceAll("|  |", "| |")).join("\n")}`);
console.log(`\nSeconds are of CPU time, on all threads. ${machine()}`);
