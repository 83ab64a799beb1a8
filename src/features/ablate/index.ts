// `skilltrial ablate`: finds which parts of a skill matter, and tests the skill without the rest. docs/reference/ablation.md
// describes the stages.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Budget } from "../../batch/budget.ts";
import type { BatchResult } from "../../batch/finish.ts";
import type { Progress, Stop } from "../../batch/progress.ts";
import { type RunOptions, runTrial } from "../../batch/run.ts";
import {
  describeErrors,
  dropRepeatedNotes,
  isStageFinished,
  readPlanRecords,
  readStateFile,
  sumStages,
} from "../../batch/stages.ts";
import { FORMAT, type RunRecord } from "../../model/record.ts";
import { makeResultsFolder, prepareOutFolder } from "../../results/default-folder.ts";
import { REPORT } from "../../results/manifest.ts";
import { buildTree, removeFolder, type Tree } from "../../snapshot/tree.ts";
import { canShowAnything, chooseSubsets } from "../../stats/ablation.ts";
import type { Look } from "../../stats/sequential.ts";
import type { Plan } from "../../trial/plan.ts";
import { writeAtomically } from "../../util/atomic-write.ts";
import { errorMessage, InputError, type Problem } from "../../util/errors.ts";
import { formatJsonFile, hashJson } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { lockFolder } from "../../util/lock.ts";
import { shortPath } from "../../util/paths.ts";
import { plural } from "../../util/text.ts";
import { applyTrimmed, changedSkillError, saveSkill } from "./apply.ts";
import { listDanglingParts, trimSkill } from "./references.ts";
import { type Ablated, findApplyBlocker, judgeParts, judgeTrimmed, warnOfCut } from "./result.ts";
import { type AblateSession, markUnseenLoads, planSubsets, planTest, STAGES } from "./stages.ts";
import { type AblateSubject, listParts, selectSubject } from "./subject.ts";

export type AblateProgress = Progress | { type: "stage"; message: string };

export interface AblateOptions extends Omit<RunOptions, "onProgress" | "confirm"> {
  /** Which skill, where the trial tests several. */
  skill?: string;
  /** Runs of each case on each host, each with another subset of the parts. Default: 8 to 24, by the trial's size. */
  subsets?: number;
  /** Runs of each case with the trimmed skill, and as many with the whole one. Default: 2. */
  repeats?: number;
  /** Writes the trimmed skill over the original, unless its test speaks against that. */
  apply?: boolean;
  /** Makes the runs of each stage. Default: `runTrial`. To use workers, pass a function that calls `runQueued`. */
  run?(plan: Plan, options: RunOptions): Promise<BatchResult>;
  onProgress?(progress: AblateProgress): void;
  /** Asked once, before anything is spent, with the most runs that both stages may still make. */
  confirm?(spending: { runs: number; hosts: string[] }): boolean | Promise<boolean>;
}

const STATE_FILE = "ablate.json";
const MOST_SUBSETS = 100;

/** What a resume must not change. */
interface AblateState {
  format: number;
  /** False until something may be spent. Until then, the folder may be reused for another design. */
  begun: boolean;
  rehearsal: boolean;
  /** Hashes of the skill's files, and of the cases, hosts and seed. */
  skill: string;
  design: string;
  subsets: number;
  repeats: number;
  /** Set by `--apply`: the hash of the skill's files afterwards, and the result. */
  applied?: { skill: string; result: Ablated };
}

/** Folders are left out, since `--apply` removes those that it empties. */
const hashFiles = ({ entries }: Tree): string => buildTree(entries.filter(({ kind }) => kind !== "folder")).hash;

function readState(folder: string): AblateState | null {
  const words = { command: "ablate", noun: "ablation" };
  const state = readStateFile<AblateState>(folder, STATE_FILE, words, ({ subsets, repeats }) =>
    [subsets, repeats].every(Number.isInteger),
  );
  return state?.begun ? state : null;
}

