// The search's runs and proposals, made for real: under one cap, after one question, and each only once.
import { Budget } from "../../batch/budget.ts";
import type { Progress } from "../../batch/progress.ts";
import type { RunOptions } from "../../batch/run.ts";
import type { HostEntry } from "../../model/trial.ts";
import { plural } from "../../util/text.ts";
import type { TuneOverview } from "./overview.ts";
import { propose } from "./proposer.ts";
import { screenCandidates } from "./screen.ts";
import type { Laboratory, Lapse, Stage } from "./search.ts";
import type { Memory } from "./split-history.ts";
import { Halt, runStage, type Session } from "./stages.ts";
import { saveState } from "./state.ts";

export type TuneProgress = Progress | { type: "overview"; overview: TuneOverview } | { type: "stage"; message: string };

export interface Work extends Omit<RunOptions, "onProgress" | "confirm"> {
  signal: AbortSignal;
  own: readonly string[];
  /** Null asks no model. */
  proposer: { entry: HostEntry; count: number } | null;
  memory: Memory;
  tell(progress: TuneProgress): void;
  ask(): boolean | Promise<boolean>;
}

export function laboratoryOf(session: Session, { own, proposer, memory, tell, ask, ...given }: Work): Laboratory {
  const { plan, subject, folder, state } = session;
  const options = { ...given, budget: given.budget ?? new Budget(given) };
  const said = new Set<string>();
  const onProgress = (progress: Progress): void => {
    if (progress.type === "note" && said.has(progress.message)) return;
    if (progress.type === "note") said.add(progress.message);
    tell(progress);
  };
  let isAllowed = false;
  const maySpend = async (isTest: boolean): Promise<boolean> => {
    isAllowed ||= await ask();
    if (!isAllowed) return false;
    memory.keep(state.cases, isTest ? state.id : null);
    saveState(folder, Object.assign(state, { begun: true }));
    return true;
  };

  const proposals = async (faults: readonly Lapse[]): Promise<string[]> => {
    if (!proposer || state.proposals) return state.proposals ?? [];
    if (!plan.rehearsal && !(await maySpend(false)))
      throw new Halt([{ kind: "declined", message: "Nothing was asked." }]);
    tell({ type: "stage", message: `Asking ${proposer.entry.name} for ${plural(proposer.count, "wording")}.` });
    const proposed = await propose({ ...proposer, bytes: subject.bytes, faults }, plan, options);
    state.proposer_spent.push(...proposed.spent);
    if ("wordings" in proposed) state.proposals = proposed.wordings;
    saveState(folder, state);
    if ("stop" in proposed) throw new Halt([proposed.stop]);
    return proposed.wordings;
  };

  return {
    measure(stage) {
      tell({ type: "stage", message: titleOf(stage) });
      return runStage(session, stage, { ...options, onProgress, confirm: () => maySpend(stage.side === "held-out") });
    },
    async propose(faults) {
      if (!state.candidates) {
        const wordings = { author: own, model: await proposals(faults) };
        state.candidates = await screenCandidates(wordings, state.hosts, { plan, subject, signal: options.signal });
        saveState(folder, state);
      }
      return state.candidates.filter(({ unfit }) => !unfit).map(({ name }) => name);
    },
  };
}

function titleOf({ side, wordings, round }: Stage): string {
  if (side === "held-out") return `Test: ${wordings.join(" against ")}, on the held-out cases.`;
  return round ? `Race, round ${round}: ${wordings.join(", ")}.` : "Baseline: the original, on the training cases.";
}
