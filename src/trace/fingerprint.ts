// How much of a document is in some output? Both are reduced to lower-case letters and digits, so that line numbers,
// quoting and wrapping do not matter, and the document's lines are then looked for in the output.

/** Shorter lines turn up by chance. */
const DISTINCTIVE = 12;
/** Longer lines are cut up, so that half a paragraph counts as half. */
const LONGEST = 80;
/** A Chinese, Japanese or Korean character says as much as about three letters, so it is counted three times. */
const SYLLABLE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;
const OPENINGS = 4096;
const ENOUGH_SHARE = 0.25;
const ENOUGH_LINES = 50;

export interface Fingerprint {
  /** Each distinct piece, and the line that it is from. */
  pieces: ReadonlyMap<string, number>;
  /** The document has no distinctive line, so only all of its lines in one output are a read. */
  short: boolean;
  /** The prompt or the workspace holds all of it too, so finding it does not prove that it was read. */
  ambiguous: boolean;
}

/** The look-behinds keep a long run of backslashes from taking quadratic time. */
export function reduce(source: string): string {
  const unescaped = source.includes("\\")
    ? source
        .replace(/(?<!\\)\\+u([0-9a-fA-F]{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
        .replace(/(?<!\\)\\+[nrt]/g, "")
    : source;
  const lower = unescaped.toLowerCase().replaceAll("ς", "σ");
  // ASCII is done by hand: a whole workspace passes through here, and a replacement for each gap is ten times as slow.
  const bytes = Buffer.from(lower);
  let kept = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if ((byte >= 0x61 && byte <= 0x7a) || (byte >= 0x30 && byte <= 0x39) || byte >= 0x80) bytes[kept++] = byte;
  }
  const reduced = bytes.toString("utf8", 0, kept);
  return reduced.length === kept ? reduced : reduced.replace(/[^\p{L}\p{N}]+/gu, "").replace(SYLLABLE, "$&$&$&");
}

/** With `everyLine`, lines too short to prove anything by themselves are kept too. */
export function fingerprint(document: string, everyLine = false): Fingerprint {
  const lines = document.split("\n").map(reduce);
  const short = lines.every((line) => line.length < DISTINCTIVE);
  const pieces = new Map<string, number>();
  lines.forEach((line, index) => {
    if (line.length < (short || everyLine ? 1 : DISTINCTIVE)) return;
    const parts = Math.ceil(line.length / LONGEST);
    const cut = (part: number): number => Math.round((part * line.length) / parts);
    for (let part = 0; part < parts; part++) pieces.set(line.slice(cut(part), cut(part + 1)), index);
  });
  return { pieces, short, ambiguous: false };
}

/** The fingerprint less the pieces that could have come from elsewhere; null if that leaves nothing. */
export function without(print: Fingerprint, elsewhere: (piece: string) => boolean): Fingerprint | null {
  const pieces = new Map([...print.pieces].filter(([piece]) => !elsewhere(piece)));
  if (pieces.size === 0) return null;
  return print.short ? print : { ...print, pieces };
}

/** Whether the whole document is so few words, such as `1.0` or `requests`, that any output may hold them by chance. */
export function isSlight({ pieces, short }: Fingerprint): boolean {
  return short && [...pieces.keys()].join("").length < 3 * DISTINCTIVE;
}

export interface Seen {
  share: number;
  /** A real share: a quarter, or 50 lines. */
  enough: boolean;
}

export function measure({ pieces, short }: Fingerprint, found: ReadonlySet<string>): Seen {
  let [seen, all, seenPieces] = [0, 0, 0];
  const [lines, longLines] = [new Set<number>(), new Set<number>()];
  for (const [piece, line] of pieces) {
    all += piece.length;
    if (!found.has(piece)) continue;
    seen += piece.length;
    seenPieces++;
    lines.add(line);
    if (piece.length >= DISTINCTIVE) longLines.add(line);
  }
  const share = all === 0 ? 0 : seen / all;
  if (short) return { share: share === 1 ? 1 : 0, enough: share === 1 };
  // One long line, such as a URL, can be a quarter of the letters of a document whose other lines are short.
  const isSpread = longLines.size > 1 || seenPieces >= ENOUGH_SHARE * pieces.size;
  return { share, enough: (share >= ENOUGH_SHARE && isSpread) || lines.size >= ENOUGH_LINES };
}

/** Looks for many pieces in one pass over a text. */
export class Finder {
  /** Each to itself: a slice of the text that was searched would keep all of that text in memory. */
  readonly #pieces: ReadonlyMap<string, string>;
  /** The lengths of the pieces that begin with some letters, longest first. Thousands of lines may begin alike. */
  readonly #lengths = new Map<string, number[]>();
  readonly #short: string[] = [];
  /** Which `openingAt` values some piece has. Most places in a text are ruled out by this alone. */
  readonly #openings = new Uint8Array(OPENINGS);

  constructor(prints: Iterable<Fingerprint>) {
    this.#pieces = new Map([...prints].flatMap((print) => [...print.pieces.keys()]).map((piece) => [piece, piece]));
    for (const piece of [...this.#pieces.keys()].sort((a, b) => b.length - a.length)) {
      if (piece.length < DISTINCTIVE) {
        this.#short.push(piece);
        continue;
      }
      this.#openings[openingAt(piece, 0)] = 1;
      const start = piece.slice(0, DISTINCTIVE);
      const lengths = this.#lengths.get(start) ?? [];
      if (lengths.at(-1) !== piece.length) this.#lengths.set(start, [...lengths, piece.length]);
    }
  }

  /**
   * Each stretch of `source` counts once, for the longest piece that fits: "rule 12" is no sight of "rule 1".
   * With `overlapping`, every piece that is anywhere in it counts.
   */
  find(source: string, overlapping = false): Set<string> {
    const reduced = reduce(source);
    const found = new Set(this.#short.filter((piece) => reduced.includes(piece)));
    for (let at = 0; at + DISTINCTIVE <= reduced.length; at++) {
      if (this.#openings[openingAt(reduced, at)] === 0) continue;
      for (const length of this.#lengths.get(reduced.slice(at, at + DISTINCTIVE)) ?? []) {
        const piece = this.#pieces.get(reduced.slice(at, at + length));
        if (piece === undefined) continue;
        found.add(piece);
        if (overlapping) continue;
        at += piece.length - 1;
        break;
      }
    }
    return found;
  }
}

/** A hash of a few of the letters that begin here. */
function openingAt(text: string, at: number): number {
  return (text.charCodeAt(at) * 961 + text.charCodeAt(at + 5) * 31 + text.charCodeAt(at + DISTINCTIVE - 1)) % OPENINGS;
}