/** Starts an ablation, or resumes the one in the plan's `out` folder. The caps apply to both stages together. */
export async function ablate(plan: Plan, options: AblateOptions = {}): Promise<Ablated> {
  // Runs from another time would be those of certain subsets, and a change in between would pass for a part's effect.
  if (plan.reuse.length > 0)
    throw new InputError({
      place: "reuse",
      message: "an ablation's tests need fresh runs. Plan it without that option.",
    });
  const subject = selectSubject(plan, options.skill);
  validateOptions(options, plan, subject);
  const stored = plan.out ? readState(plan.out) : null;
  const skill = hashFiles(subject.tree);
  if (stored?.applied?.skill === skill && !plan.rehearsal) return stored.applied.result;
  if (stored && plan.out && stored.skill !== skill)
    throw changedSkillError(subject.source ?? subject.skill.name, plan.out);
  const parts = listParts(subject);
  const state: AblateState = {
    ...{ format: FORMAT, begun: stored !== null || plan.rehearsal, rehearsal: plan.rehearsal, skill },
    design: hashJson([plan.trial.seed, subject.cells.map((cell) => [cell.case, cell.key])]),
    subsets: options.subsets ?? stored?.subsets ?? chooseSubsets(parts.length, subject.cells.length),
    // Runs that were made stay in the test, so that a bad result cannot be undone by asking for fewer.
    repeats: Math.max(options.repeats ?? stored?.repeats ?? 2, stored?.repeats ?? 1),
  };
  if (stored && plan.out) refuseChanges(stored, state, plan.out);

  const folder = plan.out ?? makeResultsFolder();
  prepareOutFolder(folder, [STATE_FILE, REPORT, ...Object.values(STAGES), "trimmed", "original"]);
  const release = await lockFolder(folder);
  const save = (): void => writeAtomically(join(folder, STATE_FILE), formatJsonFile(state), { flush: true });
  try {
    // No agent may read the other stage's results, or the trimmed skill.
    plan.sources.folders.add(folder);
    const session = { plan, subject, parts, folder };
    if (!stored || plan.rehearsal) save();
    const { result, trimmed } = await runStages(session, state, options, () => {
      state.begun = true;
      save();
    });
    if (!options.apply || result.blocked || !trimmed || !subject.source) return await savePage(result);
    const backup = join(folder, "original", subject.skill.name);
    applyTrimmed(subject.tree, trimmed, { source: subject.source, backup, folder });
    const applied = await savePage({ ...result, applied: true, original: backup });
    state.applied = { skill: hashFiles(trimmed), result: applied };
    save();
    return state.applied.result;
  } finally {
    release();
    if (!plan.out && !state.begun) removeFolder(folder);
  }
}

/** Saves the ablation's page, once the parts have been measured. The runs are paid for, so a failure is only a warning. */
async function savePage(result: Ablated): Promise<Ablated> {
  const report = join(result.folder, REPORT);
  try {
    rmSync(report, { force: true });
    if (result.parts.length === 0) return result;
    const { renderAblationPage } = await import("./page.tsx");
    writeAtomically(report, renderAblationPage(result));
    return { ...result, report };
  } catch (error) {
    return {
      ...result,
      warnings: [...result.warnings, `${shortPath(report)} was not written: ${errorMessage(error)}`],
    };
  }
}

