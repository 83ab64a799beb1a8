// Finds what a snapshot must leave out: skills that the arms install, which a baseline must not find; the user's
// secrets, which must reach neither a provider nor the results; and files that are only for grading.
import { dirname, join, posix } from "node:path";
import { findSkillName, parseSkillFile, SKILL_FILE } from "../skill/skill-file.ts";
import { git, unlessGitFails } from "../snapshot/git.ts";
import { isToolOutput, readIgnoreRules, readIgnoreRulesAbove } from "../snapshot/ignored.ts";
import {
  decodeEntry,
  type FileEntry,
  findTreeEntry,
  findTreeFile,
  listParents,
  listTreeFiles,
  type Tree,
  type TreeEntry,
} from "../snapshot/tree.ts";
import { distinct } from "../util/lists.ts";
import { findCheckout, isWithin, realPath } from "../util/paths.ts";

/** Whether a path is where a host finds a project's own skills, such as `.claude/skills/NAME`. */
export const isInstalledSkill = (path: string): boolean => /^\.[^/]+\/skills?\/[^/]+$/.test(path);

/**
 * The paths in a workspace that hold one of the named skills: its folders, and the links that lead into them.
 * `folderName` is what the workspace's own folder is called, which names a skill at its root.
 */
export function findSkillCopies(tree: Tree, names: ReadonlySet<string>, folderName: string): string[] {
  const folders = tree.entries.flatMap(({ path }) => {
    const file = posix.basename(path) === SKILL_FILE && findTreeFile(tree, path);
    if (!file) return [];
    const folder = posix.dirname(path);
    const name = findSkillName(
      parseSkillFile(decodeEntry(file) ?? ""),
      folder === "." ? folderName : posix.basename(folder),
    );
    // If SKILL.md is a link, its target is removed too, or the text would remain under another name.
    return names.has(name) ? [folder, ...(file.path === path ? [] : [file.path])] : [];
  });
  const paths = folders.flatMap((folder) => (folder === "." ? findRootSkillFiles(tree) : folder));
  const isRemoved = (path: string): boolean => [path, ...listParents(path)].some((part) => paths.includes(part));
  const linksIntoSkill = (entry: TreeEntry): boolean =>
    entry.kind === "link" && !isRemoved(entry.path) && isRemoved(posix.join(entry.path, "..", entry.target, "."));
  return paths.length === 0 ? [] : [...paths, ...tree.entries.filter(linksIntoSkill).map(({ path }) => path)];
}

/** Documents that a project has whether or not it is a skill. */
const PROJECT_DOCUMENT = /^(README|AGENTS|CLAUDE|GEMINI|CHANGELOG|LICENSE)\b/;

/**
 * Where the whole workspace is the skill, most of its files are what the task is about. The skill's own are SKILL.md,
 * its usual folders, and the pages, scripts and assets that it names, directly or through another page.
 */
function findRootSkillFiles(tree: Tree): string[] {
  const candidates = listTreeFiles(tree).filter(
    ({ path }) =>
      /^(scripts|assets)\/|\.md$/.test(path) && !PROJECT_DOCUMENT.test(path) && !path.split("/").some(isToolOutput),
  );
  const own = new Set(candidates.filter(({ path }) => path === SKILL_FILE || path.startsWith("references/")));
  for (const page of own) {
    const text = page.path.endsWith(".md") ? (decodeEntry(page) ?? "") : "";
    const isNamed = ({ path }: FileEntry): boolean =>
      text.includes(path) || text.includes(`(${posix.relative(posix.dirname(page.path), path)})`);
    for (const file of candidates.filter(isNamed)) own.add(file);
  }
  const folders = [SKILL_FILE, "references", "evals"].filter((path) => findTreeEntry(tree, path));
  return distinct([...folders, ...[...own].map(({ path }) => path).filter((path) => !path.startsWith("references/"))]);
}

const SECRET_NAME =
  /(^|\/)(\.env(rc|[._-].*)?|.*\.env|\.(npmrc|netrc|pypirc|pgpass|htpasswd|dev\.vars)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate(\.backup)?|kdbx))$|(^|[/._-])(secrets?|credentials?|service[_-]?account)([/._-]|$)/i;
