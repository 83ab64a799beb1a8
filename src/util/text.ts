// Helpers for text: quoting, shortening and escaping it, and wording lists and numbers.

/** Quotes a text, if it needs it, so that `sh` reads it as one word. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Joins words into a command line from which `sh` reads the same words. */
export function shellJoin(words: readonly string[]): string {
  return words.map(shellQuote).join(" ");
}

export function plural(amount: number, noun: string): string {
  return `${withCommas(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Speaks of every one of some things: `the only run`, `both runs` or `all 3 runs`. */
export function everyOne(amount: number, noun: string): string {
  return amount === 1 ? `the only ${noun}` : amount === 2 ? `both ${noun}s` : `all ${plural(amount, noun)}`;
}

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Shortens a text to one line of at most `width` characters. */
export function clip(source: string, width: number): string {
  const line = source.replace(/\s+/g, " ").trim();
  return line.length > width ? `${line.slice(0, width - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

/** Keeps the end of a text, on one line of at most `width` characters. It cuts between words where it can. */
export function clipStart(source: string, width: number): string {
  const line = source.replace(/\s+/g, " ").trim();
  return line.length > width ? `…${line.slice(-width).replace(/^\S* |^.[\udc00-\udfff]?/, "")}` : line;
}

/** Shortens a text to about `room` characters. It keeps the start and the end, and says how much is gone between. */
export function clipMiddle(source: string, room: number): string {
  if (source.length <= room) return source;
  const kept = Math.max(2, room - 40);
  const head = source.slice(0, Math.ceil(kept * 0.6)).replace(/[\ud800-\udbff]$/, "");
  const tail = source.slice(-Math.ceil(kept * 0.4)).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n… ${plural(source.length - head.length - tail.length, "character")} left out …\n${tail}`;
}

/** Joins the first few items, and says how many more there are: `a, b and 3 more`. */
export function joinSome(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Spells out control and direction characters, so that a terminal shows them and does not obey them. */
export function escapeControls(source: string): string {
  return source.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, (char) =>
    char === "\t" ? " " : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Removes the code fence that a file may have kept when it was pasted from a chat. The lines keep their numbers. */
export function stripFence(source: string): string {
  const whole = source.trimEnd();
  const [opening, marks] = /^\s*(`{3,}|~{3,})[ \t]*(?:[\w-]+[ \t]*)?(?=\n)/.exec(whole) ?? [];
  if (!opening || !marks || !whole.endsWith(`\n${marks}`)) return source;
  return opening.replace(/[^\n]/g, "") + whole.slice(opening.length, -marks.length);
}

/** Groups the digits as in `12,345`, whatever the user's locale. */
export const withCommas = (amount: number): string => amount.toLocaleString("en-US");

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function escapeRegExp(source: string): string {
  return source.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

const TRUE = /^(true|t|yes|y|1([.,]0+)?|pass(ed)?)[.!]?$/i;
const FALSE = /^(false|f|no|n|0([.,]0+)?|fail(ed)?)[.!]?$/i;

/** Reads a yes or a no as it is written in a table, an eval file or a judge's reply. Returns null for anything else. */
export function parseBoolean(text: string): boolean | null {
  return TRUE.test(text.trim()) ? true : FALSE.test(text.trim()) ? false : null;
}

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Replaces XML's five named entities with their characters. */
export function unescapeXml(xml: string): string {
  return xml.replace(/&(lt|gt|amp|quot|apos);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}

/** No tokenizer is at hand for every model, so a text's tokens are taken to be a quarter of its bytes. */
export const estimateTokens = (bytes: number): number => Math.ceil(bytes / 4);

/** Whether the text has the name as a whole word, so that `pdf` is not found in `pdf-forms`. */
export function hasName(text: string, name: string): boolean {
  const isInWord = (character = ""): boolean => /[\w-]/.test(character);
  for (let at = text.indexOf(name); at >= 0 && name !== ""; at = text.indexOf(name, at + 1))
    if (!isInWord(text[at - 1]) && !isInWord(text[at + name.length])) return true;
  return false;
}