async function runStages(
  session: AblateSession,
  { subsets, repeats }: AblateState,
  { onProgress = () => {}, confirm, skill, apply, run = runTrial, ...given }: AblateOptions,
  onBegin: () => void,
): Promise<{ result: Ablated; trimmed: Tree | null }> {
  const { plan, subject, parts, folder } = session;
  const tell = dropRepeatedNotes(onProgress);
  const inputs = new Set(plan.sources.trees.keys());
  const screening = planSubsets(session, subsets);
  const [most, hosts] = [
    screening.plan.runs + 2 * repeats * subject.cells.length,
    distinct(subject.cells.map(({ host }) => host)),
  ];
  const budget = given.budget ?? new Budget(given);
  const folders = Object.values(STAGES).map((stage) => join(folder, stage));
  const stops: Stop[] = [];
  let isAllowed = false;
  const runStage = async (stage: Plan, message: string): Promise<{ records: RunRecord[]; look?: Look } | null> => {
    if (!isStageFinished(stage)) tell({ type: "stage", message });
    const batch = await run(stage, {
      ...{ ...given, budget },
      async confirm() {
        if (stage === screening.plan) {
          const later = plural(most - stage.runs, "run");
          tell({
            type: "note",
            message: `That estimate leaves out the test of the trimmed skill: up to ${later} more.`,
          });
        }
        isAllowed ||= (await confirm?.({ runs: Math.max(0, most - sumStages(folders).finished), hosts })) ?? true;
        if (isAllowed) onBegin();
        return isAllowed;
      },
      onProgress: tell,
    });
    const records = markUnseenLoads(session, stage, readPlanRecords(stage, batch.folder));
    if (!batch.complete) stops.push(...(batch.stops.length > 0 ? batch.stops : [describeErrors(records, "failure")]));
    return batch.complete ? { records, look: batch.summary.comparisons[0]?.look } : null;
  };

  const hopeless = canShowAnything(parts.length, subject.cells.length, subsets)
    ? []
    : [`With --subsets ${subsets}, no part can be shown to matter, whatever the runs do. Raise it, or add cases.`];
  for (const message of [...subject.notes, ...hopeless]) tell({ type: "note", message });
  const size = `${plural(parts.length, "part")} of "${subject.skill.name}" on ${plural(subject.cases.length, "case")}`;
  const counts = `${screening.plan.runs} that each get a random half of the parts, then ${most - screening.plan.runs} to test the trimmed skill`;
  const earlier = await runStage(screening.plan, `Ablating ${size}, in at most ${plural(most, "run")}: ${counts}.`);
  // A batch stores every snapshot of its plan, and the next one needs none of the subsets.
  for (const hash of plan.sources.trees.keys()) if (!inputs.has(hash)) plan.sources.trees.delete(hash);
  const found = earlier
    ? judgeParts(parts, earlier.records, screening.design)
    : { parts: [], unmeasured: null, warnings: [] };
  const cut = earlier && trimSkill(session, found.parts);
  // A rehearsal plays every stage, whatever the stand-in's runs have shown.
  const canTrim = cut && (plan.rehearsal || (!found.unmeasured && cut.parts.some(({ kept }) => !kept)));
  const tree = canTrim ? cut.tree : null;
  const judged = cut?.parts ?? [];
  const trimmed = tree && join(folder, "trimmed", subject.skill.name);
  if (tree && trimmed) saveSkill(tree, trimmed);
  const fresh =
    tree &&
    (await runStage(
      planTest(session, tree, repeats),
      "Testing the trimmed skill against the whole one, on fresh runs.",
    ));
  const facts = {
    ...{ skill: subject.skill.name, folder, rehearsal: plan.rehearsal, source: subject.source, ...found, trimmed },
    parts: judged,
    test: fresh && earlier && judgeTrimmed(fresh.records, earlier.records, fresh.look),
    warnings: [
      ...hopeless,
      ...found.warnings,
      ...(tree ? warnOfCut(listDanglingParts(session, judged, tree), subject.untried) : []),
    ],
  };
  const { runs, spent } = sumStages(folders);
  const blocked = findApplyBlocker(facts);
  const unsaved = { applied: false, original: null, report: null };
  return { result: { ...facts, runs, tokens_estimated: true, stops, blocked, spent, ...unsaved }, trimmed: tree };
}

function validateOptions({ subsets = 2, repeats = 1, apply }: AblateOptions, plan: Plan, subject: AblateSubject): void {
  const problems: Problem[] = [];
  if (!Number.isInteger(subsets) || subsets < 2 || subsets > MOST_SUBSETS)
    problems.push({ place: "--subsets", message: `must be a whole number from 2 to ${MOST_SUBSETS}.` });
  if (!Number.isInteger(repeats) || repeats < 1)
    problems.push({ place: "--repeats", message: "must be a whole number, 1 or more." });
  if (apply && plan.rehearsal)
    problems.push({ place: "--apply", message: "writes nothing in a rehearsal. Drop it, or drop --rehearse." });
  if (apply && !subject.source) {
    const message = `"${subject.skill.name}" comes from a git ref or a library, or has "without", so there is no folder to write. Name its folder in the trial.`;
    problems.push({ place: "--apply", message });
  }
  if (problems.length > 0) throw new InputError(...problems);
}

/** More subsets after a look at the first would give false findings more often than the test allows for. */
function refuseChanges(stored: AblateState, state: AblateState, folder: string): void {
  const [cause] = distinct([
    stored.rehearsal === state.rehearsal ? null : stored.rehearsal ? "a rehearsal" : "real runs",
    stored.design === state.design ? null : "an ablation with other cases, hosts, files or seed",
    stored.subsets === state.subsets ? null : `an ablation with --subsets ${stored.subsets}`,
  ]);
  if (cause)
    throw new InputError({
      place: shortPath(folder),
      message: `holds ${cause}. Repeat its command, or use another --out.`,
    });
}
