// Finds the pairs of skills that may collide, from what each host shows its model of them.

import type { Host } from "../../../hosts/host.ts";
import { findSimilar, type Similar } from "../../../listing/similar.ts";
import { cached } from "../../../util/lists.ts";
import type { SkillResult } from "../result.ts";
import type { SimilarPair } from "./result.ts";

/** The pairs that are alike in their descriptions come first, and among those the most similar. */
export function listSimilarPairs(skills: readonly SkillResult[], hosts: readonly Host[]): SimilarPair[] {
  const pairs = new Map<string, SimilarPair>();
  // Most hosts show the same text, which is then compared only once.
  const compared = new Map<string, Similar[]>();
  for (const { name: host } of hosts) {
    const shown = skills.flatMap(({ name, path, hosts: results }, place) => {
      const result = results[host];
      const { status, description = null } = result?.prediction ?? result ?? {};
      const isListed = status && !["absent", "shadowed", "not-installed"].includes(status);
      return isListed ? { name, path, place, description, predicted: !!(result?.predicted || result?.prediction) } : [];
    });
    const key = JSON.stringify(shown.map(({ name, description }) => [name, description]));
    const found = cached(compared, key, () => findSimilar(shown));
    for (const { first, second, similarity, words } of found) {
      const [one, other] = [shown[first], shown[second]];
      if (!one || !other) continue;
      const id = `${one.place} ${other.place}`;
      const pair = pairs.get(id) ?? { skills: [one.name, other.name], paths: [one.path, other.path], hosts: [], words };
      const names_only = !one.description && !other.description;
      const seen = { host, similarity, names_only, predicted: one.predicted || other.predicted };
      pair.hosts = [...pair.hosts, seen].sort((a, b) => rank(b) - rank(a));
      if (pair.hosts[0] === seen) pair.words = words;
      pairs.set(id, pair);
    }
  }
  return [...pairs.values()].sort((a, b) => rank(b.hosts[0]) - rank(a.hosts[0]));
}

function rank(seen?: SimilarPair["hosts"][number]): number {
  return seen ? seen.similarity - (seen.names_only ? 1 : 0) : 0;
}
