// Learns the price that a host puts on a model. The stand-in reports chosen token counts, and the host says what they
// cost. So a run that is stopped before its host can report a cost still has one, and a cap can be kept as it goes.
import { attempt } from "../../attempt/attempt.ts";
import { readEvidence } from "../../attempt/evidence.ts";
import { findFailure } from "../../attempt/failure.ts";
import type { Machine } from "../../attempt/machine.ts";
import { CacheEntry } from "../../attempt/user.ts";
import type { Host } from "../../hosts/host.ts";
import type { Tokens } from "../../model/event.ts";
import { buildEmptyJob, type Job } from "../../model/job.ts";
import type { HostRates } from "../../model/trial.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { isSideRequest } from "../../stand-in/play.ts";
import { RATE_SAMPLES, solvePrice } from "../../trace/cost.ts";
import { hashJson } from "../../util/json.ts";
import { inParallel } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";

/**
 * `model` is the one that the host asks its provider for. Returns null if the host has no price for it, or only a
 * guess. The answer is cached by the host's version and the model.
 */
export async function learnRates(
  host: Host,
  model: string,
  machine: Machine,
  { jobs, signal }: { jobs: number; signal: AbortSignal },
): Promise<HostRates | null> {
  const { version, program } = await machine.getInstallation(host);
  const cache = new CacheEntry(machine.user, "rates", hashJson([VERSION, host.name, version, program, model]));
  const cached = cache.read();
  if (cached.rates !== undefined) return cached.rates as HostRates | null;

  const empty = buildEmptyJob(host.name);
  const job: Job = { ...empty, host: { ...empty.host, model }, bare: true };
  const costs = new Map<Tokens, number | null>();
  let hasFailed = false;
  const play = async (sample: Tokens): Promise<void> => {
    const { evidence } = await attempt(job, machine, {
      signal,
      direct: (request) => ({ parts: [{ text: "Done." }], usage: !isSideRequest(request, true) && sample }),
    });
    const { outcome, trace, stderr } = readEvidence(evidence);
    removeFolder(evidence);
    hasFailed ||= findFailure(outcome, trace, stderr) !== null;
    const used = trace.tokensByModel?.[model];
    const isSampleAlone = [used, trace.tokens].every(
      (one) => one?.input === sample.input && one.output === sample.output,
    );
    costs.set(sample, isSampleAlone ? trace.cost : null);
  };
  const { input, ...others } = RATE_SAMPLES;
  await play(input);
  if (costs.get(input)) await inParallel(Object.values(others), jobs, play);
  const price = solvePrice((sample) => costs.get(sample) ?? null);
  const rates = price && { model, price };
  if (!hasFailed && !signal.aborted) cache.write({ rates });
  return rates;
}
