// Improves a skill's description by measurement. docs/tune.md describes the stages.
import { randomUUID } from "node:crypto";
import type { Stop } from "../../batch/progress.ts";
import type { RunOptions } from "../../batch/run.ts";
import { FORMAT } from "../../model/record.ts";
import { newFolder, prepareOutFolder } from "../../results/default-folder.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { hashOf } from "../../util/json.ts";
import { lockFolder } from "../../util/lock.ts";
import { shortPath } from "../../util/paths.ts";
import { laboratoryOf, type TuneProgress, type Work } from "./backend.ts";
import { overviewOf, placeCases, type TuneOverview, warningsOn } from "./overview.ts";
import { checkProposer, proposerOf } from "./proposer.ts";
import { changedFile, conclude, originalOf, type Tuned, winningFile } from "./result.ts";
import { screenHosts } from "./screen.ts";
import { search } from "./search.ts";
import { Memory } from "./split-history.ts";
import { Halt, type Session } from "./stages.ts";
import { readState, STATE, type State, saveState } from "./state.ts";
import { type Subject, subjectOf } from "./subject.ts";

export interface TuneOptions extends Omit<RunOptions, "onProgress" | "confirm"> {
  /** Which skill, where the trial tests several. */
  skill?: string;
  /** How many wordings the model proposes. Default: 3, or none with `own`. */
  candidates?: number;
  /** The author's own wordings. */
  own?: readonly string[];
  /** The share of the cases that is held out. Default: 0.5. */
  heldOut?: number;
  /** `HOST` or `HOST:MODEL`. Default: the trial's judge, else its first host. */
  proposer?: string;
  /** Write the winner to SKILL.md, if it is better and misfires did not rise, however its unknown runs went. */
  apply?: boolean;
  onProgress?(progress: TuneProgress): void;
  /** Asked once, before anything is spent. */
  confirm?(overview: TuneOverview): boolean | Promise<boolean>;
}

type Settings = TuneOptions & Required<Pick<TuneOptions, "candidates" | "own" | "heldOut" | "apply" | "signal">>;

const MOST_CANDIDATES = 20;

/** Does what the plan's `out` folder lacks of a tuning. The caps hold for all of its stages together. */
export async function tune(plan: Plan, options: TuneOptions = {}): Promise<Tuned> {
  const { own = [], heldOut = 0.5, apply = false, signal = new AbortController().signal } = options;
  const { candidates = own.length > 0 ? 0 : 3 } = options;
  const settings: Settings = { ...options, own, candidates, heldOut, apply, signal };
  const subject = subjectOf(plan, options.skill);
  refuseSettings(settings, plan, subject);
  const proposer = candidates > 0 ? { entry: proposerOf(plan, options.proposer), count: candidates } : null;
  // Before the lock is put in it.
  if (plan.out) readState(plan.out);
  const folder = plan.out ?? newFolder();
  prepareOutFolder(folder, [STATE, "training", "held-out"]);
  const release = await lockFolder(folder);
  let state: State | null = null;
  try {
    // Another tool's evals often lie inside the skill, which is no place for it.
    const memory = new Memory(plan.trial.imported ? null : plan.folder, subject.skill.name);
    // No agent may read another stage's results.
    plan.sources.folders.add(folder);
    state = readState(folder);
    if (state) refuseChanges({ plan, subject, folder, state }, settings);
    else state = await firstState(plan, subject, settings, memory);
    if (!state.found) state.warnings = warningsOn(state.cases, heldOut, memory.used(state.cases, state.id));
    const session = { plan, subject, folder, state };
    const overview = overviewOf(subject, state, own.length + candidates);
    const stops = state.found ? [] : await searchOn(session, overview, { proposer, memory }, settings);
    return conclude(session, overview, stops, apply);
  } finally {
    release();
    if (!plan.out && !state?.begun) removeFolder(folder);
  }
}

