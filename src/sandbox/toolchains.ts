// Finds programs on PATH, and what a run needs in order to use those that are installed in hidden folders.
import { accessSync, constants, existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin, listEntries, realPath } from "../util/paths.ts";

export interface HiddenFolders {
  all: readonly string[];
  /**
   * The hidden folders that hold someone's own files, such as a home. A toolchain inside one may be opened, but the
   * folder itself never is.
   */
  sealed: readonly string[];
}

export interface Toolchains {
  /** Hidden paths that must be readable for the programs on PATH to work. */
  paths: string[];
  /** Variables that tell version managers where they are installed, since a run's HOME is not the user's. */
  env: Record<string, string>;
}

/** Each manager's variable, its default folder under the home, and the folder on PATH that shows it is in use. */
const MANAGERS = [
  ["RUSTUP_HOME", ".rustup", /cargo\/bin$/],
  ["VOLTA_HOME", ".volta", /volta\/bin$/],
  ["PYENV_ROOT", ".pyenv", /pyenv\/shims$/],
  ["RBENV_ROOT", ".rbenv", /rbenv\/shims$/],
  ["ASDF_DATA_DIR", ".asdf", /asdf\/shims$/],
  ["MISE_DATA_DIR", ".local/share/mise", /mise\/shims$/],
] as const;

/** What a `bin` folder's programs need beside it. The whole prefix is never opened: `~/.cargo` holds a token. */
const PREFIX_PARTS = ["lib", "lib64", "libexec", "include", "pkg", "conf", "pyvenv.cfg"];
/** What a JDK, Maven, Gradle and Go keep in their prefixes besides. */
const MORE_PARTS = ["share", "src", "release", "jmods", "jre", "boot", "init.d", "VERSION", "go.env"];
/** A prefix with one of these is conda's or Homebrew's, whose packages may use any part of it. */
const PACKAGE_RECORDS = ["conda-meta", "Cellar"];
/** WSL adds Windows's own PATH to the user's. A run cannot start those programs. */
const OF_WINDOWS = /^\/mnt\/[a-z]\/(windows|program ?(files|data)[^/]*|users\/[^/]+\/appdata)(\/|$)/i;

/** Finds what the programs in `folders`, the folders on PATH, need from the `hidden` folders. */
export function findToolchains(folders: readonly string[], hidden: HiddenFolders, env: NodeJS.ProcessEnv): Toolchains {
  const isHidden = (path: string): boolean => hidden.all.some((root) => isWithin(path, root));
  const wanted = folders.flatMap((folder) => {
    if (OF_WINDOWS.test(folder)) return [];
    const real = realPath(folder);
    return [
      folder,
      ...listWithPrefix(real, hidden),
      ...listLinks(real, isHidden).flatMap((link) => listProgramPaths(link, hidden)),
    ];
  });
  const found: Toolchains = { paths: [], env: {} };
  for (const [variable, usual, sign] of MANAGERS) {
    const root = env[variable] ?? join(env.HOME ?? "/", usual);
    if (!folders.some((folder) => sign.test(folder)) || !existsSync(root)) continue;
    found.env[variable] = root;
    wanted.push(root);
  }
  // Maven and Gradle take the JDK that this names, whichever `java` is on PATH.
  if (env.JAVA_HOME && existsSync(join(env.JAVA_HOME, "bin/java"))) {
    found.env.JAVA_HOME = realPath(env.JAVA_HOME);
    wanted.push(found.env.JAVA_HOME);
  }
  // A path that is a sealed folder, or holds one, is dropped because it would open all of that folder.
  const safe = [...new Set(wanted)].filter(
    (path) => isHidden(path) && !hidden.sealed.some((root) => isWithin(root, path)),
  );
  const paths = safe.filter((path) => existsSync(path));
  found.paths = paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
  return found;
}

/**
 * Java takes the home folder from the user's account and ignores HOME, so Maven and Gradle would look in the real one.
 * JAVA_TOOL_OPTIONS would reach every Java program, but each would then print a line about it.
 */
export function buildJavaHomeEnv(home: string): Record<string, string> {
  // Maven's launcher splits its options at every space.
  if (/\s/.test(home)) return {};
  return { MAVEN_OPTS: `-Duser.home=${home}`, GRADLE_OPTS: `-Duser.home=${home}` };
}

/** Lists the hidden paths that a program needs: the links on the way to it, and its package or prefix. */
export function listProgramPaths(path: string, hidden: HiddenFolders): string[] {
  const real = realPath(path);
  if (!hidden.all.some((root) => isWithin(real, root))) return [];
  const packages = real.indexOf("/node_modules/");
  const inBin = basename(dirname(real)) === "bin";
  const needed =
    packages >= 0
      ? [`${real.slice(0, packages)}/node_modules`]
      : inBin
        ? listWithPrefix(dirname(real), hidden)
        : [real];
  return [...needed, ...findIntermediateLink(path, needed)];
}

/** A link may reach its program through another link, such as `current`, that must be visible too. */
function findIntermediateLink(path: string, open: readonly string[]): string[] {
  try {
    const target = resolve(dirname(path), readlinkSync(path));
    if (open.some((folder) => isWithin(target, folder))) return [];
    // In a `bin` folder the program may look for its neighbours, so the whole folder is opened.
    return [basename(dirname(target)) === "bin" ? dirname(target) : target];
  } catch {
    return [];
  }
}

function listWithPrefix(folder: string, hidden: HiddenFolders): string[] {
  const prefix = dirname(folder);
  if (basename(prefix) === "node_modules") return [prefix];
  if (basename(folder) !== "bin" || hidden.sealed.includes(prefix)) return [folder];
  if (PACKAGE_RECORDS.some((name) => existsSync(join(prefix, name)))) {
    // A .condarc may hold a token, and Homebrew's var holds its databases.
    const names = listEntries(prefix).map(({ name }) => name);
    return names.filter((name) => !name.startsWith(".") && name !== "var").map((name) => join(prefix, name));
  }
  // ~/.local/share stays hidden, because it holds other programs' logins.
  const parts = basename(prefix) === ".local" ? PREFIX_PARTS : [...PREFIX_PARTS, ...MORE_PARTS];
  return [folder, ...parts.map((part) => join(prefix, part))];
}

/** Lists the links in `folder` that lead to a hidden path. */
function listLinks(folder: string, isHidden: (path: string) => boolean): string[] {
  const links = listEntries(folder).flatMap((item) => (item.isSymbolicLink() ? join(folder, item.name) : []));
  return links.filter((link) => {
    try {
      // The distribution's own folders hold hundreds of links, and the native call is several times quicker.
      return isHidden(realpathSync.native(link));
    } catch {
      return false;
    }
  });
}

/** Lists the folders on PATH. Relative ones are dropped, because inside a run they would mean the workspace. */
export function listPathFolders(env: NodeJS.ProcessEnv): string[] {
  return [...new Set((env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder)))];
}

export function findProgram(name: string, env: NodeJS.ProcessEnv): string | null {
  const candidates = isAbsolute(name) ? [name] : listPathFolders(env).map((folder) => join(folder, name));
  return candidates.find(isProgram) ?? null;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
