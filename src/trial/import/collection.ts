// Joins the evals of a collection's skills into one trial, in which each skill is tried among its siblings.
import { basename, join, relative, resolve } from "node:path";
import { InputError, type Problem } from "../../util/errors.ts";
import { hashJson, mergeFields } from "../../util/json.ts";
import { cached, distinct, groupBy } from "../../util/lists.ts";
import { isFile, realPath, shortPath } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import { joinSome, shellQuote } from "../../util/text.ts";
import { slugify } from "../cases.ts";
import type { Collection } from "../collection.ts";
import { allows } from "../hypotheses.ts";
import { catchInputError } from "../mistakes.ts";
import { rebasePaths } from "../rebase.ts";
import type { ArmInput } from "../schema/arm.ts";
import type { CaseInput } from "../schema/case.ts";
import type { TrialFile } from "../schema/trial.ts";
import { type ArmPair, nameArmPairs, withToldArm } from "./arms.ts";
import { discoverEvals, type ImportedFile } from "./discover.ts";
import { buildGeneralLoss, type Imported, type Uncarried } from "./imported.ts";
import { isSkill, readDeclaredName, TRIAL_FILES, toRelativePath } from "./locate.ts";
import { listRebasedCases } from "./merge.ts";
import { listPluginSkills, readPluginManifest } from "./plugin.ts";
import { reserveName, toPlainName } from "./suite.ts";
import { omitUndefined, unlessEmpty } from "./values.ts";

/** The arm that has every skill. */
export const ALL = "all";

/** Reads one file of evals that was found for `folder`, which is a skill or the collection itself. */
type Reader = (path: string, folder: string) => Imported | null;

/** A file of evals, or a skill whose evals could not be listed, with its mistakes. */
type Broken = { path: string; problems: readonly Problem[] };

interface Gathered {
  root: string;
  collection: Collection;
  parts: ImportedFile[];
  broken: Broken[];
  unread: Uncarried[];
  /** The files that no run may read, those that are left out included. */
  withheld: string[];
}

/** A case with what its own file gives the agent besides the collection: with the skill, and in the baseline. */
interface Placed {
  one: CaseInput & { id: string };
  part: ImportedFile;
  index: number;
  tested: ArmInput;
  baseline: ArmInput | null;
}

/** Returns null if no skill has evals. A file with mistakes is left out and reported, unless no other is left. */
export function importCollection(root: string, collection: Collection, read: Reader): Imported | null {
  const parts = new Map<string, ImportedFile>();
  const broken = new Map<string, Broken>();
  const unread = new Map<string, Uncarried>();
  const attempt = <T>(path: string, work: () => T): T | null =>
    catchInputError(work, ({ problems }) => broken.set(problems[0]?.place ?? path, { path, problems }));
  for (const folder of [...collection.skills.map((skill) => skill.folder), root]) {
    const readOnce = (path: string): Imported | null =>
      parts.get(path)?.imported ?? attempt(path, () => read(path, folder));
    const found = attempt(folder, () => discoverEvals(folder, readOnce, attempt));
    for (const part of found?.parts ?? []) parts.set(part.path, part);
    for (const loss of found?.unread ?? []) unread.set(loss.place, loss);
  }
  if (parts.size + broken.size === 0) return null;
  const failed = [...broken.values()].map(({ path }) => path).filter(isFile);
  const withheld = distinct([...[...parts.values()].flatMap(({ imported }) => imported.withheld), ...failed]);
  for (const path of withheld) unread.delete(shortPath(path));
  const lists = { parts: [...parts.values()], broken: [...broken.values()], unread: [...unread.values()] };
  return joinParts({ root, collection, withheld, ...lists });
}

