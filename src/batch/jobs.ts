import { availableParallelism, freemem, totalmem } from "node:os";
import { allHosts, hostNamed } from "../hosts/registry.ts";
import type { Trial } from "../model/trial.ts";
import { cgroupLimits } from "./cgroup.ts";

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
