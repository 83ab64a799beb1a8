// Chooses how many runs to make at once, from the cores and memory that this machine or container has.
import { readFileSync } from "node:fs";
import { availableParallelism, freemem, totalmem } from "node:os";
import { join } from "node:path";
import { allHosts, getHost } from "../hosts/registry.ts";
import type { Trial } from "../model/trial.ts";
import { listParents } from "../snapshot/tree.ts";

interface Capacity {
  cores: number;
  /** Free memory, in MB. */
  memory: number;
}

/** More runs at once would soon meet an account's rate limit, and a rate-limited run is paid for in vain. */
const MOST_JOBS = 8;
/** A core can serve more than one run, since a run mostly waits for its model. */
const JOBS_A_CORE = 2;
/** The memory allowed for an agent's own commands, such as a test suite. */
const COMMANDS_MB = 500;
/** The memory allowed for a host whose adapter gives no figure. */
const HOST_MB = 500;

/** With no trial, as on a worker, the runs may be on any host, so the heaviest of all counts. */
export function chooseJobs(trial?: Pick<Trial, "hosts">, { cores, memory }: Capacity = measureCapacity()): number {
  const hosts = trial?.hosts.map(({ host }) => getHost(host)) ?? allHosts();
  const heaviest = Math.max(0, ...hosts.map(({ megabytes = HOST_MB }) => megabytes));
  return Math.max(1, Math.floor(Math.min(MOST_JOBS, JOBS_A_CORE * cores, memory / (heaviest + COMMANDS_MB))));
}

function measureCapacity(): Capacity {
  const limits = readCgroupLimits();
  // Only Linux counts its file cache as free memory. Elsewhere, half of the total is a better guess.
  const free = process.platform === "linux" ? freemem() : totalmem() / 2;
  return { cores: Math.min(availableParallelism(), limits.cores), memory: Math.min(free, limits.bytes) / 2 ** 20 };
}

/**
 * Returns the tightest limits of this process's control groups, version 1 or 2, and of those above them. Node 20 cannot
 * say: `availableParallelism` ignores the CPU quota, and `availableMemory` counts the file cache as used. `bytes` is
 * the limit less what programs hold, since the kernel gives up that cache on demand.
 */
export function readCgroupLimits(root = "/"): { cores: number; bytes: number } {
  const read = (...path: string[]): string => {
    try {
      return readFileSync(join(root, ...path), "utf8");
    } catch {
      return "";
    }
  };
  const groups = [...read("proc/self/cgroup").matchAll(/^\d+:([^:]*):\/(.*)$/gm)].flatMap(
    ([, controllers = "", path = ""]) =>
      ["", ...listParents(`${path}/`)].map((part) => join("sys/fs/cgroup", controllers, part)),
  );
  // A group with no limit has `max` or -1 there.
  const parseLimit = (text = ""): number => (Number(text) > 0 ? Number(text) : Number.POSITIVE_INFINITY);
  const cores = groups.map((group) => {
    const quotas = read(group, "cpu.max") || `${read(group, "cpu.cfs_quota_us")} ${read(group, "cpu.cfs_period_us")}`;
    const [quota, period] = quotas.split(" ");
    return parseLimit(quota) / (Number(period) || 1);
  });
  const bytes = groups.map((group) => {
    const held = /^(?:anon|total_rss) (\d+)$/m.exec(read(group, "memory.stat"))?.[1] ?? 0;
    return parseLimit(read(group, "memory.max") || read(group, "memory.limit_in_bytes")) - Number(held);
  });
  return { cores: Math.min(...cores), bytes: Math.min(...bytes) };
}
