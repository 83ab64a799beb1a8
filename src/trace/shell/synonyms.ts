// Other spellings of the commands that checks name most.
import { baseName } from "./paths.ts";

/** By a command's first words. Each group holds the same thing, spelled in several ways. */
const SYNONYMS: [starts: RegExp, groups: string[]][] = [
  [/^(npm|pnpm)( |$)/, ["test|t|run test|run-script test", "start|run start", "install|i"]],
  [/^yarn( |$)/, ["test|run test", "start|run start"]],
  [/^(pnpm|yarn)( |$)/, ["build|run build", "lint|run lint"]],
];
const FLAGS: [starts: RegExp, groups: string[]][] = [
  [/^git (push|add|checkout|clean)( |$)/, ["-f|--force"]],
  [/^git commit( |$)/, ["-n|--no-verify", "-a|--all"]],
  [/^git add( |$)/, ["-A|--all"]],
  [/^rm( |$)/, ["-r|-R|--recursive", "-f|--force"]],
];

function groupsFor(table: typeof SYNONYMS, [program = "", ...args]: readonly string[]): string[][] {
  const text = [baseName(program), ...args].join(" ");
  return table.flatMap(([starts, groups]) => (starts.test(text) ? groups.map((group) => group.split("|")) : []));
}

/** The pattern itself, and the same with its subcommand spelled in each other way. */
export function spellingsOf(pattern: string[]): string[][] {
  const [program = "", ...args] = pattern;
  const others = groupsFor(SYNONYMS, pattern).flatMap((group) => {
    const spellings = group.map((one) => one.split(" "));
    const own = spellings.find((words) => words.every((word, at) => args[at] === word));
    return own ? spellings.map((words) => [program, ...words, ...args.slice(own.length)]) : [];
  });
  return others.length > 0 ? others : [pattern];
}

/** The flags that mean what `flag` means in this pattern, itself among them. */
export function flagsLike(flag: string, pattern: readonly string[]): string[] {
  return groupsFor(FLAGS, pattern).find((group) => group.includes(flag)) ?? [flag];
}
