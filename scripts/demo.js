// Rehearses examples/rounding on the pinned Claude Code, and says what to do next. Further arguments go to `skilltrial run`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { diagnose, readResults } from "../dist/index.js";
import { CLI, isOnPath, PINNED_BIN, PINNED_PATH, quote, ROOT } from "./setup/commands.js";

const EXAMPLE = "examples/rounding";
const env = { ...process.env, PATH: PINNED_PATH };
const args = ["run", `${EXAMPLE}/trial.yaml`, "--rehearse", ...process.argv.slice(2)];

// The last lines name the results folder, so it is chosen here unless the user has chosen it.
const { values } = parseArgs({ args, options: { out: { type: "string" } }, strict: false });
const out = values.out ?? `.skilltrial/demo-${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}`;
if (values.out === undefined) args.push("--out", out);

const { sandbox } = await diagnose(env);
if (!sandbox.name && !args.includes("--no-sandbox")) {
  console.error(`${sandbox.fix}\n\nThe demo plays only its own scripts, so it goes on with --no-sandbox.\n`);
  args.push("--no-sandbox");
}

console.error(`$ skilltrial ${args.join(" ")}\n`);
const child = spawn(process.execPath, [CLI, ...args], { cwd: ROOT, env, stdio: "inherit" });
// The batch reports its finished runs when it is interrupted, so wait for it.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
const [code] = await once(child, "exit");
process.exitCode = code ?? 1;
if (code === 0 && existsSync(resolve(ROOT, out, "report.html"))) console.error(describeNextSteps(resolve(ROOT, out)));

/** No command has a comment beside it, since zsh would take a pasted one for arguments. */
function describeNextSteps(folder) {
  // npm runs a script at the root, and INIT_CWD is where the user's shell is.
  const fromShell = (path) => relative(process.env.INIT_CWD ?? process.cwd(), path) || ".";
  const page = quote(fromShell(join(folder, "report.html")));
  const failed = readResults(folder).records.find(({ arm, pass }) => arm === "skill" && pass === false);
  const hosts = isOnPath("claude") || isOnPath("codex") ? "" : `PATH="$PATH":${quote(PINNED_BIN)} `;
  return `
That was a rehearsal: the host and the tests were real, and a script played the model.
The skill and its trial are in ${fromShell(join(ROOT, EXAMPLE))}, ready to copy.

Open the page${failed ? `, and see why the case "${failed.case}" failed even with the skill` : ""}:
  On a Mac:  open ${page}
  On Linux:  xdg-open ${page}

To try your own skill, go to its folder and paste these lines. They spend nothing.
  skilltrial() { ${hosts}node ${quote(CLI)} "$@"; }
  skilltrial check
  skilltrial init
Then put your users' prompts in trial.yaml. \`skilltrial run --rehearse\` is free, and \`skilltrial run\` asks a real model.`;
}
