// The trial that the benches of runs share: seven turns on Claude Code, against a stand-in that takes its time.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getHost } from "../../build/hosts/registry.js";
import { play } from "../../build/stand-in/play.js";
import { startStandIn } from "../../build/stand-in/server.js";
import { CLI } from "../../scripts/setup/commands.js";
import { timed } from "../measure.js";

export const TURN_MS = 300;
export const KEY = "made-up-key-for-the-bench";
export const PROMPT = "Change the greeting.";
export const SCRIPT = [
  [{ load: "greet" }],
  [{ shell: "ls" }],
  [{ shell: "cat greeting.txt" }],
  [{ shell: "echo Hello > greeting.txt" }],
  [{ shell: "cat greeting.txt" }],
  [{ shell: "wc greeting.txt" }],
  [{ say: "Done." }],
];
const SKILL = `---
name: greet
description: Use before changing a greeting.
---

Always read the present greeting before you change it.
Keep every greeting shorter than twenty words.
`;

export const FILES = { "greet/SKILL.md": SKILL, "workspace/greeting.txt": "Helo\n" };

/** Counts its `requests`. */
export async function slowModel() {
  const model = await startStandIn(async (request) => {
    model.requests++;
    await sleep(TURN_MS);
    return play(SCRIPT, request, getHost("claude").dialect, { workspace: ".", home: "~", skill: () => "." });
  });
  return Object.assign(model, { requests: 0 });
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

export function writeProject(root, origin) {
  for (const name of ["home", "tmp"]) mkdirSync(join(root, name));
  writeFiles(root, {
    ...FILES,
    "trial.yaml": JSON.stringify({
      skill: "./greet",
      workspace: "./workspace",
      hosts: [{ host: "claude", base_url: origin, api_key_env: "BENCH_KEY" }],
      cases: [{ id: "greeting", prompt: PROMPT, should_trigger: true }],
    }),
  });
}

export const environment = (root) => ({ HOME: join(root, "home"), TMPDIR: join(root, "tmp"), BENCH_KEY: KEY });

/** The seconds of the whole command, from the start of Node to its exit. */
export async function trial(root, runs, ...flags) {
  const out = mkdtempSync(join(root, "out-"));
  const args = [CLI, "run", "--jobs", "1", "--yes", "--repeats", String(runs), "--out", out, ...flags];
  const seconds = await timed(process.execPath, args, root, environment(root));
  const records = readFileSync(join(out, "records.jsonl"), "utf8").trim().split("\n");
  const fired = records.filter((line) => JSON.parse(line).trigger === "fired").length;
  if (fired !== runs) throw new Error(`Only ${fired} of ${runs} runs fired.`);
  return seconds;
}
