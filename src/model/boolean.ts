const TRUE = /^(true|t|yes|y|1([.,]0+)?|pass(ed)?|wahr|vrai|verdadero|ja|oui|s[ií]|[✓✔✅])$/u;
const FALSE = /^(false|f|no|n|0([.,]0+)?|fail(ed)?|falsch|faux|falso|nein|non|[✗✘❌])$/u;

/** Null if it is neither. A spreadsheet writes TRUE and FALSE in its own language. */
export function booleanIn(cell: string): boolean | null {
  const word = cell
    .trim()
    .toLowerCase()
    .replace(/([.!]|\ufe0f)$/u, "");
  return TRUE.test(word) ? true : FALSE.test(word) ? false : null;
}
