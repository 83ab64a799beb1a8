import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isWithin } from "../util/paths.ts";

/** Every process of a run inherits this variable. Its value is the name of the run's folder. */
export const MARK = "AGENT_RUN_ID";

interface Process {
  pid: number;
  parent: number;
  marked: boolean;
}

/**
 * Kills every process that a run started, where no PID namespace does. Hosts start commands in sessions of their own,
 * so a process group is not enough: ours are those that carry `mark` or work in `folder`, and all their descendants.
 */
export function killSurvivors(mark: string, folder: string): void {
  const doomed = new Set<number>();
  // Each is stopped first, so that none can fork or be orphaned between two looks.
  for (let known = -1; doomed.size > known; ) {
    known = doomed.size;
    for (const { pid, parent, marked } of processes(`${MARK}=${mark}`, folder)) {
      if (pid === process.pid || doomed.has(pid) || !(marked || doomed.has(parent))) continue;
      doomed.add(pid);
      signal(pid, "SIGSTOP");
    }
  }
  for (const pid of doomed) signal(pid, "SIGKILL");
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has already gone.
  }
}

function processes(variable: string, folder: string): Process[] {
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
    // With a terminal, it is a person who has come to look at the folder.
    return terminal === "0" && isWithin(readlinkSync(`/proc/${pid}/cwd`), folder);
  } catch {
    // A process may hide both from its own user, as ssh-agent does. It can still be a descendant.
    return false;
  }
}
