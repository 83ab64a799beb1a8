// Finds and kills the processes that a run started, for when no PID namespace does that.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { isWithin } from "../util/paths.ts";

/** Every process of a run inherits this variable. Its value is the name of the run's folder. */
export const RUN_ID_VARIABLE = "AGENT_RUN_ID";

interface Process {
  pid: number;
  parent: number;
  marked: boolean;
}

/** The paths of the programs that list processes. */
interface Programs {
  ps: string;
  lsof: string;
}

export const HAS_PROC = existsSync("/proc/self/stat");
const PROGRAMS: Programs | null = HAS_PROC ? null : { ps: "/bin/ps", lsof: "/usr/sbin/lsof" };

/**
 * Kills the processes whose RUN_ID_VARIABLE begins with `mark` or that work in `folder`, and all their descendants.
 * Killing a process group is not enough, because hosts start commands in sessions of their own.
 */
export function killSurvivors(mark: string, folder: string, programs = PROGRAMS): void {
  const variable = `${RUN_ID_VARIABLE}=${mark}`;
  const list = (): Process[] =>
    programs ? listWithPrograms(variable, folder, programs) : listFromProc(variable, folder);
  const targets = new Set<number>();
  // Each process is stopped before any is killed, so that none can fork or be orphaned between two listings.
  for (let known = -1; targets.size > known; ) {
    known = targets.size;
    for (const { pid, parent, marked } of list()) {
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

/**
 * Lists the processes where there is no /proc. `ps` shows no variables for Apple's own programs, such as `sh` and
 * `sleep`, so those are known by their working folder.
 */
function listWithPrograms(variable: string, folder: string, { ps, lsof }: Programs): Process[] {
  const options = { encoding: "utf8", maxBuffer: 2 ** 28, env: { LC_ALL: "en_US.UTF-8" } } as const;
  const listing = execFileSync(ps, ["-AEww", "-o", "pid=,ppid=,tty=,etime=,command="], options);
  const rows = [...listing.matchAll(/^ *(\d+) +(\d+) +(\S+) +([\d:-]+) (.*)$/gm)];
  // `lsof` is slow, so it is asked only about processes that have no terminal and are younger than the folder.
  const age = (Date.now() - (statSync(folder, { throwIfNoEntry: false })?.birthtimeMs ?? 0)) / 1000;
  const young = rows.filter(
    ([, , , tty = "", elapsed = ""]) => tty.startsWith("?") && parseClockTime(elapsed) <= age + 2,
  );
  const flags = ["-nPw", "-a", "-d", "cwd", "-Fn", "-p", young.map(([, pid]) => pid).join(",")];
  // It exits with 1 if one of them has ended.
  const folders = (young.length > 0 && spawnSync(lsof, flags, options).stdout) || "";
  const inside = [...folders.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].flatMap(([, pid, path = ""]) =>
    isWithin(path, folder) ? [pid] : [],
  );
  return rows.map(([, pid, parent, , , command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    marked: command.includes(` ${variable}`) || inside.includes(pid),
  }));
}

/** Turns a time that `ps` gives as `[[DAYS-]HOURS:]MINUTES:SECONDS` into seconds. */
export function parseClockTime(time: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = time.split(/[:-]/).map(Number).reverse();
  return seconds + 60 * (minutes + 60 * (hours + 24 * days));
}

/** Lists the fields of /proc/PID/stat from the third on. The second is the program's name, which may hold spaces. */
export const splitStat = (stat: string): string[] => stat.slice(stat.lastIndexOf(")") + 2).split(" ");

function listFromProc(variable: string, folder: string): Process[] {
  return readdirSync("/proc").flatMap((name): Process[] => {
    if (!/^\d+$/.test(name)) return [];
    try {
      const stat = readFileSync(`/proc/${name}/stat`, "latin1");
      const [, parent, , , terminal] = splitStat(stat);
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
