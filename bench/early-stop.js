// What early stop saves: a trigger trial through the built CLI, against a bare `claude -p` loop over the same script.
//   node bench/early-stop.js [--runs N]
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { hostNamed } from "../dist/hosts/registry.js";
import { play } from "../dist/stand-in/play.js";
import { startStandIn } from "../dist/stand-in/server.js";
import { CLI } from "../scripts/setup/commands.js";
import { machine, scratch, timed } from "./measure.js";

const TURN_MS = 300;
const TARGET = { ratio: 0.35, requestsPerRun: 2 };
const PROMPT = "Change the greeting.";
const SKILL = `---
name: greet
description: Use before changing a greeting.
---

Always read the present greeting before you change it.
Keep every greeting shorter than twenty words.
`;
const SCRIPT = [
  [{ load: "greet" }],
  [{ shell: "ls" }],
  [{ shell: "cat greeting.txt" }],
  [{ shell: "echo Hello > greeting.txt" }],
  [{ shell: "cat greeting.txt" }],
  [{ shell: "wc greeting.txt" }],
  [{ say: "Done." }],
];

const runs = Number(parseArgs({ options: { runs: { type: "string", default: "12" } } }).values.runs);
if (!Number.isInteger(runs) || runs < 1) throw new Error("--runs takes a whole number, 1 or more.");

const root = scratch();
const [project, home] = [join(root, "project"), join(root, "home")];
let requests = 0;
const standIn = await startStandIn(async (request) => {
  requests++;
  await sleep(TURN_MS);
  return play(SCRIPT, request, hostNamed("claude").dialect, { workspace: ".", home: "~", skill: () => "." });
});

function writeProject() {
  for (const folder of [home, join(project, "greet"), join(project, "workspace")])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(project, "greet/SKILL.md"), SKILL);
  writeFileSync(join(project, "workspace/greeting.txt"), "Helo\n");
  const trial = {
    skill: "./greet",
    workspace: "./workspace",
    hosts: [{ host: "claude", base_url: standIn.origin, api_key_env: "BENCH_KEY" }],
    repeats: runs,
    cases: [{ id: "greeting", prompt: PROMPT, should_trigger: true }],
  };
  writeFileSync(join(project, "trial.yaml"), JSON.stringify(trial));
}

/** One run, in a fresh home and workspace as ours are. Making those is not timed, and it has no sandbox or hook. */
async function bareRun(label) {
  const [ownHome, workspace] = [join(root, label, "home"), join(root, label, "workspace")];
  cpSync(join(project, "greet"), join(ownHome, ".claude/skills/greet"), { recursive: true });
  cpSync(join(project, "workspace"), workspace, { recursive: true });
  const args = ["-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill"];
  const seconds = await timed("claude", args, workspace, {
    HOME: ownHome,
    CLAUDE_CODE_TMPDIR: join(root, label),
    ANTHROPIC_BASE_URL: standIn.origin,
    ANTHROPIC_API_KEY: "made-up-key-for-the-bench",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
  if (readFileSync(join(workspace, "greeting.txt"), "utf8") !== "Hello\n") throw new Error("A bare run made no edit.");
  return seconds;
}

async function bareLoop() {
  let seconds = 0;
  for (let run = 1; run <= runs; run++) seconds += await bareRun(`bare-${run}`);
  return seconds;
}

/** The whole command, from the start of Node to the table. */
async function trial(out) {
  const args = [CLI, "run", "--jobs", "1", "--yes", "--out", out];
  const seconds = await timed(process.execPath, args, project, { HOME: home, BENCH_KEY: "made-up-key-for-the-bench" });
  const records = readFileSync(join(project, out, "records.jsonl"), "utf8")
    .trim()
    .split("\n");
  const fired = records.filter((line) => JSON.parse(line).trigger === "fired").length;
  if (fired !== runs) throw new Error(`Only ${fired} of ${runs} runs fired.`);
  return seconds;
}

async function measure(name, work) {
  console.error(`${name} ...`);
  requests = 0;
  const seconds = await work();
  return { name, seconds, requests };
}

function report(bare, trials) {
  const most = TARGET.requestsPerRun * runs;
  const isMet = (row) => row.seconds <= TARGET.ratio * bare.seconds && row.requests <= most;
  const line = (name, ...cells) => console.log(name.padEnd(30) + cells.map((cell) => cell.padStart(10)).join(""));
  console.log(`\n${runs} runs of ${SCRIPT.length} turns, ${TURN_MS} ms a turn, one at a time on Claude Code`);
  console.log(`${machine()}\n`);
  line("", "seconds", "ratio", "requests");
  for (const row of [bare, ...trials]) {
    const verdict = row === bare ? [] : [isMet(row) ? "met" : "MISSED"];
    line(row.name, row.seconds.toFixed(2), (row.seconds / bare.seconds).toFixed(3), String(row.requests), ...verdict);
  }
  console.log(`\nTarget: a ratio of at most ${TARGET.ratio}, and at most ${most} requests.`);
  console.log("Preflight asks a stand-in of its own: its time is counted, and it sends the provider nothing.");
  return trials.every(isMet);
}

try {
  writeProject();
  // So that neither side pays for reading the host from disk.
  await bareRun("warm-up");
  const bare = await measure("bare claude -p loop", bareLoop);
  if (bare.requests !== runs * SCRIPT.length) {
    throw new Error(`The bare loop made ${bare.requests} requests, not ${runs * SCRIPT.length}.`);
  }
  const cold = await measure("skilltrial, preflight cold", () => trial("cold"));
  const cached = await measure("skilltrial, preflight cached", () => trial("cached"));
  process.exitCode = report(bare, [cold, cached]) ? 0 : 1;
} finally {
  await standIn.close();
}
