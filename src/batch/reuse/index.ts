// `--reuse`: fills a batch with runs from other results folders, once it is known which model answers today.
import { basename, join } from "node:path";
import { quoteNames } from "../../analysis/format.ts";
import { findAskedModel } from "../../analysis/models.ts";
import { describeNotTaken } from "../../analysis/reuse.ts";
import { readEvidence } from "../../attempt/evidence.ts";
import { listJobInputs } from "../../model/job.ts";
import { isRetriedError } from "../../model/record.ts";
import type { BatchEntry, Manifest } from "../../results/manifest.ts";
import { collectResults } from "../../results/read.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { groupByValue, inParallel } from "../../util/lists.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { JudgeConfirmation } from "../judge.ts";
import type { PlannedRun } from "../order.ts";
import { PairJudge } from "../pairs.ts";
import type { CellFacts } from "../preflight/facts.ts";
import type { Progress, Stop } from "../progress.ts";
import { findGradingStops, type Scorer } from "../scorer.ts";
import { INTERRUPTED } from "../stop-controller.ts";
import { copyOffer, withGradesFrom } from "./copy.ts";
import {
  chooseOffer,
  compareSandboxes,
  listOffers,
  type Offer,
  type Reason,
  readPlainFile,
  tallyReuse,
} from "./offers.ts";

interface Context {
  plan: Plan;
  options: {
    retryCapped?: boolean;
    onProgress?(progress: Progress): void;
    confirm?: ConstructorParameters<typeof JudgeConfirmation>[0];
  };
  manifest: Manifest;
  scorer: Scorer;
  /** Today's version of each host entry, and today's sandbox. */
  versions: Readonly<Record<string, string>>;
  sandbox: string | null;
  jobs: number;
  getFacts(cell: Cell): CellFacts;
}

const PROBE: Reason = "it was made again, to see which model answers today";

export class Reuse {
  /** The runs that must be paid for, unless another model turns out to answer today. */
  readonly expected: PlannedRun[];
  readonly #context: Context;
  readonly #pending: readonly PlannedRun[];
  /** By `#nameGroup`, the models that have answered this folder's own runs. */
  readonly #answered = new Map<string, Set<string>>();
  /** The runs that are made first, since only a response shows which model answers. */
  readonly #probes = new Set<PlannedRun>();

  /** Writes nothing. Returns null if the plan names no folder to reuse. */
  static find(pending: readonly PlannedRun[], context: Context): Reuse | null {
    const { plan } = context;
    // Offers are cached by the `reuse` array. It is copied, so that the batch does not see what a forecast has cached.
    return plan.reuse.length > 0 ? new Reuse(pending, { ...context, plan: { ...plan, reuse: [...plan.reuse] } }) : null;
  }

