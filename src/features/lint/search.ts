// Walks a folder for everything that is a skill or was meant to be one, by every path that leads to it.

import { basename, join } from "node:path";
import { isLink, readSmallText, tryReadFolder, tryRealPath, tryStat } from "../../listing/disk.ts";
import { DEFAULT_FOLDER } from "../../results/default-folder.ts";
import { MANIFEST, RECORDS } from "../../results/manifest.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { isWithin } from "../../util/paths.ts";

const PASSED_OVER = new Set(["node_modules", ".git", DEFAULT_FOLDER, ".venv", "__pycache__"]);
const BESIDE_MANIFEST = ["inputs", RECORDS];
const DEEPEST = 12;
const MOST_FOLDERS = 100_000;
const NEAR_MISS = /^skill\.(md|markdown|mdx|md\.txt)$|^SKILLS\.md$/i;

export interface Hit {
  path: string;
  file: string;
  /** The path with its links resolved, which is the same for every path to one skill. */
  real: string;
  /** Whether it lies inside another skill. */
  inner: boolean;
}

export interface FolderSearch {
  hits: Hit[];
  /** Folders that hold one of the `marks`. */
  marked: string[];
}

interface Options {
  /** Whether `start` is a folder in which a host looks for skills. */
  isRoot?: boolean;
  /** Whether to look inside skills for more skills. */
  inside?: boolean;
  marks?: ReadonlySet<string>;
}

export function searchFolder(start: string, { isRoot = false, inside = false, marks }: Options = {}): FolderSearch {
  const found: FolderSearch = { hits: [], marked: [] };
  const realStart = tryRealPath(start);
  const visits = new Map<string, number>();

  const visit = (folder: string, real: string, above: string[], inner: boolean): void => {
    // A few paths to one folder are usual, but a lattice of links has exponentially many, so visits are limited.
    const seen = visits.get(real) ?? 0;
    if (seen >= 8 || above.length > DEEPEST || above.includes(real) || visits.size > MOST_FOLDERS) return;
    visits.set(real, seen + 1);
    const entries = tryReadFolder(folder);
    const names = entries.map(({ name }) => name);
    // Results folders and bundles are skipped, since they keep a snapshot of each skill that was tried.
    if (names.includes(MANIFEST) && names.some((name) => BESIDE_MANIFEST.includes(name))) return;
    const top = above.length === 0;
    const holdsSkills = (top && isRoot) || basename(folder) === "skills";
    if (marks && entries.some(({ name }) => marks.has(name))) found.marked.push(folder);
    const own = names.includes(SKILL_FILE)
      ? SKILL_FILE
      : names.find((name) => isNearMiss(folder, name, top && !isRoot));
    if (own) found.hits.push({ path: folder, file: join(folder, own), real, inner });
    // A repository may have a skill at its root and more below.
    if (own && !inside && !top) return;
    const within = inner || (own !== undefined && !holdsSkills);
    for (const entry of entries) {
      if (PASSED_OVER.has(entry.name) || entry.name === own) continue;
      // Hosts keep their own skills, and deleted ones, in hidden folders.
      if (top && isRoot && entry.name.startsWith(".")) continue;
      const path = join(folder, entry.name);
      const kind = entry.isSymbolicLink() ? tryStat(path) : entry;
      const target = entry.isSymbolicLink() ? tryRealPath(path) : join(real, entry.name);
      if (kind?.isDirectory()) {
        const mayLeave = isRoot || holdsSkills || /^skills?$/.test(entry.name) || tryStat(join(path, SKILL_FILE));
        if (!isWithin(real, target) && (isWithin(target, realStart) || mayLeave))
          visit(path, target, [...above, real], within);
      } else if (!kind && !within && (holdsSkills || entry.name === "skills")) {
        found.hits.push({ path, file: join(path, SKILL_FILE), real: target, inner });
      } else if (holdsSkills && !within && isLoneSkill(path)) {
        found.hits.push({ path, file: path, real: target, inner });
      }
    }
  };

  if (tryStat(start)?.isDirectory()) visit(start, realStart, [], false);
  else if (isLink(start)) found.hits.push({ path: start, file: join(start, SKILL_FILE), real: start, inner: false });
  return found;
}

/** Documentation has pages called skill.md too, so the name alone is not enough. */
function isNearMiss(folder: string, name: string, asked: boolean): boolean {
  if (!NEAR_MISS.test(name)) return false;
  const usual = name.toLowerCase() === "skill.md" && (asked || /\/skills\/[^/]+$/.test(folder));
  return usual || hasSkillKeys(join(folder, name));
}

function isLoneSkill(path: string): boolean {
  return /(?<!\/(readme|index))\.md$/i.test(path) && hasSkillKeys(path);
}

function hasSkillKeys(file: string): boolean {
  const start = readSmallText(file)?.slice(0, 8192) ?? "";
  const [header = ""] = start.split("\n---", 1);
  return /^\ufeff?---/.test(start) && header.includes("\nname:") && header.includes("\ndescription:");
}
