// Selects what to ablate in a plan: one skill, in one arm, on the cases that have checks. It divides the skill into
// parts, and builds arms that lack some of them.
import { posix } from "node:path";
import type { Arm, ArmSkill, Case } from "../../model/trial.ts";
import { LISTING_FILE, SKILL_FILE } from "../../skill/skill-file.ts";
import { decodeEntry, listTreeFiles, moveUnder, patchTree, type Tree } from "../../snapshot/tree.ts";
import { getSkillFile, type Piece } from "../../trial/altered.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { addSigns, cutSections, findSections, type Section } from "../../trial/sections.ts";
import { findEncodingFault } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { distinct, groupByValue, sum } from "../../util/lists.ts";
import { realPath } from "../../util/paths.ts";
import { estimateTokens, joinSome, plural } from "../../util/text.ts";

export interface AblateSubject {
  arm: Arm;
  skill: ArmSkill;
  tree: Tree;
  /** The skill's folder. Null where it comes from a git ref or a library, or the arm alters it. */
  source: string | null;
  cases: Case[];
  /** The plan's cells for those cases in that arm: one for each case and host. */
  cells: Cell[];
  /** The skill's cases with checks that a filter, such as `--case`, has left out. */
  untried: string[];
  notes: string[];
}

export interface Part {
  /** As `without` takes it. */
  name: string;
  kind: "section" | "file" | "folder";
  /** An estimate from the size of its text. A file costs this only when it is read. */
  tokens: number;
  pieces: Piece[];
}

/** With more files than this, each of the skill's folders is one part. */
const MOST_FILES = 12;
const MOST_PARTS = 60;
/** A section with more than this share of the sections' text gives way to its subsections, up to so many sections in all. */
const [LARGE_SHARE, MOST_DIVIDED] = [2 / 3, 24];
/** These are not written for the agent, so they always stay. */
const NO_PART = /(^|\/)(\.|(licen[cs]e|copying|notice)([.-][^/]*)?$)|^(readme|changelog)(\.\w+)?$|\.sig$/i;

export function selectSubject(plan: Plan, wanted: string | undefined): AblateSubject {
  const { trial, cells: planned, sources } = plan;
  const asked = trial.cases.filter(({ id }) => planned.some((cell) => cell.case === id));
  const canShow = (one: Case): boolean => one.checks.length > 0 && one.expectation?.should_trigger !== false;
  const checked = asked.filter(canShow);
  if (checked.length === 0) {
    const message = `has no task with "checks", so no run could show whether a part matters. Give "checks" to cases that ought to load the skill; docs/reference/case-checks.md lists the kinds.`;
    throw new InputError({ place: "the trial", message });
  }
  const versions = trial.arms
    .filter((arm) => planned.some((cell) => cell.arm === arm.name))
    .flatMap((arm) => {
      const ambient = (arm.ambient ?? []).map(({ name, input }): ArmSkill => ({ name, input, install: "home" }));
      return [...arm.skills, ...ambient].map((skill) => {
        const origin = sources.origins.get(
          (arm.plugins.find(({ name }) => name === skill.plugin?.name) ?? skill).input,
        );
        return { arm, skill, source: origin ? realPath(posix.join(origin, skill.plugin?.path ?? "")) : null };
      });
    })
    .filter(({ skill }) => skill.altered !== "placebo");
  const named = distinct(checked.map(({ skill }) => skill?.name));
  const name = chooseName(distinct(versions.map(({ skill }) => skill.name)), named, wanted);
  // The whole skill from the working tree is preferred, and then an arm that installs it.
  const rank = ({ skill, source }: (typeof versions)[number]): number =>
    4 * Number(!!skill.altered) + 2 * Number(skill.install === "none") + Number(!source);
  const own = versions.filter(({ skill }) => skill.name === name).sort((a, b) => rank(a) - rank(b));
  const { arm, skill, source } = own[0] as (typeof versions)[number];
  const isAmbient = !arm.skills.includes(skill);
  const meant = trial.cases.filter(
    (one) => canShow(one) && (one.skill?.name ?? name) === name && skill.cases?.includes(one.id) !== false,
  );
  const cases = meant
    .filter(({ id }) => planned.some((cell) => cell.arm === arm.name && cell.case === id))
    .map((one) => (isAmbient ? one : { ...one, skill: { name, input: skill.input } }));
  if (cases.length === 0) {
    const message = `"${arm.name}" runs no case with "checks" that is about "${name}". Choose another arm, or add such a case.`;
    throw new InputError({ place: "--arm", message });
  }
  const ids = new Set(cases.map(({ id }) => id));
  const others = asked.filter(({ id }) => !ids.has(id)).map(({ id }) => `"${id}"`);
  const notes = distinct([
    own.length > 1 ? `Ablating in the arm "${arm.name}". --arm chooses another.` : null,
    others.length > 0
      ? `${plural(others.length, "case")} left out, with no checks or not meant for "${name}": ${joinSome(others)}.`
      : null,
  ]);
  const cells = planned.filter((cell) => cell.arm === arm.name && ids.has(cell.case));
  const untried = meant.flatMap(({ id }) => (ids.has(id) ? [] : id));
  return { arm, skill, tree: sources.get(skill.input), source, cases, cells, untried, notes };
}

