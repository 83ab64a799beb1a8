// Knows which files are written by the programs that change them, such as cp, rm, formatters and patch.
import { baseName, buildNameMap, type FileUse, hasFlag, listValues, parseOptions } from "./arguments.ts";

/** Programs that change each operand, with the flags of each that take a value. */
const CHANGERS = buildNameMap({
  "rm rmdir unlink trash dos2unix unix2dos": "",
  touch: "-d -r -t --date --reference",
  "truncate shred": "-s -r -n --size",
});

const CONFIG = "--config --config-path --ignore-path --log-level --line-length --ext --select --ignore --edition";

/** Formatters, with the flags that make each rewrite its operands. One with no flags does so unless told to check. */
const FORMATTERS = buildNameMap({
  "gofmt goimports gofumpt shfmt": "-w",
  "prettier biome": "-w --write --fix",
  "eslint stylelint markdownlint": "--fix",
  "clang-format autopep8 yapf": "-i --in-place",
  "black isort rustfmt": "",
});

/** Returns what a program that changes files does with them, or undefined for any other program. */
export function findWriterUse(name: string, args: string[], stdin: string): FileUse | undefined {
  const valued = CHANGERS.get(name);
  if (valued !== undefined) return { writes: parseOptions(args, valued).operands };
  const rewrites = FORMATTERS.get(name);
  if (rewrites !== undefined) return findFormatterUse(name === "biome" ? args.slice(1) : args, rewrites);
  switch (name) {
    case "ruff":
      return findFormatterUse(args.slice(1), args[0] === "format" ? "" : "--fix");
    case "cp":
    case "mv":
    case "ln":
    case "install":
    case "rsync":
      return findTransferUse(name, args);
    case "chmod":
    case "chown":
    case "chgrp": {
      // In `chmod -x file` the mode looks like a flag.
      const modeIsFlag = args.some((arg) => /^-[rwxXst]+$|^--reference=/.test(arg));
      return { writes: parseOptions(args).operands.slice(modeIsFlag ? 0 : 1) };
    }
    case "curl":
    case "wget": {
      const output = name === "curl" ? "-o --output" : "-O --output-document";
      const options = parseOptions(args, `${output} -H -d -X -u -A -w`);
      const writes = listValues(options, output);
      return { writes, writesMore: name === "curl" ? hasFlag(options, "-O --remote-name") : writes.length === 0 };
    }
    case "tar": {
      const dashed = args.map((arg, at) => (at === 0 && !arg.startsWith("-") ? `-${arg}` : arg));
      const options = parseOptions(dashed, "-f --file -C");
      if (hasFlag(options, "-c -r -u --create")) return { writes: listValues(options, "-f --file") };
      return { writesMore: hasFlag(options, "-x --extract") };
    }
    case "zip":
      return { writes: parseOptions(args).operands.slice(0, 1) };
    case "unzip":
    case "gzip":
    case "gunzip":
      return { writesMore: !hasFlag(parseOptions(args), "-l -t -p -c") };
    case "find":
      return { writesMore: args.includes("-delete") };
    case "patch":
      return args.includes("--dry-run") ? {} : findPatchUse(stdin);
    case "apply_patch":
    case "applypatch":
      return findPatchUse(args[0] ?? stdin);
    default:
      return undefined;
  }
}

/** Finds the files that a unified diff, or a patch in Codex's format, writes. */
export function findPatchUse(patch: string): FileUse {
  const headers = /^\*\*\* Begin Patch/m.test(patch)
    ? /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm
    : /^--- (?:a\/)?([^\t\n]+)(?:\t.*)?\n\+\+\+ (?:b\/)?([^\t\n]+)/gm;
  const writes = [...patch.matchAll(headers)].map(([, from = "", to]) => (to && to !== "/dev/null" ? to : from));
  return { writes, writesMore: writes.length === 0 };
}

function findFormatterUse(args: string[], rewrites: string): FileUse {
  const options = parseOptions(args, rewrites ? CONFIG : `${CONFIG} -l`);
  if (rewrites ? !hasFlag(options, rewrites) : hasFlag(options, "--check --check-only --diff")) return {};
  const writes = options.operands.filter((path) => path !== ".");
  return { writes, writesMore: writes.length === 0 || writes.length < options.operands.length };
}

/** Finds what a copy, move or link writes. A target counts as a folder only if the words show that it is one. */
export function findTransferUse(name: string, args: string[]): FileUse {
  const valued = name === "rsync" ? "-e --exclude --include" : "-t --target-directory -S -m -o -g";
  const options = parseOptions(args, valued);
  if (name === "install" && hasFlag(options, "-d")) return {};
  if (name === "rsync" && hasFlag(options, "-n --dry-run")) return {};
  const sources = [...options.operands];
  const folder = listValues(options, "-t --target-directory")[0];
  const target = folder ?? (name === "ln" && sources.length === 1 ? "." : sources.pop());
  if (target === undefined || (name === "rsync" && target.includes(":"))) return {};
  if (target === "/dev/stdout") return { shows: sources };
  const into = folder !== undefined || sources.length > 1 || /(^|\/)(\.{0,2}|~)$/.test(target);
  const contentsOnly = (source: string): boolean => name === "rsync" && source.endsWith("/");
  const created = sources.map((source) => (into && !contentsOnly(source) ? `${target}/${baseName(source)}` : target));
  return { writes: name === "mv" ? sources.concat(created) : created };
}
