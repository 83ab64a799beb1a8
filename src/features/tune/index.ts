// `skilltrial tune`: improves a skill's description by measurement. docs/reference/tuning.md describes the stages.
import { randomUUID } from "node:crypto";
import type { Stop } from "../../batch/progress.ts";
import type { RunOptions } from "../../batch/run.ts";
import { FORMAT } from "../../model/record.ts";
import { makeResultsFolder, prepareOutFolder } from "../../results/default-folder.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { hashJson } from "../../util/json.ts";
import { lockFolder } from "../../util/lock.ts";
import { shortPath } from "../../util/paths.ts";
import { type BackendOptions, createBackend, type TuneProgress } from "./backend.ts";
import { assignSides, buildOverview, listSplitWarnings, type TuneOverview } from "./overview.ts";
import { chooseProposer, verifyProposer } from "./proposer.ts";
import { buildWinningFile, changedFileError, decodeOriginal, finishTuning, type Tuned } from "./result.ts";
import { screenHosts } from "./screen.ts";
import { searchWordings } from "./search.ts";
import { SplitHistory } from "./split-history.ts";
import { SearchStopped, type TuneSession } from "./stages.ts";
import { readState, STATE_FILE, saveState, type TuneState } from "./state.ts";
import { selectSubject, type TuneSubject } from "./subject.ts";

export interface TuneOptions extends Omit<RunOptions, "onProgress" | "confirm"> {
  /** Which skill, where the trial tests several. */
  skill?: string;
  /** How many wordings a model proposes. Default: 3, or none if `own` has any. */
  candidates?: number;
  /** The author's own wordings. */
  own?: readonly string[];
  /** The share of the cases that is held out. Default: 0.5. */
  heldOut?: number;
  /** `HOST` or `HOST:MODEL`. Default: the trial's judge, else its first host. */
  proposer?: string;
  /** Write the winner to SKILL.md, if it is better, misfires did not rise, and no unknown run could change that. */
  apply?: boolean;
  onProgress?(progress: TuneProgress): void;
  /** Asked once, before anything is spent. */
  confirm?(overview: TuneOverview): boolean | Promise<boolean>;
}

type Settings = TuneOptions & Required<Pick<TuneOptions, "candidates" | "own" | "heldOut" | "apply" | "signal">>;

const MOST_CANDIDATES = 20;

/** Starts a tuning, or resumes the one in the plan's `out` folder. The caps apply to all of its stages together. */
export async function tune(plan: Plan, options: TuneOptions = {}): Promise<Tuned> {
  const { own = [], heldOut = 0.5, apply = false, signal = new AbortController().signal } = options;
  const { candidates = own.length > 0 ? 0 : 3 } = options;
  const settings: Settings = { ...options, own, candidates, heldOut, apply, signal };
  const subject = selectSubject(plan, options.skill);
  validateSettings(settings, plan, subject);
  const proposer = candidates > 0 ? { entry: chooseProposer(plan, options.proposer), count: candidates } : null;
  // Refuse a folder that holds something else before the lock is put in it.
  if (plan.out) readState(plan.out);
  const folder = plan.out ?? makeResultsFolder();
  prepareOutFolder(folder, [STATE_FILE, "training", "held-out"]);
  const release = await lockFolder(folder);
  let state: TuneState | null = null;
  try {
    // Another tool's evals often lie inside the skill, and the history must not be written there.
    const history = new SplitHistory(plan.trial.imported ? null : plan.folder, subject.skill.name);
    // No agent may read another stage's results.
    plan.sources.folders.add(folder);
    state = readState(folder);
    if (state) refuseChanges({ plan, subject, folder, state }, settings);
    else state = await createState(plan, subject, settings, history);
    if (!state.found)
      state.warnings = listSplitWarnings(state.cases, heldOut, history.listReused(state.cases, state.id));
    const session = { plan, subject, folder, state };
    const overview = buildOverview(subject, state, own.length + candidates);
    const stops = state.found ? [] : await runSearch(session, overview, { proposer, history }, settings);
    return finishTuning(session, overview, stops, apply);
  } finally {
    release();
    if (!plan.out && !state?.begun) removeFolder(folder);
  }
}

