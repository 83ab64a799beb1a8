// Formats the Markdown of the generated pages.

export const code = (text) => `\`${text}\``;

/** Links to a heading on the same page. */
export const linkToHeading = (label, heading) => `[${label}](#${heading.toLowerCase().replaceAll(" ", "-")})`;

/** Escapes what Markdown would take for markup, but leaves code spans as they are. */
export const escapeText = (text) =>
  text.replace(/`[^`]*`|[<*$]/g, (found) => (found.length > 1 ? found : `\\${found}`));

/** Turns a help text, which may begin in lower case and lack a full stop, into a sentence. */
export function toSentence(text) {
  // A value that opens the text, as in "own: use ..." or "redis://", keeps its spelling.
  const capitalized = text.replace(/^[a-z](?![a-z]*:)/, (letter) => letter.toUpperCase());
  return escapeText(/[^.?]$/.test(text) ? `${capitalized}.` : capitalized);
}

export function formatTable(header, rows) {
  const formatRow = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(formatRow).join("\n");
}