function chooseName(brought: readonly string[], tested: readonly string[], wanted: string | undefined): string {
  const names = tested.length > 0 && !wanted ? brought.filter((name) => tested.includes(name)) : brought;
  const [only] = names;
  if (only === undefined)
    throw new InputError({ place: "--arm", message: "no chosen arm has the skill. Choose one that does." });
  if (wanted === undefined ? names.length === 1 : names.includes(wanted)) return wanted ?? only;
  throw new InputError({ place: "--only", message: `ablate takes one skill. Name one of: ${joinSome(names, 20)}.` });
}

/** The frontmatter, the title and the text above the first section are in no part, so every run has them. */
export function listParts({ skill, tree }: Pick<AblateSubject, "skill" | "tree">): Part[] {
  const main = getSkillFile(tree);
  const bytes = main.read();
  const fault = findEncodingFault(bytes);
  if (fault) throw new InputError({ place: `${skill.name}/${SKILL_FILE}:${fault.line}`, message: fault.message });
  const files = listTreeFiles(tree).filter(
    ({ path }) => path !== main.path && !NO_PART.test(path) && !LISTING_FILE.test(path),
  );
  const groups = groupByValue(files, ({ path }) => (files.length > MOST_FILES ? path.replace(/\/.*/s, "/") : path));
  const measure = (section: Section): number => bytes.length - cutSections(bytes, [section]).length;
  const sections = chooseSections(findSections(bytes), measure);
  if (sections.length === 0 && groups.size < 2) {
    const message = `its ${SKILL_FILE} has no sections to drop. Divide it with headings, such as "## Style". To test it as a whole, add an arm with "placebo: true" and use \`skilltrial run\`.`;
    throw new InputError({ place: skill.name, message });
  }
  if (sections.length + groups.size > MOST_PARTS) {
    const message = `has ${sections.length + groups.size} sections and files, and the limit is ${MOST_PARTS}. Group them under fewer headings and folders.`;
    throw new InputError({ place: skill.name, message });
  }
  return [
    ...sections.map((section): Part => {
      const name = groups.has(section.name) ? addSigns(section) : section.name;
      return { name, kind: "section", tokens: estimateTokens(measure(section)), pieces: [section] };
    }),
    ...[...groups].map(([name, own]): Part => {
      const tokens = estimateTokens(sum(own.map((file) => (decodeEntry(file) === null ? 0 : file.size))));
      return { name, kind: name.endsWith("/") ? "folder" : "file", tokens, pieces: own.map(({ path }) => path) };
    }),
  ];
}

/** Takes the highest level of headings that divides the skill, and then divides any section that holds most of the text. */
function chooseSections(all: readonly Section[], measure: (section: Section) => number): Section[] {
  const children = groupByValue(all, ({ parent }) => parent);
  const listChildren = (of: Section | null): Section[] => children.get(of) ?? [];
  // A heading above all or most of the others is a title.
  const listBelowTitle = (above: Section | null): Section[] => {
    const [first, ...rest] = listChildren(above);
    if (!first) return [];
    const inner = listChildren(first);
    if (rest.length === 0 && (inner.length > 1 || first.level === 1)) return listBelowTitle(first);
    return [...(first.level === 1 && inner.length > rest.length + 1 ? inner : [first]), ...rest];
  };
  const divide = (chosen: Section[]): Section[] => {
    if (chosen.length >= MOST_DIVIDED) return chosen;
    const total = sum(chosen.map(measure));
    const large = chosen.find((one) => measure(one) > LARGE_SHARE * total);
    const inner = large ? listChildren(large) : [];
    if (!large || inner.length < 2 || chosen.length + inner.length - 1 > MOST_DIVIDED) return chosen;
    // The text outside the subsections would be in no part, so they must hold most of the section.
    if (sum(inner.map(measure)) < LARGE_SHARE * measure(large)) return chosen;
    return divide(chosen.flatMap((one) => (one === large ? inner : one)));
  };
  return divide(listBelowTitle(null));
}

/** Returns the subject's arm under a new name, with this snapshot as its skill. */
export function buildArm(plan: Plan, { arm, skill }: AblateSubject, name: string, tree: Tree): Arm {
  const { sources } = plan;
  const input = sources.keep(tree);
  const replace = <T extends { name: string; input: string }>(one: T): T =>
    one.name === skill.name && one.input === skill.input ? { ...one, input } : one;
  const plugins = arm.plugins.map((one) => {
    if (one.name !== skill.plugin?.name) return one;
    const { path } = skill.plugin;
    const patched =
      path === "." ? tree : patchTree(sources.get(one.input), { deleted: [path], written: moveUnder(path, tree) });
    return { ...one, input: sources.keep(patched) };
  });
  const isCut = input !== skill.input;
  const skills = arm.skills.map((one): ArmSkill => {
    const own = replace(one);
    return isCut && own !== one ? { ...own, altered: "without" } : own;
  });
  return { ...arm, name, skills, ambient: arm.ambient?.map(replace), plugins };
}
