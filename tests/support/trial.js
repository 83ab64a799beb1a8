import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, inject, onTestFinished, vi } from "vitest";
import { NODE_ARGUMENTS, PATH, project, ROOT, skillFile } from "./project.js";
import { KEY } from "./provider.js";

export const HOSTS = ["claude", "codex"];
export const realHost = (name) => realpathSync(join(ROOT, "tests/programs/node_modules/.bin", name));
export const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 10 });
export const positive = (id) => ({ id, prompt: `Do the ${id} task.`, should_trigger: true });
export const negative = (id) => ({ ...positive(id), should_trigger: false });

/** A project with the skill `greet` and a trial file: one case and one repeat, unless `settings` say otherwise. */
export function trial(settings, files = {}) {
  const made = project({ "greet/SKILL.md": skillFile(), "workspace/README.md": "A project.\n", ...files });
  const [tmp, bin] = [join(made.root, "tmp"), join(made.root, "programs")];
  for (const folder of [tmp, bin]) mkdirSync(folder);
  let current = { skill: "./greet", workspace: "./workspace", repeats: 1, cases: [negative("only")] };
  const change = (more) => {
    current = { ...current, ...more };
    made.write({ "trial.yaml": JSON.stringify(current, null, 2) });
  };
  change(settings);
  const env = {
    PATH: bin + delimiter + PATH,
    HOME: made.home,
    TMPDIR: tmp,
    XDG_CACHE_HOME: inject("cache"),
    TRIAL_KEY: KEY,
  };

  /**
   * Starts `run --out out --yes --details`, in a process group of its own. `inside` is a command that takes ours as its arguments.
   * With `asks`, there is no `--yes`.
   */
  const start = (flags = [], options = {}) => {
    const command = [
      process.execPath,
      ...NODE_ARGUMENTS,
      "run",
      "--out",
      "out",
      ...(options.asks ? [] : ["--yes"]),
      "--details",
      ...flags,
    ];
    const [program, ...args] = [...(options.inside ?? []), ...command];
    const child = spawn(program, args, { cwd: made.dir, env: { ...env, ...options.env }, detached: true });
    onTestFinished(() => child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    return { child, output, done: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
  };
  return {
    ...made,
    tmp,
    env,
    change,
    start,
    cli: (args, more) => made.run(args, { ...env, ...more }),
    /** Runs the trial, and expects this exit code. */
    async run(code, flags, options) {
      const result = await start(flags, options).done;
      expect(result.code, result.stderr).toBe(code);
      return result;
    },
    /** Puts a shell script first on PATH. */
    program: (name, body) => made.write({ [`../programs/${name}`]: `#!/bin/sh\n${body}\n` }),
    /** A `claude` that is the real one in a preflight, and `body` in a paid run. */
    fakeClaude(body) {
      const real = `'${realHost("claude")}' "$@"`;
      const inPreflight = `case $input in *'"Begin."'*) printf '%s\\n' "$input" | ${real}; exit;; esac`;
      this.program("claude", `[ "$1" = -p ] || exec ${real}\ninput=$(cat)\n${inPreflight}\n${body}`);
    },
    /** The records that are on disk now, whether or not a batch has ended. */
    stored: () =>
      filesUnder(join(made.dir, "out/runs"))
        .filter((path) => path.endsWith("/record.json"))
        .map((path) => JSON.parse(readFileSync(path, "utf8"))),
    /** The files in the results folder that hold `text`. */
    holding: (text) => filesUnder(join(made.dir, "out")).filter((path) => readFileSync(path).includes(text)),
  };
}

/** For `inside`: gives the command a terminal, whose input is the child's stdin and whose output is its stdout. */
export const TERMINAL = ["sh", "-c", `exec script -qec "exec $(printf "'%s' " "$@")" /dev/null`, "sh"];

export function filesUnder(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return paths.map((path) => join(folder, path)).filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** The machine as it is, in a user namespace, but for what these options of bubblewrap change. */
export const machineWith = (...options) => [
  ...["bwrap", "--unshare-user", "--die-with-parent", "--dev-bind", "/", "/"],
  ...options,
  "--",
];
