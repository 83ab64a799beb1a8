import type { Host } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import type { SkillTraits } from "../../hosts/skill-traits.ts";
import { distinct } from "../../model/lists.ts";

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
