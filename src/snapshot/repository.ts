// The repository that a run's workspace begins with.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "./by-products.ts";
import { git, plainGit } from "./git.ts";
import { writeParts } from "./parts.ts";
import { type FileEntry, filesOf, isLarge, SMALL_FILE_BYTES, type Tree } from "./tree.ts";

const AUTHOR = { name: "Developer", email: "developer@example.invalid", date: "1735689600 +0000" };
const MESSAGE = "Initial commit";
const SETTINGS = ["-c", "core.fsync=none", "-c", "gc.auto=0"];

/** Git takes these as they are spelled, on every system. */
const PLAIN_PATH = /^(?![":])[ -~]+$/;
const GITS_OWN = /(^|\/)\.git(ignore|attributes|modules)$/i;

/**
 * The many small files of a large tree, less those that git has to see on disk to commit them rightly. For these, making
 * the file costs far more than its bytes do.
 */
export function bulkOf(tree: Tree): FileEntry[] {
  if (!isLarge(tree) || tree.entries.some(({ path }) => /(^|\/)\.git$/i.test(path))) return [];
  const attributes = filesOf(tree).filter(({ path }) => /(^|\/)\.gitattributes$/i.test(path));
  if (attributes.some((file) => /\b(ident|working-tree-encoding)\b/.test(file.read().toString()))) return [];
  const mayBeConverted = (file: FileEntry): boolean => attributes.length > 0 && file.read().includes("\r\n");
  return filesOf(tree).filter(
    (file) =>
      file.size <= SMALL_FILE_BYTES && PLAIN_PATH.test(file.path) && !GITS_OWN.test(file.path) && !mayBeConverted(file),
  );
}

/** Makes `folder` a repository of one commit, whose id depends on the files alone. */
export function initRepository(folder: string): void {
  stage(folder);
  gitIn(folder, ["commit", "--quiet", "--allow-empty", "--message", MESSAGE]);
}

/** Starts a program, so that other work can go on meanwhile. */
type Start = (program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) => Promise<void>;

/** The same, with the commit that it would have if `bulk` were in the folder too. */
export async function importRepository(folder: string, bulk: readonly FileEntry[], start: Start): Promise<void> {
  stage(folder);
  const stream = join(folder, REPOSITORY, "import");
  // Each line is `MODE ID STAGE<tab>PATH`, with the path quoted as fast-import takes it.
  const staged = gitIn(folder, ["ls-files", "--stage"]).toString();
  writeParts(stream, importStream(staged, lessIgnored(folder, bulk)));
  const options = { cwd: folder, env: environment() };
  const args = [...SETTINGS, "-c", "pack.compression=0", "fast-import", "--quiet", "--depth=0", "--max-pack-size=256m"];
  await start("/bin/sh", ["-c", 'exec git "$@" <"$0"', stream, ...args], options);
  rmSync(stream);
  await start("git", [...SETTINGS, "read-tree", "main"], options);
}

function stage(folder: string): void {
  gitIn(folder, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  // In the repository's own settings, so that the agent can commit too.
  gitIn(folder, ["config", "user.name", AUTHOR.name]);
  gitIn(folder, ["config", "user.email", AUTHOR.email]);
  // One pack in place of a file for each object, since every run copies the repository.
  gitIn(folder, ["-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "--all"]);
}

const gitIn = (folder: string, args: string[], more?: { input: string; codes: number[] }): Buffer =>
  git(folder, [...SETTINGS, ...args], { env: environment(), ...more });

const environment = (): NodeJS.ProcessEnv => ({
  ...plainGit(),
  GIT_AUTHOR_DATE: AUTHOR.date,
  GIT_COMMITTER_DATE: AUTHOR.date,
  GIT_FLUSH: "0",
  // Else glibc gives zlib's buffers back to the system after each object, which is half of git's time.
  MALLOC_TOP_PAD_: String(2 ** 22),
});

function lessIgnored(folder: string, files: readonly FileEntry[]): readonly FileEntry[] {
  // With --others, since a .gitignore may ignore itself.
  if (gitIn(folder, ["ls-files", "--cached", "--others", "--", ":(glob,icase)**/.gitignore"]).length === 0)
    return files;
  const input = files.map(({ path }) => `${path}\0`).join("");
  const listed = gitIn(folder, ["check-ignore", "--no-index", "--stdin", "-z"], { input, codes: [0, 1] });
  const ignored = new Set(listed.toString().split("\0"));
  return files.filter(({ path }) => !ignored.has(path));
}

function* importStream(staged: string, files: readonly FileEntry[]): Generator<Buffer | string> {
  const who = `${AUTHOR.name} <${AUTHOR.email}> ${AUTHOR.date}`;
  yield `commit refs/heads/main\nauthor ${who}\ncommitter ${who}\ndata ${MESSAGE.length + 1}\n${MESSAGE}\n`;
  yield staged.replace(/^(\d+ \w+) 0\t/gm, "M $1 ");
  for (const { path, executable, size, read } of files) {
    yield `M ${executable ? 755 : 644} inline ${path}\ndata ${size}\n`;
    yield read();
  }
}
