// Plans a trial: loads it, applies the options, and lists the cells to run.

import { resolve } from "node:path";
import { createUser } from "../attempt/user.ts";
import type { User } from "../hosts/host.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { distinct, isIn, sum } from "../util/lists.ts";
import { plural } from "../util/text.ts";
import { withBase } from "./against.ts";
import { buildCells, type Cell, listHostRefusals, SKIPPED_ON, withSkipped } from "./cells.ts";
import { describeUnknownName, listValidNames } from "./cross-validate.ts";
import { chooseDefaultHosts, listProviderProblems, type ProviderOptions, toHostEntry, withProvider } from "./hosts.ts";
import { allows } from "./hypotheses.ts";
import type { ImportOptions } from "./import/index.ts";
import { pickByHost } from "./job.ts";
import { withJudge } from "./judge.ts";
import { type Loaded, loadTrial } from "./load.ts";
import type { TrialSource } from "./open.ts";
import { findReuseFolders } from "./reuse.ts";
import { drawSample } from "./sample.ts";
import { findAffected, type SinceOptions } from "./since/index.ts";

export interface PlanOptions extends ImportOptions, ProviderOptions, SinceOptions {
  /** `HOST` or `HOST:MODEL`, in place of the trial's judge. */
  judge?: string;
  /** Names of the trial's host entries, or of hosts that it does not list. */
  hosts?: readonly string[];
  arms?: readonly string[];
  cases?: readonly string[];
  /** Selects the cases that have any of these tags. */
  tags?: readonly string[];
  /** One model for every chosen host, or a map by host. */
  model?: string | Readonly<Record<string, string>>;
  repeats?: number;
  /** Stops repeating an arm once its comparisons and gates are decided. Default: as the trial file says. */
  sequential?: boolean;
  /** A git ref. Adds the arm `base`, with the skill under test as it was there, and compares the skill with it. */
  against?: string;
  /** How many of the chosen cases to draw, using the trial's seed. */
  sample?: number;
  /** Runs against the stand-in. It needs no key or network, and its results say nothing about any model. */
  rehearse?: boolean;
  earlyStop?: boolean;
  home?: "fresh" | "own";
  /** The results folder. Default: `.skilltrial/<time>`. */
  out?: string;
  /** Other results folders, from which runs with the same id, host version and answering model are taken. */
  reuse?: readonly string[];
  /** Where keys, logins and hosts are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

/** A validated, snapshotted trial, and the part of it to be run. Planning spends nothing, but may fetch. */
export interface Plan extends Loaded {
  /** @internal The trial before any option changed it. */
  written: Loaded;
  /** @internal The options that stand in for keys of the trial file. */
  given: ImportOptions & ProviderOptions & { judge?: string; home?: "fresh" | "own" };
  rehearsal: boolean;
  earlyStop: boolean;
  /** @internal */
  cells: Cell[];
  /** @internal The cell whose preflight serves for this one, where arms differ only in the body of a skill. */
  findProvingCell?: (cell: Cell) => Cell;
  /** @internal The ids of the cases from which a sample is drawn. */
  pool: string[];
  runs: number;
  out: string | null;
  /** The folders to take runs from. A plan for a test that must be on fresh runs has none. */
  reuse: string[];
  /** @internal */
  user: User;
}

export function planTrial(source: TrialSource = ".", options: PlanOptions = {}): Plan {
  const { rehearse: rehearsal = false, earlyStop = true, skill, workspace, judge, model, baseUrl, apiKeyEnv } = options;
  const user = createUser(options.env ?? process.env);
  const out = options.out === undefined ? null : resolve(options.out);
  const reuse = findReuseFolders(options.reuse ?? [], out, rehearsal);
  const written = loadTrial(source, user, out ?? undefined, { skill, workspace });
  const affected = findAffected(source, written, user, options);
  const since = affected?.since;
  const loaded = withBase(written, options.against, affected?.skills);
  const home = options.home ?? loaded.trial.home;
  const problems: Problem[] = listProviderProblems(options);
  const requireKnown = (flag: string, wanted: readonly string[] | undefined, valid: readonly string[]): void => {
    for (const name of (wanted ?? []).filter((one) => !isIn(valid, one)))
      problems.push({ place: `--${flag}`, message: describeUnknownName(flag, name, valid) });
  };

  const { cases, hosts: listed } = loaded.trial;
  const valid = listValidNames(loaded.trial);
  for (const flag of ["host", "arm", "case", "tag"] as const) requireKnown(flag, options[`${flag}s`], valid[flag]);
  for (const flag of ["repeats", "sample"] as const) {
    const value = options[flag] ?? 1;
    if (!Number.isInteger(value) || value < 1)
      problems.push({ place: `--${flag}`, message: "must be a whole number, 1 or more." });
  }
  if (problems.length > 0) throw new InputError(...problems);

  // An address or a key is meant for one host, and the user's other logins must not be spent beside it.
  const mostDefaults = (baseUrl ?? apiKeyEnv) === undefined ? Infinity : 1;
  const needs = rehearsal ? "nothing" : home === "own" ? "own" : "login";
  const usual = listed.length > 0 ? listed : chooseDefaultHosts(user, needs).slice(0, mostDefaults);
  const hosts = options.hosts ? distinct(options.hosts.flatMap((name) => findHostEntries(name, listed))) : usual;
  const hostNames = hosts.flatMap(({ name, host }) => [name, host]);
  if (typeof model === "object") requireKnown("host", Object.keys(model), hostNames);
  if (problems.length > 0) throw new InputError(...problems);

  const entries = hosts.map((entry) => {
    const chosen = typeof model === "object" ? pickByHost(model, entry.name, entry.host) : model;
    return withProvider({ ...entry, model: chosen ?? entry.model }, options);
  });
  const repeated = withRepeats({ ...loaded.trial, home, hosts: entries, ...(since && { since }) }, options.repeats);
  if (options.sequential !== undefined) repeated.sequential = options.sequential || undefined;
  refuseTooMany(repeated);
  const trial = withSkipped(withJudge(repeated, judge));
  const wanted = cases.filter((one) => allows(options.cases, one.id) && allows(options.tags, ...one.tags));
  const ids = wanted.map(({ id }) => id).filter((id) => !since || !isIn(since.unaffected, id));
  const chosen = drawSample(ids, options.sample ?? loaded.sample.size ?? ids.length, loaded.sample.strata, trial.seed);
  const cells = buildCells(trial, rehearsal, loaded.sources).filter(
    (cell) => allows(options.arms, cell.arm) && chosen.has(cell.case),
  );
  const skipped = trial.imported?.uncarried.findLast(
    (loss) => loss.place.startsWith(SKIPPED_ON) && chosen.has(loss.case ?? ""),
  );
  if (cells.length === 0 && skipped)
    throw new InputError({ place: skipped.place, message: `${skipped.what} No run is left: choose another --host.` });
  if (cells.length === 0 && !(since && wanted.length > 0 && ids.length < wanted.length))
    throw new InputError({ place: "the trial", message: explainNoRun(trial, options) });
  const refused = listHostRefusals(trial, cells, loaded.sources);
  if (refused.length > 0) throw new InputError(...refused);
  for (const { job } of cells) job.early_stop &&= earlyStop;
  const runs = sum(cells.map(({ repeats }) => repeats));
  const given = { skill, workspace, judge, home: options.home, baseUrl, apiKeyEnv };
  return { ...loaded, written, given, trial, rehearsal, earlyStop, cells, pool: ids, runs, out, reuse, user };
}

/** Names only the filters that are in use. */
function explainNoRun({ arms }: Trial, options: PlanOptions): string {
  const flags = (["host", "arm", "case", "tag"] as const)
    .filter((flag) => options[`${flag}s`])
    .map((flag) => `--${flag}`);
  const hasOnly = arms.some(({ only }) => only.hosts ?? only.cases ?? only.tags);
  const filters = [...flags, ...(hasOnly ? ['the arms\' "only"'] : [])];
  return filters.length > 0
    ? `no run is left by ${filters.join(" and ")}. Widen ${filters.length > 1 ? "one of them" : "that"}, or leave it out.`
    : "no run is left, since every prompt calls a skill by name that no arm installs for it. Add the skill to an arm.";
}

function findHostEntries(name: string, listed: readonly HostEntry[]): HostEntry[] {
  const named = listed.filter((entry) => entry.name === name);
  const entries = named.length > 0 ? named : listed.filter((entry) => entry.host === name);
  return entries.length > 0 ? entries : [toHostEntry(name)];
}

export function withRepeats(trial: Trial, repeats: number | undefined): Trial {
  if (repeats === undefined) return trial;
  const cleared = <T>(items: T[]): T[] => items.map((item) => ({ ...item, repeats: null }));
  return { ...trial, repeats, hosts: cleared(trial.hosts), arms: cleared(trial.arms), cases: cleared(trial.cases) };
}

/** Counts the runs without listing them, since a list of too many would fill the memory. */
function refuseTooMany({ hosts, arms, cases, repeats }: Trial): void {
  const own = cases.flatMap((one) => one.repeats ?? []);
  const usual = sum(hosts.flatMap((host) => arms.map((arm) => arm.repeats ?? host.repeats ?? repeats)));
  const runs = hosts.length * arms.length * sum(own) + (cases.length - own.length) * usual;
  if (runs <= LIMITS.runs) return;
  const message = `has ${plural(runs, "run")}, and the limit is ${plural(LIMITS.runs, "run")}. Lower "repeats", or split it.`;
  throw new InputError({ place: "the trial", message });
}
