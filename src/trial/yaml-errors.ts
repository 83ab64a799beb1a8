import type { YAMLError } from "yaml";

const TABS = "YAML does not allow tabs for indenting. Use spaces.";
const NO_BREAK = "YAML does not take a no-break space, as copied from a web page, for a space. Type it again.";
/** How far around an error its cause is looked for. */
const REACH = 400;

/** A syntax error in plain words, at its cause: the library often blames the line before one that cannot be seen. */
export function explain(
  { code, message, pos: [start, end] }: YAMLError,
  source: string,
): { offset: number; message: string } {
  const from = Math.max(0, start - REACH);
  const line = from + source.slice(from, start).lastIndexOf("\n") + 1;
  const unseen = /^ *[\t\u00a0]|[:-]\u00a0/m.exec(source.slice(line, Math.min(end + 1, start + REACH)));
  if (unseen) return { offset: line + unseen.index, message: unseen[0].endsWith("\t") ? TABS : NO_BREAK };
  if (code === "TAB_AS_INDENT") return { offset: start, message: TABS };
  const cause =
    code === "BLOCK_AS_IMPLICIT_KEY"
      ? 'a value holds ": ", or a line is indented too far. Quote the value, or line the key up.'
      : `not valid YAML: ${message.replace(/\.$/, "")}. Check the quotes and the indenting here.`;
  return { offset: start, message: cause };
}
