// Reads a container's limits on CPU and memory. Node 20's `availableParallelism` ignores the CPU quota, and its
// `availableMemory` counts the cache of files as used, so that a busy container would seem to have room for one run.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentsOf } from "../snapshot/tree.ts";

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
