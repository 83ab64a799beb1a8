// Knows which files of the work tree each git command shows or writes.
import {
  type FileUse,
  hasFlag,
  listValues,
  looksLikeFile,
  type Options,
  parseOptions,
  resolvePath,
} from "./arguments.ts";
import { findReaderUse } from "./readers.ts";
import { findPatchUse, findTransferUse } from "./writers.ts";

export const GIT_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env";
const SUMMARIES = "--stat --numstat --shortstat --name-only --name-status --quiet --check --summary -s --no-patch";

/** Changes to git's own files are left out, except for creating a repository. */
export function findGitUse(args: string[], stdin: string): FileUse {
  const global = parseOptions(args, GIT_GLOBAL_VALUED, true);
  const [subcommand = "", ...rest] = global.operands;
  const folder = listValues(global, "-C").slice(0, 8).reduce(resolvePath, ".");
  const use = findSubcommandUse(subcommand, rest, stdin);
  const resolveAll = (paths: string[] = []): string[] => paths.map((path) => resolvePath(folder, path));
  return { ...use, shows: resolveAll(use.shows), writes: resolveAll(use.writes) };
}

function findSubcommandUse(subcommand: string, args: string[], stdin: string): FileUse {
  const options = parseOptions(args, "-b -B -c -L -n -m --source --branch --depth --initial-branch");
  switch (subcommand) {
    case "init":
      return { writes: [`${options.operands[0] ?? "."}/.git`] };
    case "clone":
      return options.operands[1] ? { writes: [options.operands[1]] } : { writesMore: true };
    case "mv":
      return findTransferUse("mv", args);
    case "rm":
      return hasFlag(options, "--cached -n --dry-run") ? {} : { writes: options.operands };
    case "restore": {
      const { operands } = parseOptions(args, "-s --source");
      return hasFlag(options, "--staged -S") && !hasFlag(options, "--worktree -W") ? {} : { writes: operands };
    }
    case "checkout":
    case "switch": {
      if (hasFlag(options, "-b -B -c")) return { writesMore: options.operands.length > 0 };
      const writes = hasFlag(options, "--ours --theirs") ? options.operands : listPaths(options);
      return { writes, writesMore: writes.length === 0 };
    }
    case "apply":
      return hasFlag(options, "--check --stat --cached") ? {} : findPatchUse(stdin);
    case "reset":
      return { writesMore: hasFlag(options, "--hard --merge --keep") };
    case "stash":
      return { writesMore: !/^(list|show|drop|clear)$/.test(options.operands[0] ?? "") };
    case "clean":
      return { writesMore: !args.includes("--dry-run") && !hasFlag(options, "-n") };
    case "merge":
    case "pull":
    case "rebase":
    case "revert":
    case "cherry-pick":
    case "am":
      return { writesMore: true };
    case "grep":
      return findReaderUse("rg", args) ?? {};
    case "blame":
      return { shows: options.operands.slice(-1) };
    case "show":
    case "diff":
    case "cat-file": {
      if (hasFlag(options, SUMMARIES)) return {};
      const blobs = options.operands.filter((arg) => arg.includes(":")).map((arg) => arg.slice(arg.indexOf(":") + 1));
      const named = blobs.length > 0 ? blobs : listPaths(options);
      const shows = named.filter(looksLikeFile);
      return { shows, showsMore: shows.length === 0 || shows.length < named.length };
    }
    default:
      return {};
  }
}

/** Without `--`, git looks at the disk to tell paths from revisions. Here they can only be guessed from their form. */
function listPaths({ operands, dashes }: Options): string[] {
  return dashes === undefined ? operands.filter(looksLikeFile) : operands.slice(dashes);
}
