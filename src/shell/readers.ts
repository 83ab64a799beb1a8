// Knows which files are shown by the programs that print text, such as cat, grep and sed.
import { buildNameMap, type FileUse, hasFlag, listValues, looksLikeFile, parseOptions } from "./arguments.ts";

/** Programs that print their files, or else their input, with the flags of each that take a value. */
const FILTERS = buildNameMap({
  "cat tac rev more zcat strings expand comm json.tool": "",
  less: "-p -x -P",
  "bat batcat": "-l --language -r --line-range -H --style --theme --paging --color",
  "head tail": "-n -c --lines --bytes",
  nl: "-b -n -s -w -v -i",
  cut: "-b -c -d -f --delimiter --fields --characters",
  "fold fmt": "-w --width",
  column: "-s -c -o",
  paste: "-d",
  "od hexdump": "-A -j -N -t -n -s -e",
  iconv: "-f -t",
});

/** Returns what a program that prints text does with files, or undefined for any other program. */
export function findReaderUse(name: string, args: string[]): FileUse | undefined {
  const valued = FILTERS.get(name);
  if (valued !== undefined)
    return { shows: defaultToStdin(parseOptions(args, valued).operands.filter((arg) => arg[0] !== "+")) };
  if (/^([efgz]?grep|rg|ag|ack)$/.test(name)) return findGrepUse(name, args);
  if (/^[gmn]?awk$/.test(name)) return findAwkUse(args);
  if (/^g?sed$/.test(name)) return findSedUse(args);
  switch (name) {
    case "perl":
    case "ruby":
      return findOneLinerUse(args);
    case "jq":
    case "yq":
      return findJqUse(args);
    case "tr":
      return { shows: ["-"] };
    case "tee":
      return { shows: ["-"], writes: parseOptions(args).operands };
    case "sort": {
      const options = parseOptions(args, "-k -t -o -S -T --key --output");
      const writes = listValues(options, "-o --output");
      return writes.length > 0 || hasFlag(options, "-c -C") ? { writes } : { shows: defaultToStdin(options.operands) };
    }
    case "uniq":
    case "xxd": {
      const { operands } = parseOptions(args, name === "uniq" ? "-f -s -w" : "-l -s -c -g");
      return operands.length > 1 ? { writes: operands.slice(1) } : { shows: defaultToStdin(operands) };
    }
    case "diff": {
      const options = parseOptions(args, "-U -C -x -I -W --label --exclude");
      if (hasFlag(options, "-q --brief")) return {};
      return hasFlag(options, "-r --recursive") ? { showsMore: true } : { shows: options.operands };
    }
    case "dd": {
      const given = (key: string): string[] => args.filter((arg) => arg.startsWith(key)).map((arg) => arg.slice(3));
      return given("of=").length > 0 ? { writes: given("of=") } : { shows: defaultToStdin(given("if=")) };
    }
    default:
      return undefined;
  }
}

function defaultToStdin(files: string[]): string[] {
  return files.length > 0 ? files : ["-"];
}

function findGrepUse(name: string, args: string[]): FileUse {
  const grep = name.endsWith("grep");
  const shared = "-e --regexp -f --file -m --max-count -A -B -C --after-context --before-context --context";
  const own = grep
    ? "-d -D --include --exclude --exclude-dir"
    : "-g --glob --iglob -t --type -T --type-not -r --replace -d --max-depth -M --max-columns -j -E --sort --color";
  const options = parseOptions(args, `${shared} ${own}`);
  const namesOnly = "-l -c -q --files --files-with-matches --files-without-match --count --count-matches --quiet";
  if (hasFlag(options, namesOnly) || (name !== "rg" && hasFlag(options, "-L"))) return {};
  const paths = options.operands.slice(hasFlag(options, "-e --regexp -f --file") ? 0 : 1);
  if (grep && !hasFlag(options, "-r -R --recursive")) return { shows: defaultToStdin(paths) };
  // A search through folders shows lines of files that the text does not name.
  const files = paths.filter(looksLikeFile);
  return { shows: paths.length > 0 ? files : ["-"], showsMore: files.length < paths.length };
}

function findSedUse(args: string[]): FileUse {
  // BSD's -i takes its suffix as the next word; GNU's takes it attached.
  const plain = args
    .filter((arg, at) => !(/^-[nErsuz]*i$/.test(args[at - 1] ?? "") && /^(\.\w+)?$/.test(arg)))
    .map((arg) => /^-[nErsuz]*i/.exec(arg)?.[0] ?? arg);
  const options = parseOptions(plain, "-e --expression -f --file");
  const files = options.operands.slice(hasFlag(options, "-e --expression -f --file") ? 0 : 1);
  if (hasFlag(options, "-i --in-place")) return { writes: files };
  const countsLines = hasFlag(options, "-n") && plain.includes("$=");
  return countsLines ? {} : { shows: defaultToStdin(files) };
}

function findAwkUse(args: string[]): FileUse {
  const options = parseOptions(args, "-F -v -f -i", true);
  const program = hasFlag(options, "-f") ? undefined : (options.operands[0] ?? "");
  const files = options.operands.slice(program === undefined ? 0 : 1).filter((arg) => !/^\w+=/.test(arg));
  if (listValues(options, "-i").includes("inplace")) return { writes: files };
  // Each line is shown by a pattern with no action, or by an action that prints it. END alone shows a total.
  const [rules = ""] = (program ?? "").split(/\bEND\b/, 1);
  const prints = program === undefined || /print(?!\s+(length|N[RF])\b)|[^\s};]$/.test(rules.trimEnd());
  return prints ? { shows: defaultToStdin(files) } : {};
}

function findOneLinerUse(args: string[]): FileUse | undefined {
  // -i takes an attached suffix, which would otherwise be read as more flags.
  const plain = args.map((arg) => /^-[0-9lnpaw]*i/.exec(arg)?.[0] ?? arg);
  const options = parseOptions(plain, "-e -E -M -I -F -r", true);
  if (!hasFlag(options, "-e -E")) return undefined;
  if (hasFlag(options, "-i")) return { writes: options.operands };
  return hasFlag(options, "-p -n") ? { shows: defaultToStdin(options.operands) } : undefined;
}

function findJqUse(args: string[]): FileUse {
  const pair = /^--(arg|argjson|slurpfile|rawfile)$/;
  const plain = args.filter((_, at) => !pair.test(args[at - 1] ?? "") && !pair.test(args[at - 2] ?? ""));
  const options = parseOptions(plain, "-f --from-file --indent -o -p");
  const operands = options.operands.slice(/^(e|eval)$/.test(options.operands[0] ?? "") ? 1 : 0);
  const files = operands.slice(hasFlag(options, "-f --from-file") ? 0 : 1);
  if (hasFlag(options, "-i --inplace")) return { writes: files };
  return hasFlag(options, "-n --null-input") || /^(empty|length)$/.test(operands[0] ?? "")
    ? {}
    : { shows: defaultToStdin(files) };
}
