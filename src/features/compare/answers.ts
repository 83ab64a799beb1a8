// Gives the plain answers of `compare`, by laying the two arms of each test out as one trial.
import type { Answer } from "../../analysis/answer-words.ts";
import { findAnswer } from "../../analysis/answers.ts";
import type { Comparison } from "../../analysis/comparisons.ts";
import type { RunsIn } from "../../analysis/pairing.ts";
import type { RunRecord } from "../../model/record.ts";
import { toHostEntry } from "../../trial/hosts.ts";
import { hasSkill } from "../../trial/hypotheses.ts";
import { distinct } from "../../util/lists.ts";
import { type DraftedRequest, EXPECTATION_DIFFERS } from "./drafts.ts";

/** `comparisons` are the concluded drafts, and each gets an answer or null. A CSV does not say which arm had the skill. */
export function listComparedAnswers(
  all: readonly DraftedRequest[],
  comparisons: readonly Comparison[],
): (Answer | null)[] {
  return all.map(({ request, cells, runsIn, isApart, changed }, index) => {
    const sides = (["arm", "over"] as const).flatMap((key) => {
      const manifest = request[key].input.results?.manifest;
      const arm = manifest?.trial.arms.find(({ name }) => name === request[key].arm);
      return manifest && arm ? { manifest, arm: { ...arm, name: request.hypothesis[key] } } : [];
    });
    const manifest = sides.find(({ arm, manifest }) => hasSkill(arm, manifest.trial.cases))?.manifest;
    const given = comparisons[index];
    if (!manifest || !given) return null;
    // The cells have been selected already, and their hosts may have been renamed.
    const hosts = distinct(cells.map(({ host }) => host || ACROSS));
    const test = { ...given, host: given.pool ? null : (hosts[0] ?? null), hosts: null };
    const trial = {
      ...manifest.trial,
      arms: sides.map(({ arm }) => arm),
      hosts: hosts.map((name) => ({ ...toHostEntry(name), name })),
    };
    const design = {
      ...manifest,
      trial,
      cells: cells.map((cell) => ({ ...cell, host: cell.host || ACROSS, key: "" })),
    };
    // Both inputs are results, so their runs are whole records.
    const recordsIn: RunsIn = (cell) =>
      runsIn({ ...cell, host: cell.host === ACROSS ? "" : cell.host }).map((run) => ({
        ...(run as RunRecord),
        arm: cell.arm,
      }));
    // A trial with no skill cannot expect a load, and what is expected of a load does not change a pass.
    const isOtherTask = changed.some((line) => !line.startsWith(EXPECTATION_DIFFERS));
    const obstacle = isOtherTask ? "the cases differ between the inputs, as the comparison says" : undefined;
    const family = comparisons.map((one) => (one === given ? test : one));
    const answer = findAnswer(test, { design, runsIn: recordsIn, comparisons: family, isApart, obstacle });
    return answer && { ...answer, host: given.host };
  });
}

/** The name of the one host that stands for two different host entries. */
const ACROSS = "two hosts";
