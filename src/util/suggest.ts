// Suggests what a user may have meant by a name that is not known.

const normalize = (word: string): string => word.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/**
 * "Did you mean ...?" if one of `valid` is close to `given`, else a list of the first `most` of them. A suggestion that
 * changes more than a third of the word may well be wrong, so it comes with the list.
 */
export function suggestName(given: string, valid: readonly string[], noun: string, most = 30): string {
  const word = normalize(given).slice(0, 64);
  const scored = valid.map((candidate) => {
    const other = normalize(candidate).slice(0, 64);
    const isPlural = word.replace(/y$/, "ies") === other;
    const isPart =
      isPlural || (Math.min(word.length, other.length) >= 4 && (word.includes(other) || other.includes(word)));
    return { candidate, isPart, cost: Math.min(countEdits(word, other), isPart ? 2 : Number.POSITIVE_INFINITY) };
  });
  const [best] = scored.sort((a, b) => a.cost - b.cost);
  if (!best) return `There are no ${noun}.`;
  const question = `Did you mean "${best.candidate}"?`;
  const list = `The ${noun} are: ${valid.slice(0, most).join(", ")}${valid.length > most ? ", ..." : "."}`;
  if (best.cost > Math.max(1, Math.ceil(word.length / 3))) return list;
  return best.isPart || best.cost <= Math.max(1, word.length / 3) ? question : `${question} ${list}`;
}

/** Whether `given` differs from `word` only by case, punctuation and at most one typing mistake. */
export function isTypoOf(given: string, word: string): boolean {
  return countEdits(normalize(given).slice(0, 64), normalize(word)) <= 1;
}

/** Counts the edits from `a` to `b`, where swapping two neighbours is one edit. */
function countEdits(a: string, b: string): number {
  const rows: number[][] = [];
  const cell = (i: number, j: number): number => (i < 0 ? j + 1 : j < 0 ? i + 1 : (rows[i]?.[j] ?? 0));
  for (let i = 0; i < a.length; i++) {
    const row: number[] = [];
    rows.push(row);
    for (let j = 0; j < b.length; j++) {
      const swap = i > 0 && j > 0 && a[i] === b[j - 1] && a[i - 1] === b[j] ? [cell(i - 2, j - 2) + 1] : [];
      row.push(Math.min(cell(i - 1, j) + 1, cell(i, j - 1) + 1, cell(i - 1, j - 1) + Number(a[i] !== b[j]), ...swap));
    }
  }
  return cell(a.length - 1, b.length - 1);
}
