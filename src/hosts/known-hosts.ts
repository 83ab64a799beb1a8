import { join, relative } from "node:path";
import { distinct } from "../util/lists.ts";
import type { Host, User } from "./host.ts";
import type { SkillTraits } from "./listing-rules.ts";
import { allHosts } from "./registry.ts";

export type KnownHost = Host & { traits: SkillTraits };

/** The registered hosts for which we can predict. */
export function knownHosts(): KnownHost[] {
  return allHosts().filter((host): host is KnownHost => host.traits !== undefined);
}

/** The paths that any host knows for one purpose, each once. */
export function everyHosts(paths: (traits: SkillTraits) => readonly string[] | undefined): string[] {
  return distinct(knownHosts().flatMap(({ traits }) => paths(traits) ?? []));
}

export function namesOf(hosts: readonly KnownHost[], test: (traits: SkillTraits) => unknown = () => true): string[] {
  return hosts.filter(({ traits }) => test(traits)).map(({ name }) => name);
}

// A host's folders of skills, where this user's environment has put them.

/** Like `traits.roots`. Those of the home are relative to it, and may lead out of it. */
export function rootsFor({ roots, moved }: Pick<SkillTraits, "roots" | "moved">, user: User): SkillTraits["roots"] {
  const moves = Object.entries(moved?.(user) ?? {});
  const home = roots.home.flatMap((root) => {
    const [usual = "", now = user.home] = moves.find(([folder]) => root.startsWith(`${folder}/`)) ?? [];
    return now === null ? [] : relative(user.home, join(now, root.slice(usual.length)));
  });
  return { ...roots, home };
}
