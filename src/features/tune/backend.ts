// Runs tune's trials and proposal requests. They share one budget, ask for confirmation once, and are cached for
// resume.
import { Budget } from "../../batch/budget.ts";
import type { Progress } from "../../batch/progress.ts";
import type { RunOptions } from "../../batch/run.ts";
import { dropRepeatedNotes } from "../../batch/stages.ts";
import type { HostEntry } from "../../model/trial.ts";
import { plural } from "../../util/text.ts";
import type { TuneOverview } from "./overview.ts";
import { propose } from "./proposer.ts";
import { screenCandidates } from "./screen.ts";
import type { FailedPrompt, SearchStage, TuneBackend } from "./search.ts";
import type { SplitHistory } from "./split-history.ts";
import { runStage, SearchStopped, type TuneSession } from "./stages.ts";
import { saveState } from "./state.ts";

export type TuneProgress = Progress | { type: "overview"; overview: TuneOverview } | { type: "stage"; message: string };

export interface BackendOptions extends Omit<RunOptions, "onProgress" | "confirm"> {
  signal: AbortSignal;
  /** The author's own wordings. */
  own: readonly string[];
  /** Null if no model is to be asked for wordings. */
  proposer: { entry: HostEntry; count: number } | null;
  history: SplitHistory;
  tell(progress: TuneProgress): void;
  ask(): boolean | Promise<boolean>;
}

export function createBackend(
  session: TuneSession,
  { own, proposer, history, tell, ask, ...given }: BackendOptions,
): TuneBackend {
  const { plan, subject, folder, state } = session;
  const options = { ...given, budget: given.budget ?? new Budget(given) };
  const onProgress = dropRepeatedNotes<Progress>(tell);
  let isAllowed = false;
  const maySpend = async (isTest: boolean): Promise<boolean> => {
    isAllowed ||= await ask();
    if (!isAllowed) return false;
    history.record(state.cases, isTest ? state.id : null);
    saveState(folder, Object.assign(state, { begun: true }));
    return true;
  };

  const proposals = async (failures: readonly FailedPrompt[]): Promise<string[]> => {
    if (!proposer || state.proposals) return state.proposals ?? [];
    if (!plan.rehearsal && !(await maySpend(false)))
      throw new SearchStopped([{ kind: "declined", message: "Nothing was asked." }]);
    tell({ type: "stage", message: `Asking ${proposer.entry.name} for ${plural(proposer.count, "wording")}.` });
    const proposed = await propose({ ...proposer, bytes: subject.bytes, failures }, plan, options);
    state.proposer_spent.push(...proposed.spent);
    if ("wordings" in proposed) state.proposals = proposed.wordings;
    saveState(folder, state);
    if ("stop" in proposed) throw new SearchStopped([proposed.stop]);
    return proposed.wordings;
  };

  return {
    measure(stage) {
      const announce = (): void => tell({ type: "stage", message: describeStage(stage) });
      return runStage(
        session,
        stage,
        { ...options, onProgress, confirm: () => maySpend(stage.side === "held-out") },
        announce,
      );
    },
    async propose(failures) {
      if (!state.candidates) {
        const wordings = { author: own, model: await proposals(failures) };
        state.candidates = await screenCandidates(wordings, state.hosts, { plan, subject, signal: options.signal });
        saveState(folder, state);
      }
      return state.candidates.filter(({ unfit }) => !unfit).map(({ name }) => name);
    },
  };
}

function describeStage({ side, wordings, round, look }: SearchStage): string {
  const when = look && look.rounds > 1 ? `, round ${look.round} of at most ${look.rounds}` : "";
  if (side === "held-out") return `Test${when}: ${wordings.join(" against ")}, on the held-out cases.`;
  return round ? `Training, round ${round}: ${wordings.join(", ")}.` : "Baseline: the original, on the training cases.";
}