async function searchOn(
  session: Session,
  overview: TuneOverview,
  { proposer, memory }: Pick<Work, "proposer" | "memory">,
  { onProgress: tell = () => {}, confirm, ...settings }: Settings,
): Promise<Stop[]> {
  const { plan, subject, folder, state } = session;
  if (proposer && !state.proposals) await checkProposer(proposer.entry, plan, settings);
  for (const message of subject.notes) tell({ type: "note", message });
  tell({ type: "overview", overview });
  saveState(folder, state);
  const ask = (): boolean | Promise<boolean> => confirm?.(overview) ?? true;
  const laboratory = laboratoryOf(session, { ...settings, proposer, memory, tell, ask });
  try {
    state.found = await search(state.cases, laboratory, { thorough: plan.rehearsal });
  } catch (error) {
    if (error instanceof Halt) return error.stops;
    throw error;
  }
  // With a longer timeout, resume may yet measure it.
  const { outcome, undecided, training_unknown } = state.found;
  const isOpen = outcome === "unmeasured" || undecided || (outcome === "no-miss" && training_unknown);
  if (!isOpen) saveState(folder, state);
  return [];
}

function refuseSettings({ own, candidates, heldOut, apply }: Settings, plan: Plan, subject: Subject): void {
  const problems: Problem[] = [];
  const all = own.length + candidates;
  if (!Number.isInteger(candidates) || candidates < 0 || all < 1 || all > MOST_CANDIDATES)
    problems.push({ place: "--candidates", message: `must come to between 1 and ${MOST_CANDIDATES}, with your own.` });
  if (own.some((wording) => wording.trim() === ""))
    problems.push({ place: "--candidate", message: "must not be empty." });
  if (!(heldOut > 0 && heldOut < 1))
    problems.push({ place: "--held-out", message: "must be a share between 0 and 1, such as 0.5 or 50%." });
  if (apply && plan.rehearsal)
    problems.push({ place: "--apply", message: "writes nothing in a rehearsal. Drop it, or drop --rehearse." });
  if (apply && !subject.file) {
    const message = `${subject.skill.name} comes from a git ref or a library, so there is no file to write. Name its folder in the trial.`;
    problems.push({ place: "--apply", message });
  }
  if (problems.length > 0) throw new InputError(...problems);
}

function designOf({ trial }: Plan, { cells }: Subject, { own, candidates, heldOut }: Settings): State["design"] {
  return {
    "cases, hosts, repeats or files": hashOf(cells.map((one) => [one.case, one.key, one.repeats, one.job.expectation])),
    candidates: hashOf([own, candidates]),
    "values of --held-out or seed": hashOf([heldOut, trial.seed]),
  };
}

async function firstState(plan: Plan, subject: Subject, settings: Settings, memory: Memory): Promise<State> {
  const [id, { rehearsal }] = [randomUUID(), plan];
  const cases = placeCases(subject, settings.heldOut, plan.trial.seed, memory);
  return {
    ...{ format: FORMAT, id, rehearsal, begun: rehearsal, design: designOf(plan, subject, settings) },
    original: subject.bytes.toString("base64"),
    cases,
    hosts: await screenHosts({ plan, subject, signal: settings.signal }),
    ...{ warnings: [], proposals: null, proposer_spent: [], candidates: null, found: null },
  };
}

/** A folder holds one tuning: a second winner would need held-out runs of its own. */
function refuseChanges(session: Session, settings: Settings): void {
  const { plan, subject, folder, state } = session;
  const refuse = (cause: string, next = "Use another --out."): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause}. ${next}` });
  if (state.rehearsal !== plan.rehearsal)
    throw refuse(state.rehearsal ? "holds a rehearsal, which says nothing about a model" : "holds real runs");
  if (winningFile(state)?.equals(subject.bytes)) return;
  if (!originalOf(state).equals(subject.bytes)) throw changedFile(session);
  // Writing what was found needs none of the flags that found it.
  if (state.found && settings.apply) return;
  const [changed] = Object.entries(designOf(plan, subject, settings)).filter(
    ([key, hash]) => state.design[key] !== hash,
  );
  if (changed) throw refuse(`holds a tuning with other ${changed[0]}`, "Repeat its command, or use another --out.");
}
