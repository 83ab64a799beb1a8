// Finds prompts that give their skill away, by naming it or echoing its description, and prompts that are near copies.
import { cached, distinct } from "../util/lists.ts";
import { splitWords } from "../util/words.ts";

/** Starter prompts hold this until their author has written real ones. */
export const PLACEHOLDER = "REPLACE ME";

const STOP_WORDS = new Set(
  `a an and any are as at be by can do for from how i if in into is it its me my of on or our please so that the them
  this to use used user using we what when with you your`.split(/\s+/),
);
/** An echo is `run` words in a row, with `contentWords` that are no stop words, or a `share` of the prompt's words. */
const ECHO = { run: 5, contentWords: 3, share: 0.8 };
/** Near copies share `share` of their words, and differ in at most `differing`. `compared` limits the search. */
const NEAR = { share: 0.75, differing: 4, compared: 50 };
const namePatterns = new Map<string, RegExp | null>();

/** A name such as `pdf` may also be the user's word for the task, so it counts only where it is used as a name. */
export function namesSkill(prompt: string, name: string): boolean {
  return cached(namePatterns, name, () => buildNamePattern(name))?.test(prompt) ?? false;
}

function buildNamePattern(name: string): RegExp | null {
  const parts = name.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  if (parts.length === 0) return null;
  const [spoken, written] = [parts.join("[ ._-]"), parts.join("[._-]")];
  const ways = [
    `${spoken}["'’”*\`]* skill`,
    `skill:? (called |named )?["'‘“*\`]*${spoken}`,
    `(use|using|invoke|via) ${spoken}(?= to | for | on | and |[,.:;!?]|$)`,
    `\`${written}\``,
    `[/$]${written}`,
    ...(parts.length > 1 ? [written] : []),
  ];
  // The name must not be part of a path or of a longer name.
  return new RegExp(`(?<![\\p{L}\\p{N}_./-])(${ways.join("|")})(?![\\p{L}\\p{N}_/-]|\\.\\w)`, "iu");
}

const listContentWords = (words: string[]): string[] => distinct(words).filter((word) => !STOP_WORDS.has(word));

/** Whether a prompt has so many words in a row that another text has too, or all the words of a shorter text. */
export function repeatsWords(prompt: string, other: string, inARow: number): boolean {
  const [own, theirs] = [splitWords(prompt), splitWords(other)];
  const length = Math.min(inARow, theirs.length);
  const listWordRuns = (words: string[]): string[][] =>
    words.slice(length - 1).map((_, at) => words.slice(at, at + length));
  const runs = new Set(
    listWordRuns(theirs).flatMap((run) => (listContentWords(run).length >= ECHO.contentWords ? run.join(" ") : [])),
  );
  return listWordRuns(own).some((run) => runs.has(run.join(" ")));
}

/** Whether a prompt repeats a run of a description's words, or consists mostly of its words. */
export function echoesDescription(prompt: string, description: string): boolean {
  if (repeatsWords(prompt, description, ECHO.run)) return true;
  const [said, known] = [listContentWords(splitWords(prompt)), new Set(splitWords(description))];
  const borrowed = said.filter((word) => known.has(word)).length;
  return borrowed >= ECHO.run && borrowed >= ECHO.share * said.length;
}

/** Gives one text for prompts that differ only in capitals, spacing and final punctuation. */
export const normalizePrompt = (prompt: string): string =>
  prompt
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/(?<![ .!?。])[ .!?。]+$/, "")
    .trim();

/** Finds each item whose prompt differs from an earlier one's by only a few words. Returns `[earlier, item]` pairs. */
export function findNearCopies<T extends { prompt: string }>(items: readonly T[]): [T, T][] {
  const itemsByWord = new Map<string, { item: T; words: Set<string> }[]>();
  return items.flatMap((item): [T, T][] => {
    const words = new Set(splitWords(item.prompt));
    // A near copy must contain one of this prompt's rarest words, so not every pair has to be compared.
    const lists = [...words].map((word) => itemsByWord.get(word) ?? []).sort((a, b) => a.length - b.length);
    const candidates = lists.slice(0, NEAR.differing + 1).flatMap((list) => list.slice(-NEAR.compared));
    const twin = candidates.find((other) => isNear(words, other.words));
    const entry = { item, words };
    for (const word of words) {
      const list = itemsByWord.get(word);
      if (list) list.push(entry);
      else itemsByWord.set(word, [entry]);
    }
    return twin ? [[twin.item, item]] : [];
  });
}

function isNear(one: ReadonlySet<string>, other: ReadonlySet<string>): boolean {
  let lacking = 0;
  for (const word of one) if (!other.has(word) && ++lacking > NEAR.differing) return false;
  const [shared, all] = [one.size - lacking, other.size + lacking];
  return all - shared <= NEAR.differing && shared >= NEAR.share * all;
}
