// Prepares a worker for one host entry's runs: admits the jobs, fetches their inputs and runs the preflight.
import { resolveAccess } from "../../attempt/login.ts";
import type { Machine } from "../../attempt/machine.ts";
import { runPreflight } from "../../batch/preflight/index.ts";
import { getHost } from "../../hosts/registry.ts";
import { type Job, listJobInputs } from "../../model/job.ts";
import type { Cell } from "../../trial/cells.ts";
import { BlockedError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { type Allowances, admitJob, admitWorkspace } from "./admit.ts";
import { ignore } from "./connection.ts";
import { carriesUsualLogin, guardWorkspaceLogins } from "./logins.ts";
import type { BatchSpec } from "./protocol.ts";
import type { Ready } from "./worker-registry.ts";

interface Preparation {
  machine: Machine;
  allowed: Allowances;
  jobs: number;
  signal: AbortSignal;
  /** Downloads an input, so that `machine` can read it. */
  fetch(name: string): Promise<void>;
}

/** Throws the reason if the worker will not take this lane's runs. */
export async function prepareLane(
  lane: BatchSpec["lanes"][number],
  { machine, allowed, jobs, signal, fetch }: Preparation,
): Promise<{ readiness: Ready; jobs: Job[] }> {
  const host = getHost(lane.host);
  const cells = lane.cells.map(
    ({ job, ...cell }): Cell => ({
      ...cell,
      host: lane.name,
      key: "",
      repeats: 1,
      job: admitJob(job, allowed, machine.user),
    }),
  );
  const { version } = await machine.getInstallation(host);
  for (const { job } of cells) {
    if (job.host.host !== host.name) throw new BlockedError(`A job for ${job.host.host} is among ${host.name}'s.`);
    if (!job.script) resolveAccess(job.host, host, machine.user, "fresh");
  }
  for (const name of distinct(cells.flatMap(({ job }) => listJobInputs(job)))) await fetch(name);
  const seen = new Set<string>();
  for (const { job } of cells) {
    const start = machine.getStartTree(job);
    const mark = JSON.stringify([start.hash, carriesUsualLogin(job, machine.user), !job.ambient]);
    if (seen.has(mark)) continue;
    seen.add(mark);
    admitWorkspace(job, start);
    guardWorkspaceLogins(start, job, allowed.settings, machine.user);
  }
  const { listings, getFacts } = await runPreflight(cells, machine, { jobs, signal, onStart: ignore });
  signal.throwIfAborted();
  const proof = { listings, facts: cells.map(getFacts) };
  return {
    readiness: { state: "ready", version, sandbox: machine.sandbox?.name ?? "", proof },
    jobs: cells.map(({ job }) => job),
  };
}
