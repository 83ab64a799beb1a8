import { posix } from "node:path";
import { decodeText, encodingOf } from "../util/encoding.ts";
import { scanFolder } from "./folder.ts";
import { GitError, git, plainGit } from "./git.ts";
import { REPOSITORY } from "./ignored.ts";
import { entryAt, fileEntry, removeFolder, type Tree, treeOf, writeTree } from "./tree.ts";

const HEADER = /^(diff --git |--- .*\r?\n\+\+\+ )/m;
/** How many leading folders a patch's paths may have too many, the usual number first. */
const STRIPS = [1, 0, 2, 3, 4, 5, 6, 7, 8];

/** The bytes of a patch as its tool wrote them, one to a character. Null if they are no patch. */
export function patchIn(bytes: Buffer): string | null {
  // PowerShell's `>` writes UTF-16.
  const isWide = encodingOf(bytes) !== "utf-8";
  const text = (isWide ? Buffer.from(decodeText(bytes)) : bytes).toString("latin1").replace(/^\xef\xbb\xbf/, "");
  // Where even the headers end in CRLF, it was the saving that did it, and not the patched files.
  const patch = /^(diff --git|\+\+\+) .*\r\n/m.test(text) ? text.replaceAll("\r\n", "\n") : text;
  return HEADER.test(patch) ? patch.replace(/(?<!\n)$/, "\n") : null;
}

/** `start` with a patch applied, in the empty folder `scratch`. Throws a GitError if it does not apply. */
export function withPatch(start: Tree, patch: string, scratch: string): Tree {
  // Only what the patch may name is written out: a workspace can hold all of node_modules. Odd names are quoted in it.
  const isNamed = (name: string): boolean => /[^\w .@+-]/.test(name) || patch.includes(name);
  const named = new Set(start.entries.filter(({ kind, path }) => kind !== "folder" && path.split("/").every(isNamed)));
  const env = plainGit();
  try {
    writeTree(treeOf(named), scratch);
    git(scratch, ["init", "--quiet", "--template="], { env });
    const apply = (...flags: string[]): Buffer =>
      git(scratch, ["apply", `-p${stripOf(patch, start)}`, "--whitespace=nowarn", ...flags], {
        env,
        input: Buffer.from(patch, "latin1"),
      });
    try {
      apply();
    } catch {
      // The files have CRLF and the patch has not, or it was made with no context.
      apply("--ignore-whitespace", ...(/^ /m.test(patch.slice(patch.indexOf("\n@@"))) ? [] : ["--unidiff-zero"]));
    }
    const scanned = scanFolder(scratch, { skip: (path) => path === REPOSITORY });
    // Read now, since the folder is about to go.
    const entries = scanned.entries.map((one) =>
      one.kind === "file" ? fileEntry(one.path, one.read(), one.executable) : one,
    );
    return treeOf([...start.entries.filter((entry) => !named.has(entry)), ...entries]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new GitError(error.message.replace(/^(error|fatal): /gm, "").replaceAll("\n", "; "));
  } finally {
    removeFolder(scratch);
  }
}

/** Tools differ in what they put before a path: `a/`, `old/`, nothing, or the way from a repository's root. */
function stripOf(patch: string, start: Tree): number {
  const headers = Buffer.from(patch, "latin1")
    .toString()
    .matchAll(/^--- "?([^\t\n"]+).*\n\+\+\+ "?([^\t\n"]+)|^diff --git "?(\S+) "?([^\s"]+)"?$/gm);
  const paths = [...headers].flatMap((match) => match.slice(1)).filter((path) => path && path !== "/dev/null");
  const fit = (strip: number): number => {
    const stripped = paths.map((path) => path.split("/").slice(strip).join("/"));
    if (stripped.includes("")) return -1;
    const has = (path: string): number => (entryAt(start, posix.normalize(path)) ? 1 : 0);
    return stripped.reduce((total, path) => total + has(path) + has(posix.dirname(path)), 0);
  };
  // The first that fits at all: stripping more may find a namesake nearer the root.
  const usual = STRIPS.slice(0, 2).reduce((best, strip) => (fit(strip) > fit(best) ? strip : best));
  const addsOnly = !/^--- (?!\/dev\/null)/m.test(patch);
  return fit(usual) > 0 || addsOnly ? usual : (STRIPS.find((strip) => fit(strip) > 0) ?? usual);
}
