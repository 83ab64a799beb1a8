import { expect, test } from "vitest";
import { chooseJobs, readCgroupLimits } from "../../../src/batch/concurrency.ts";
import { folder } from "../../support/folders.js";

test.each([
  [["claude"], 2, 16_000, 4],
  [["claude"], 64, 256_000, 8],
  [["claude"], 8, 3000, 4],
  [["claude", "opencode"], 8, 3000, 2],
  [["claude"], 0.25, 100, 1],
])("%j on %d cores with %d MB free: %d at once", (hosts, cores, memory, jobs) => {
  expect(chooseJobs({ hosts: hosts.map((host) => ({ host })) }, { cores, memory })).toBe(jobs);
});

test("the tightest limit of a control group or its parents counts, less what programs hold", () => {
  const root = folder({
    "proc/self/cgroup": "0::/pod/job\n",
    "sys/fs/cgroup/pod/cpu.max": "150000 100000\n",
    "sys/fs/cgroup/pod/memory.max": "max\n",
    "sys/fs/cgroup/pod/job/cpu.max": "max 100000\n",
    "sys/fs/cgroup/pod/job/memory.max": "5000\n",
    "sys/fs/cgroup/pod/job/memory.stat": "anon 1000\nfile 3500\n",
  });
  expect(readCgroupLimits(root)).toEqual({ cores: 1.5, bytes: 4000 });
});

test("version 1 is read too, where a container sees its own group as the root", () => {
  const root = folder({
    "proc/self/cgroup": "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000\n",
  });
  expect(readCgroupLimits(root)).toEqual({ cores: 2, bytes: 5000 });
  expect(readCgroupLimits(folder())).toEqual({ cores: Infinity, bytes: Infinity });
});
