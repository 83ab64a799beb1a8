// Loads a trial: validates the file, resolves each of its parts, and snapshots the files that it names.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { findEntryFault } from "../attempt/network-list.ts";
import type { User } from "../hosts/host.ts";
import type { SandboxSettings, Trial } from "../model/trial.ts";
import { InputError } from "../util/errors.ts";
import { fields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { isWithin, realPath, toFolder } from "../util/paths.ts";
import { toItemsWithPaths, toList } from "../util/schema-values.ts";
import { resolveAnalysis } from "./analysis.ts";
import { buildBaselineArm, resolveArms } from "./arms.ts";
import { type CaseRows, readCases } from "./case-file.ts";
import { resolveCases } from "./cases.ts";
import { resolveObservations } from "./checks.ts";
import { validateNames, validatePages, validateSandboxPaths, validateSubjects } from "./cross-validate.ts";
import { resolveHosts } from "./hosts.ts";
import { isAltered } from "./hypotheses.ts";
import type { Imported, ImportOptions } from "./import/index.ts";
import { attachLibrary } from "./library.ts";
import { Mistakes } from "./mistakes.ts";
import { type OpenedTrial, openImported, openTrial, type TrialSource } from "./open.ts";
import { attachPairQuestions, validatePairQuestions } from "./pairwise.ts";
import { assignStrata, type SampleSettings } from "./sample.ts";
import { type TrialFile, trialSchema } from "./schema/trial.ts";
import { isolateSkills, resolveRouters } from "./siblings.ts";
import { makeSubjectFinder } from "./skills.ts";
import { type GivenSolution, resolveSolutions, type Solution } from "./solutions.ts";
import { Sources } from "./sources.ts";
import { validateInput } from "./validate.ts";
import { validateMocks } from "./validate-mocks.ts";
import { validateVars } from "./vars.ts";
import { type LoadContext, Workspaces } from "./workspaces.ts";
import type { Path } from "./yaml.ts";

export interface Loaded {
  /** Its `hosts` are only those that the file names, which may be none. */
  trial: Trial;
  /** @internal */
  sources: Sources;
  /** The trial file, or the file or folder of another tool's evals. */
  file: string | null;
  /** The trial file's folder. */
  folder: string | null;
  /** @internal */
  guard: string[];
  /** @internal By case id. */
  solutions: Map<string, Solution>;
  /** @internal */
  sample: SampleSettings;
  /** @internal What another tool's files were converted to. */
  imported?: Imported | null;
}

const MAP_ADVICE = 'Add it, or name its field with "cases: { from, map: { prompt: FIELD } }".';
const DEFAULTS = { repeats: 3, seed: 1 };

/** Throws an InputError that lists every mistake. */
export function loadTrial(
  source: TrialSource,
  user: User,
  out?: string,
  given: ImportOptions = {},
  relocate?: Sources["relocate"],
): Loaded {
  const context: LoadContext = { user, out, remotes: new Map(), relocate };
  const [written, first] = loadUnbroken(openTrial(source, given), context);
  // What is withheld is known only after loading. If a workspace or a skill turns out to contain it, load again.
  const { exposed } = first.sources.withheld;
  const loaded = exposed.length > 0 ? load(written, context, exposed) : first;
  loaded.sources.flagged.push(...distinct([given.skill, given.workspace]).map(realPath));
  return loaded;
}

/** In a collection, a file of evals that has a mistake is left out, and the others are loaded. */
function loadUnbroken(opened: OpenedTrial, context: LoadContext): [OpenedTrial, Loaded] {
  try {
    return [opened, load(opened, context)];
  } catch (error) {
    const rest = error instanceof InputError && opened.imported?.omit?.(error.problems);
    if (!rest) throw error;
    return loadUnbroken(openImported(opened.path, rest), context);
  }
}

function load({ path, base, located, imported }: OpenedTrial, context: LoadContext, exposed: string[] = []): Loaded {
  const { user, out } = context;
  const mistakes = new Mistakes();
  const { report } = mistakes;
  mistakes.include([], located);
  const file = validateInput(trialSchema, located.value, report) ?? ({} as TrialFile);
  if (mistakes.count === 0 && !file.skill && !file.arms && !file.every_arm)
    report([], 'the file needs "skill" or "arms". Add "skill: ./path/to/skill".');

  const sources = new Sources(base, user.home, report, exposed);
  if (context.relocate) sources.relocate = context.relocate;
  const keys = [...(imported?.withheld ?? []), ...resolveWithheld(file, sources)];
  for (const one of [keys, imported ? [] : (path ?? []), out || []].flat()) sources.exclude(one);
  for (const one of keys) sources.folders.add(toFolder(one));
  for (const one of imported?.read ?? []) sources.copied.add(realPath(one));
  attachLibrary(file.library, sources, user);
  const sandbox = resolveSandbox(file, sources, user, mistakes);
  const { cases: given = [] } = file;
  const { cases: inputs, rows }: CaseRows = Array.isArray(given)
    ? { cases: given, rows: [] }
    : readCases(given, sources, mistakes);
  const written = rows.length > 0 ? [] : [fields(located.value).cases].flat().map(fields);
  inputs.forEach((input, index) => {
    // An unknown key has been reported already. It may be a misspelling of "prompt", so that is not reported too.
    const hasOnlyKnownKeys = input && Object.keys(written[index] ?? input).every((key) => key in input);
    if (hasOnlyKnownKeys && !("prompt" in { ...file.defaults, ...input }))
      report(["cases", index], `case ${index + 1} needs "prompt". ${rows.length > 0 ? MAP_ADVICE : "Add it."}`);
  });

  const workspaces = distinct([file, file.defaults, ...inputs].map((one) => findWorkspaceFolder(one?.workspace)));
  sources.workspaces.push(...workspaces.map((one) => sources.resolve(one)));
  const arms = resolveArms(file, sources, mistakes);
  const routers = resolveRouters(file, arms, mistakes);
  const findSubject = makeSubjectFinder(arms, sources, mistakes);
  const skillNames = arms.flatMap(({ skills, ambient = [] }) => [...skills, ...ambient].map(({ name }) => name));
  const solved: GivenSolution[] = [];
  const cases = resolveCases(inputs, {
    file,
    arms: file.arms ? Object.keys(file.arms) : ["skill", "none"],
    findSubject,
    workspaces: new Workspaces(sources, context, skillNames),
    solutions: solved,
    sources,
    mistakes,
  });
  const solutions = resolveSolutions(solved, cases, sources);
  const observe = resolveObservations(file.observe ?? {}, cases, { sources });
  for (const [index, arm] of arms.entries()) arms[index] = isolateSkills(arm, file, cases, routers, mistakes);
  const pairQuestions = attachPairQuestions(file, { cases, observe }, sources);
  const checked = cases.filter(({ checks, pairwise }) => checks.length > 0 || pairwise);
  if (!file.arms && file.skill && checked.length > 0) arms.unshift(buildBaselineArm(file, checked, sources, mistakes));
  if (checked.length === 0 && arms.some(isAltered))
    sources.note('An arm with "without" or "placebo" is compared on its passes, and no case has "checks". Add some.');
  const { seed = DEFAULTS.seed, repeats = DEFAULTS.repeats, home = "fresh" } = file;
  const [judge = null] = resolveHosts(file.judge, ["judge"], report);
  const hosts = resolveHosts(file.hosts, ["hosts"], report);
  const parts = { seed, repeats, home, sandbox, hosts, arms, cases, observe, judge };
  const trial: Trial = { ...parts, ...resolveAnalysis(file, parts, report) };
  if (file.sequential) trial.sequential = true;
  if (routers.length > 0) trial.routers = routers;
  if (imported) trial.imported = { format: imported.format, uncarried: imported.uncarried };
  const guard = resolveExisting(file.guard, ["guard"], sources);
  const sample = { size: file.sample?.size ?? null, strata: assignStrata(file.sample?.by, cases, rows, report) };

  if (mistakes.count === 0) validateSubjects(trial, report);
  if (cases.length > 0) validateNames(file, trial, report);
  validateVars(trial, (index) => inputs[index]?.skill ?? file.defaults?.skill ?? file.skill, sources);
  if (mistakes.count === 0) validatePairQuestions(pairQuestions, trial, sources);
  if (mistakes.count === 0) validateMocks(file, trial, sources);
  validatePages(trial, sources, report);
  validateSandboxPaths(file, sources);
  mistakes.throwIfAny();
  // An import reports what its collection leaves out among the things that are not carried over.
  sources.notes.splice(
    0,
    Infinity,
    ...sources.notes.filter((note) => !imported?.uncarried.some(({ what }) => what === note)),
  );
  if (typeof sources.library === "object") sources.notes.push(...(sources.library?.notes ?? []));
  return { trial, sources, file: path, folder: path && base, guard, sample, solutions, imported };
}

/** A missing path is only noted, because evals that `init --from` converted may have been deleted since. */
function resolveWithheld({ withhold }: TrialFile, sources: Sources): string[] {
  return toList(withhold).flatMap((given) => {
    if (existsSync(sources.resolve(given))) return sources.resolve(given);
    sources.notes.push(`"withhold" names ${given}, which does not exist. Mend the path, or remove it.`);
    return [];
  });
}

function findWorkspaceFolder(workspace: TrialFile["workspace"]): string | undefined {
  return typeof workspace === "string" ? workspace : workspace?.git ? undefined : workspace?.path;
}

function resolveExisting(given: string | string[] | undefined, at: Path, sources: Sources): string[] {
  return toItemsWithPaths(given, at).flatMap(([path, place]) =>
    path && sources.find(path, place) ? [sources.resolve(path)] : [],
  );
}

function resolveSandbox(
  { sandbox = {} }: TrialFile,
  sources: Sources,
  { home }: User,
  mistakes: Mistakes,
): SandboxSettings {
  const opened = (key: "read" | "write" | "copy"): string[] =>
    resolveExisting(sandbox[key], ["sandbox", key], sources).map((path) => {
      sources.opened.push(path);
      return isWithin(path, home) ? join("~", relative(home, path)) : path;
    });
  const network = resolveNetwork(sandbox.network, mistakes);
  return {
    read: opened("read"),
    write: opened("write"),
    copy: opened("copy"),
    workspace: sandbox.workspace ?? "write",
    ...(network.length > 0 && { network }),
  };
}

function resolveNetwork(given: string | string[] | undefined, mistakes: Mistakes): string[] {
  const entries = toItemsWithPaths(given, ["sandbox", "network"]).flatMap(([entry, at]) => {
    // Validation has removed an item that is not a text.
    if (!entry) return [];
    const fault = findEntryFault(entry);
    if (fault) mistakes.report(at, fault);
    return fault ? [] : [entry];
  });
  return distinct(entries);
}
