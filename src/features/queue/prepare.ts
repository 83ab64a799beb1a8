import { resolveAccess } from "../../attempt/login.ts";
import type { Machine } from "../../attempt/machine.ts";
import { preflight } from "../../batch/preflight/index.ts";
import { hostNamed } from "../../hosts/registry.ts";
import { inputsOf, type Job } from "../../model/job.ts";
import type { Cell } from "../../trial/cells.ts";
import { BlockedError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { type Allowed, admit, admitWorkspace } from "./admit.ts";
import { ignore } from "./connection.ts";
import { carriesUsual, guardLoginsIn } from "./logins.ts";
import type { Offer } from "./protocol.ts";
import type { Ready } from "./worker-registry.ts";

interface Preparation {
  machine: Machine;
  allowed: Allowed;
  jobs: number;
  signal: AbortSignal;
  /** Makes an input known to the site. */
  fetch(name: string): Promise<void>;
}

/** All that a worker does before it takes a host entry's runs. Throws the reason for which it will not. */
export async function prepareLane(
  lane: Offer["lanes"][number],
  { machine, allowed, jobs, signal, fetch }: Preparation,
): Promise<{ readiness: Ready; jobs: Job[] }> {
  const host = hostNamed(lane.host);
  const cells = lane.cells.map(
    ({ job, ...cell }): Cell => ({
      ...cell,
      host: lane.name,
      key: "",
      repeats: 1,
      job: admit(job, allowed, machine.user),
    }),
  );
  const { version } = await machine.installation(host);
  for (const { job } of cells) {
    if (job.host.host !== host.name) throw new BlockedError(`A job for ${job.host.host} is among ${host.name}'s.`);
    if (!job.script) resolveAccess(job.host, host, machine.user, "fresh");
  }
  for (const name of distinct(cells.flatMap(({ job }) => inputsOf(job)))) await fetch(name);
  const seen = new Set<string>();
  for (const { job } of cells) {
    const start = machine.startOf(job);
    const mark = JSON.stringify([start.hash, carriesUsual(job, machine.user), !job.ambient]);
    if (seen.has(mark)) continue;
    seen.add(mark);
    admitWorkspace(job, start);
    guardLoginsIn(start, job, allowed.settings, machine.user);
  }
  const { listings, modelOf } = await preflight(cells, machine, { jobs, signal, onStart: ignore });
  signal.throwIfAborted();
  const proof = { listings, models: cells.map(modelOf) };
  return {
    readiness: { state: "ready", version, sandbox: machine.sandbox?.name ?? "", proof },
    jobs: cells.map(({ job }) => job),
  };
}
