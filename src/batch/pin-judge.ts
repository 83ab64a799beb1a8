import type { Site } from "../attempt/site.ts";
import { hostNamed } from "../hosts/registry.ts";
import { InputError } from "../model/errors.ts";
import { emptyJob } from "../model/job.ts";
import type { Trial } from "../model/trial.ts";
import { judgeConditions } from "../results/calibration.ts";
import type { Manifest } from "../results/manifest.ts";
import type { Plan } from "../trial/plan.ts";
import { checkJudge } from "./judge-readiness.ts";
import { preflight } from "./preflight/index.ts";
import type { Progress } from "./progress.ts";

interface Watching {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** A trial file pins its own judge. One that we chose stays the same when other hosts are added to the results. */
export async function withJudgeOf(plan: Plan, earlier: Manifest | null, site: Site, options: Watching): Promise<Plan> {
  const isNamed = plan.given.judge !== undefined;
  if (plan.rehearsal || !(isNamed || plan.trial.imported)) return plan;
  const before = earlier?.batches.length ? earlier.trial : undefined;
  // A results folder may come from a clone too, so its judge is kept only with a key and address that this trial has.
  const { api_key_env: key, base_url: address } = before?.judge ?? {};
  const isAgreed = !key || plan.trial.hosts.some((one) => one.api_key_env === key && one.base_url === address);
  const kept = isAgreed ? before?.judge : null;
  const judge = (isNamed ? null : (plan.written.trial.judge ?? kept)) ?? plan.trial.judge;
  return { ...plan, trial: await withPinnedJudge({ ...plan.trial, judge }, before, site, options) };
}

/** Gives a judge that we chose the model that its host asks for today. A results folder keeps the one that it began with. */
export async function withPinnedJudge(
  trial: Trial,
  earlier: Trial | undefined,
  site: Site,
  { signal = new AbortController().signal, onProgress }: Watching,
): Promise<Trial> {
  const { judge, home } = trial;
  if (!judge || judgeConditions(trial).length === 0) return trial;
  let model = judge.model ?? (earlier?.judge?.host === judge.host ? earlier.judge.model : null);
  if (model === null) {
    const { title, hidesDefaultModel } = hostNamed(judge.host);
    const message = `${title} does not show which model it would use, and a judge must be pinned. Add --judge ${judge.host}:MODEL.`;
    if (hidesDefaultModel) throw new InputError({ place: "the judge", message });
    await checkJudge(judge, home, false, site);
    const job = { ...emptyJob(judge.host), host: judge, home };
    const cell = { case: "judge", arm: "judge", host: judge.name, key: "", repeats: 1, job };
    model = (await preflight([cell], site, { jobs: 1, signal, onStart: () => {} })).modelOf(cell) || null;
    signal.throwIfAborted();
  }
  onProgress?.({
    type: "note",
    message: `The judge is ${judge.host}, with ${model}. --judge HOST:MODEL chooses another.`,
  });
  return { ...trial, judge: { ...judge, model } };
}