  private constructor(pending: readonly PlannedRun[], context: Context) {
    [this.#pending, this.#context] = [pending, context];
    const { plan, manifest, scorer } = context;
    for (const record of collectResults(scorer.results.folder, manifest).records)
      if (!record.reused && !isRetriedError(record)) this.#noteModel(record, record.model);
    const lacksOffer = (run: PlannedRun): boolean => typeof this.#choose(run, true) === "string";
    for (const [group, runs] of groupByValue(pending, ({ cell }) => this.#nameGroup(cell))) {
      if (plan.rehearsal || this.#answered.has(group) || runs.every(lacksOffer)) continue;
      // A probe from a later round of a sequential trial would keep its arm from stopping before that round.
      const early = plan.trial.sequential ? runs.filter(({ repeat }) => repeat === runs[0]?.repeat) : runs;
      // If every run is on offer, one is made only if the model that answered is not the one that is asked for today.
      const isUnconfirmed = runs.some((run) => typeof this.#choose(run) === "string");
      const probe = early.find(lacksOffer) ?? (isUnconfirmed ? early[0] : undefined);
      if (probe) this.#probes.add(probe);
    }
    this.expected = pending.filter((run) => this.#probes.has(run) || lacksOffer(run));
    const offered = pending.length - this.expected.length;
    const left = `${plan.trial.sequential ? "at most " : ""}${this.expected.length}`;
    const probing =
      this.#probes.size > 0
        ? ` ${plural(this.#probes.size, "fresh run")} will first show whether the same model answers today.`
        : "";
    if (this.expected.length > 0)
      this.#note(
        `${offered} of ${plural(pending.length, "run")} can be reused, which leaves ${left} to make.${probing}`,
      );
    if (offered > 0) return;
    // A batch that can take nothing says why before it asks to spend.
    const choices = pending.map((run) => this.#choose(run, true));
    for (const line of describeNotTaken(tallyReuse(choices, plan))) this.#note(line);
  }

  /** Makes the probes, takes the runs that suit, and makes the rest. It asks again if those are more than expected. */
  async complete(
    batch: BatchEntry,
    make: (runs: readonly PlannedRun[], doneSince?: number) => Promise<Stop[]>,
    mayPayFor: (runs: readonly PlannedRun[]) => Promise<boolean>,
  ): Promise<Stop[]> {
    const { plan, manifest, scorer, options } = this.#context;
    batch.reuse = tallyReuse([], plan);
    scorer.results.saveManifest(manifest);
    const probes = [...this.#probes];
    const before = probes.map((run) => this.#choose(run, true));
    const stops = probes.length > 0 ? await make(probes) : [];
    // Reuse costs nothing, so a cap does not stop it.
    if (stops.some(({ kind }) => kind !== "budget")) return stops;
    for (const { id, cell } of probes) {
      const attempt = scorer.results.listAttempts(id).at(-1);
      const trace = attempt ? readEvidence(attempt).trace : null;
      if (trace?.turns.length) this.#noteModel(cell, trace.model);
    }

    const rest = this.#pending.filter((run) => !this.#probes.has(run));
    const choices = new Map(rest.map((run) => [run, this.#choose(run)]));
    const confirmation = new JudgeConfirmation(options.confirm);
    await this.#take(choices, batch.number, { ...scorer, confirmation });
    await this.#judgePairs(confirmation);
    if (scorer.signal.aborted) return [INTERRUPTED];
    const probed = before.map((choice) => (typeof choice === "string" ? choice : PROBE));
    batch.reuse = tallyReuse([...probed, ...choices.values()], plan);
    const from = [...choices.values()].flatMap((choice) => (typeof choice === "string" ? [] : basename(choice.folder)));
    if (from.length > 0) this.#note(`${plural(from.length, "run")} taken from ${quoteNames(from)}.`);
    if (confirmation.stop) stops.push({ ...confirmation.stop, kind: "unconfirmed" });
    if (stops.length > 0) return stops;

    const left = rest.filter((run) => typeof choices.get(run) === "string");
    if (left.length === 0) return findGradingStops(manifest, scorer);
    if (left.length > this.expected.length - probes.length) {
      for (const line of describeNotTaken(batch.reuse)) this.#note(line);
      const message = "The runs that could not be reused were not made.";
      if (!(await mayPayFor(left))) return [{ kind: "unconfirmed", message }];
    }
    const lastStops = await make(left, this.#pending.length - left.length);
    if (plan.trial.sequential) {
      // The runs that a stop left out were not needed, so the report does not say that they could not be reused.
      for (const run of left) if (scorer.results.listAttempts(run.id).length === 0) choices.delete(run);
      batch.reuse = tallyReuse([...probed, ...choices.values()], plan);
    }
    return lastStops;
  }

  /** A pair is judged when its second run is made, so the pairs that a copied run has completed are judged here. */
  async #judgePairs(confirmation: JudgeConfirmation): Promise<void> {
    const { plan, manifest, scorer, jobs } = this.#context;
    const store = plan.reuse.reduce((own, folder) => withGradesFrom(own, folder, false), scorer.store);
    // The user has agreed to pay for the probes, and that includes judging them.
    const agreed = new PairJudge(manifest, { ...scorer, store });
    for (const { id } of this.#probes) await agreed.judgeAfter(id);
    await new PairJudge(manifest, { ...scorer, store, confirmation }).judgeStored(jobs);
  }

  /** Copies the offers in `choices`, and puts the reason in the place of one that cannot be copied. */
  async #take(choices: Map<PlannedRun, Offer | Reason>, batch: number, scorer: Scorer): Promise<void> {
    const { manifest, jobs, getFacts } = this.#context;
    const offers = [...choices].flatMap(([run, offer]) => (typeof offer === "string" ? [] : { run, offer }));
    // Whoever registered or amended the trial may have seen the runs that had been made by then.
    const earliest = offers.reduce((time, { offer }) => Math.min(time, Date.parse(offer.outcome.started)), Infinity);
    for (const entry of manifest.registration ? [manifest.registration, ...manifest.registration.amendments] : [])
      entry.after_runs ||= earliest < Date.parse(entry.date);
    scorer.results.saveManifest(manifest);
    await inParallel(offers, jobs, async ({ run, offer }) => {
      if (scorer.signal.aborted) return;
      const reason = await copyOffer(run, offer, { batch, rates: getFacts(run.cell).rates ?? undefined }, scorer);
      if (reason) choices.set(run, reason);
    });
  }

  /** With `assumesSameModel`, an offer's model is accepted until a fresh run has shown which one answers today. */
  #choose(run: PlannedRun, assumesSameModel = false): Offer | Reason {
    const { plan, options, versions, sandbox } = this.#context;
    return chooseOffer(listOffers(run, plan), (offer) => {
      const { record, outcome } = offer;
      const [today, { host }] = [versions[run.cell.host], run.cell];
      const other = [record.host_version, outcome.host_version].find((version) => version !== today);
      if (other !== undefined)
        return `the run there had version ${clip(`${other}`, 40)} of ${host}, which is now ${today}`;
      if (options.retryCapped && record.error?.kind === "output-cap") return "the run there ended at the output cap";
      return (
        compareSandboxes(offer, sandbox) ??
        this.#compareSetups(run.cell, offer) ??
        this.#compareModels(run.cell, offer, assumesSameModel)
      );
    });
  }

  /** An id covers the text of a workspace's `setup` and of a mock's `from`, but not what they produced. */
  #compareSetups({ job }: Cell, { folder }: Offer): Reason | null {
    const isOther = (name: string): boolean => {
      const hash = this.#context.scorer.results.inputs.find(name)?.hash ?? name;
      return hash !== name && readPlainFile(join(folder, "inputs"), `${name}.setup`)?.trim() !== hash;
    };
    return listJobInputs(job).some(isOther)
      ? 'a "setup" gave other files there, or a real server listed other tools'
      : null;
  }

  #compareModels(cell: Cell, { record }: Offer, assumesSameModel: boolean): Reason | null {
    const answered = this.#answered.get(this.#nameGroup(cell));
    if (this.#context.plan.rehearsal || (assumesSameModel && !answered)) return null;
    const today = [...(answered ?? [this.#context.getFacts(cell).model])];
    if (record.model?.split(", ").every((model) => today.includes(model))) return null;
    const now = answered ? `${clip(joinSome(today), 120)} answers today` : "no fresh run showed which answers today";
    return `${clip(record.model || "an unknown model", 120)} answered the run there, and ${now}`;
  }

  /** Runs that ask one host entry for one model form a group, which the same model is expected to answer. */
  #nameGroup({ host, arm }: Pick<Cell, "host" | "arm">): string {
    return JSON.stringify([host, findAskedModel(this.#context.manifest.trial, arm, host)]);
  }

  #noteModel(cell: Pick<Cell, "host" | "arm">, models: string | null): void {
    const group = this.#nameGroup(cell);
    if (models) this.#answered.set(group, new Set([...(this.#answered.get(group) ?? []), ...models.split(", ")]));
  }

  #note(message: string): void {
    this.#context.options.onProgress?.({ type: "note", message });
  }
}
