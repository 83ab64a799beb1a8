// Resolves a trial file's `arms` and `every_arm`, and builds the default baseline.

import { mergeMocks } from "../model/mocks.ts";
import type { Arm, Case, Skill } from "../model/trial.ts";
import { mergeFields } from "../util/json.ts";
import { distinct, keepLastBy } from "../util/lists.ts";
import { toList } from "../util/schema-values.ts";
import { Commands } from "./commands.ts";
import { allows } from "./hypotheses.ts";
import { resolveSkill } from "./library.ts";
import type { Mistakes } from "./mistakes.ts";
import { resolveMocks } from "./mocks.ts";
import { snapshotOverlay } from "./overlays.ts";
import type { ArmInput } from "./schema/arm.ts";
import type { TrialFile } from "./schema/trial.ts";
import { resolveSkills } from "./skills.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

export function resolveArms(file: TrialFile, sources: Sources, mistakes: Mistakes): Arm[] {
  const { every_arm: common = {} } = file;
  const shared = (install = common.install): Arm =>
    resolveSharedArm("", { ...file, every_arm: { ...common, install } }, sources, mistakes);
  const isShared = [...shared().skills, ...(shared().ambient ?? [])].some(({ name }) => name === file.skill);
  const given = file.arms ?? { skill: { skills: isShared ? undefined : file.skill } };
  if (Object.keys(given).length === 0) mistakes.report(["arms"], '"arms" is empty. Add an arm, or remove the key.');
  return Object.entries(given).map(([name, input]: [string, ArmInput]) => {
    const at = file.arms ? ["arms", name] : ["skill"];
    if (input.install && ![input, common].some(({ skills, plugins, role }) => skills || plugins || role))
      mistakes.report([...at, "install"], '"install" needs "skills" or "plugins" beside it.');
    const install = input.install ?? common.install;
    return mergeArms(shared(install), resolveArm(name, { ...input, install }, at, sources, mistakes));
  });
}

/** The default baseline is `every_arm` without the skills under test. It runs only the cases that have checks. */
export function buildBaselineArm(file: TrialFile, checked: readonly Case[], sources: Sources, mistakes: Mistakes): Arm {
  const arm = resolveSharedArm("none", file, sources, mistakes);
  const named =
    file.skill && arm.ambient?.length ? resolveSkill(file.skill, undefined, ["skill"], sources, () => {}) : null;
  const tested = arm.skills.filter(({ name }) => checked.some(({ skill }) => skill?.name === name));
  const isKept = (plugin: string | undefined): boolean => !plugin || tested.every((one) => one.plugin?.name !== plugin);
  return {
    ...arm,
    skills: arm.skills.filter((skill) => !tested.includes(skill) && isKept(skill.plugin?.name)),
    ambient: arm.ambient?.filter(({ name }) => name !== named?.name),
    plugins: arm.plugins.filter(({ name }) => isKept(name)),
    only: { ...arm.only, cases: checked.map(({ id }) => id).filter((id) => allows(arm.only.cases, id)) },
  };
}

/** Resolves `every_arm`, with the mocks at the top of the file under its own. */
function resolveSharedArm(name: string, file: TrialFile, sources: Sources, mistakes: Mistakes): Arm {
  const arm = resolveArm(name, file.every_arm ?? {}, ["every_arm"], sources, mistakes);
  return { ...arm, mocks: mergeMocks(resolveMocks(file.mocks, ["mocks"], sources, mistakes), arm.mocks) };
}

function resolveArm(name: string, arm: ArmInput, at: Path, sources: Sources, mistakes: Mistakes): Arm {
  const commands = new Commands(sources, mistakes);
  const byHost = (value: ArmInput["model"]): Record<string, string> =>
    typeof value === "string" ? { "*": value } : (value ?? {});
  const only = (key: "hosts" | "cases" | "tags"): string[] | null => (arm.only?.[key] ? toList(arm.only[key]) : null);
  for (const variable of ["HOME", "TMPDIR"].filter((one) => arm.env?.[one] !== undefined)) {
    mistakes.report([...at, "env", variable], `each run has its own ${variable}. To open more folders, use "sandbox".`);
  }
  return {
    name,
    ...resolveSkills(arm, at, sources),
    instructions: sources.readText(arm.instructions, [...at, "instructions"]),
    prompt_prefix: sources.readText(arm.prompt_prefix, [...at, "prompt_prefix"]),
    files: arm.files ? [snapshotOverlay(arm.files, [...at, "files"], sources)] : [],
    hooks: commands.resolveHooks(arm.hooks, [...at, "hooks"]),
    mcp: commands.resolveMcp(arm.mcp, [...at, "mcp"]),
    mocks: resolveMocks(arm.mocks, [...at, "mocks"], sources, mistakes),
    scripts: [...commands.scripts],
    env: arm.env ?? {},
    model: byHost(arm.model),
    effort: byHost(arm.effort),
    settings: arm.settings ?? {},
    repeats: arm.repeats ?? null,
    only: { hosts: only("hosts"), cases: only("cases"), tags: only("tags") },
  };
}

/** Lays an arm over `every_arm`. The arm's own skill or plugin replaces a shared one of the same name. */
function mergeArms(shared: Arm, own: Arm): Arm {
  const mergeByName = <T extends { name: string; cases?: string[] }>(under: T[], over: T[]): T[] =>
    keepLastBy([...under, ...over], ({ name, cases }) => JSON.stringify([name, cases]));
  const omitNamed = <T extends Skill>(skills: T[] = [], others: Skill[] = []): T[] =>
    skills.filter(({ name }) => others.every((other) => other.name !== name));
  const joinTexts = (key: "instructions" | "prompt_prefix"): string | null =>
    [shared[key], own[key]].flatMap((text) => text?.trimEnd() ?? []).join("\n\n") || null;
  const byHost = (key: "model" | "effort"): Arm["model"] =>
    own[key]["*"] ? own[key] : { ...shared[key], ...own[key] };
  const kept = shared.skills.filter(({ plugin }) => !own.plugins.some(({ name }) => name === plugin?.name));
  return {
    name: own.name,
    // A skill may be triggered in one version and ambient in another, so either kind replaces the other.
    skills: mergeByName(omitNamed(kept, own.ambient), own.skills),
    ambient: mergeByName(omitNamed(shared.ambient, own.skills), own.ambient ?? []),
    plugins: mergeByName(shared.plugins, own.plugins),
    ...((shared.collection ?? own.collection) && { collection: "all" }),
    instructions: joinTexts("instructions"),
    prompt_prefix: joinTexts("prompt_prefix"),
    files: [...shared.files, ...own.files],
    hooks: [...shared.hooks, ...own.hooks],
    mcp: { ...shared.mcp, ...own.mcp },
    mocks: mergeMocks(shared.mocks, own.mocks),
    scripts: distinct([...shared.scripts, ...own.scripts]),
    env: { ...shared.env, ...own.env },
    model: byHost("model"),
    effort: byHost("effort"),
    settings: mergeFields(shared.settings, own.settings) as Arm["settings"],
    repeats: own.repeats ?? shared.repeats,
    only: {
      hosts: own.only.hosts ?? shared.only.hosts,
      cases: own.only.cases ?? shared.only.cases,
      tags: own.only.tags ?? shared.only.tags,
    },
  };
}