function joinParts(gathered: Gathered): Imported {
  const { root, collection, parts, broken, unread, withheld } = gathered;
  const losses: Uncarried[] = [];
  const lose = (place: string, what: string): number => losses.push(buildGeneralLoss(place, what));
  for (const { path, problems } of broken) {
    const { place = shortPath(path), message = "" } = problems[0] ?? {};
    const more =
      problems.length > 1 ? ` \`skilltrial plan ${shellQuote(shortPath(path))}\` lists all its mistakes.` : "";
    const what = `the evals in ${shortPath(path)}, which have a mistake and are not run: ${message}${more}`;
    losses.push({ ...buildGeneralLoss(place, what), broken_file: relative(root, path) });
  }
  for (const note of collection.notes) lose(basename(root), note);
  const ownTrials = collection.skills.flatMap(({ folder }) => TRIAL_FILES.map((name) => join(folder, name)));
  for (const path of ownTrials.filter(isFile))
    lose(shortPath(path), `a skill's own trial file. To run it: skilltrial run ${shellQuote(shortPath(path))}`);

  const ids = new Set<string>();
  const members = new Map(collection.skills.map(({ name, folder }) => [realPath(folder), name]));
  const placed = parts.flatMap((part) => placeCases(part, root, members, ids, losses));
  if (placed.length === 0) {
    const others = losses.slice(broken.length).map(({ place, what }) => ({ place, message: what }));
    throw new InputError(...broken.flatMap(({ problems }) => problems), ...others);
  }
  const used = distinct(placed.map(({ part }) => part));
  const origins = used.map(({ imported }) => imported);
  const network = distinct(origins.flatMap(({ file }) => toList(file.sandbox?.network)));
  const judge = origins.find(({ file }) => file.judge)?.file.judge;
  for (const part of used) {
    const { judge: own, sandbox: { network: _, ...rest } = {} } = part.imported.file;
    if (own && hashJson(own) !== hashJson(judge)) lose(shortPath(part.path), "its judge, since a trial has only one.");
    if (Object.keys(omitUndefined(rest)).length > 0)
      lose(
        shortPath(part.path),
        'its "sandbox" settings other than "network", since a collection\'s files share one trial.',
      );
  }
  const settings = omitUndefined({ judge, sandbox: network.length > 0 ? { network } : undefined });
  const partsByPlace = new Map<string, ImportedFile>();
  return {
    format: distinct(origins.map(({ format }) => format)).join(", "),
    file: { ...buildCollectionArms(placed, root, collection), ...settings, cases: placed.map(({ one }) => one) },
    base: root,
    place(at) {
      const origin = at[0] === "cases" ? placed[Number(at[1])] : undefined;
      if (!origin) return shortPath(root);
      const place = origin.part.imported.place(["cases", origin.index, ...at.slice(2)]);
      partsByPlace.set(place, origin.part);
      return place;
    },
    uncarried: [...losses, ...unread],
    withheld,
    read: origins.flatMap(({ read }) => read ?? []),
    omit(problems) {
      const faulty = parts.flatMap((part) => {
        const own = problems.filter(({ place }) => partsByPlace.get(place) === part);
        return own.length > 0 ? { path: part.path, problems: own } : [];
      });
      const kept = parts.filter(({ path }) => faulty.every((one) => one.path !== path));
      return faulty.length > 0 ? joinParts({ ...gathered, parts: kept, broken: [...broken, ...faulty] }) : null;
    },
  };
}

