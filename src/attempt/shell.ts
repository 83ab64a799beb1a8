import { delimiter } from "node:path";
import type { SandboxSettings } from "../model/trial.ts";
import { LIMITS } from "../util/limits.ts";
import type { Machine } from "./machine.ts";
import { ProcessTree } from "./process-tree.ts";
import { buildRunEnv, type RunDirs, relocatePaths } from "./run-dirs.ts";
import { policyFor } from "./sandbox-policy.ts";

export interface ShellCommand {
  command: string;
  sandbox: SandboxSettings;
  /** In seconds. */
  timeout: number;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ShellResult {
  /** `unstarted`: the sandbox failed before the command began. */
  ending: "exit" | "timeout" | "interrupted" | "unstarted";
  /** Null if a signal ended it. */
  code: number | null;
  /** The end of stdout and stderr as they came, or why it did not start. */
  output: string;
}

/** The first byte shows that the sandbox started, and leaves stderr to the sandbox's own words. */
const LAUNCHER = 'echo; exec /bin/sh -c "$0" 2>&1';

/** Runs a command of the trial's in a room, with a writable workspace and no key. No process is left afterwards. */
export async function runShell(
  { command, sandbox, timeout, env: more, signal }: ShellCommand,
  dirs: RunDirs,
  machine: Machine,
): Promise<ShellResult> {
  if (signal?.aborted) return { ending: "interrupted", code: null, output: "" };
  relocatePaths(dirs);
  const shell = ["/bin/sh", "-c", LAUNCHER, command];
  const writable = { sandbox: { ...sandbox, workspace: "write" as const } };
  const argv = machine.sandbox?.wrap(policyFor(writable, dirs, machine, null, null), shell) ?? shell;
  const env = { ...more, ...buildRunEnv(dirs, machine), PATH: machine.path.join(delimiter) };
  const processTree = new ProcessTree(argv, env, dirs, machine.sandbox?.killsDescendants ?? false);
  const [stdout, stderr] = [tailOf(processTree.child.stdout), tailOf(processTree.child.stderr)];
  processTree.child.stdin.on("error", () => {}).end();

  const state: { ending: ShellResult["ending"] | null } = { ending: null };
  const stop = (ending: ShellResult["ending"]): void => {
    state.ending ??= ending;
    processTree.kill();
  };
  const interrupt = (): void => stop("interrupted");
  const timer = setTimeout(() => stop("timeout"), timeout * 1000);
  signal?.addEventListener("abort", interrupt);
  const failure = await processTree.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", interrupt);
  await processTree.clear();

  const code = processTree.child.exitCode;
  if (state.ending === null && stdout() === "")
    return { ending: "unstarted", code, output: failure?.message ?? stderr() };
  return { ending: state.ending ?? "exit", code, output: stdout().replace(/^\n/, "") };
}

function tailOf(stream: NodeJS.ReadableStream): () => string {
  let held = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    held = Buffer.concat([held, chunk]).subarray(-LIMITS.commandOutputBytes);
  });
  return () => held.toString();
}
