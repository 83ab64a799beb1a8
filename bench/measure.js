import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { PINNED_PATH } from "../scripts/setup/commands.js";

const [load] = loadavg();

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
