// Runs a trial's own shell command, such as a `setup` or a `command` check, in a run's folders and sandbox.
import { delimiter } from "node:path";
import type { SandboxSettings } from "../model/trial.ts";
import { LIMITS } from "../util/limits.ts";
import type { Machine } from "./machine.ts";
import { ProcessTree } from "./process-tree.ts";
import { buildRunEnv, type RunDirs, relocatePaths } from "./run-dirs.ts";
import { buildPolicy } from "./sandbox-policy.ts";

export interface ShellCommand {
  command: string;
  sandbox: SandboxSettings;
  /** In seconds. */
  timeout: number;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ShellResult {
  /** `unstarted` means that the sandbox failed before the command began. */
  ending: "exit" | "timeout" | "interrupted" | "unstarted";
  /** The exit code, or null if a signal ended the command. */
  code: number | null;
  /** The end of stdout and stderr, interleaved, or the reason why the command did not start. */
  output: string;
}

/** The `echo` proves that the sandbox started. The redirect leaves stderr to the sandbox's own messages. */
const LAUNCHER = 'echo; exec /bin/sh -c "$0" 2>&1';

/** The command gets a writable workspace and no key. None of its processes is left when this returns. */
export async function runShell(
  { command, sandbox, timeout, env: more, signal }: ShellCommand,
  dirs: RunDirs,
  machine: Machine,
): Promise<ShellResult> {
  if (signal?.aborted) return { ending: "interrupted", code: null, output: "" };
  relocatePaths(dirs);
  const shell = ["/bin/sh", "-c", LAUNCHER, command];
  const writable = { sandbox: { ...sandbox, workspace: "write" as const } };
  const argv = machine.sandbox?.wrap(buildPolicy(writable, dirs, machine, null, null), shell) ?? shell;
  const env = { ...more, ...buildRunEnv(dirs, machine), PATH: machine.path.join(delimiter) };
  const processTree = new ProcessTree(argv, env, dirs, machine.sandbox);
  const [stdout, stderr] = [collectTail(processTree.child.stdout), collectTail(processTree.child.stderr)];
  processTree.child.stdin.on("error", () => {}).end();

  const state: { ending: ShellResult["ending"] | null } = { ending: null };
  const failure = await processTree.waitForExit(timeout, signal, (ending) => {
    state.ending ??= ending;
    processTree.kill();
  });
  await processTree.cleanUp();

  const code = processTree.child.exitCode;
  if (state.ending === null && stdout() === "")
    return { ending: "unstarted", code, output: failure?.message ?? stderr() };
  return { ending: state.ending ?? "exit", code, output: stdout().replace(/^\n/, "") };
}

function collectTail(stream: NodeJS.ReadableStream): () => string {
  let held = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    held = Buffer.concat([held, chunk]).subarray(-LIMITS.commandOutputBytes);
  });
  return () => held.toString();
}