const SECRET_CONTENT =
  /PRIVATE KEY-----|(secret|token|passw(or)?d|api[_-]?key)\w{0,20}["']?\s{0,3}[:=]\s{0,3}["']?[\w+/.~-]{8}|:\/\/[^\s/:@]{1,64}:[^\s/@]{3,128}@/i;
const SETTINGS_NAME =
  /(^|\/)\.?[^./]*$|\.(jsonc?|ya?ml|toml|ini|cfg|conf|properties|txt|sh)$|(^|[/._-])(local|config|settings)[._-][^/]*$/i;
const LARGEST_SETTINGS = 64 * 1024;

/** Finds the files of `folder` that git ignores and that hold secrets, by their names or a settings file's content. */
export function findIgnoredSecrets(tree: Tree, folder: string): string[] {
  const isIgnored = readIgnoreRules(tree);
  const isIgnoredAbove = readIgnoreRulesAbove(folder);
  const isInCheckout = findCheckout(folder) !== null;
  const suspects = listTreeFiles(tree).filter(
    (file) =>
      (SECRET_NAME.test(file.path) || SETTINGS_NAME.test(file.path)) && !file.path.split("/").some(isToolOutput),
  );
  const paths = suspects.map(({ path }) => path);
  const byGit = isInCheckout && paths.length > 0 ? askGitWhatIsIgnored(paths, folder) : null;
  return suspects
    .filter(
      (file) => (byGit?.has(file.path) ?? (isIgnored(file.path, false) || isIgnoredAbove(file.path))) && isSecret(file),
    )
    .map(({ path }) => path);
}

function isSecret(file: FileEntry): boolean {
  if (/\.(example|sample|template|dist)$/i.test(file.path)) return false;
  const isSource = /\.([cm]?[jt]sx?|py|rb|go|java|class|md|html|css|map)$/i.test(file.path);
  if (SECRET_NAME.test(file.path) && !isSource) return true;
  return file.size <= LARGEST_SETTINGS && SECRET_CONTENT.test(decodeEntry(file) ?? "");
}

/** Git also knows the rules above the folder, the user's global ones, and which files are tracked in spite of them. */
function askGitWhatIsIgnored(paths: readonly string[], folder: string): Set<string> | null {
  const args = ["-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z"];
  const input = paths.map((path) => `./${path}\0`).join("");
  const listed = unlessGitFails(() => git(folder, args, { input, codes: [0, 1] }).toString());
  return listed === null ? null : new Set(listed.split("\0").map((path) => path.slice(2)));
}

/** Keeps files that are only for grading out of the snapshots that agents are given. All paths are real paths. */
export class Withheld {
  readonly #paths = new Set<string>();
  readonly #known: ReadonlySet<string>;
  /** The folders that were snapshotted for agents, and the outside paths that links in them led to. */
  readonly #roots = new Set<string>();
  readonly #linked = new Set<string>();

  /** `known` is the `exposed` list of an earlier load of the same trial. */
  constructor(known: readonly string[]) {
    this.#known = new Set(known);
  }

  add(path: string): void {
    this.#paths.add(path);
  }

  /** Records a path in an agent's snapshot, and says whether to omit it. A withheld `root` was given on purpose. */
  shouldOmit(path: string, root: string): boolean {
    if (isWithin(path, root)) this.#roots.add(root);
    else this.#linked.add(path);
    if (this.#known.size === 0) return false;
    for (let part = path; !isWithin(root, part); part = dirname(part)) if (this.#known.has(part)) return true;
    return false;
  }

  /** The withheld paths that a snapshot may hold, because it was taken before they were known to be withheld. */
  get exposed(): string[] {
    const [roots, linked] = [[...this.#roots], [...this.#linked]];
    return [...this.#paths].filter(
      (path) =>
        roots.some((root) => root !== path && isWithin(path, root)) || linked.some((one) => isWithin(one, path)),
    );
  }

  /** Finds a withheld path that a run could read, directly or in git's history, if the sandbox opened `opened`. */
  findReachable(opened: string): string | undefined {
    const real = realPath(opened);
    return [...this.#paths].find((path) => {
      const checkout = findCheckout(path);
      return isWithin(path, real) || isWithin(real, path) || (checkout && isWithin(real, join(checkout, ".git")));
    });
  }
}
