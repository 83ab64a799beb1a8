// Rehearses examples/router on the pinned Claude Code and Codex. Further arguments go to `skilltrial run`.
import { spawn } from "node:child_process";
import { diagnose } from "../dist/index.js";
import { CLI, PINNED_PATH, ROOT } from "./setup/commands.js";

const env = { ...process.env, PATH: PINNED_PATH };
const args = ["run", "examples/router/trial.yaml", "--rehearse", ...process.argv.slice(2)];

const { sandbox } = await diagnose(env);
if (!sandbox.name && !args.includes("--no-sandbox")) {
  console.error(`${sandbox.fix}\n\nThe demo plays only its own scripts, so it goes on with --no-sandbox.\n`);
  args.push("--no-sandbox");
}

console.error(`$ skilltrial ${args.join(" ")}\n`);
const child = spawn(process.execPath, [CLI, ...args], { cwd: ROOT, env, stdio: "inherit" });
// The batch reports its finished runs when it is interrupted, so wait for it.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => {
  process.exitCode = code ?? 1;
});
