// `plan`, resume and `report` on 10,000 and 100,000 runs, as many cases and as many repeats.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../scripts/setup/commands.js";
import { inTurns, machine, QUICK, scratch, target } from "./measure.js";
import { envIn, grow, runSeed } from "./support/folders.js";

const RUNS = QUICK ? 1000 : 10_000;
const TARGET = { overParsing: 5, growth: 12, megabytes: 500 };
/** Cases and repeats, for so many runs in two arms. */
const SHAPES = { "many cases": (runs) => [runs / 2, 1], "many repeats": (runs) => [50, runs / 100] };

const PARSE = `const { readdirSync, readFileSync } = require("node:fs");
for (const id of readdirSync("out/runs")) JSON.parse(readFileSync("out/runs/" + id + "/record.json", "utf8"));`;
const COMMANDS = {
  "only parsing": ["-e", PARSE],
  report: [CLI, "report", "out"],
  "report --json": [CLI, "report", "out", "--json", "--out", "report.json"],
  "report as HTML": [CLI, "report", "out", "--out", "report.html"],
  plan: [CLI, "plan", "--out", "out"],
  resume: [CLI, "run", "--yes", "--out", "out"],
};

const root = scratch();
const [probe, used] = [join(root, "probe.cjs"), join(root, "used.json")];
writeFileSync(
  probe,
  `process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(used)}, JSON.stringify(process.resourceUsage())));`,
);

function measured(args, cwd) {
  const began = performance.now();
  // Through a shell that forks: on Linux a child's peak memory starts at its parent's.
  const command = ["-c", '"$@"; exit', "-", process.execPath, "--require", probe, ...args];
  const { status, stderr } = spawnSync("sh", command, { cwd, env: envIn(root), stdio: ["ignore", "ignore", "pipe"] });
  const clock = (performance.now() - began) / 1000;
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}:\n${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(used, "utf8"));
  return { clock, cpu: (userCPUTime + systemCPUTime) / 1e6, peak: (maxRSS * 1024) / 1e6 };
}

async function figuresFor(shape, runs, rounds) {
  const folder = await grow(root, ...SHAPES[shape](runs));
  const jobs = Object.entries(COMMANDS).map(([name, args]) => [name, () => measured(args, folder)]);
  const figures = inTurns(rounds, Object.fromEntries(jobs));
  const { totals, complete } = JSON.parse(readFileSync(join(folder, "report.json"), "utf8"));
  const { batches } = JSON.parse(readFileSync(join(folder, "out/trial.json"), "utf8"));
  if (totals.planned !== runs || !complete || batches.length !== 1) throw new Error("Resume did not accept the runs.");
  const page = statSync(join(folder, "out/report.html")).size / 1e6;
  console.log(`\n${runs} runs, ${shape}. report.html has ${page.toFixed(1)} MB.`);
  const row = ({ clock, cpu, peak }) => ({
    s: +clock.toFixed(2),
    "CPU s": +cpu.toFixed(2),
    "peak MB": Math.round(peak),
  });
  console.table(Object.fromEntries(Object.entries(figures).map(([name, own]) => [name, row(own)])));
  return figures;
}

await runSeed(root);
for (const shape of Object.keys(SHAPES)) {
  const [small, large] = [await figuresFor(shape, RUNS, QUICK ? 1 : 3), await figuresFor(shape, RUNS * 10, 1)];
  for (const name of Object.keys(COMMANDS).slice(1)) {
    const what = `${shape}: ${name}`;
    if (name.startsWith("report"))
      target(`${what}, against only parsing`, small[name].cpu / small["only parsing"].cpu, TARGET.overParsing);
    target(`${what}, on ten times the runs`, large[name].cpu / small[name].cpu, TARGET.growth);
    target(`${what}, its peak memory there`, large[name].peak, TARGET.megabytes, " MB");
  }
}
console.log(`Ratios are of CPU time. ${machine()}`);
