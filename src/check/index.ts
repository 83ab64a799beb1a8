import { userOf } from "../attempt/user.ts";
import type { Host, User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import { InputError } from "../model/errors.ts";
import { groupBy, sum } from "../model/lists.ts";
import { checkoutOf, realPath } from "../model/paths.ts";
import { plural, some } from "../model/text.ts";
import type { Answer } from "./ask/index.ts";
import type { Group } from "./ask/waves.ts";
import { discover, discoverInstalled } from "./discover.ts";
import { findingsOf } from "./findings.ts";
import { fixSkills } from "./fix.ts";
import type { Inquiry } from "./inquiry.ts";
import type { Collection, Examined } from "./model.ts";
import type { CheckReport, HostResult, SkillResult } from "./result.ts";
import { examine } from "./static/index.ts";
import { isFetched, Targets } from "./targets.ts";

export interface CheckOptions {
  /** Check each path as it is at this branch, tag or commit. */
  ref?: string;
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

/** Will these skills reach the model? With no path, the current project's. It needs no key, login or network. */
export async function checkSkills(paths: readonly string[] = [], options: CheckOptions = {}): Promise<CheckReport> {
  const user = userOf(options.env ?? process.env);
  const hosts = chosenHosts(options.hosts);
  refuseConflicts(paths, options);
  const targets = new Targets();
  try {
    const collections = collect(paths, options, targets, user);
    const examineAll = (): Group[] =>
      collections.map((collection) => ({ collection, skills: examine(collection, user) }));
    let groups = examineAll();
    const fixed = options.fix ? fixSkills(groups.flatMap(({ skills }) => skills)) : [];
    if (fixed.length > 0) groups = examineAll();
    const inquiry: Inquiry = options.static
      ? { answers: new Map(), missing: [], notes: [] }
      : await (await import("./inquiry.ts")).inquire(hosts, groups, user, options.signal);
    const report = reportOf(
      groups.flatMap(({ skills }) => skills),
      hosts,
      inquiry,
      targets,
    );
    return { ...report, fixed: fixed.map(({ file, rules }) => ({ file: targets.show(file), rules })) };
  } finally {
    targets.close();
  }
}

function chosenHosts(names: readonly string[] | undefined): Host[] {
  const known = allHosts().map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown)
    throw new InputError({
      place: "--host",
      message: `there is no host "${unknown}". The hosts are: ${known.join(", ")}.`,
    });
  return allHosts().filter(({ name }) => names?.includes(name) ?? true);
}

function refuseConflicts(paths: readonly string[], { ref, installed, fix }: CheckOptions): void {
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

function collect(
  paths: readonly string[],
  { ref, installed }: CheckOptions,
  targets: Targets,
  user: User,
): Collection[] {
  const checkout = checkoutOf(process.cwd());
  const project = checkout && checkout !== realPath(user.home) ? checkout : process.cwd();
  if (installed) return [discoverInstalled(user, targets.open(paths[0] ?? project, undefined))];
  const foundIn = (given: string): Collection[] => discover(targets.open(given, ref));
  const found = (paths.length > 0 ? paths : ["."]).flatMap((given) => {
    const collections = foundIn(given);
    // From inside src/, "the current project" is the repository.
    if (collections.length === 0 && paths.length === 0) collections.push(...foundIn(project));
    if (collections.some(({ skills }) => skills.length > 0)) return collections;
    const next =
      paths.length > 0
        ? "Name a folder that holds one"
        : "Name a skill's folder, or see what you have installed with --installed";
    throw new InputError({ place: given, message: `holds no SKILL.md. ${next}.` });
  });
  return [...groupBy(found, ({ skills, plugin }) => [plugin?.name, skills.map(({ path }) => path)]).values()].map(
    ([first]) => first,
  );
}

function reportOf(
  examined: readonly Examined[],
  hosts: readonly Host[],
  { answers, missing, notes }: Inquiry,
  targets: Targets,
): Omit<CheckReport, "fixed"> {
  const names = hosts.map(({ name }) => name);
  const answersOf = (host: string): Answer[] => [...(answers.get(host)?.skills.values() ?? [])];
  const showsNamesOnly = ({ name, traits }: Host): boolean =>
    (traits?.namesOnly ?? false) && answersOf(name).every(({ description }) => !description);
  const namesOnly = new Set(hosts.filter(showsNamesOnly).map(({ name }) => name));
  const skills = examined.map((skill): SkillResult => {
    const own = new Map(
      names.flatMap((host) =>
        [answers.get(host)?.skills.get(skill) ?? []].flat().map((answer) => [host, answer] as const),
      ),
    );
    return {
      name: skill.name,
      path: targets.show(skill.path),
      findings: findingsOf(skill, own, names, namesOnly).map((finding) => ({
        ...finding,
        file: targets.show(finding.file),
      })),
      hosts: Object.fromEntries(
        names.map((host) => [host, hostResult(skill, host, own.get(host), missing.includes(host))]),
      ),
    };
  });
  const severities = skills.flatMap(({ findings }) => findings.map(({ severity }) => severity));
  const unloaded = names.filter((host) => answersOf(host).some(({ entry, delivered }) => entry && !delivered));
  const loadedOn = (host: string): string => `${host} ${answersOf(host).filter(({ delivered }) => delivered).length}`;
  const unfit = names.filter(
    (host) => !missing.includes(host) && examined.some(({ predictions }) => predictions[host] === null),
  );
  return {
    skills,
    hosts: names.map((name) => {
      const answered = answers.get(name);
      const characters = sum(
        answersOf(name).map(({ entry }) => (entry ? entry.name.length + (entry.description?.length ?? 0) : 0)),
      );
      return {
        name,
        asked: answered !== undefined,
        listing_characters: answered ? characters : null,
        other_characters: answered?.otherCharacters ?? null,
      };
    }),
    notes: [
      ...[...namesOnly]
        .filter((host) => !missing.includes(host))
        .map(
          (host) =>
            `${host} shows its model only the names of skills, by default. There the name alone must say when a skill applies.`,
        ),
      ...(missing.length > 0 ? [`Not on this machine, and so only predicted: ${missing.join(", ")}.`] : []),
      ...(unfit.length > 0 ? [`No way to install a plugin of this format: ${unfit.join(", ")}.`] : []),
      ...(unloaded.length > 0
        ? [
            `Not every body was loaded and compared. Of ${plural(skills.length, "skill")}: ${some(unloaded.map(loadedOn), 6)}.`,
          ]
        : []),
      ...notes,
    ],
    errors: severities.filter((severity) => severity === "error").length,
    warnings: severities.filter((severity) => severity === "warning").length,
  };
}

function hostResult(skill: Examined, host: string, answer: Answer | undefined, isMissing: boolean): HostResult {
  const blank = { description: null, predicted: false, prediction: null, cut_at: null, body: null };
  if (answer)
    return {
      ...blank,
      status: answer.status,
      description: answer.description,
      cut_at: answer.cutAt,
      body: answer.delivered?.body ?? null,
    };
  const prediction = skill.predictions[host] ?? null;
  return prediction && !isMissing
    ? { ...blank, ...prediction, predicted: true }
    : { ...blank, status: "not-installed", prediction };
}
