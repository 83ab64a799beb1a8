// Puts a batch's pairs to the pairwise judge, and keeps each result in the record of the arm's run. A pair is judged as
// soon as both its runs are made, so that a batch which a cap ends has judged what it has paid to run.

import { canBeJudged, findPairResult, listPlannedPairs, type PlannedPair } from "../analysis/pairs.ts";
import { listWaitingPairs, type Preference } from "../analysis/preferences.ts";
import { findScoredAttempt } from "../attempt/evidence.ts";
import { getJudgeRefusal } from "../checks/judge/ask.ts";
import { askOrRecall } from "../checks/judge/index.ts";
import { gatherMaterial, listShownFiles } from "../checks/judge/material.ts";
import { askOrder, judgePair, listPairImages, SIDE_CHARACTERS, writePairPrompt } from "../checks/judge/pair.ts";
import { readStoredRun } from "../checks/judge/stored-run.ts";
import { loadDocuments } from "../documents/read.ts";
import type { PairQuestion } from "../model/pairwise.ts";
import { type PairResult, type RunRecord, runId, type Spend } from "../model/record.ts";
import type { Case } from "../model/trial.ts";
import type { Manifest } from "../results/manifest.ts";
import { readRecord } from "../results/read.ts";
import type { Pair } from "../stats/effect.ts";
import { hashJson } from "../util/json.ts";
import { groupByValue, inParallel } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import type { Stop } from "./progress.ts";
import { mustRunAgain } from "./resume.ts";
import type { Scorer } from "./scorer.ts";

export class PairJudge {
  readonly #manifest: Manifest;
  readonly #scorer: Scorer;
  readonly #pairs: PlannedPair[];
  readonly #byRun: Map<string, { pair: PlannedPair }[]>;

  constructor(manifest: Manifest, scorer: Scorer) {
    this.#manifest = manifest;
    this.#scorer = scorer;
    this.#pairs = listPlannedPairs(manifest);
    const sides = this.#pairs.flatMap((pair) =>
      [pair.arm, pair.over].map(({ key }) => ({ id: runId(key, pair.repeat), pair })),
    );
    this.#byRun = groupByValue(sides, ({ id }) => id);
  }

  /** Judges the stored pairs that lack a result, repeat by repeat. Returns whether any record changed. */
  async judgeStored(jobs: number): Promise<boolean> {
    let hasChanged = false;
    const ordered = this.#pairs.toSorted((a, b) => a.repeat - b.repeat);
    await inParallel(ordered, jobs, async (pair) => {
      const runs = this.#findOpen(pair);
      if (runs && (await this.#judge(pair.question, runs))) hasChanged = true;
    });
    return hasChanged;
  }

  /** Judges the pairs that a run has completed, and lists what that used. Call it as soon as the record is saved. */
  async judgeAfter(id: string): Promise<Spend[]> {
    // All are read before anything is awaited, so that of two runs that end together only the later takes their pair.
    const open = (this.#byRun.get(id) ?? []).map(({ pair }) => ({ pair, runs: this.#findOpen(pair) }));
    const spends: Spend[] = [];
    for (const { pair, runs } of open) {
      const spent = runs && (await this.#judge(pair.question, runs))?.spent;
      if (spent) spends.push(spent);
    }
    return spends;
  }

  /** Returns a pair's records, if both are final and the judge has not finished with them. */
  #findOpen({ question, repeat, ...cells }: PlannedPair): Pair<RunRecord> | null {
    const [arm, over] = [cells.arm, cells.over].map(({ key }) =>
      readRecord(this.#scorer.results.folder, runId(key, repeat)),
    );
    if (!canBeJudged(arm) || !canBeJudged(over)) return null;
    const result = findPairResult(question.name, { arm, over });
    if (result && !result.unfinished) return null;
    return [arm, over].some((run) => mustRunAgain(run, { job: this.#getCase(run) })) ? null : { arm, over };
  }

  #getCase(run: RunRecord): Case {
    return this.#manifest.trial.cases.find(({ id }) => id === run.case) as Case;
  }

  /** Returns null if the batch was interrupted first. */
  async #judge(question: PairQuestion, { arm, over }: Pair<RunRecord>): Promise<PairResult | null> {
    const { trial, rehearsal } = this.#manifest;
    const scorer = this.#scorer;
    const { results, signal } = scorer;
    const entry = trial.judge ?? trial.hosts.find(({ name }) => name === arm.host);
    if (!entry || signal.aborted) return null;
    const read = (run: RunRecord): ReturnType<typeof readStoredRun> =>
      readStoredRun(results.folder, run, findScoredAttempt(results.folder, run), results.inputs);
    const [own, other] = [read(arm), read(over)];
    const files = [own, other].flatMap(({ change }) => listShownFiles(question, change));
    if (!(await loadDocuments(files, signal))) return null;
    const gather = (run: typeof own) => gatherMaterial(run, question, trial, results.inputs, SIDE_CHARACTERS);

    const { timeout } = this.#getCase(arm);
    const setup = { entry, home: trial.home, scripted: rehearsal || undefined, timeout };
    const asker = `${arm.id} ${over.id}`;
    // Questions that differ only in name or margin share their judgements, whose cost is counted for the first.
    const hashAsked = ({ name, margin, ...asked }: PairQuestion): string => hashJson(asked);
    const first = this.#byRun
      .get(arm.id)
      ?.find(({ pair }) => pair.over.arm === over.arm && hashAsked(pair.question) === hashAsked(question));
    const isFirst = first?.pair.question.name === question.name;
    const judged = await judgePair([gather(own), gather(other)], question, async (sides) => {
      const shown = { prompt: writePairPrompt(question.question, sides), images: listPairImages(sides) };
      const ask = () => askOrder(question.question, sides, setup, scorer);
      const { judgement, spent } = await askOrRecall(shown, asker, setup, scorer, ask);
      return { ...judgement, spent: isFirst ? spent : undefined };
    });

    const result = { name: question.name, against: { id: over.id, attempts: over.attempts }, ...judged };
    // The record is read again, since another of its pairs may have been judged meanwhile.
    const record = readRecord(results.folder, arm.id) ?? arm;
    const others = (record.pairs ?? []).filter(({ name, against }) => name !== result.name || against.id !== over.id);
    const key = ({ name, against }: PairResult): string => `${name} ${against.id}`;
    results.saveRecord({ ...record, pairs: [...others, result].sort((a, b) => (key(a) < key(b) ? -1 : 1)) });
    return result;
  }
}

/** Says why pairs were left unjudged, if any were. */
export function findPairStops(preferences: readonly Preference[] | undefined, { machine, budget }: Scorer): Stop[] {
  const waiting = listWaitingPairs(preferences);
  const [first] = waiting;
  if (!first) return [];
  const refusal = getJudgeRefusal(machine);
  if (refusal) return [{ kind: "auth", message: refusal }];
  if (budget.reached) return [{ kind: "budget", message: budget.reached }];
  return [{ kind: "down", message: `The judge has not finished ${plural(waiting.length, "pair")}. ${first.detail}` }];
}
