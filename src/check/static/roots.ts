// A host's folders of skills, where this user's environment has put them.
import { join, relative } from "node:path";
import type { User } from "../../hosts/host.ts";
import type { SkillTraits } from "../../hosts/skill-traits.ts";

/** Like `traits.roots`. Those of the home are relative to it, and may lead out of it. */
export function rootsFor({ roots, moved }: Pick<SkillTraits, "roots" | "moved">, user: User): SkillTraits["roots"] {
  const moves = Object.entries(moved?.(user) ?? {});
  const home = roots.home.flatMap((root) => {
    const [usual = "", now = user.home] = moves.find(([folder]) => root.startsWith(`${folder}/`)) ?? [];
    return now === null ? [] : relative(user.home, join(now, root.slice(usual.length)));
  });
  return { ...roots, home };
}
