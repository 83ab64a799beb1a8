// Finds the mock that answers a command. Words are matched by the same rules as in the `runs` check.
import { type MockResponse, type Mocks, NO_MOCKS } from "../model/mocks.ts";
import { commandMatches, listCommandSpellings, parseCommands } from "../shell/index.ts";
import { groupByValue } from "../util/lists.ts";
import { clip } from "../util/text.ts";
import { matchesValue } from "./values.ts";

/**
 * These programs do an agent's ordinary work in its workspace, so their commands that no mock names stay real. Any
 * other mocked program is taken for the client of a service, which a run cannot reach and the machine may not have.
 */
const LOCAL_PROGRAM =
  /^(git|npm|npx|pnpm|yarn|bunx?|deno|node|(python|pip)[\d.]*|uvx?|poetry|cargo|go|make|dotnet|mvn|gradle|java|ruby|bundle|gem|php|composer|swift|bash|sh|zsh)$/;

const PYTHON = ["python", "python3"];

export const isLocalProgram = (name: string): boolean => LOCAL_PROGRAM.test(name);

/** Splits a mock's key into its words. Returns null unless it is one command with no shell syntax but quotes. */
export function splitCommand(key: string): string[] | null {
  // The leading word keeps a wrapper, such as `npx`, from being taken off.
  const { commands, understood } = parseCommands(`: ${key}`);
  const [first, other] = commands;
  const hasSyntax = /[;&|<>`\n]|\$\(/.test(key.replace(/'[^']*'|"[^"]*"/g, ""));
  return understood && first && !other && !hasSyntax ? first.words.slice(1) : null;
}

/** A shell runs these itself, and never looks for them on PATH. */
const BUILT_IN = /^(cd|echo|eval|exec|exit|export|false|kill|printf|pwd|read|set|source|test|true|type|wait)$/;

/** Says what is wrong with a key that a user wrote, and how to mend it. Null if it is sound. */
export function findCommandFault(key: string): string | null {
  const [program = "", ...words] = splitCommand(key) ?? [];
  if (!/^\w[\w.+-]*$/.test(program))
    return `"${clip(key, 60)}" must be one command whose program is named without a path, such as "gh pr view".`;
  if (words.includes("*")) return `a command needs no *, since more words may always follow. Remove it, or use "when".`;
  return BUILT_IN.test(program) ? `"${program}" is built into the shell, so it cannot be mocked. Remove it.` : null;
}

export function isSameCommand(pattern: string[], words: string[]): boolean {
  return listCommandSpellings(pattern).some((one) =>
    commandMatches(one, words, { cwd: ".", listPathAliases: listEndings }),
  );
}

/** An agent often names a script in full, where a mock names it from the workspace or from the skill. */
function listEndings(path: string): string[] {
  return /^[/~]/.test(path) ? path.split("/").map((_, index, parts) => parts.slice(index).join("/")) : [];
}

/** Lists the programs that have mocks, each with its keys. Agents call Python by either of its names. */
export function listMockedPrograms({ commands }: Mocks = NO_MOCKS): [string, string[]][] {
  const pairs = Object.keys(commands).flatMap((key) => {
    const [program = ""] = splitCommand(key) ?? [];
    return (PYTHON.includes(program) ? PYTHON : [program]).map((name) => ({ name, key }));
  });
  return [...groupByValue(pairs, ({ name }) => name)].map(([name, own]) => [name, own.map(({ key }) => key)]);
}

/** Lists the mocks whose keys name this command, those with the most words first. A bare name covers `--help` too. */
export function listCommandMocks({ commands }: Mocks, words: string[]): [string, MockResponse[]][] {
  const countWords = (key: string): number => splitCommand(key)?.length ?? 0;
  return Object.entries(commands)
    .filter(([key]) => key === words[0] || isSameCommand(splitCommand(key) ?? [], words))
    .sort(([a], [b]) => countWords(b) - countWords(a));
}

export function meetsCommandWhen(key: string, { when }: MockResponse, words: string[]): boolean {
  if (typeof when === "string") return isSameCommand(splitCommand(`${key} ${when}`) ?? [], words);
  return when === undefined || matchesValue(when, words.slice(1).join(" "));
}
