// Sizes a trial to a cap. Cases come before repeats, since a comparison's evidence is counted in cases, and every case
// keeps all its arms.

import { readManifest } from "../../results/manifest.ts";
import { bisect } from "../../stats/simulate-power.ts";
import type { Cell } from "../../trial/cells.ts";
import { type Plan, type PlanOptions, withRepeats } from "../../trial/plan.ts";
import { drawSample } from "../../trial/sample.ts";
import { InputError } from "../../util/errors.ts";
import { distinct, sum } from "../../util/lists.ts";
import { Budget, type Caps, refuseUnpricedCap } from "../budget.ts";
import { chooseJobs } from "../concurrency.ts";
import { withPlanMachine } from "../plan-machine.ts";
import type { CellFacts } from "../preflight/facts.ts";
import { runPreflight } from "../preflight/index.ts";
import type { RunOptions } from "../run.ts";
import { listSetups, prepareSetups } from "../setup.ts";
import { prepareToolLists } from "../tool-lists.ts";
import { findEarlierRuns } from "./earlier.ts";
import { findCellsLeft } from "./index.ts";
import { type Quote, Quoter } from "./quote.ts";
import { planTests } from "./tests.ts";

export interface ProposalOptions extends Caps, Pick<RunOptions, "jobs" | "sandbox" | "signal" | "onProgress"> {
  /** Called before the preflight, which runs the trial's setup and hooks. It may throw to prevent that. */
  consent?(): Promise<void>;
}

export interface Proposal {
  /** False if not even one case fits. The proposal is then the smallest that there is. */
  fits: boolean;
  /** The proposed part of the trial, for `runTrial` and `forecastOf`. */
  plan: Plan;
  /** The options that turn the given plan into the proposed one. They are empty if all of it fits. */
  options: Pick<PlanOptions, "hosts" | "sample" | "repeats">;
  /** How many runs the given plan has. */
  whole_runs: number;
  /** The estimate for the proposed runs that the results folder lacks. */
  quote: Quote;
}

/** Proposes the part of a plan that can show most within the caps. It runs the preflight, and spends nothing. */
export async function proposeTrial(plan: Plan, options: ProposalOptions): Promise<Proposal> {
  if (plan.rehearsal)
    throw new InputError({ place: "--rehearse", message: "a rehearsal costs nothing, so there is nothing to size." });
  await options.consent?.();
  const getFacts = await measureCells(plan, options);
  const stored = plan.out === null ? null : readManifest(plan.out);
  const quoter = new Quoter(findEarlierRuns(plan, plan.cells, stored), getFacts);
  if (options.maxCost !== undefined)
    refuseUnpricedCap(
      plan.cells.filter((cell) => !quoter.quoteRun(cell)?.cost_usd || !quoter.canKeepCostCap(cell)),
      (cell) => getFacts(cell).model,
    );

  const { sequential } = plan.trial;
  const quotePart = (part: Plan): Quote => ({
    ...quoter.quote(findCellsLeft(part, stored)),
    ...(sequential && { sequential }),
  });
  const fitsCaps = (chosen: Proposal["options"]): boolean => {
    const { hosts } = quotePart(selectPart(plan, chosen));
    const [usd, tokens] = [hosts.map((one) => one.cost_usd?.[1] ?? 0), hosts.map((one) => one.tokens?.[1] ?? Infinity)];
    return new Budget(options).explainShortfall({ usd: sum(usd), tokens: sum(tokens) }) === null;
  };
  const chosen = chooseOptions(plan, fitsCaps);
  const part = selectPart(plan, chosen);
  return { fits: fitsCaps(chosen), plan: part, options: chosen, whole_runs: plan.runs, quote: quotePart(part) };
}

/** Keeps every host if it can. It picks one host if only that allows a significant result, or lets any case fit. */
export function chooseOptions(plan: Plan, fitsCaps: (chosen: Proposal["options"]) => boolean): Proposal["options"] {
  const names = distinct(plan.cells.map(({ host }) => host));
  const choices = [{}, ...(names.length > 1 ? names.map((name) => ({ hosts: [name] })) : [])].map((hosts) => {
    const chosen = fitSize(plan, hosts, fitsCaps);
    const part = selectPart(plan, chosen);
    const fits = part.runs > 0 && fitsCaps(chosen);
    const cases = new Set(part.cells.map((cell) => cell.case)).size;
    return { chosen, fits, cases, canShow: fits && planTests(part).some(({ possible }) => possible) };
  });
  const [all, ...single] = choices;
  const ranked = [all, ...single.sort((a, b) => b.cases - a.cases)];
  return (ranked.find((one) => one?.canShow) ?? ranked.find((one) => one?.fits) ?? all)?.chosen ?? {};
}

/** Finds the most repeats of all cases that fit, or else the most cases with one repeat. It never adds to the trial. */
function fitSize(
  plan: Plan,
  hosts: Proposal["options"],
  fitsCaps: (chosen: Proposal["options"]) => boolean,
): Proposal["options"] {
  if (fitsCaps(hosts)) return hosts;
  const findMost = (most: number, fits: (tried: number) => boolean): number =>
    (bisect(most, (tried) => !fits(tried)) ?? most + 1) - 1;
  const mostRepeats = plan.cells.reduce((most, { repeats }) => Math.max(most, repeats), 1);
  const repeats = findMost(mostRepeats, (tried) => fitsCaps({ ...hosts, repeats: tried }));
  if (repeats > 0) return { ...hosts, repeats };
  const cases = new Set(plan.cells.map((cell) => cell.case)).size;
  const sample = findMost(cases, (tried) => fitsCaps({ ...hosts, sample: tried, repeats: 1 }));
  return { ...hosts, sample: Math.max(1, sample), repeats: 1 };
}

/** Gives the cells that `planTrial` would with these options, without loading the trial again. */
function selectPart(plan: Plan, { hosts, sample, repeats }: Proposal["options"]): Plan {
  const drawn = drawSample(plan.pool, sample ?? plan.pool.length, plan.sample.strata, plan.trial.seed);
  const isKept = (host: string): boolean => hosts?.includes(host) ?? true;
  const cells = plan.cells
    .filter((cell) => isKept(cell.host) && drawn.has(cell.case))
    .map((cell) => ({ ...cell, repeats: repeats ?? cell.repeats }));
  const trial = withRepeats({ ...plan.trial, hosts: plan.trial.hosts.filter(({ name }) => isKept(name)) }, repeats);
  return { ...plan, trial, cells, runs: sum(cells.map((cell) => cell.repeats)) };
}

/** Runs the preflight with no results folder. It needs the hosts to be installed, and no login. */
async function measureCells(plan: Plan, options: ProposalOptions): Promise<(cell: Cell) => CellFacts> {
  const { jobs = chooseJobs(plan.trial), signal = new AbortController().signal, onProgress: tell = () => {} } = options;
  const note = (message: string): void => tell({ type: "note", message });
  return withPlanMachine(plan, { sandbox: options.sandbox, signal, note }, async (machine, prepared) => {
    await prepareSetups(listSetups(plan, plan.cells), prepared, jobs, { plan, machine, signal, note });
    await prepareToolLists(plan.cells, prepared, { plan, machine, signal, note });
    const onStart = (): void => note("Measuring each host's request against the stand-in, at no cost.");
    const { getFacts } = await runPreflight(plan.cells, machine, { jobs, signal, onStart });
    signal.throwIfAborted();
    return getFacts;
  });
}
