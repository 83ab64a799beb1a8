// What the harness adds to full runs, and what early stop saves: the built CLI against a bare `claude -p` loop and
// `claude plugin eval`, all on one stand-in. `node bench/runs.js 3` makes three runs of each in place of twelve.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { initRepository } from "../build/snapshot/git.js";
import { machine, scratch, sizeArgument, target, timed } from "./measure.js";
import { KEY, PROMPT, SCRIPT, slowModel, TURN_MS, trial, writeFiles, writeProject } from "./trials/greeting.js";

const RUNS = sizeArgument(12, 2);
const root = scratch();
const model = await slowModel();
const provider = {
  ANTHROPIC_BASE_URL: model.origin,
  ANTHROPIC_API_KEY: KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
};

/** Each run has a fresh home and repository, as ours do. Making those is not timed, and it has no sandbox or hook. */
async function bareLoop(runs, label) {
  let seconds = 0;
  for (let run = 1; run <= runs; run++) {
    const own = join(root, `${label}-${run}`);
    const [home, workspace] = [join(own, "home"), join(own, "workspace")];
    cpSync(join(root, "greet"), join(home, ".claude/skills/greet"), { recursive: true });
    cpSync(join(root, "workspace"), workspace, { recursive: true });
    initRepository(workspace);
    const args = ["-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill"];
    seconds += await timed("claude", args, workspace, { ...provider, HOME: home, CLAUDE_CODE_TMPDIR: own });
    if (readFileSync(join(workspace, "greeting.txt"), "utf8") !== "Hello\n")
      throw new Error("A bare run made no edit.");
  }
  return seconds;
}

/** Its sandbox needs socat on PATH, and its workspace begins empty. It is held to the load and the number of requests. */
function pluginEval() {
  cpSync(join(root, "greet"), join(root, "peer/greet"), { recursive: true });
  writeFiles(join(root, "peer/greet/evals/greeting"), {
    "prompt.md": `---\nruns: ${RUNS}\nallowed_tools: [Bash, Skill]\n---\n${PROMPT}\n`,
    "graders/loads.md": "---\ntype: tool_used\ntool: Skill\ninput_match: greet\n---\n",
  });
  const args = ["plugin", "eval", "greet", "--ablation", "none", "--concurrency", "1", "--allow-tools", "Bash"];
  return timed("claude", [...args, "--trust-plugin", "--no-publish"], join(root, "peer"), {
    ...provider,
    HOME: join(root, "home"),
    TMPDIR: root,
  });
}

const rows = {};
async function measure(name, work, most) {
  console.error(`${name} ...`);
  model.requests = 0;
  const seconds = await work();
  const { requests } = model;
  const ratio = seconds / (rows["bare claude -p loop"]?.seconds ?? seconds);
  if (!most?.requests && requests !== RUNS * SCRIPT.length)
    throw new Error(`${name} made ${requests} requests, not ${RUNS * SCRIPT.length}.`);
  if (most) target(`${name}, of the bare loop`, ratio, most.ratio);
  if (most?.requests) target(`${name}, requests`, requests, most.requests, "");
  rows[name] = { seconds: +seconds.toFixed(2), ratio: +ratio.toFixed(3), requests };
}

try {
  writeProject(root, model.origin);
  // So that neither side pays for reading the host from disk, and the preflight is cached.
  await bareLoop(1, "warm-up");
  await trial(root, 1);
  await measure("bare claude -p loop", () => bareLoop(RUNS, "bare"));
  await measure("skilltrial, full runs", () => trial(root, RUNS, "--no-early-stop"), { ratio: 1.05 });
  await measure("skilltrial, early stop", () => trial(root, RUNS), { ratio: 0.3, requests: 2 * RUNS });
  await measure("claude plugin eval", pluginEval);
} finally {
  await model.close();
  console.log(`\n${RUNS} runs of ${SCRIPT.length} turns, ${TURN_MS} ms a turn, one at a time on Claude Code:`);
  console.table(rows);
  console.log(machine());
}
