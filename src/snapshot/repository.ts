// The repository that a run's workspace begins with.
import { closeSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "./by-products.ts";
import { git, plainGit } from "./git.ts";
import { writeParts } from "./parts.ts";
import { type FileEntry, filesOf, isLarge, SMALL_FILE_BYTES, type Tree } from "./tree.ts";

const AUTHOR = { name: "Developer", email: "developer@example.invalid", date: "1735689600 +0000" };
const MESSAGE = "Initial commit";
/** One pack in place of a file for each object, since every run copies the repository. */
const SETTINGS = ["core.bigFileThreshold=1", "pack.compression=1", "core.fsync=none", "gc.auto=0"];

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

/**
 * Makes `folder` a repository of one commit, whose id depends on the files alone. The commit holds `bulk` too, as if
 * those were in the folder.
 */
export function initRepository(folder: string, bulk: readonly FileEntry[] = []): void {
  gitIn(folder, ["init", "--quiet", "--template=", "--initial-branch=main"]);
  // In the repository's own settings, so that the agent can commit too.
  gitIn(folder, ["config", "user.name", AUTHOR.name]);
  gitIn(folder, ["config", "user.email", AUTHOR.email]);
  gitIn(folder, ["add", "--all"]);
  if (bulk.length === 0) gitIn(folder, ["commit", "--quiet", "--allow-empty", "--message", MESSAGE]);
  else importCommit(folder, lessIgnored(folder, bulk));
}

function gitIn(folder: string, args: string[], more: { input?: string | number; codes?: number[] } = {}): Buffer {
  const env = {
    ...plainGit(),
    GIT_AUTHOR_DATE: AUTHOR.date,
    GIT_COMMITTER_DATE: AUTHOR.date,
    GIT_FLUSH: "0",
    // Else glibc gives zlib's buffers back to the system after each object, which is half of git's time.
    MALLOC_TOP_PAD_: String(2 ** 22),
  };
  return git(folder, [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], { env, ...more });
}

function lessIgnored(folder: string, files: readonly FileEntry[]): readonly FileEntry[] {
  // With --others, since a .gitignore may ignore itself.
  if (gitIn(folder, ["ls-files", "--cached", "--others", "--", ":(glob,icase)**/.gitignore"]).length === 0)
    return files;
  const input = files.map(({ path }) => `${path}\0`).join("");
  const listed = gitIn(folder, ["check-ignore", "--no-index", "--stdin", "-z"], { input, codes: [0, 1] });
  const ignored = new Set(listed.toString().split("\0"));
  return files.filter(({ path }) => !ignored.has(path));
}

/** Commits what is staged, and `files`. */
function importCommit(folder: string, files: readonly FileEntry[]): void {
  // Each line is `MODE ID STAGE<tab>PATH`, with the path quoted as fast-import takes it.
  const staged = gitIn(folder, ["ls-files", "--stage"]).toString();
  function* commands(): Generator<Buffer | string> {
    const who = `${AUTHOR.name} <${AUTHOR.email}> ${AUTHOR.date}`;
    yield `commit refs/heads/main\nauthor ${who}\ncommitter ${who}\ndata ${MESSAGE.length + 1}\n${MESSAGE}\n`;
    yield staged.replace(/^(\d+ \w+) 0\t/gm, "M $1 ");
    for (const { path, executable, size, read } of files) {
      yield `M ${executable ? 755 : 644} inline ${path}\ndata ${size}\n`;
      yield read();
    }
  }
  const stream = join(folder, REPOSITORY, "import");
  writeParts(stream, commands());
  const input = openSync(stream, "r");
  try {
    const settings = ["-c", "core.bigFileThreshold=512m", "-c", "pack.compression=0"];
    gitIn(folder, [...settings, "fast-import", "--quiet", "--depth=0"], { input });
  } finally {
    closeSync(input);
    rmSync(stream);
  }
  gitIn(folder, ["read-tree", "main"]);
}