/** Gives each case of a file its skill's name, as a tag and before its id. `members` has the names by real path. */
function placeCases(
  part: ImportedFile,
  root: string,
  members: ReadonlyMap<string, string>,
  ids: Set<string>,
  losses: Uncarried[],
): Placed[] {
  const { file, base, uncarried } = withToldArm(part.imported);
  const place = shortPath(part.path);
  const lose = (what: string): number => {
    const next = `To have that, run the file alone: skilltrial run ${shellQuote(place)}`;
    return losses.push(buildGeneralLoss(place, `${what} ${next}`));
  };
  const { skill, cases, defaults, workspace, repeats, timeout, sandbox, judge, compare, ...others } = file;
  const { arms, every_arm = {}, stubs, mocks, ...rest } = others;
  const dropped = Object.keys(omitUndefined(rest)).map((key) => `"${key}"`);
  if (dropped.length > 0) lose(`the file's ${joinSome(dropped)}, since a collection's files share one trial.`);

  const names = new Map<string, string | null>();
  const findName = (given: string, from: string): string | null =>
    cached(names, `${from} ${given}`, () => {
      const path = resolve(from, given);
      if (isSkill(path)) return members.get(realPath(path)) ?? null;
      const name = given.replace(/^.*:/, "");
      return [...members.values()].includes(name) ? name : null;
    });
  const toPath = (item: string | { path: string }): string => (typeof item === "string" ? item : item.path);
  const listBrought = ({ skills, plugins }: ArmInput): string[] => [
    ...toList(skills).flatMap((item) => findName(toPath(item), base) ?? []),
    ...toList(plugins).flatMap((item) => listPluginSkills(resolve(base, toPath(item))).map(({ name }) => name)),
  ];
  /** The collection takes the place of the arm's plugins, and of those skills that it holds. */
  const pickExtras = ({ skills, plugins, only, ...extras }: ArmInput): ArmInput => {
    const outside = toList(skills).filter((item) => isOutside(resolve(base, toPath(item)), members));
    return rebasePaths(omitUndefined({ ...extras, skills: unlessEmpty(outside) }), base, root);
  };
  const own = Object.values(arms ?? { none: {}, skill: { skills: skill } }).map((arm: ArmInput) => {
    const whole = mergeFields(
      { ...every_arm, skills: toList(every_arm.skills) },
      { ...arm, skills: toList(arm.skills) },
    );
    return {
      only: arm.only,
      isTested: Boolean(arm.skills ?? arm.plugins),
      brought: listBrought(whole),
      extras: pickExtras(whole),
    };
  });
  const [sole, second] = distinct(own.flatMap(({ brought }) => brought));

  const renamed = new Map<string | null, string>();
  const faults = new Set<string>();
  const placed = listRebasedCases(part.imported, root).flatMap((given, index): Placed[] => {
    const wanted = given.id ?? slugify(String(given.prompt));
    const name = given.skill ? findName(given.skill, root) : skill ? findName(skill, base) : second ? undefined : sole;
    if (name === null) {
      faults.add("its cases about a skill that is not in the collection.");
      return [];
    }
    const taking = own.filter(({ only }) => {
      const takes = (key: "cases" | "tags", ...values: string[]): boolean =>
        !only?.[key] || allows(toList(only[key]), ...values);
      return takes("cases", wanted) && takes("tags", ...toList(given.tags));
    });
    const withSkill = taking.filter(({ isTested, brought }) => isTested && (!name || brought.includes(name)));
    const tested = withSkill[0] ?? taking[0];
    if (distinct(withSkill.map(({ extras }) => hashJson(extras))).length > 1)
      faults.add("its comparison of several arms, of which only the first is run.");
    const baseline = taking.find((arm) => !withSkill.includes(arm) && arm !== tested);
    const id = reserveName(`${name ?? basename(base)}-${wanted}`, ids);
    renamed.set(wanted, id);
    const tags = distinct([...toList(given.tags), name && toPlainName(name)]);
    // A script by arm names the file's own arms, which this trial does not have.
    const script = Array.isArray(given.script) ? given.script : undefined;
    const shared = rebasePaths(omitUndefined({ stubs, mocks }), base, root);
    const one = omitUndefined({ ...mergeFields(shared, given), id, skill: name, tags, script });
    const isChecked = toList(given.checks).length > 0;
    return [{ one, part, index, tested: tested?.extras ?? {}, baseline: (isChecked && baseline?.extras) || null }];
  });
  for (const fault of faults) lose(fault);
  losses.push(...uncarried.map((loss) => ({ ...loss, case: renamed.get(loss.case) ?? loss.case })));
  return placed;
}

/** Whether a skill is neither in the collection nor named like one that is. */
function isOutside(path: string, members: ReadonlyMap<string, string>): boolean {
  return !members.has(realPath(path)) && isSkill(path) && ![...members.values()].includes(readDeclaredName(path));
}

/** Cases that are equipped alike share an arm with all the skills. Those that have checks get a baseline with none. */
function buildCollectionArms(
  placed: readonly Placed[],
  root: string,
  collection: Collection,
): Pick<TrialFile, "arms" | "compare"> {
  const whole = buildArmWithAllSkills(root, collection, root);
  const groups = [...groupBy(placed, ({ tested }) => tested).values()].sort((a, b) => b.length - a.length);
  const limitTo = (chosen: readonly Placed[]): ArmInput =>
    chosen.length < placed.length ? { only: { cases: chosen.map(({ one }) => one.id) } } : {};
  const pairs = groups.map((group): ArmPair => {
    const checked = group.filter(({ baseline }) => baseline);
    return {
      tested: { ...mergeFields(whole, group[0].tested), ...limitTo(group) },
      baseline: checked[0] ? { ...checked[0].baseline, ...limitTo(checked) } : null,
    };
  });
  const { arms, compare } = nameArmPairs(pairs, ALL, root);
  return omitUndefined({ arms, compare: Object.keys(arms).length > 2 ? unlessEmpty(compare) : undefined });
}

/** A plugin is installed as one, so that its hooks run too. The paths are written relative to `base`. */
export function buildArmWithAllSkills(root: string, { skills }: Collection, base: string): ArmInput {
  const brought = readPluginManifest(root) ? listPluginSkills(root).map(({ name }) => name) : [];
  const path = toRelativePath(base, root);
  if (brought.length < 2) return { skills: [path] };
  const others = skills.filter(({ name }) => !brought.includes(name)).map(({ folder }) => toRelativePath(base, folder));
  return { plugins: [path], ...(others.length > 0 && { skills: others }) };
}
