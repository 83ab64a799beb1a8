// Copies an offered attempt into this results folder, with the grades that scoring it asks for, so that the folder it
// came from is never needed again.
import { basename, join } from "node:path";
import { readEvidence } from "../../attempt/evidence.ts";
import { validateEvidence } from "../../attempt/evidence-schema.ts";
import type { Grade } from "../../model/record.ts";
import type { HostRates } from "../../model/trial.ts";
import type { GradeStore } from "../../results/grades.ts";
import { attemptFolder } from "../../results/read.ts";
import { inspectAttempt } from "../../score/record.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { writeTree } from "../../snapshot/tree.ts";
import { fields, parseJson } from "../../util/json.ts";
import type { PlannedRun } from "../order.ts";
import { renewRecord } from "../resume.ts";
import type { Scorer } from "../scorer.ts";
import { isDiskFull } from "../stop-controller.ts";
import { DAMAGED, type Offer, type Reason, readPlainFile } from "./offers.ts";

/** Stores and scores the offer as the run's next attempt. Returns the reason if its evidence will not do. */
export async function copyOffer(
  run: PlannedRun,
  offer: Offer,
  made: { batch: number; rates: HostRates | undefined },
  scorer: Scorer,
): Promise<Reason | null> {
  const { results, machine } = scorer;
  const { id, repeat, cell } = run;
  const copy = machine.scratch.newFolder();
  try {
    const reason = layOutEvidence(run, offer, copy, scorer);
    if (reason) return reason;
    const reused = { from: basename(offer.folder), started: new Date(offer.outcome.started).toISOString() };
    results.openSpendLog(id).claimAttempt();
    await results.commit({ id, case: cell.case, arm: cell.arm, host: cell.host, repeat, ...made, reused }, copy, []);
  } finally {
    machine.scratch.discard(copy);
  }
  // A label is stored under its attempt's number, so under another number it would be that of another attempt.
  const hasSameNumber = results.isLastAttempt(id, offer.attempt);
  await renewRecord(run, { ...scorer, store: withGradesFrom(scorer.store, offer.folder, hasSameNumber) });
  return null;
}

/** The evidence is read once before it is stored, since evidence that cannot be read would stop every later batch. */
function layOutEvidence({ id, cell }: PlannedRun, offer: Offer, to: string, scorer: Scorer): Reason | null {
  try {
    const tree = scanFolder(attemptFolder(offer.folder, id, offer.attempt));
    validateEvidence(tree, cell.job);
    writeTree(tree, to);
    const evidence = readEvidence(to);
    const { fault, stoppedTooSoon } = inspectAttempt(cell.job, evidence, scorer.indexes, scorer.listPrices);
    const lacksTraffic = offer.record.evidence === "wire" && evidence.trace.evidence !== "wire";
    if (lacksTraffic || (fault && offer.record.status !== "error")) return DAMAGED;
    return stoppedTooSoon ? "the run there was stopped too early to answer this trial's checks" : null;
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return DAMAGED;
  }
}

/**
 * Returns a store that also takes grades from `folder`, without their cost. That is safe, since
 * a grade's key covers all its inputs.
 */
export function withGradesFrom(own: GradeStore, folder: string, takesLabels: boolean): GradeStore {
  const get = (key: string): Grade | null => {
    const stored = own.get(key);
    if ((stored && !stored.unfinished) || (key.startsWith("label-") && !takesLabels)) return stored;
    const { spent: _, ...grade } = readGrade(folder, key);
    if (typeof grade.detail !== "string" || grade.unfinished) return stored;
    own.put(key, grade as unknown as Grade);
    return own.get(key);
  };
  return { get, put: own.put };
}

function readGrade(folder: string, key: string): ReturnType<typeof fields> {
  try {
    return fields(parseJson(readPlainFile(join(folder, "grades"), `${key}.json`) ?? ""));
  } catch {
    return {};
  }
}
