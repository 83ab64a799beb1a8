// Lists the processes of each run with what they use: from /proc on Linux, and from `ps` and `top` on macOS.
// The macOS commands have not been run on a Mac.
import { execFile } from "node:child_process";
import { readdirSync, statfsSync, statSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { HAS_PROC, parseClockTime, RUN_ID_VARIABLE, splitStat } from "./processes.ts";
import { readKernelFile } from "./resource-limits.ts";

export interface ProcessUsage {
  pid: number;
  parent: number;
  group: number;
  threads: number;
  /** Counts a shared page in every process that has it, so a sum of these may be far too high. */
  residentBytes: number;
  /** On Linux this includes the children that the process has waited for. */
  cpuSeconds: number;
}

/** A run's first process, which leads a process group, and the run's value of RUN_ID_VARIABLE. */
export interface ProcessRoot {
  pid: number;
  mark: string;
}

/**
 * Remembers which run each process belongs to. A process that belongs to no run is thus read only once, and an orphan
 * stays with its run.
 */
export class ProcessTable {
  #owners = new Map<number, ProcessRoot | null>();

  async listByRun(roots: readonly ProcessRoot[]): Promise<Map<ProcessRoot, ProcessUsage[]>> {
    const listed = HAS_PROC ? null : parsePs(await runProgram("/bin/ps", "-A", "-o", PS_COLUMNS));
    const pids = listed ? [...listed.keys()] : readdirSync("/proc").map(Number).filter(Number.isInteger);
    const byRun = new Map(roots.map((root): [ProcessRoot, ProcessUsage[]] => [root, []]));
    const owners = new Map<number, ProcessRoot | null>();
    const findOwner = (pid: number): ProcessRoot | null | undefined => {
      if (owners.has(pid)) return owners.get(pid);
      const known = roots.find((root) => root.pid === pid) ?? this.#owners.get(pid);
      if (known === null || (known && !byRun.has(known))) return owners.set(pid, null).get(pid);
      const usage = listed ? listed.get(pid) : readStat(pid);
      if (!usage) return undefined;
      const inherited = known ?? (usage.parent > 0 && usage.parent !== pid ? findOwner(usage.parent) : null);
      const owner = inherited ?? findRunOfOrphan(usage, roots) ?? inherited;
      // The parent ended between two readings. The process has a new one by the next listing.
      if (owner === undefined) return undefined;
      owners.set(pid, owner);
      if (owner) byRun.get(owner)?.push(usage);
      if (owner && HAS_PROC && !this.#owners.has(pid)) preferForOomKill(pid);
      return owner;
    };
    for (const pid of pids) findOwner(pid);
    this.#owners = owners;
    return byRun;
  }
}

/** With no PID namespace, a process whose parent has ended is known only by its group or its variables. */
function findRunOfOrphan({ pid, group }: ProcessUsage, roots: readonly ProcessRoot[]): ProcessRoot | undefined {
  const byGroup = roots.find((root) => root.pid === group);
  const marked = roots.filter(({ mark }) => mark !== "");
  if (byGroup || marked.length === 0) return byGroup;
  const variables = `\0${readKernelFile(`/proc/${pid}/environ`)}`;
  return marked.find(({ mark }) => variables.includes(`\0${RUN_ID_VARIABLE}=${mark}\0`));
}

/** If memory runs out between two measurements, the kernel then kills a run's process and not the user's or ours. */
function preferForOomKill(pid: number): void {
  try {
    writeFileSync(`/proc/${pid}/oom_score_adj`, "1000");
  } catch {
    // The process has ended, or does not let its user change it.
  }
}

const TICKS_PER_SECOND = 100;
let pageBytes: number | undefined;

function readStat(pid: number): ProcessUsage | undefined {
  const stat = readKernelFile(`/proc/${pid}/stat`);
  if (stat === "") return undefined;
  const values = splitStat(stat);
  // The fields are numbered as in proc(5).
  const field = (number: number): number => Number(values[number - 3]);
  // The block size of /proc is the size of a page.
  pageBytes ??= statfsSync("/proc").bsize;
  return {
    pid,
    parent: field(4),
    group: field(5),
    threads: Math.max(1, field(20)),
    residentBytes: field(24) * pageBytes,
    cpuSeconds: (field(14) + field(15) + field(16) + field(17)) / TICKS_PER_SECOND,
  };
}

const PS_COLUMNS = "pid=,ppid=,pgid=,rss=,time=";

export function parsePs(listing: string): Map<number, ProcessUsage> {
  const rows = [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +((?:\d+-)?[\d:.]+) *$/gm)];
  return new Map(
    rows.map(([, pid, parent, group, kilobytes, time = ""]) => [
      Number(pid),
      {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        threads: 1,
        residentBytes: Number(kilobytes) * 1024,
        cpuSeconds: parseClockTime(time),
      },
    ]),
  );
}

/**
 * Measures the memory that processes hold, in RAM or in swap. A shared page counts once, and a mapped file not at all.
 * `inDevices` is what they keep under /dev, which they may have mapped too.
 */
export async function measureMemory(processes: readonly ProcessUsage[], inDevices: number): Promise<number> {
  if (!HAS_PROC) {
    const footprints = parseTop(await runProgram("/usr/bin/top", "-l", "1", "-stats", "pid,mem"));
    return processes.reduce((sum, { pid }) => sum + (footprints.get(pid) ?? 0), 0);
  }
  let [own, shared] = [0, 0];
  for (const { pid } of processes) {
    const read = (name: string): Promise<string> => readFile(`/proc/${pid}/${name}`, "utf8").catch(() => "");
    // A process may hide its mappings from its own user, but not its status.
    const text = (await read("smaps_rollup")) || (await read("status"));
    const bytes = (name: string): number | undefined => {
      const found = new RegExp(`^${name}:\\s+(\\d+) kB`, "m").exec(text);
      return found ? Number(found[1]) * 1024 : undefined;
    };
    own += (bytes("Pss_Anon") ?? bytes("Pss") ?? bytes("RssAnon") ?? 0) + (bytes("SwapPss") ?? bytes("VmSwap") ?? 0);
    shared += bytes("Pss_Shmem") ?? 0;
  }
  return own + Math.max(shared, inDevices);
}

export function parseTop(listing: string): Map<number, number> {
  const rows = [...listing.matchAll(/^ *(\d+)\*? +([\d.]+)([BKMGT])[+-]? *$/gm)];
  return new Map(rows.map(([, pid, size, unit = "B"]) => [Number(pid), Number(size) * 1024 ** "BKMGT".indexOf(unit)]));
}

/** Under bubblewrap, /dev with its /dev/shm is a tmpfs of the run's own, and files there take memory. */
export function measureDevices(processes: readonly ProcessUsage[]): number {
  // The first process stays outside the sandbox, and a later one may have ended.
  for (const { pid } of processes.slice(1, 5)) {
    try {
      const folder = `/proc/${pid}/root/dev`;
      if (statSync(folder).dev === statSync("/dev").dev) continue;
      const { blocks, bfree, bsize } = statfsSync(folder);
      return (blocks - bfree) * bsize;
    } catch {
      // The next process sees the same folder.
    }
  }
  return 0;
}

async function runProgram(program: string, ...args: string[]): Promise<string> {
  const options = { env: { LC_ALL: "C" }, maxBuffer: 2 ** 26, timeout: 10_000 };
  return (await promisify(execFile)(program, args, options)).stdout;
}
