// How soon a batch ends after Ctrl-C, and how soon its agent ends after `kill -9`. docs/reference/safety.md promises both.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../scripts/setup/commands.js";
import { descendantsOf, survivorsOf } from "../tests/support/processes.js";
import { machine, QUICK, scratch, target } from "./measure.js";
import { envIn } from "./support/folders.js";
import { slowModel, writeProject } from "./trials/greeting.js";

const ROUNDS = QUICK ? 1 : 5;
const root = scratch();
const model = await slowModel();

/** Sends the signal while an agent is at work, and returns the seconds until the batch and its agent have ended. */
async function timeEnding(signal) {
  model.requests = 0;
  const args = [CLI, "run", "--yes", "--no-early-stop", "--jobs", "1"];
  const batch = spawn(process.execPath, args, { cwd: root, env: envIn(root), stdio: "ignore" });
  const exited = once(batch, "exit");
  while (model.requests < 3) {
    if (batch.exitCode !== null)
      throw new Error(`The batch ended with ${batch.exitCode} before its agent was at work.`);
    await sleep(10);
  }
  // The reaper is the program that ends the others, and it stays to remove their folders.
  const agents = descendantsOf(batch.pid).filter(({ command }) => !command.includes("reaper"));
  const began = performance.now();
  batch.kill(signal);
  await exited;
  while (survivorsOf(agents).length > 0 && performance.now() - began < 10_000) await sleep(5);
  return (performance.now() - began) / 1000;
}

try {
  writeProject(root, model.origin);
  for (const [name, signal, most] of [
    ["Ctrl-C", "SIGINT", 2],
    ["kill -9", "SIGKILL", 0.5],
  ]) {
    const seconds = [];
    for (let round = 0; round < ROUNDS; round++) seconds.push(await timeEnding(signal));
    target(`every process ends after ${name}, in the slowest of ${ROUNDS}`, Math.max(...seconds), most, " s");
  }
  console.log(machine());
} finally {
  await model.close();
}
