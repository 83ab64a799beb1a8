// Handles `--against REF`, which adds the arm `base`: the skill under test as it was at a git ref.
import { basename } from "node:path";
import { BASE_ARM } from "../model/measure.ts";
import type { Arm, ArmSkill, Skill, Trial } from "../model/trial.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { GitError } from "../snapshot/git.ts";
import { findFormerFolder, resolveRevision } from "../snapshot/revision.ts";
import { makeFileEntry, patchTree, readTreeText } from "../snapshot/tree.ts";
import { InputError } from "../util/errors.ts";
import { distinct } from "../util/lists.ts";
import { shortPath } from "../util/paths.ts";
import { plural } from "../util/text.ts";
import type { Loaded } from "./load.ts";
import { snapshotPlugin } from "./skills.ts";
import type { Sources } from "./sources.ts";
import { toAmbientSkill } from "./vars.ts";

/** A skill under test, with the working-tree folder that it (or its plugin) was read from. */
interface Tested {
  skill: ArmSkill;
  folder: string;
}

const againstError = (message: string): InputError => new InputError({ place: "--against", message });

/**
 * Finds the arm to copy as `base`, among those with a tested skill from the working tree. It prefers the arm that is
 * called `skill`, and then the first without `alone`. `rivals` are further skills that count as tested.
 */
export function findTestedArm(
  { trial, sources }: Loaded,
  rivals: readonly string[] = [],
): { arm: Arm; tested: Tested[] } | undefined {
  const names = distinct(trial.cases.map(({ skill }) => skill?.name));
  const listTested = ({ skills, plugins, ambient = [] }: Arm): Tested[] =>
    [...skills, ...ambient.map(({ name, input }): ArmSkill => ({ name, input, install: "home" }))].flatMap((skill) => {
      const folder = sources.origins.get((plugins.find(({ name }) => name === skill.plugin?.name) ?? skill).input);
      const isTested =
        skill.install !== "none" && (names.length === 0 || names.includes(skill.name) || rivals.includes(skill.name));
      return folder && isTested ? [{ skill, folder }] : [];
    });
  const found = trial.arms.map((arm) => ({ arm, tested: listTested(arm) })).filter(({ tested }) => tested.length > 0);
  const whole = found.find(({ arm }) => arm.collection !== "alone");
  return found.find(({ arm }) => arm.name === "skill") ?? whole ?? found[0];
}

/**
 * Adds the arm `base`, in which the named `rivals` go back to the ref too. With no ref, or a skill newer than the ref,
 * it drops the tests and gates over `base`.
 */
export function withBase(loaded: Loaded, ref: string | undefined, rivals: readonly string[] = []): Loaded {
  const base = ref === undefined ? null : buildBase(loaded, ref, rivals);
  const trial = applyBase(loaded.trial, base);
  const unasked = loaded.trial.gates.length - trial.gates.length;
  if (unasked > 0)
    loaded.sources.notes.push(`${plural(unasked, "gate")} over "base" left out: only --against REF adds that arm.`);
  return { ...loaded, trial };
}

/** Adds to today's trial the arm `base` and the `since` that the stored trial was run with. */
export function withStoredBase(today: Trial, { arms, against, since }: Trial): Trial {
  const arm = arms.find(({ name }) => name === BASE_ARM);
  const isMissing = today.arms.every(({ name }) => name !== BASE_ARM);
  return applyBase({ ...today, ...(since && { since }) }, against && arm && isMissing ? { arm, against } : null);
}

interface Base {
  arm: Arm;
  against: NonNullable<Trial["against"]>;
}

function applyBase(trial: Trial, base: Base | null): Trial {
  if (!base) {
    const canBeAsked = ({ over }: { over: string | null }): boolean =>
      over !== BASE_ARM || trial.arms.some(({ name }) => name === over);
    return { ...trial, compare: trial.compare?.filter(canBeAsked) ?? null, gates: trial.gates.filter(canBeAsked) };
  }
  const { arm, against } = base;
  return {
    ...trial,
    against,
    arms: trial.arms.flatMap((one) => (one.name === against.arm ? [arm, one] : one)),
    cases: trial.cases.map((one) => {
      const script = Object.hasOwn(one.scripts, against.arm) && one.scripts[against.arm];
      return script ? { ...one, scripts: { ...one.scripts, [BASE_ARM]: script } } : one;
    }),
  };
}

