// How much memory, disk and how many processes one run may take: a share of this machine, unless the user says otherwise.
import { readFileSync, statfsSync } from "node:fs";
import { availableParallelism, release, tmpdir, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { findProgram } from "../sandbox/toolchains.ts";
import { InputError } from "../util/errors.ts";

export type Resource = "memory" | "disk" | "processes";

/** Memory and disk are in bytes. Processes count with their threads. A limit that is off is Infinity. */
export interface ResourceLimits extends Record<Resource, number> {
  /** What the machine or container has in all. Of the disk, that is what was free at the start. */
  capacity: Record<Resource | "files", number>;
}

export const LIMIT_VARIABLES: Record<Resource, string> = {
  memory: "SKILLTRIAL_MAX_MEMORY",
  disk: "SKILLTRIAL_MAX_DISK",
  processes: "SKILLTRIAL_MAX_PROCESSES",
};

const GB = 1024 ** 3;

export function readResourceLimits(env: NodeJS.ProcessEnv, capacity = measureCapacity()): ResourceLimits {
  const usual: Record<Resource, number> = {
    // On a small machine, half would not hold a host and a build.
    memory: Math.max(capacity.memory / 2, Math.min(capacity.memory * 0.75, 4 * GB)),
    disk: Math.min(capacity.disk / 2, 32 * GB),
    processes: Math.min(capacity.processes / 2, Math.max(4096, 256 * availableParallelism())),
  };
  const read = (resource: Resource): number => parseLimit(resource, env) ?? Math.floor(usual[resource]);
  return { memory: read("memory"), disk: read("disk"), processes: read("processes"), capacity };
}

function parseLimit(resource: Resource, env: NodeJS.ProcessEnv): number | null {
  const name = LIMIT_VARIABLES[resource];
  const given = env[name]?.trim();
  if (!given) return null;
  if (given.toLowerCase() === "off") return Infinity;
  const isCount = resource === "processes";
  const [, digits, unit] = (isCount ? /^(\d+)$/ : /^(\d+(?:\.\d+)?) ?([MGT])(?:i?B)?$/i).exec(given) ?? [];
  const value = Math.floor(Number(digits) * (unit ? 1024 ** (2 + "MGT".indexOf(unit.toUpperCase())) : 1));
  if (value > 0) return value;
  const wanted = isCount ? "a whole number above 0, such as 8000" : "a size above 0, such as 500MB or 16GB";
  throw new InputError({ place: name, message: `${JSON.stringify(given)} is not a limit. Give ${wanted}, or "off".` });
}

function measureCapacity(): ResourceLimits["capacity"] {
  const disk = readFreeSpace(tmpdir());
  // On macOS, the kernel's limit for one user depends on the machine, and is seldom under this.
  const processes = process.platform === "darwin" ? [2666] : [readRlimit("processes")];
  return {
    memory: Math.min(totalmem(), ...readCgroupLimits("memory", ["memory.max", "memory.limit_in_bytes"])),
    disk: disk?.bytes ?? Infinity,
    files: disk?.files ?? Infinity,
    processes: Math.min(
      ...processes,
      ...["pid_max", "threads-max"].map((name) => readNumber(`/proc/sys/kernel/${name}`)),
      ...readCgroupLimits("pids", ["pids.max"]),
    ),
  };
}

/** The bytes and the inodes that are free where `folder` is, or null if the file system does not say. */
export function readFreeSpace(folder: string): { bytes: number; files: number } | null {
  try {
    const { bavail, bsize, blocks, ffree, files } = statfsSync(folder);
    return blocks > 0 ? { bytes: bavail * bsize, files: files > 0 ? ffree : Infinity } : null;
  } catch {
    return null;
  }
}

/** Reads a limit of our control group and of each group above it, in either version of cgroups. */
function readCgroupLimits(controller: string, names: readonly string[]): number[] {
  return [...readKernelFile("/proc/self/cgroup").matchAll(/^\d+:([^:]*):(\/.*)$/gm)].flatMap(([, own, path = "/"]) => {
    if (own !== "" && own !== controller) return [];
    const groups = [path];
    for (let group = path; dirname(group) !== group; group = dirname(group)) groups.push(dirname(group));
    return groups.flatMap((group) => names.map((name) => readNumber(join("/sys/fs/cgroup", own, group, name))));
  });
}

/** Our own soft limit, by its name in /proc. */
function readRlimit(name: "processes" | "file size"): number {
  return Number(new RegExp(`^Max ${name} +(\\d+)`, "m").exec(readKernelFile("/proc/self/limits"))?.[1] ?? Infinity);
}

function readNumber(path: string): number {
  return Number(readKernelFile(path)) || Infinity;
}

/** Returns an empty string if this system has no such file, or the process that it describes has ended. */
export function readKernelFile(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/**
 * Builds the words that set a command's rlimits inside bubblewrap, so that the kernel restrains it between two
 * measurements. Each rlimit is above the run's own limit, so a measurement can still find the run over that. There is
 * none for memory, because V8 and the JVM reserve far more than they use.
 */
export function buildRlimitPrefix({ disk, processes, capacity }: ResourceLimits): string[] {
  const program = process.platform === "linux" ? findProgram("prlimit", { PATH: "/usr/bin:/bin" }) : null;
  const [major = 0, minor = 0] = release().split(".").map(Number);
  // Before Linux 5.14 the count is of all the user's processes, not of those in the run's user namespace.
  const countsRunAlone = major > 5 || (major === 5 && minor >= 14);
  // The rlimit counts a sparse file's holes too, so it is low only where the disk is small.
  const bytes = Math.ceil(Math.max(disk * 1.5, Math.min(GB, capacity.disk * 0.75)));
  const tasks = Math.ceil(processes * 1.5);
  const flags = [
    ...(bytes < Math.min(readRlimit("file size"), Number.MAX_SAFE_INTEGER) ? [`--fsize=${bytes}`] : []),
    ...(countsRunAlone && tasks < Math.min(readRlimit("processes"), 2 ** 31) ? [`--nproc=${tasks}`] : []),
  ];
  return program && flags.length > 0 ? [program, ...flags, "--"] : [];
}
