import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.js";
import { PATH, ROOT } from "./project.js";

export function commit(dir) {
  git(dir, "add", "--all");
  git(dir, "commit", "-qm", "Change");
  return git(dir, "rev-parse", "HEAD").trim();
}

/** Runs the action's script as a runner would. `commands` are the lines that a runner would obey. */
export async function action({ root, dir, home }, inputs, { event = {}, env = {}, cwd = dir } = {}) {
  const temp = mkdtempSync(join(root, "runner-"));
  const files = { GITHUB_OUTPUT: "", GITHUB_STEP_SUMMARY: "", GITHUB_EVENT_PATH: JSON.stringify(event) };
  const variables = { PATH, HOME: home, RUNNER_TEMP: temp, GITHUB_WORKSPACE: cwd, ...env };
  for (const [name, text] of Object.entries(files)) {
    variables[name] = join(temp, name);
    writeFileSync(variables[name], text);
  }
  for (const [name, value] of Object.entries(inputs))
    variables[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`] = String(value);
  const child = spawn(process.execPath, [join(ROOT, "dist/action/main.js")], { cwd, env: variables });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (log += text));
  const code = await new Promise((resolve) => child.on("close", resolve));
  const written = readFileSync(variables.GITHUB_OUTPUT, "utf8").matchAll(/^([\w-]+)<<(\S+)\n(.*?)\n\2$/gms);
  return {
    code,
    log,
    commands: log.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line)),
    outputs: Object.fromEntries([...written].map(([, name, , value]) => [name, value])),
    summary: readFileSync(variables.GITHUB_STEP_SUMMARY, "utf8"),
  };
}

export const trialOf = (skill, more = {}) =>
  JSON.stringify({ skill, repeats: 1, cases: [{ id: "hello", prompt: "Say hello.", should_trigger: true }], ...more });
