// Finds and kills the processes that a run started, for when no PID namespace does that.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isWithin } from "../util/paths.ts";

/** Every process of a run inherits this variable. Its value is the name of the run's folder. */
export const RUN_ID_VARIABLE = "AGENT_RUN_ID";

interface Process {
  pid: number;
  parent: number;
  marked: boolean;
}

/**
 * Kills the processes whose RUN_ID_VARIABLE begins with `mark` or that work in `folder`, and all their descendants.
 * Killing a process group is not enough, because hosts start commands in sessions of their own.
 */
export function killSurvivors(mark: string, folder: string): void {
  const targets = new Set<number>();
  // Each process is stopped before any is killed, so that none can fork or be orphaned between two listings.
  for (let known = -1; targets.size > known; ) {
    known = targets.size;
    for (const { pid, parent, marked } of listProcesses(`${RUN_ID_VARIABLE}=${mark}`, folder)) {
      if (pid === process.pid || targets.has(pid) || !(marked || targets.has(parent))) continue;
      targets.add(pid);
      sendSignal(pid, "SIGSTOP");
    }
  }
  for (const pid of targets) sendSignal(pid, "SIGKILL");
}

export function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // The process has already ended.
  }
}

function listProcesses(variable: string, folder: string): Process[] {
  if (!existsSync("/proc/self/stat")) {
    const listing = execFileSync("/bin/ps", ["-AEww", "-o", "pid=,ppid=,command="], {
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    return [...listing.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      marked: command.includes(` ${variable}`),
    }));
  }
  return readdirSync("/proc").flatMap((name): Process[] => {
    if (!/^\d+$/.test(name)) return [];
    try {
      const stat = readFileSync(`/proc/${name}/stat`, "latin1");
      const [, parent, , , terminal] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return [{ pid: Number(name), parent: Number(parent), marked: isMarked(name, terminal, variable, folder) }];
    } catch {
      return [];
    }
  });
}

function isMarked(pid: string, terminal: string | undefined, variable: string, folder: string): boolean {
  try {
    if (`\0${readFileSync(`/proc/${pid}/environ`, "latin1")}`.includes(`\0${variable}`)) return true;
    // A process with a terminal belongs to a person who has come to look at the folder.
    return terminal === "0" && isWithin(readlinkSync(`/proc/${pid}/cwd`), folder);
  } catch {
    // A process such as ssh-agent hides its variables and folder from its own user. It may still be a descendant.
    return false;
  }
}
