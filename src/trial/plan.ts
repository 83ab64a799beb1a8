import { resolve } from "node:path";
import { userOf } from "../attempt/user.ts";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { isIn, sum } from "../util/lists.ts";
import { suggestion } from "../util/suggest.ts";
import { plural } from "../util/text.ts";
import { withBase } from "./against.ts";
import { type Cell, cellsOf, refusals, SKIPPED_ON, withSkipped } from "./cells.ts";
import { defaultHosts, hostEntry } from "./hosts.ts";
import type { ImportOptions } from "./import/index.ts";
import { forHost } from "./job.ts";
import { withJudge } from "./judge.ts";
import { type Loaded, loadTrial } from "./load.ts";
import type { TrialSource } from "./open.ts";
import { sampleOf } from "./sample.ts";

export interface PlanOptions extends ImportOptions {
  /** `HOST` or `HOST:MODEL`, in place of the trial's judge. */
  judge?: string;
  /** Entries of the trial, or hosts that it does not name. */
  hosts?: readonly string[];
  arms?: readonly string[];
  cases?: readonly string[];
  /** Cases with any of these. */
  tags?: readonly string[];
  /** For every chosen host, or by host. */
  model?: string | Readonly<Record<string, string>>;
  repeats?: number;
  /** A git ref. Adds the arm `base`, with the skill under test as it was there, and compares the skill with it. */
  against?: string;
  /** So many of the chosen cases, drawn by the trial's seed. */
  sample?: number;
  /** Play against the stand-in: no key, no network, and no word about any model. */
  rehearse?: boolean;
  earlyStop?: boolean;
  home?: "fresh" | "own";
  /** The results folder. Default: `.skilltrial/<time>`. */
  out?: string;
  /** Where keys, logins and hosts are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

/** A trial, checked and snapshotted, and the part of it that is to be run. Making one spends nothing, and only fetches. */
export interface Plan extends Loaded {
  /** @internal Before any option changed it. */
  written: Loaded;
  /** @internal What the options said in place of a file. */
  given: ImportOptions & { judge?: string; home?: "fresh" | "own" };
  rehearsal: boolean;
  earlyStop: boolean;
  /** @internal */
  cells: Cell[];
  runs: number;
  out: string | null;
  /** @internal */
  user: User;
}

export function planTrial(source: TrialSource = ".", options: PlanOptions = {}): Plan {
  const { rehearse: rehearsal = false, earlyStop = true, skill, workspace, judge } = options;
  const user = userOf(options.env ?? process.env);
  const out = options.out === undefined ? null : resolve(options.out);
  const written = loadTrial(source, user, out ?? undefined, { skill, workspace });
  const loaded = withBase(written, options.against);
  const home = options.home ?? loaded.trial.home;
  const problems: Problem[] = [];
  const chooser = (
    flag: string,
    wanted: readonly string[] | undefined,
    valid: readonly string[],
  ): ((name: string) => boolean) => {
    for (const name of (wanted ?? []).filter((one) => !isIn(valid, one))) {
      problems.push({
        place: `--${flag}`,
        message: `there is no ${flag} "${name}". ${suggestion(name, [...new Set(valid)], `${flag}s`)}`,
      });
    }
    return (name) => !wanted || isIn(wanted, name);
  };

  const { arms, cases, hosts: listed } = loaded.trial;
  chooser(
    "host",
    options.hosts,
    [...listed, ...allHosts()].map(({ name }) => name),
  );
  const hasArm = chooser(
    "arm",
    options.arms,
    arms.map(({ name }) => name),
  );
  const hasCase = chooser(
    "case",
    options.cases,
    cases.map(({ id }) => id),
  );
  const hasTag = chooser(
    "tag",
    options.tags,
    cases.flatMap(({ tags }) => tags),
  );
  for (const flag of ["repeats", "sample"] as const) {
    const value = options[flag] ?? 1;
    if (!Number.isInteger(value) || value < 1)
      problems.push({ place: `--${flag}`, message: "must be a whole number, 1 or more." });
  }
  if (problems.length > 0) throw new InputError(...problems);

  const usual =
    listed.length > 0 ? listed : defaultHosts(user, rehearsal ? "nothing" : home === "own" ? "own" : "login");
  const hosts = options.hosts ? [...new Set(options.hosts.flatMap((name) => entriesNamed(name, listed)))] : usual;
  if (typeof options.model === "object")
    chooser(
      "host",
      Object.keys(options.model),
      hosts.flatMap(({ name, host }) => [name, host]),
    );
  if (problems.length > 0) throw new InputError(...problems);

  const repeated = withRepeats(
    { ...loaded.trial, home, hosts: hosts.map((entry) => withModel(entry, options.model)) },
    options.repeats,
  );
  refuseTooMany(repeated);
  const trial = withSkipped(withJudge(repeated, judge));
  const ids = cases.filter(({ id, tags }) => hasCase(id) && (!options.tags || tags.some(hasTag))).map(({ id }) => id);
  const chosen = sampleOf(ids, options.sample ?? loaded.sample.size ?? ids.length, loaded.sample.strata, trial.seed);
  const cells = cellsOf(trial, rehearsal, loaded.sources).filter((cell) => hasArm(cell.arm) && chosen.has(cell.case));
  const skipped = trial.imported?.uncarried.findLast(
    (loss) => loss.place.startsWith(SKIPPED_ON) && chosen.has(loss.case ?? ""),
  );
  if (cells.length === 0 && skipped)
    throw new InputError({ place: skipped.place, message: `${skipped.what} No run is left: choose another --host.` });
  if (cells.length === 0)
    throw new InputError({
      place: "the trial",
      message: 'no run is left by --host, --arm, --case, --tag and the arms\' "only" together. Drop one of them.',
    });
  const refused = refusals(trial, cells, loaded.sources);
  if (refused.length > 0) throw new InputError(...refused);
  for (const { job } of cells) job.early_stop &&= earlyStop;
  const runs = cells.reduce((total, { repeats }) => total + repeats, 0);
  return {
    ...loaded,
    written,
    given: { skill, workspace, judge, home: options.home },
    trial,
    rehearsal,
    earlyStop,
    cells,
    runs,
    out,
    user,
  };
}

function entriesNamed(name: string, listed: readonly HostEntry[]): HostEntry[] {
  const named = listed.filter((entry) => entry.name === name);
  const entries = named.length > 0 ? named : listed.filter((entry) => entry.host === name);
  return entries.length > 0 ? entries : [hostEntry(name)];
}

function withModel(entry: HostEntry, model: PlanOptions["model"]): HostEntry {
  const chosen = typeof model === "object" ? forHost(model, entry.name, entry.host) : model;
  return { ...entry, model: chosen ?? entry.model };
}

function withRepeats(trial: Trial, repeats: number | undefined): Trial {
  if (repeats === undefined) return trial;
  const cleared = <T>(items: T[]): T[] => items.map((item) => ({ ...item, repeats: null }));
  return { ...trial, repeats, hosts: cleared(trial.hosts), arms: cleared(trial.arms), cases: cleared(trial.cases) };
}

/** Counted, not listed: the list is what would fill the memory. */
function refuseTooMany({ hosts, arms, cases, repeats }: Trial): void {
  const own = cases.flatMap((one) => one.repeats ?? []);
  const usual = sum(hosts.flatMap((host) => arms.map((arm) => arm.repeats ?? host.repeats ?? repeats)));
  const runs = hosts.length * arms.length * sum(own) + (cases.length - own.length) * usual;
  if (runs <= LIMITS.runs) return;
  const message = `has ${plural(runs, "run")}, and the limit is ${plural(LIMITS.runs, "run")}. Lower "repeats", or split it.`;
  throw new InputError({ place: "the trial", message });
}
