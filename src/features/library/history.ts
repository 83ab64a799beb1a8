// Reads a skill's versions from the git log, and records in a commit's message which role published it.
import { randomUUID } from "node:crypto";
import { type LibrarySource, runGit } from "../../library/source.ts";
import { VERSION_DIGITS } from "../../library/stored.ts";
import type { Difference } from "../../snapshot/differ.ts";

export interface SkillVersion {
  version: string;
  /** ISO 8601. */
  date: string;
  author: string;
  /** The role that published it, as its message says. Nothing verifies this. */
  role: string | null;
  note: string;
  files: Difference[];
  /** The unified diff from the version before. Null if it was not asked for. */
  diff: string | null;
}

const ROLE_TRAILER = /\n+Skilltrial-Role: (.+)$/;

export const addRoleTrailer = (role: string | undefined, note: string): string =>
  role ? `${note.trim()}\n\nSkilltrial-Role: ${role}` : note;

/** Lists a skill's versions, the newest first. */
export function listVersions(
  source: LibrarySource,
  name: string,
  { limit, diff }: { limit?: number; diff?: boolean } = {},
): SkillVersion[] {
  if (!source.commit) return [];
  const folder = `${source.prefix}skills/${name}`;
  // The fields are separated by a random text, which no message or file can contain.
  const mark = randomUUID();
  const settings = ["core.quotePath=false", "log.follow=false", "log.showSignature=false"].flatMap((one) => [
    "-c",
    one,
  ]);
  const form = [
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--root",
    "--raw",
    "--diff-merges=first-parent",
  ];
  const format = `--format=${["", "%H", "%aI", "%an", "%B", ""].join(mark)}`;
  const args = [
    ...settings,
    "log",
    ...form,
    ...(diff ? ["--patch"] : []),
    `--relative=${folder}/`,
    format,
    `--max-count=${limit ?? -1}`,
  ];
  const parts = runGit(source, [...args, source.commit, "--", folder])
    .split(mark)
    .slice(1);
  return Array.from({ length: parts.length / 5 }, (_, index) => {
    const [commit = "", date = "", author = "", message = "", changes = ""] = parts.slice(index * 5, index * 5 + 5);
    const files = [...changes.matchAll(/^:\d+ \d+ \w+ \w+ (\w)\t(.*)$/gm)].map(
      ([, letter, path = ""]): Difference => ({
        path,
        change: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified",
      }),
    );
    return {
      version: commit.slice(0, VERSION_DIGITS),
      date,
      author,
      role: ROLE_TRAILER.exec(message.trim())?.[1] ?? null,
      note: message.trim().replace(ROLE_TRAILER, ""),
      files,
      diff: diff ? (/^diff --git .*/ms.exec(changes)?.[0] ?? "") : null,
    };
  });
}
