// Looks up the hosts whose listing rules are known, and the folders in which they find skills.
import { join, relative } from "node:path";
import { distinct } from "../util/lists.ts";
import type { Host } from "./host.ts";
import type { SkillTraits } from "./listing-rules.ts";
import { allHosts } from "./registry.ts";
import type { User } from "./user.ts";

export type KnownHost = Host & { traits: SkillTraits };

export function listKnownHosts(): KnownHost[] {
  return allHosts().filter((host): host is KnownHost => host.traits !== undefined);
}

/** Collects one trait, such as skill roots or the names of settings, from every known host, without repeats. */
export function collectFromKnownHosts(pick: (traits: SkillTraits) => readonly string[] | undefined): string[] {
  return distinct(listKnownHosts().flatMap(({ traits }) => pick(traits) ?? []));
}

export function listHostNames(
  hosts: readonly KnownHost[],
  test: (traits: SkillTraits) => unknown = () => true,
): string[] {
  return hosts.filter(({ traits }) => test(traits)).map(({ name }) => name);
}

/** Returns `traits.roots` as this user's environment moves them. Home roots stay relative, and may begin with `..`. */
export function findSkillRoots(
  { roots, moved }: Pick<SkillTraits, "roots" | "moved">,
  user: User,
): SkillTraits["roots"] {
  const moves = Object.entries(moved?.(user) ?? {});
  const home = roots.home.flatMap((root) => {
    const [usual = "", now = user.home] = moves.find(([folder]) => root.startsWith(`${folder}/`)) ?? [];
    return now === null ? [] : relative(user.home, join(now, root.slice(usual.length)));
  });
  return { ...roots, home };
}
