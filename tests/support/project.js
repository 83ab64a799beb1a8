import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");
/** What Node is given to start the CLI. A short command is quicker with no optimising compiler and fewer garbage collections. */
export const NODE_ARGUMENTS = ["--no-opt", "--min-semi-space-size=16", CLI];
const SYSTEM = [dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"];
const PINNED = [".quick", ".bin"].map((name) => join(realpathSync(ROOT), "tests/programs/node_modules", name));
/** The pinned hosts first. */
export const PATH = [...PINNED, ...SYSTEM].join(delimiter);

export const skillFile = (name = "greet", extra = "") => `---
name: ${name}
description: Use before changing anything about ${name}.
${extra}---

Always begin work on ${name} by reading the style page beside this file.
Keep every sentence about ${name} shorter than twenty words.
Never change the tests of ${name} without saying so in the answer.
`;

/** Most tests read a report's tables, which the commands that print one leave out unless they are asked. */
const withDetails = (args) =>
  ["run", "report", "rescore"].includes(args[0]) && !args.includes("--") ? [...args, "--details"] : args;

/** A throwaway project with a throwaway home. `files` maps paths to their text. It goes when the test ends. */
export function project(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "project-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [dir, home] = [join(root, "project"), join(root, "home")];
  for (const folder of [dir, home]) mkdirSync(folder);

  const write = (more) => {
    for (const [path, content] of Object.entries(more)) {
      const file = path.startsWith("~/") ? join(home, path.slice(2)) : join(dir, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
  };
  const read = (path) => readFileSync(join(dir, path), "utf8");
  /** Starts the built CLI. `done` gives `{ code, stdout, stderr }`. With `asTyped`, no `--details` is added. */
  const start = (args, env = {}, { asTyped = false } = {}) => {
    const child = spawn(process.execPath, [...NODE_ARGUMENTS, ...(asTyped ? args : withDetails(args))], {
      cwd: dir,
      env: { PATH, HOME: home, ...env },
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    return { child, output, done: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
  };
  const records = (out = "out") =>
    existsSync(join(dir, out, "records.jsonl"))
      ? read(join(out, "records.jsonl")).split("\n").filter(Boolean).map(JSON.parse)
      : null;

  write(files);
  return { root, dir, home, write, read, start, records, run: (args, env, options) => start(args, env, options).done };
}
