// The `check` command: it finds skills, applies the static rules, asks the real hosts, and reports the findings.
import { isHostInstalled } from "../../attempt/installation.ts";
import { createUser } from "../../attempt/user.ts";
import type { Host, User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import { readSmallFile, tryRealPath } from "../../listing/disk.ts";
import { examineCollection } from "../../listing/index.ts";
import type { Collection, ExaminedSkill } from "../../listing/model.ts";
import { repair } from "../../listing/repair.ts";
import { rewriteAtomically } from "../../util/atomic-write.ts";
import { InputError } from "../../util/errors.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { findCheckout, realPath } from "../../util/paths.ts";
import { compareWithEarlier } from "./against.ts";
import type { AllAnswers } from "./ask/all-hosts.ts";
import type { SkillGroup } from "./ask/batches.ts";
import { findUnshippedSkills, listCosts } from "./cost/index.ts";
import { listSimilarPairs } from "./cost/pairs.ts";
import { discoverInstalled, discoverSkills } from "./discover.ts";
import { buildLintReport } from "./report.ts";
import type { CheckReport } from "./result.ts";
import { isFetched, Targets } from "./targets.ts";

export interface CheckOptions {
  /** Check each path as it is at this branch, tag or commit. */
  ref?: string;
  /** Count only the findings that the same paths did not have at this branch, tag or commit. */
  against?: string;
  /** Check what the user's own home and project give each host. A path then names the project. */
  installed?: boolean;
  /** Start no host: every status is predicted. */
  static?: boolean;
  /** Make the mechanical repairs first. */
  fix?: boolean;
  hosts?: readonly string[];
  /** Where hosts and the user's home are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Finds whether these skills, or else the current project's, reach the model. It needs no key, login or network. */
export async function checkSkills(paths: readonly string[] = [], options: CheckOptions = {}): Promise<CheckReport> {
  const user = createUser(options.env ?? process.env);
  const chosen = selectNamedHosts(options.hosts);
  const present = chosen.filter((host) => isHostInstalled(host, user.env));
  // Faults in an installed skill do not count on a host that the user does not have.
  const counted = options.installed && !options.hosts && present.length > 0 ? present : chosen;
  refuseConflicts(paths, options);
  const targets = new Targets();
  try {
    const unshipped = new Map<string, "fixture" | "hidden">();
    const collections = discoverAtPaths(paths, options, targets, user, unshipped);
    const earlier = options.against === undefined ? [] : discoverEarlier(paths, options.against, targets, user);
    const examineAll = (): SkillGroup[] =>
      collections.map((collection) => ({ collection, skills: examineCollection(collection, user) }));
    let groups = examineAll();
    const fixed = options.fix ? fixSkills(groups.flatMap(({ skills }) => skills)) : [];
    if (fixed.length > 0) groups = examineAll();
    const inquiry = await askUnlessStatic(chosen, groups, user, { ...options, measuresHooks: true });
    const examined = groups.flatMap(({ skills }) => skills);
    const report = buildLintReport(examined, chosen, counted, inquiry, targets);
    const costs = listCosts(examined, report.skills, chosen, inquiry.answers, targets, unshipped);
    const pairs = listSimilarPairs(report.skills, counted);
    const whole = {
      ...report,
      costs,
      pairs,
      fixed: fixed.map(({ file, rules }) => ({ file: targets.show(file), rules })),
    };
    if (options.against === undefined) return whole;
    const hasFindings = report.skills.some(({ findings }) => findings.length > 0);
    const before = (hasFindings ? earlier : []).map((one) => ({
      collection: one,
      skills: examineCollection(one, user),
    }));
    const answers = await askUnlessStatic(chosen, before, user, { ...options, static: options.static || !hasFindings });
    const { skills } = buildLintReport(
      before.flatMap((group) => group.skills),
      chosen,
      counted,
      answers,
      targets,
    );
    return compareWithEarlier(whole, skills, options.against);
  } finally {
    targets.close();
  }
}

async function askUnlessStatic(
  hosts: readonly Host[],
  groups: readonly SkillGroup[],
  user: User,
  options: CheckOptions & { measuresHooks?: boolean },
): Promise<AllAnswers> {
  if (options.static) return { answers: new Map(), missing: [], notes: [] };
  return (await import("./ask/all-hosts.ts")).askAllHosts(hosts, groups, user, options);
}

export function selectNamedHosts(names: readonly string[] | undefined): Host[] {
  const known = allHosts().map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown)
    throw new InputError({
      place: "--host",
      message: `there is no host "${unknown}". The hosts are: ${known.join(", ")}.`,
    });
  return allHosts().filter(({ name }) => names?.includes(name) ?? true);
}

function refuseConflicts(paths: readonly string[], { ref, against, installed, fix }: CheckOptions): void {
  if (installed && against !== undefined) {
    throw new InputError({
      place: "--against",
      message: "compares a repository with one of its commits, so it takes no --installed.",
    });
  }
  const isCopy = ref !== undefined || paths.some((path) => isFetched(path, ref));
  if (installed && (isCopy || paths.length > 1)) {
    throw new InputError({
      place: "--installed",
      message: "takes one project's folder at most, and no --ref. Check the others apart.",
    });
  }
  if (fix && (isCopy || installed)) {
    throw new InputError({
      place: "--fix",
      message: "repairs the files of a folder that you name, so it takes no URL, --ref or --installed.",
    });
  }
}

export function findCurrentProject(user: User): string {
  const checkout = findCheckout(process.cwd());
  return checkout && checkout !== realPath(user.home) ? checkout : process.cwd();
}

/** Finds the collections to check. It adds to `unshipped` the skills that do not ship with the others. */
function discoverAtPaths(
  paths: readonly string[],
  { ref, installed }: CheckOptions,
  targets: Targets,
  user: User,
  unshipped: Map<string, "fixture" | "hidden">,
): Collection[] {
  const project = findCurrentProject(user);
  if (installed) return [discoverInstalled(user, targets.open(paths[0] ?? project, undefined))];
  const named = new Set<string>();
  const discoverAt = (given: string): Collection[] => {
    const root = targets.open(given, ref);
    const collections = discoverSkills(root);
    const own = findUnshippedSkills(root, collections);
    // A skill counts if it does under any of the paths.
    for (const { path } of collections.flatMap(({ skills }) => skills)) if (!own.has(path)) named.add(path);
    for (const [path, why] of own) unshipped.set(path, why);
    for (const path of named) unshipped.delete(path);
    return collections;
  };
  const found = (paths.length > 0 ? paths : ["."]).flatMap((given) => {
    const collections = discoverAt(given);
    // If a subfolder such as src/ holds no skill, the current project is the whole repository.
    if (collections.length === 0 && paths.length === 0) collections.push(...discoverAt(project));
    if (collections.some(({ skills }) => skills.length > 0)) return collections;
    const next =
      paths.length > 0
        ? "Name a folder that holds one"
        : "Name a skill's folder, or see what you have installed with --installed";
    throw new InputError({ place: given, message: `holds no SKILL.md. ${next}.` });
  });
  const groups = groupBy(found, ({ skills, plugin }) => [plugin?.name, skills.map(({ path }) => path)]);
  return [...groups.values()].map(([first]) => first);
}

/** Finds the skills that the same paths held at a ref. A path that is new since then held none. */
function discoverEarlier(paths: readonly string[], ref: string, targets: Targets, user: User): Collection[] {
  const given = paths.length > 0 ? paths : [discoverSkills(".").length > 0 ? "." : findCurrentProject(user)];
  return given.flatMap((path) => {
    const folder = targets.openEarlier(path, ref);
    return folder === null ? [] : discoverSkills(folder);
  });
}

/** Makes the mechanical repairs, and says which files changed. */
export function fixSkills(skills: readonly ExaminedSkill[]): { file: string; rules: string[] }[] {
  return skills.flatMap(({ file, findings }) => {
    const before = findings.some(({ fixable }) => fixable) ? readSmallFile(file) : null;
    const after = before && repair(before);
    if (!after || after.mended.length === 0) return [];
    rewriteAtomically(tryRealPath(file), after.bytes);
    return { file, rules: distinct(after.mended.map(({ rule }) => rule)) };
  });
}