async function runSearch(
  session: TuneSession,
  overview: TuneOverview,
  { proposer, history }: Pick<BackendOptions, "proposer" | "history">,
  { onProgress: tell = () => {}, confirm, ...settings }: Settings,
): Promise<Stop[]> {
  const { plan, subject, folder, state } = session;
  if (proposer && !state.proposals) await verifyProposer(proposer.entry, plan, settings);
  for (const message of subject.notes) tell({ type: "note", message });
  tell({ type: "overview", overview });
  saveState(folder, state);
  const ask = (): boolean | Promise<boolean> => confirm?.(overview) ?? true;
  const backend = createBackend(session, { ...settings, proposer, history, tell, ask });
  try {
    state.found = await searchWordings(state.cases, backend, {
      thorough: plan.rehearsal,
      siblings: subject.siblings.cases,
    });
  } catch (error) {
    if (error instanceof SearchStopped) return error.stops;
    throw error;
  }
  // An inconclusive result is not saved, because a resume with a longer timeout may still measure it.
  const { outcome, undecided, training_unknown } = state.found;
  const isOpen = outcome === "unmeasured" || undecided || (outcome === "no-miss" && training_unknown);
  if (!isOpen) saveState(folder, state);
  return [];
}

function validateSettings({ own, candidates, heldOut, apply }: Settings, plan: Plan, subject: TuneSubject): void {
  const problems: Problem[] = [];
  const all = own.length + candidates;
  if (!Number.isInteger(candidates) || candidates < 0 || all < 1 || all > MOST_CANDIDATES)
    problems.push({
      place: "tune",
      message: `takes 1 to ${MOST_CANDIDATES} wordings, counting the proposed ones and your own.`,
    });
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

/** Hashes what must not change on resume. The keys are the words that the error message uses. */
function hashDesign(
  { trial }: Plan,
  { cells, siblings }: TuneSubject,
  { own, candidates, heldOut }: Settings,
): TuneState["design"] {
  return {
    "cases, hosts, repeats or files": hashJson(
      cells.map((one) => [one.case, one.key, one.repeats, one.job.expectation]),
    ),
    ...(siblings.cells.length > 0 && {
      "cases of its siblings": hashJson(siblings.cells.map((one) => [one.case, one.key, one.repeats])),
    }),
    candidates: hashJson([own, candidates]),
    "values of --held-out or seed": hashJson([heldOut, trial.seed]),
  };
}

async function createState(
  plan: Plan,
  subject: TuneSubject,
  settings: Settings,
  history: SplitHistory,
): Promise<TuneState> {
  const [id, { rehearsal }] = [randomUUID(), plan];
  const cases = assignSides(subject, settings.heldOut, plan.trial.seed, history);
  return {
    ...{ format: FORMAT, id, rehearsal, begun: rehearsal, design: hashDesign(plan, subject, settings) },
    original: subject.bytes.toString("base64"),
    cases,
    hosts: await screenHosts({ plan, subject, signal: settings.signal }),
    ...{ warnings: [], proposals: null, proposer_spent: [], candidates: null, found: null },
  };
}

/** Refuses to resume with another design: a second winner would need held-out runs of its own. */
function refuseChanges(session: TuneSession, settings: Settings): void {
  const { plan, subject, folder, state } = session;
  const refuse = (cause: string, next = "Use another --out."): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause}. ${next}` });
  if (state.rehearsal !== plan.rehearsal)
    throw refuse(state.rehearsal ? "holds a rehearsal, which says nothing about a model" : "holds real runs");
  if (buildWinningFile(state)?.equals(subject.bytes)) return;
  if (!decodeOriginal(state).equals(subject.bytes)) throw changedFileError(session);
  // Applying a stored result does not need the flags that found it.
  if (state.found && settings.apply) return;
  const [changed] = Object.entries(hashDesign(plan, subject, settings)).filter(
    ([key, hash]) => state.design[key] !== hash,
  );
  if (changed) throw refuse(`holds a tuning with other ${changed[0]}`, "Repeat its command, or use another --out.");
}
