import { readFileSync } from "node:fs";
import { availableParallelism, freemem, totalmem } from "node:os";
import { join } from "node:path";
import { allHosts, hostNamed } from "../hosts/registry.ts";
import type { Trial } from "../model/trial.ts";
import { parentsOf } from "../snapshot/tree.ts";

export interface Capacity {
  cores: number;
  /** What is free to use, in MB. */
  memory: number;
}

/** One account's rate limit is soon met, and a rate-limited run is spent for nothing. */
const MOST_JOBS = 8;
/** A run mostly waits on its model. */
const JOBS_A_CORE = 2;
/** For the agent's own commands, such as a test suite. */
const COMMANDS_MB = 500;
/** For a host that does not say. */
const HOST_MB = 500;

/** How many runs to make at once, where the user has not said. With no trial, they may be on any host. */
export function defaultJobs(trial?: Pick<Trial, "hosts">, { cores, memory }: Capacity = capacity()): number {
  const hosts = trial?.hosts.map(({ host }) => hostNamed(host)) ?? allHosts();
  const heaviest = Math.max(0, ...hosts.map(({ megabytes = HOST_MB }) => megabytes));
  return Math.max(1, Math.floor(Math.min(MOST_JOBS, JOBS_A_CORE * cores, memory / (heaviest + COMMANDS_MB))));
}

function capacity(): Capacity {
  const limits = cgroupLimits();
  // Only Linux counts as free the cache that it would give up.
  const free = process.platform === "linux" ? freemem() : totalmem() / 2;
  return { cores: Math.min(availableParallelism(), limits.cores), memory: Math.min(free, limits.bytes) / 2 ** 20 };
}

// Reads a container's limits on CPU and memory. Node 20's `availableParallelism` ignores the CPU quota, and its
// `availableMemory` counts the cache of files as used, so that a busy container would seem to have room for one run.

/**
 * Returns the tightest limits of this process's control groups, version 1 or 2, and of those above them. `bytes` is the
 * limit less what programs hold, since the kernel gives up the cache of files on demand.
 */
export function cgroupLimits(root = "/"): { cores: number; bytes: number } {
  const read = (...path: string[]): string => {
    try {
      return readFileSync(join(root, ...path), "utf8");
    } catch {
      return "";
    }
  };
  const groups = [...read("proc/self/cgroup").matchAll(/^\d+:([^:]*):\/(.*)$/gm)].flatMap(
    ([, controllers = "", path = ""]) =>
      ["", ...parentsOf(`${path}/`)].map((part) => join("sys/fs/cgroup", controllers, part)),
  );
  // No limit is written as `max` or -1.
  const limit = (text = ""): number => (Number(text) > 0 ? Number(text) : Number.POSITIVE_INFINITY);
  const cores = groups.map((group) => {
    const quotas = read(group, "cpu.max") || `${read(group, "cpu.cfs_quota_us")} ${read(group, "cpu.cfs_period_us")}`;
    const [quota, period] = quotas.split(" ");
    return limit(quota) / (Number(period) || 1);
  });
  const bytes = groups.map((group) => {
    const held = /^(?:anon|total_rss) (\d+)$/m.exec(read(group, "memory.stat"))?.[1] ?? 0;
    return limit(read(group, "memory.max") || read(group, "memory.limit_in_bytes")) - Number(held);
  });
  return { cores: Math.min(...cores), bytes: Math.min(...bytes) };
}
