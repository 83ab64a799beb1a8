// Says which parts of a run's home hold installed packages, and how a workspace's snapshot carries them.
import { isWithin } from "../util/paths.ts";
import { buildTree, getSubtree, type Tree, type TreeEntry } from "./tree.ts";

/** In a `setup`'s snapshot and in a run's change, this folder stands for the run's home. No workspace gets it. */
export const HOME_IN_SNAPSHOT = ".skilltrial/home";

/** The virtual environment that a run is given where pip cannot be left to choose the home. */
export const OWN_PYTHON = ".run/python";
export const GEM_HOME = ".local/share/gem";
export const PNPM_HOME = ".local/share/pnpm";

/** The folders in the home where package managers put programs, in their order on PATH. */
export const PROGRAM_FOLDERS = [
  `${OWN_PYTHON}/bin`,
  ".local/bin",
  `${PNPM_HOME}/bin`,
  PNPM_HOME,
  ".bun/bin",
  ".cargo/bin",
  "go/bin",
  `${GEM_HOME}/bin`,
];

/** The rest of a home is never kept, since it may hold logins and the hosts' settings. */
const INSTALL_FOLDERS = [
  ...PROGRAM_FOLDERS,
  ...["lib", "lib64", "libexec", "include"].map((name) => `.local/${name}`),
  ...["gem", "pipx", "uv/python", "uv/tools", "yarn", "jupyter", "fonts"].map((name) => `.local/share/${name}`),
  ...[OWN_PYTHON, ".bun/install/global", ".venv", "venv", "env"],
  ...[".cache/ms-playwright", "Library/Caches/ms-playwright", ".cache/puppeteer"],
];
const PNPM_DOWNLOADS = /^\.local\/share\/pnpm\/store\/v\d+\/(files|index)/;

/**
 * Whether a path in the home holds installs, or is a folder above them. A link above them does not count, so nothing is
 * written through one.
 */
export function isInstallPath(path: string, isFolder: boolean): boolean {
  if (PNPM_DOWNLOADS.test(path)) return false;
  if (INSTALL_FOLDERS.some((folder) => isWithin(folder, path))) return isFolder;
  return INSTALL_FOLDERS.some((folder) => isWithin(path, folder));
}

export const isInSnapshotHome = (path: string): boolean => isWithin(path, HOME_IN_SNAPSHOT);

/** Returns the installs that a snapshot carries, by their paths in the home. */
export function getInstalls(tree: Tree): Tree {
  const { entries } = getSubtree(tree, HOME_IN_SNAPSHOT);
  return buildTree(entries.filter(({ kind, path }) => isInstallPath(path, kind === "folder")));
}

/** Lists a snapshot's entries without the installs that it carries. */
export function omitInstalls({ entries }: Tree): readonly TreeEntry[] {
  if (!entries.some(({ path }) => isInSnapshotHome(path))) return entries;
  return entries.filter(({ path }) => !isInSnapshotHome(path) && !isWithin(HOME_IN_SNAPSHOT, path));
}
