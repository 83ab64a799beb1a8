// Runs the launched program in the user's terminal, and passes signals on to it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

export interface LaunchEnd {
  code: number | null;
  signal: NodeJS.Signals | null;
}

const PASSED_ON: NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM"];
const FROM_THE_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

/** Runs a program on our own streams and in our process group, so that the terminal and job control are its own. */
export async function runInPlace(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<LaunchEnd> {
  const passOn = (signal: NodeJS.Signals): void => {
    // The terminal has sent it to both of us, and to a host a second Ctrl-C means "quit now".
    if (!FROM_THE_KEYBOARD.includes(signal) || !isInForeground()) child.kill(signal);
  };
  for (const signal of PASSED_ON) process.on(signal, passOn);
  const child = spawn(program, args, { env, stdio: "inherit" });
  try {
    const [code, signal] = await once(child, "exit");
    return { code, signal };
  } finally {
    for (const signal of PASSED_ON) process.off(signal, passOn);
  }
}

function isInForeground(): boolean {
  const [group, foreground] = readProcessGroups();
  return Boolean(group) && group === foreground;
}

/** Returns this process's group, and the terminal's foreground group. */
function readProcessGroups(): (string | undefined)[] {
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("/bin/ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)]);
    return String(stdout).trim().split(/\s+/);
  }
  const [, , group, , , foreground] = readFileSync("/proc/self/stat", "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return [group, foreground];
}
