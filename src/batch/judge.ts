// Makes the judge ready for a batch: chooses it, pins its model, verifies its login, and asks before it is paid.

import { resolveAccess } from "../attempt/login.ts";
import type { Machine } from "../attempt/machine.ts";
import { allHosts, getHost } from "../hosts/registry.ts";
import { buildEmptyJob } from "../model/job.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import type { Manifest } from "../results/manifest.ts";
import type { ListPrices } from "../trace/cost.ts";
import type { Plan } from "../trial/plan.ts";
import { BlockedError, InputError } from "../util/errors.ts";
import { type Caps, describeUnpricedModel, isPriced } from "./budget.ts";
import { runPreflight } from "./preflight/index.ts";
import type { Progress, Stop } from "./progress.ts";

interface JudgeOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/**
 * Settles the judge of an imported trial, or the one that --judge names. A trial file pins its own. A judge that we
 * chose stays the same when other hosts are added to the results.
 */
export async function resolveJudge(
  plan: Plan,
  earlier: Manifest | null,
  machine: Machine,
  options: JudgeOptions,
): Promise<Plan> {
  const isNamed = plan.given.judge !== undefined;
  if (plan.rehearsal || !(isNamed || plan.trial.imported)) return plan;
  const before = earlier?.batches.length ? earlier.trial : undefined;
  // A results folder may be a stranger's, so its judge is kept only if this trial uses the same key and address.
  const { api_key_env: key, base_url: address } = before?.judge ?? {};
  const isTrusted = !key || plan.trial.hosts.some((one) => one.api_key_env === key && one.base_url === address);
  const kept = isTrusted ? before?.judge : null;
  const judge = (isNamed ? null : (plan.written.trial.judge ?? kept)) ?? plan.trial.judge;
  return { ...plan, trial: await pinJudgeModel({ ...plan.trial, judge }, before, machine, options) };
}

/** If the judge names no model, pins the one that the earlier results used, or else its host's default of today. */
export async function pinJudgeModel(
  trial: Trial,
  earlier: Trial | undefined,
  machine: Machine,
  { signal = new AbortController().signal, onProgress }: JudgeOptions,
): Promise<Trial> {
  const { judge, home } = trial;
  if (!judge || listJudgeConditions(trial).length === 0) return trial;
  let model = judge.model ?? (earlier?.judge?.host === judge.host ? earlier.judge.model : null);
  if (model === null) {
    const { title, hidesDefaultModel } = getHost(judge.host);
    const message = `${title} does not show which model it would use, and a judge must be pinned. Add --judge ${judge.host}:MODEL.`;
    if (hidesDefaultModel) throw new InputError({ place: "the judge", message });
    await requireAskableHost("The judge", judge, { home, rehearsal: false }, machine);
    const job = { ...buildEmptyJob(judge.host), host: judge, home };
    const cell = { case: "judge", arm: "judge", host: judge.name, key: "", repeats: 1, job };
    model = (await runPreflight([cell], machine, { jobs: 1, signal, onStart: () => {} })).getFacts(cell).model || null;
    signal.throwIfAborted();
  }
  onProgress?.({
    type: "note",
    message: `The judge is ${judge.host}, with ${model}. --judge HOST:MODEL chooses another.`,
  });
  return { ...trial, judge: { ...judge, model } };
}

type Confirm = (spending: { judge: HostEntry }) => boolean | Promise<boolean>;

/** Asks the user once whether the judge may be paid for stored runs, when the first new question comes up. */
export class JudgeConfirmation {
  /** Set once the user has said no. */
  stop: Stop | null = null;
  readonly #confirm: Confirm;
  #answer: Promise<boolean> | undefined;

  constructor(confirm: Confirm = () => true) {
    this.#confirm = confirm;
  }

  allows(judge: HostEntry): Promise<boolean> {
    this.#answer ??= this.#ask(judge);
    return this.#answer;
  }

  async #ask(judge: HostEntry): Promise<boolean> {
    if ((await this.#confirm({ judge })) === false)
      this.stop = { kind: "declined", message: "The judge was not asked." };
    return this.stop === null;
  }
}

/** Refuses a judge with no pinned model, since a default changes without notice, or with no price under --max-cost. */
export function requirePinnedJudge(
  { judge }: Trial,
  { maxCost }: Caps,
  listPrices: ListPrices | null,
  then = "",
): HostEntry {
  if (!judge?.model) {
    const cause = judge ? 'its "judge" names no model' : 'it has no "judge"';
    const entry = `judge: { host: ${judge?.host ?? "HOST"}, model: MODEL }`;
    throw new InputError({ place: "the trial", message: `it asks a judge, and ${cause}. Pin one${then}: ${entry}` });
  }
  if (maxCost === undefined || !listPrices || isPriced(judge, judge.model, listPrices)) return judge;
  throw new InputError(describeUnpricedModel("the judge", judge.model, 'Give "judge"'));
}

/** Refuses a judge whose host cannot attach images, if a `sees` names some by their ending. */
export function requireImageJudge(trial: Trial): void {
  const globs = listJudgeConditions(trial).flatMap(({ files }) => files);
  const named = globs.find((glob) => /^[^!].*[.{,](png|jpe?g|gif|webp)([,}].*)?$/i.test(glob));
  const host = trial.judge && getHost(trial.judge.host);
  if (!named || !host || host.can.images) return;
  const able = allHosts().flatMap(({ name, can }) => (can.images ? name : []));
  const message = `${host.title} cannot show its model an image, and "sees" names ${named}. Pin a judge on one of ${able.join(", ")}.`;
  throw new InputError({ place: "the judge", message });
}

/**
 * Throws unless the entry's host is installed and, except in a rehearsal, logged in. `who` names the part that its
 * model has, such as "The judge".
 */
export async function requireAskableHost(
  who: string,
  entry: HostEntry,
  { home, rehearsal }: { home: Trial["home"]; rehearsal: boolean },
  machine: Machine,
): Promise<void> {
  const host = getHost(entry.host);
  try {
    await machine.getInstallation(host);
    if (!rehearsal) resolveAccess(entry, host, machine.user, home);
  } catch (error) {
    throw error instanceof BlockedError ? new BlockedError(`${who} cannot be asked. ${error.message}`) : error;
  }
}
