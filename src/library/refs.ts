/** Reads a listing in the form of `git ls-remote --symref`. A tag gives its commit. */
export function parseRefs(listing: string): { refs: Map<string, string>; head: string | null } {
  const lines = [...listing.matchAll(/^([0-9a-f]+)\t(\S+?)(?:\^\{\})?$/gm)];
  const refs = new Map(lines.map(([, commit = "", name = ""]) => [name, commit]));
  return { refs, head: /^ref: (\S+)\tHEAD$/m.exec(listing)?.[1] ?? null };
}

/** The library's branch. A bare repository's HEAD often names `master` while the team pushes `main`. */
export function headOf(
  refs: ReadonlyMap<string, string>,
  head: string | null,
): { commit: string | null; branch: string } {
  const branches = [...refs.keys()].filter((name) => name.startsWith("refs/heads/"));
  const found = [head, "refs/heads/main", "refs/heads/master", ...branches].find((name) => name && refs.has(name));
  const branch = found ?? head ?? "refs/heads/main";
  return { commit: refs.get(branch) ?? null, branch };
}
