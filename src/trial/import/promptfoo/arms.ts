// Converts promptfoo's providers to hosts and arms. Providers that are equipped alike are one arm on several hosts.
import { existsSync } from "node:fs";
import { basename, relative } from "node:path";
import { distinct, groupBy } from "../../../util/lists.ts";
import { isFolder, isWithin } from "../../../util/paths.ts";
import type { FilesInput } from "../../../util/schema-values.ts";
import type { ArmInput } from "../../schema/arm.ts";
import type { TrialFile } from "../../schema/trial.ts";
import { isNeverCopied } from "../../sources.ts";
import { listFolderPaths, listHostSkillFolders, toRelativePath } from "../locate.ts";
import { splitArmByHost } from "../plugin.ts";
import { reserveName } from "../suite.ts";
import { omitUndefined, unlessEmpty } from "../values.ts";
import type { ConfigFiles } from "./files.ts";
import type { PromptfooProvider } from "./providers.ts";

export const bringsSkills = ({ skills, plugins }: PromptfooProvider): boolean => skills.length + plugins.length > 0;

/** `places` holds the place of each arm's first provider, by the arm's name. */
export function buildHostsAndArms(
  providers: readonly PromptfooProvider[],
  files: ConfigFiles,
): { grid: Pick<TrialFile, "hosts" | "arms" | "every_arm">; places: Map<string, string> } {
  const byHost = [...groupBy(providers, ({ host, model, effort }) => [host, model, effort]).values()];
  const [hostNames, armNames] = [new Set<string>(), new Set<string>()];
  const hosts = byHost.map(([{ host, model, effort }]) => {
    const isAlone = byHost.filter(([other]) => other.host === host).length === 1;
    const name = isAlone ? undefined : reserveName([host, model, effort].filter(Boolean).join("-"), hostNames);
    return omitUndefined({ host, name, model, effort });
  });
  const toRelative = (given: readonly string[]): string[] | undefined =>
    given.length > 0 ? given.map((path) => toRelativePath(files.base, path)) : undefined;
  const toArm = ({ folder, skills, plugins, instructions }: PromptfooProvider): ArmInput =>
    omitUndefined({
      skills: toRelative(skills)?.map((path) => ({ path, install: "project" as const })),
      plugins: toRelative(plugins),
      files: folder ? listWorkspaceFiles(folder, files) : undefined,
      instructions,
    });
  // An arm without skills goes first, since the others are compared with the first.
  const groups = [...groupBy(providers, toArm).values()].sort(
    ([a], [b]) => Number(bringsSkills(a)) - Number(bringsSkills(b)),
  );
  const places = new Map<string, string>();
  const arms = groups.map((group): [string, ArmInput] => {
    const [first] = group;
    const [label, other] = distinct(group.map((one) => one.label));
    const name = reserveName((other === undefined && label) || (bringsSkills(first) ? "skill" : "none"), armNames);
    const own = hosts.filter((_, index) => byHost[index]?.some((one) => group.includes(one)));
    const only = own.length < hosts.length ? { hosts: own.map((entry) => entry.name ?? entry.host) } : undefined;
    places.set(name, first.place);
    return [name, omitUndefined({ ...toArm(first), only })];
  });
  const named = unlessEmpty(hosts);
  if (providers.some(bringsSkills) || arms.length > 1) {
    const split = arms.flatMap(([name, arm]) => splitArmByHost(name, arm, files.base));
    return { grid: { hosts: named, arms: Object.fromEntries(split) }, places };
  }
  // No provider brings a skill, so the skill around the file is tried against the default baseline.
  const shared = arms[0]?.[1] ?? {};
  return { grid: { hosts: named, every_arm: unlessEmpty(shared) }, places };
}

/** Lists a working folder's files without its skills, which the arm installs wherever each host looks for them. */
function listWorkspaceFiles(folder: string, { base, suite }: ConfigFiles): FilesInput | undefined {
  const skills = listHostSkillFolders(folder);
  if (skills.length === 0) return toRelativePath(base, folder);
  const listKept = (parent: string): string[] =>
    listFolderPaths(parent).flatMap((path) => {
      if (skills.includes(path) || suite.withheld.has(path) || isNeverCopied(basename(path)) || !existsSync(path))
        return [];
      return isFolder(path) && skills.some((one) => isWithin(one, path)) ? listKept(path) : [path];
    });
  const entries = listKept(folder).map((path) => [relative(folder, path), { file: toRelativePath(base, path) }]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
