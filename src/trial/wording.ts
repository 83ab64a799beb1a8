// What a prompt's words give away, and which prompts say the same.

/** Starter prompts hold this until their author has written real ones. */
export const PLACEHOLDER = "REPLACE ME";

const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;
/** The segmenter is slow on long texts. */
const SEGMENTED = 4000;
const FILLERS = new Set(
  `a an and any are as at be by can do for from how i if in into is it its me my of on or our please so that the them
  this to use used user using we what when with you your`.split(/\s+/),
);
const ECHO = { run: 5, telling: 3, share: 0.8 };
const NEAR = { share: 0.75, differing: 4, compared: 50 };

function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKC").toLowerCase();
  const wordsIn = (part: string): string[] => part.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  if (!UNSPACED.test(plain)) return wordsIn(plain);
  const segments = new Intl.Segmenter("und", { granularity: "word" }).segment(plain.slice(0, SEGMENTED));
  return wordsIn([...[...segments].map(({ segment }) => segment), plain.slice(SEGMENTED)].join(" "));
}

/** A name such as `pdf` or "release notes" is also what users call the task, so it counts only where it is used as a name. */
export function namesSkill(prompt: string, name: string): boolean {
  if (!namings.has(name)) namings.set(name, namingOf(name));
  return namings.get(name)?.test(prompt) ?? false;
}

const namings = new Map<string, RegExp | null>();

function namingOf(name: string): RegExp | null {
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
  // Not as a part of a path, or of a longer name.
  return new RegExp(`(?<![\\p{L}\\p{N}_./-])(${ways.join("|")})(?![\\p{L}\\p{N}_/-]|\\.\\w)`, "iu");
}

/** Whether a prompt repeats a stretch of a description, or is made of little but its words. */
export function echoes(prompt: string, description: string): boolean {
  const [own, theirs] = [wordsOf(prompt), wordsOf(description)];
  const telling = (words: string[]): string[] => [...new Set(words)].filter((word) => !FILLERS.has(word));
  const length = Math.min(ECHO.run, theirs.length);
  const runsOf = (words: string[]): string[][] => words.slice(length - 1).map((_, at) => words.slice(at, at + length));
  const runs = new Set(runsOf(theirs).flatMap((run) => (telling(run).length >= ECHO.telling ? run.join(" ") : [])));
  if (runsOf(own).some((run) => runs.has(run.join(" ")))) return true;
  const [said, known] = [telling(own), new Set(theirs)];
  const borrowed = said.filter((word) => known.has(word)).length;
  return borrowed >= ECHO.run && borrowed >= ECHO.share * said.length;
}

/** The same for prompts that differ only in capitals, spacing and how they end. */
export const gistOf = (prompt: string): string =>
  prompt
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/(?<![ .!?。])[ .!?。]+$/, "")
    .trim();

/** Each item whose prompt is all but a few words of an earlier one's, as `[earlier, item]`. */
export function nearPairs<T extends { prompt: string }>(items: readonly T[]): [T, T][] {
  const holders = new Map<string, { item: T; words: Set<string> }[]>();
  return items.flatMap((item): [T, T][] => {
    const words = new Set(wordsOf(item.prompt));
    // A near twin must hold one of its rarest words, which spares comparing every pair.
    const lists = [...words].map((word) => holders.get(word) ?? []).sort((a, b) => a.length - b.length);
    const candidates = lists.slice(0, NEAR.differing + 1).flatMap((list) => list.slice(-NEAR.compared));
    const twin = candidates.find((other) => isNear(words, other.words));
    const entry = { item, words };
    for (const word of words) {
      const list = holders.get(word);
      if (list) list.push(entry);
      else holders.set(word, [entry]);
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
