// Gathers what the preflight can tell of each cell's spend: its model, the size of a request, and the host's rates.
import type { Machine } from "../../attempt/machine.ts";
import { findProviderPath } from "../../attempt/provider-path.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Job } from "../../model/job.ts";
import type { HostRates } from "../../model/trial.ts";
import type { Cell } from "../../trial/cells.ts";
import type { CellGroup } from "./groups.ts";
import { learnRates } from "./rates.ts";
import type { Proof } from "./scenarios.ts";

export interface CellFacts {
  /** The model that the host asked the stand-in for. */
  model: string;
  /** The length of a run's first request without its prompt, in characters. */
  requestSize: number | null;
  rates: HostRates | null;
  /** Whether the host logs in to its own provider with a subscription. */
  isSubscription: boolean;
}

export const NO_FACTS: CellFacts = { model: "", requestSize: null, rates: null, isSubscription: false };

/** Returns a function that gives a cell's facts. It also takes a copy of a cell. */
export async function gatherFacts(
  groups: readonly CellGroup[],
  proofs: ReadonlyMap<CellGroup, Proof>,
  machine: Machine,
  options: { jobs: number; signal: AbortSignal },
): Promise<(cell: Cell) => CellFacts> {
  const byJob = new Map<Job, CellFacts>();
  const ratesByModel = new Map<string, HostRates | null>();
  for (const group of groups) {
    const { job, cells } = group;
    const { model = "", requestSize = null } = proofs.get(group) ?? {};
    const host = getHost(job.host.host);
    const key = `${host.name} ${model}`;
    const lacksPrice = model !== "" && cells.some(({ job }) => !job.script && !job.host.price);
    if (lacksPrice && host.reportsCost && host.wire && !options.signal.aborted && !ratesByModel.has(key))
      ratesByModel.set(key, await learnRates(host, model, machine, options));
    const login = findProviderPath({ ...job, script: [] }, host, machine).rehearsal?.login;
    const isSubscription = login?.isSubscription === true && !job.host.api_key_env;
    const facts = { model, requestSize, rates: ratesByModel.get(key) ?? null, isSubscription };
    for (const cell of cells) byJob.set(cell.job, facts);
  }
  return ({ job }) => byJob.get(job) ?? NO_FACTS;
}
