// `skilltrial files`: writes the files that a run left, from its evidence, into a new folder.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { isAbsolute, join, posix, resolve } from "node:path";
import { EVIDENCE_FILES, findScoredAttempt } from "../../attempt/evidence.ts";
import { buildWorkspaceTree } from "../../attempt/layout.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Job } from "../../model/job.ts";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { refuseBundle } from "../../results/bundle.ts";
import { createRunFinder } from "../../results/find-run.ts";
import { attemptFolder, type Results } from "../../results/read.ts";
import { type Change, compareTrees, readChange } from "../../snapshot/change.ts";
import { isToolOutput, REPOSITORY } from "../../snapshot/ignored.ts";
import { InputStore } from "../../snapshot/inputs.ts";
import { isInSnapshotHome } from "../../snapshot/installs.ts";
import { buildTree, climbsOut, findTreeEntry, listParents, type Tree, type TreeEntry } from "../../snapshot/tree.ts";
import { errorCode, errorMessage, InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { foldName, isFolder, shortPath } from "../../util/paths.ts";

export interface RunFilesOptions {
  /** A new or empty folder. Default: one that is named after the run, in the working folder. */
  out?: string;
  /** Writes the whole final workspace, and not only what the agent made or changed. */
  all?: boolean;
}

export interface RunFiles {
  /** The run's id. */
  run: string;
  /** Null if there was nothing to write, in which case no folder is made. */
  folder: string | null;
  /** The files and links that were written. */
  files: { path: string; change: "added" | "modified" | "unchanged" }[];
  /** The files that the agent deleted. */
  deleted: string[];
  /** What the run left that was not written, and why. */
  left_out: { path: string; reason: string }[];
  /** The run was ended once its verdict was settled, so the agent may not have finished. */
  stopped_early: boolean;
}

/** `run` is an id, the start of one, or `case.arm.host.N`. Nothing is overwritten, or written outside the folder. */
export function writeRunFiles(results: Results, run: string, { out, all = false }: RunFilesOptions = {}): RunFiles {
  refuseBundle(results.folder);
  const record = createRunFinder(results, { byPrefix: true })(run.trim());
  if (typeof record === "string") throw new InputError({ place: shortPath(results.folder), message: record });
  // A person who labels runs knows them by id, and must not learn the arm.
  const name = run.trim() === formatRunName(record) ? formatRunName(record) : record.id;
  const folder = resolve(out ?? name.replace(/^[.-]|[^\p{L}\p{N}._-]/gu, "_"));
  requireEmpty(folder);

  const change = readRunChange(results, record);
  const { start, final, lost, withheld = [], extra } = change;
  // Build output, such as an ignored out/report.pdf, is the agent's work too. What it installed is not.
  const built = compareTrees(start, final, (path) => !isToolOutput(posix.basename(path))).edits;
  const edits = new Map([...built, ...change.edits].map(({ path, change }) => [path, change]));
  const isLost = new Set(lost);
  const wanted = final.entries.filter(
    ({ kind, path }) => !isLost.has(path) && (all || (kind !== "folder" && edits.has(path))),
  );
  const { written, skipped } = writeEntries(buildTree(wanted), folder);

  const describe = (path: string): RunFiles["files"][number]["change"] => {
    const before = findTreeEntry(start, path);
    return !before ? "added" : edits.has(path) ? "modified" : "unchanged";
  };
  const unkept = (extra?.left_out ?? []).filter(
    (path) => path !== REPOSITORY && path !== "." && !isInSnapshotHome(path),
  );
  return {
    run: record.id,
    folder: wanted.length > 0 ? folder : null,
    files: written.map((path) => ({ path, change: describe(path) })),
    deleted: [...edits].flatMap(([path, how]) => (how === "deleted" && !isLost.has(path) ? path : [])),
    left_out: [
      ...distinct([...lost, ...unkept]).map((path) => ({
        path,
        reason: `the evidence did not keep it: ${withheld.includes(path) ? "it holds a secret" : "it was too large, or could not be read"}`,
      })),
      ...skipped,
    ],
    stopped_early: record.stopped_early,
  };
}

function requireEmpty(folder: string): void {
  const isThere = isFolder(join(folder, "..")) && lstatSync(folder, { throwIfNoEntry: false });
  if (!isThere || (isFolder(folder) && readdirSync(folder).length === 0)) return;
  const message = "is there already, and nothing is overwritten. Name a new or empty folder with --out DIR.";
  throw new InputError({ place: shortPath(folder), message });
}

function readRunChange({ folder }: Results, record: RunRecord): Change {
  const refuse = (cause: string): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause}, so its files cannot be written.` });
  if (!existsSync(attemptFolder(folder, record.id, record.attempts)))
    throw refuse(`holds no evidence of run ${record.id}`);
  try {
    const evidence = attemptFolder(folder, record.id, findScoredAttempt(folder, record));
    const job: Job = JSON.parse(readFileSync(join(evidence, EVIDENCE_FILES.job), "utf8"));
    const inputs = new InputStore(join(folder, "inputs"));
    return readChange(evidence, buildWorkspaceTree(job, getHost(job.host.host), inputs));
  } catch (error) {
    throw refuse(`the evidence of run ${record.id} cannot be read (${errorMessage(error)})`);
  }
}

/** The evidence may be a stranger's, so no path in it is trusted. */
function writeEntries(tree: Tree, folder: string): { written: string[]; skipped: RunFiles["left_out"] } {
  const written: string[] = [];
  const skipped: RunFiles["left_out"] = [];
  try {
    if (tree.entries.length > 0) mkdirSync(folder, { recursive: true });
  } catch (error) {
    const message = `cannot be made (${errorCode(error)}). Name another folder with --out DIR.`;
    throw new InputError({ place: shortPath(folder), message });
  }
  // Links come last, so that nothing is written through one where the file system ignores case.
  for (const entry of tree.entries.toSorted((a, b) => Number(a.kind === "link") - Number(b.kind === "link"))) {
    const reason = explainUnsafe(entry) ?? tryWrite(entry, folder);
    if (entry.kind === "folder") continue;
    if (reason) skipped.push({ path: entry.path, reason });
    else written.push(entry.path);
  }
  return { written: written.sort(), skipped };
}

function explainUnsafe(entry: TreeEntry): string | null {
  const names = entry.path.split("/");
  if (names.some((name) => name === "" || name === "." || name === "..")) return "its path is not inside the workspace";
  if (names.some((name) => foldName(name) === REPOSITORY)) return "git would run the hooks and settings in a .git";
  if (entry.kind !== "link") return null;
  const target = posix.join(posix.dirname(entry.path), entry.target);
  // After a name that may itself be a link, `..` can lead anywhere.
  const isPlain = !/(^|\/)(?!\.\.?\/)[^/]+\/(.*\/)?\.\.(\/|$)/.test(entry.target);
  const leadsOut = isAbsolute(entry.target) || climbsOut(target) || !isPlain;
  return leadsOut ? `it is a link to ${entry.target}, which may be outside the folder` : null;
}

/** Returns why the entry could not be written, or null. */
function tryWrite(entry: TreeEntry, folder: string): string | null {
  const path = join(folder, entry.path);
  try {
    if (listParents(entry.path).some((parent) => !lstatSync(join(folder, parent)).isDirectory()))
      return "another file has the name of its folder";
    if (entry.kind === "folder") mkdirSync(path);
    else if (entry.kind === "link") symlinkSync(entry.target, path);
    else writeFileSync(path, entry.read(), { flag: "wx", mode: entry.executable ? 0o755 : 0o644 });
    return null;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return "this file system takes its name for another file's";
    if (["ENAMETOOLONG", "EILSEQ", "ENOENT", "ERR_INVALID_ARG_VALUE"].includes(errorCode(error) ?? ""))
      return "this file system does not allow its name";
    throw error;
  }
}
