import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { PINNED_PATH } from "../scripts/setup/commands.js";

const [load] = loadavg();

/** A small size, which shows that a bench works. Its figures are not the ones that the targets mean. */
export const QUICK = process.env.BENCH_QUICK === "1";

/** Holds a figure against the most that it may be. A miss fails the bench, and each is a row of `npm run bench`. */
export function target(what, figure, most, unit = "×") {
  const met = figure <= most;
  if (!met) process.exitCode = 1;
  const row = { what, figure: `${+figure.toPrecision(3)}${unit}`, most: `${most}${unit}`, met };
  if (process.env.BENCH_TARGETS) appendFileSync(process.env.BENCH_TARGETS, `${JSON.stringify(row)}\n`);
  else console.log(`${met ? "met   " : "MISSED"} ${what}: ${row.figure}, at most ${row.most}`);
}

export const machine = () =>
  `${availableParallelism()} x ${cpus()[0]?.model}, load ${load.toFixed(1)} at the start, Node ${process.version}`;

/** A folder that goes when the process ends. */
export function scratch() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "bench-")));
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  return root;
}

/** The seconds from a program's start to its end. */
export async function timed(program, args, cwd, env, codes = [0]) {
  const began = performance.now();
  const child = spawn(program, args, { cwd, env: { PATH: PINNED_PATH, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  if (!codes.includes(code)) throw new Error(`${program} exited with ${code}:\n${output}`);
  return (performance.now() - began) / 1000;
}

/** Milliseconds that Node takes with these arguments: on the clock, and of CPU with its children. */
export function cost(args, cwd, env) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  const { status, stderr } = spawnSync("bash", ["-c", script, "-", process.execPath, ...args], { cwd, env });
  if (status !== 0) throw new Error(String(stderr));
  const [clock, user, system] = String(stderr).trim().split("\n").at(-1).split(" ").map(Number);
  return { clock: clock * 1000, cpu: (user + system) * 1000 };
}

/** Runs Node, and returns its seconds on the clock and of CPU, and its peak memory in MB. Its children are not counted. */
export function measureResources(args, cwd, env) {
  const file = join(env.TMPDIR, "resources.json");
  const probe = `import { writeFileSync } from "node:fs";
    process.on("exit", () => writeFileSync(${JSON.stringify(file)}, JSON.stringify(process.resourceUsage())));`;
  const node = [process.execPath, "--import", `data:text/javascript,${encodeURIComponent(probe)}`];
  const began = performance.now();
  // Node is started by a shell that forks, because on Linux a child's peak memory starts at its parent's.
  const { status, stderr } = spawnSync("sh", ["-c", '"$@"; exit', "-", ...node, ...args], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const clock = (performance.now() - began) / 1000;
  // `check` exits 1 on its findings, as it must for more skills than a host can list. A crash also writes to stderr.
  const hasFindings = args.includes("check") && status === 1 && stderr.length === 0;
  if (status !== 0 && !hasFindings) throw new Error(`${args.join(" ")} exited with ${status}:\n${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(file, "utf8"));
  return { clock, cpu: (userCPUTime + systemCPUTime) / 1e6, peak: (maxRSS * 1024) / 1e6 };
}

/** The median of each figure of each job, by its name. They take turns, so that a change in load falls on all alike. */
export function inTurns(rounds, jobs) {
  const all = Array.from({ length: rounds }, () => Object.values(jobs).map((job) => job()));
  const median = (job, key) => all.map((round) => round[job][key]).sort((a, b) => a - b)[rounds >> 1];
  const figures = (job) => Object.fromEntries(Object.keys(all[0][job]).map((key) => [key, median(job, key)]));
  return Object.fromEntries(Object.keys(jobs).map((name, job) => [name, figures(job)]));
}

/** A bench's size: its first argument, or else the full or the quick one. */
export function sizeArgument(full, quick) {
  const size = Number(process.argv[2] ?? (QUICK ? quick : full));
  if (!Number.isInteger(size) || size < 1) throw new Error("The size is a whole number, 1 or more.");
  return size;
}
