// Applies a patch file, such as a case's solution, to a tree.
import { posix } from "node:path";
import { decodeText, detectEncoding } from "../util/encoding.ts";
import { loadEntries, scanFolder } from "./folder.ts";
import { GitError, git, plainGitEnv } from "./git.ts";
import { REPOSITORY } from "./ignored.ts";
import { buildTree, findTreeEntry, removeFolder, type Tree, writeTree } from "./tree.ts";

const HEADER = /^(diff --git |--- .*\r?\n\+\+\+ )/m;
/** The values to try for git's -p, which is how many leading folders to drop from a path. The usual one is first. */
const STRIPS = [1, 0, 2, 3, 4, 5, 6, 7, 8];

/** Returns a patch as Latin-1 text, which keeps each byte as it is, or null if the bytes are not a patch. */
export function decodePatch(bytes: Buffer): string | null {
  // PowerShell's `>` writes UTF-16.
  const isUtf16 = detectEncoding(bytes) !== "utf-8";
  const text = (isUtf16 ? Buffer.from(decodeText(bytes)) : bytes).toString("latin1").replace(/^\xef\xbb\xbf/, "");
  // If even the headers end in CRLF, the line ends come from how the patch was saved, and not from the patched files.
  const patch = /^(diff --git|\+\+\+) .*\r\n/m.test(text) ? text.replaceAll("\r\n", "\n") : text;
  return HEADER.test(patch) ? patch.replace(/(?<!\n)$/, "\n") : null;
}

/** Applies a patch to `start`, working in the empty folder `scratch`. Throws a GitError if it does not apply. */
export function applyPatchFile(start: Tree, patch: string, scratch: string): Tree {
  // A workspace can be huge, so only files that the patch may name are written. Odd names may be quoted, so all count.
  const isNamed = (name: string): boolean => /[^\w .@+-]/.test(name) || patch.includes(name);
  const named = new Set(start.entries.filter(({ kind, path }) => kind !== "folder" && path.split("/").every(isNamed)));
  const env = plainGitEnv();
  try {
    writeTree(buildTree(named), scratch);
    git(scratch, ["init", "--quiet", "--template="], { env });
    const args = ["apply", `-p${chooseStrip(patch, start)}`, "--whitespace=nowarn"];
    const input = Buffer.from(patch, "latin1");
    const apply = (...flags: string[]): Buffer => git(scratch, [...args, ...flags], { env, input });
    try {
      apply();
    } catch {
      // The files may have CRLF where the patch has not, or the patch may have no lines of context.
      apply("--ignore-whitespace", ...(/^ /m.test(patch.slice(patch.indexOf("\n@@"))) ? [] : ["--unidiff-zero"]));
    }
    const entries = loadEntries(scanFolder(scratch, { skip: (path) => path === REPOSITORY }));
    return buildTree([...start.entries.filter((entry) => !named.has(entry)), ...entries]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new GitError(error.message.replace(/^(error|fatal): /gm, "").replaceAll("\n", "; "));
  } finally {
    removeFolder(scratch);
  }
}

/** Chooses git's -p. Tools put `a/`, `old/`, nothing, or the path from a repository's root before a file's path. */
function chooseStrip(patch: string, start: Tree): number {
  const headers = Buffer.from(patch, "latin1")
    .toString()
    .matchAll(/^--- "?([^\t\n"]+).*\n\+\+\+ "?([^\t\n"]+)|^diff --git "?(\S+) "?([^\s"]+)"?$/gm);
  const paths = [...headers].flatMap((match) => match.slice(1)).filter((path) => path && path !== "/dev/null");
  const fit = (strip: number): number => {
    const stripped = paths.map((path) => path.split("/").slice(strip).join("/"));
    if (stripped.includes("")) return -1;
    const has = (path: string): number => (findTreeEntry(start, posix.normalize(path)) ? 1 : 0);
    return stripped.reduce((total, path) => total + has(path) + has(posix.dirname(path)), 0);
  };
  // The first value that fits at all is taken, since dropping more folders may find another file of the same name.
  const usual = STRIPS.slice(0, 2).reduce((best, strip) => (fit(strip) > fit(best) ? strip : best));
  const addsOnly = !/^--- (?!\/dev\/null)/m.test(patch);
  return fit(usual) > 0 || addsOnly ? usual : (STRIPS.find((strip) => fit(strip) > 0) ?? usual);
}