function buildBase(loaded: Loaded, ref: string, rivals: readonly string[]): Base | null {
  const { trial, sources } = loaded;
  if (trial.arms.some(({ name }) => name === BASE_ARM))
    throw againstError(`adds an arm called "${BASE_ARM}", and the trial has one. Rename that arm.`);
  const found = findTestedArm(loaded, rivals);
  if (!found)
    throw againstError(
      'needs a skill under test that is a folder, with no "ref". Give each version an arm of its own.',
    );
  let { arm } = found;
  const commits: string[] = [];
  for (const tested of found.tested) {
    try {
      const { commit } = resolveRevision(tested.folder, ref);
      const earlier = (tested.skill.plugin ? withPluginAt : withSkillAt)(arm, tested, commit, sources);
      if (earlier) commits.push(commit);
      else sources.notes.push(`${tested.skill.name} is new since ${ref}, so it has no base.`);
      arm = earlier ?? (tested.skill.plugin ? arm : withoutSkill(arm, tested.skill));
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw againstError(
        `${shortPath(tested.folder)}: ${error.message}. Check the ref; a shallow clone must fetch it.`,
      );
    }
  }
  const [commit] = commits;
  if (!commit) return null;
  const listInputs = ({ skills, plugins, ambient = [] }: Arm): string =>
    String([...skills, ...plugins, ...ambient].map(({ input }) => input).sort());
  if (listInputs(arm) === listInputs(found.arm))
    sources.notes.push(`The skill is the same at ${ref}, so any difference from "${BASE_ARM}" is chance.`);
  return { arm: { ...arm, name: BASE_ARM }, against: { ref, commit, arm: found.arm.name } };
}

function withoutSkill(arm: Arm, skill: ArmSkill): Arm {
  const isOther = ({ name, cases }: Pick<ArmSkill, "name" | "cases">): boolean =>
    name !== skill.name || cases !== skill.cases;
  return { ...arm, skills: arm.skills.filter(isOther), ambient: arm.ambient?.filter(isOther) };
}

function withSkillAt(arm: Arm, { skill, folder }: Tested, commit: string, sources: Sources): Arm | null {
  const former = findFormerFolder(folder, commit, SKILL_FILE);
  if (former === null) return null;
  const read = sources.snapshotSkill(folder, commit, [], former);
  if (!read) throw new GitError(`its ${SKILL_FILE} cannot be read at that ref`);
  const earlier = read.name === skill.name ? read : renameSkill(read, skill.name, sources);
  const ambient = toAmbientSkill(earlier, sources);
  const rest = withoutSkill(arm, skill);
  return ambient
    ? { ...rest, ambient: [...(rest.ambient ?? []), ambient] }
    : { ...rest, skills: [...rest.skills, { ...skill, ...earlier }] };
}

/** Cases and checks refer to a skill by name, so a base that kept its old name would miss every time. */
function renameSkill(skill: Skill, name: string, sources: Sources): Skill {
  const tree = sources.get(skill.input);
  const text = (readTreeText(tree, SKILL_FILE) ?? "").replace(
    /^["']?name["']?[ \t]*:.*(\n[ \t]+\S.*)*/m,
    () => `name: ${JSON.stringify(name)}`,
  );
  sources.notes.push(`${name} was called ${skill.name}. Its base has today's name, so the renaming is not measured.`);
  const written = [makeFileEntry(SKILL_FILE, Buffer.from(text))];
  return { name, input: sources.keep(patchTree(tree, { deleted: [SKILL_FILE], written })) };
}

/** A plugin is installed as a whole, so the whole plugin is taken from the commit. */
function withPluginAt(arm: Arm, { skill, folder }: Tested, commit: string, sources: Sources): Arm | null {
  const former = findFormerFolder(folder, commit, SKILL_FILE, ".");
  const tree = former === null ? null : sources.scanInstallable(folder, commit, [], former);
  const earlier = tree && snapshotPlugin(tree, basename(folder), skill.install, sources);
  if (!earlier?.skills.some(({ name }) => name === skill.name)) return null;
  const isOther = (name: string | undefined): boolean => name !== skill.plugin?.name && name !== earlier.plugin.name;
  return {
    ...arm,
    plugins: [...arm.plugins.filter(({ name }) => isOther(name)), earlier.plugin],
    skills: [...arm.skills.filter(({ plugin }) => isOther(plugin?.name)), ...earlier.skills],
  };
}
