// Measures how much of a document is in some output. Both are reduced to lower-case letters and digits, so that line
// numbers, quoting and wrapping do not matter. The document's lines are then looked for in the output.

/** A line needs this many letters to count, because shorter ones turn up by chance. */
const SHORTEST_LINE = 12;
/** Longer lines are cut into pieces, so that half a paragraph counts as half. */
const LONGEST_PIECE = 80;
/** A Chinese, Japanese or Korean character says as much as about three letters, so it is counted three times. */
const SYLLABLE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;
const OPENING_HASHES = 4096;
const ENOUGH_SHARE = 0.25;
const ENOUGH_LINES = 50;

export interface Fingerprint {
  /** Each distinct piece of the document (a line, or part of a long one), with the number of its line. */
  pieces: ReadonlyMap<string, number>;
  /** Whether every line is too short to count. The document is then read only if one output holds all its lines. */
  short: boolean;
  /** Whether the run's other texts hold all of the document too, so that finding it does not prove a read. */
  ambiguous: boolean;
}

/** Keeps only letters and digits, in lower case. The look-behinds keep many backslashes from taking quadratic time. */
export function reduceToLetters(source: string): string {
  const unescaped = source.includes("\\")
    ? source
        .replace(/(?<!\\)\\+u([0-9a-fA-F]{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
        .replace(/(?<!\\)\\+[nrt]/g, "")
    : source;
  const lower = unescaped.toLowerCase().replaceAll("ς", "σ");
  // ASCII is filtered by hand: a whole workspace passes through here, and a regular expression is ten times as slow.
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
export function fingerprintText(document: string, everyLine = false): Fingerprint {
  const lines = document.split("\n").map(reduceToLetters);
  const short = lines.every((line) => line.length < SHORTEST_LINE);
  const pieces = new Map<string, number>();
  lines.forEach((line, index) => {
    if (line.length < (short || everyLine ? 1 : SHORTEST_LINE)) return;
    const parts = Math.ceil(line.length / LONGEST_PIECE);
    const cut = (part: number): number => Math.round((part * line.length) / parts);
    for (let part = 0; part < parts; part++) pieces.set(line.slice(cut(part), cut(part + 1)), index);
  });
  return { pieces, short, ambiguous: false };
}

/** Removes the pieces that could have come from elsewhere. Returns null if none is left. */
export function removePieces(fingerprint: Fingerprint, elsewhere: (piece: string) => boolean): Fingerprint | null {
  const pieces = new Map([...fingerprint.pieces].filter(([piece]) => !elsewhere(piece)));
  if (pieces.size === 0) return null;
  return fingerprint.short ? fingerprint : { ...fingerprint, pieces };
}

/** Whether the document is so short, such as `1.0` or `requests`, that any output may hold it by chance. */
export function isTooShortToProve({ pieces, short }: Fingerprint): boolean {
  return short && [...pieces.keys()].join("").length < 3 * SHORTEST_LINE;
}

export interface Coverage {
  share: number;
  /** Whether enough was seen to count as a read: a quarter of the document, or 50 lines. */
  enough: boolean;
}

export function measureCoverage({ pieces, short }: Fingerprint, found: ReadonlySet<string>): Coverage {
  let [seen, all, seenPieces] = [0, 0, 0];
  const [lines, longLines] = [new Set<number>(), new Set<number>()];
  for (const [piece, line] of pieces) {
    all += piece.length;
    if (!found.has(piece)) continue;
    seen += piece.length;
    seenPieces++;
    lines.add(line);
    if (piece.length >= SHORTEST_LINE) longLines.add(line);
  }
  const share = all === 0 ? 0 : seen / all;
  if (short) return { share: share === 1 ? 1 : 0, enough: share === 1 };
  // One long line, such as a URL, can be a quarter of the letters of a document whose other lines are short.
  const isSpread = longLines.size > 1 || seenPieces >= ENOUGH_SHARE * pieces.size;
  return { share, enough: (share >= ENOUGH_SHARE && isSpread) || lines.size >= ENOUGH_LINES };
}

/** Looks for many pieces in one pass over a text. */
export class PieceFinder {
  /** Maps each piece to itself. Returning a slice of the searched text would keep all of that text in memory. */
  readonly #pieces: ReadonlyMap<string, string>;
  /** The pieces' lengths, longest first, by their first letters. Thousands of lines may begin alike. */
  readonly #lengths = new Map<string, number[]>();
  readonly #short: string[] = [];
  /** Marks the `hashOpening` value of every piece. This alone rules out most positions in a text. */
  readonly #openings = new Uint8Array(OPENING_HASHES);

  constructor(fingerprints: Iterable<Fingerprint>) {
    this.#pieces = new Map(
      [...fingerprints].flatMap((fingerprint) => [...fingerprint.pieces.keys()]).map((piece) => [piece, piece]),
    );
    for (const piece of [...this.#pieces.keys()].sort((a, b) => b.length - a.length)) {
      if (piece.length < SHORTEST_LINE) {
        this.#short.push(piece);
        continue;
      }
      this.#openings[hashOpening(piece, 0)] = 1;
      const start = piece.slice(0, SHORTEST_LINE);
      const lengths = this.#lengths.get(start) ?? [];
      if (lengths.at(-1) !== piece.length) this.#lengths.set(start, [...lengths, piece.length]);
    }
  }

  /**
   * Finds the pieces that are in `source`. Each stretch of it counts once, for the longest piece that fits, so "rule
   * 12" does not count as "rule 1". With `overlapping`, every piece that is anywhere in it counts.
   */
  find(source: string, overlapping = false): Set<string> {
    const reduced = reduceToLetters(source);
    const found = new Set(this.#short.filter((piece) => reduced.includes(piece)));
    for (let at = 0; at + SHORTEST_LINE <= reduced.length; at++) {
      if (this.#openings[hashOpening(reduced, at)] === 0) continue;
      for (const length of this.#lengths.get(reduced.slice(at, at + SHORTEST_LINE)) ?? []) {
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

/** Hashes three of the letters that begin at `at`. */
function hashOpening(text: string, at: number): number {
  return (
    (text.charCodeAt(at) * 961 + text.charCodeAt(at + 5) * 31 + text.charCodeAt(at + SHORTEST_LINE - 1)) %
    OPENING_HASHES
  );
}
