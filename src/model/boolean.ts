// Reads a yes or a no as people write it in a table, an eval file or a judge's reply.
const TRUE = /^(true|t|yes|y|1([.,]0+)?|pass(ed)?)[.!]?$/i;
const FALSE = /^(false|f|no|n|0([.,]0+)?|fail(ed)?)[.!]?$/i;

/** Returns null if the text is neither. */
export function booleanIn(text: string): boolean | null {
  return TRUE.test(text.trim()) ? true : FALSE.test(text.trim()) ? false : null;
}
