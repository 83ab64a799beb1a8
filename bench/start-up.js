// What each command costs before it has any work to do, against the start-up of bare Node.
import { join } from "node:path";
import { CLI } from "../scripts/setup/commands.js";
import { cost, inTurns, machine, QUICK, scratch, target } from "./measure.js";
import { envIn, runSeed } from "./support/folders.js";

const TARGET = 2.5;
const BARE = "node -e 0";
const COMMANDS = ["--version", "--help", "check --static greet", "report out", "plan", "run --yes --out out"];

const root = scratch();
await runSeed(root);
const job = (args) => () => cost(args, join(root, "seed"), envIn(root));
const costs = inTurns(QUICK ? 3 : 15, {
  [BARE]: job(["-e", "0"]),
  ...Object.fromEntries(COMMANDS.map((command) => [command, job([CLI, ...command.split(" ")])])),
});
const ratio = (name, key) => +(costs[name][key] / costs[BARE][key]).toFixed(2);
const rowOf = (name) => ({
  "CPU, ms": Math.round(costs[name].cpu),
  "CPU ratio": ratio(name, "cpu"),
  "clock ratio": ratio(name, "clock"),
});
console.log("\nOne skill, and a trial of four runs that are all made:");
console.table(Object.fromEntries(Object.keys(costs).map((name) => [name, rowOf(name)])));
console.log(machine());
target(`--version, against ${BARE}`, ratio("--version", "cpu"), TARGET);
