// Shows the text of users and agents in the HTML report: it stays text, folds if it is long, and hides no character.
import { stripVTControlCharacters } from "node:util";
import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { escapeControls, plural } from "../../util/text.ts";

const CONTROL = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;
const RIGHT_TO_LEFT = /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** Preact escapes `<` in text and `"` in attributes, so this finds each tag and each line of text. */
const TAG_OR_LINE = /<[^">]*(?:"[^"]*"[^">]*)*>|[^<\n]+/g;

/** Preact escapes markup. Control characters are spelled out here, for all text on the page. */
export function renderMarkup(node: VNode): string {
  const html = renderToString(node);
  return html.search(CONTROL) < 0 ? html : html.replace(TAG_OR_LINE, spellControls);
}

/**
 * A line of Arabic or Hebrew keeps the direction marks that it needs. An override is always spelled out, and so is an
 * isolate or embedding that is left open, since it would reorder the text after it.
 */
function spellControls(piece: string): string {
  if (piece.search(CONTROL) < 0) return piece;
  if (piece.startsWith("<") || !RIGHT_TO_LEFT.test(piece)) return piece.replace(CONTROL, escapeControls);
  const kept = isBalanced(piece) ? /\p{Bidi_Control}/u : /[\u061c\u200e\u200f]/;
  return piece.replace(CONTROL, (char) => (kept.test(char) ? `&#${char.charCodeAt(0)};` : escapeControls(char)));
}

/** Whether a line has no override, and closes each isolate and embedding that it opens. */
function isBalanced(line: string): boolean {
  const awaited: string[] = [];
  for (const [char] of line.matchAll(/[\u202a-\u202e\u2066-\u2069]/g)) {
    if ("\u202a\u202b".includes(char)) awaited.push("\u202c");
    else if ("\u2066\u2067\u2068".includes(char)) awaited.push("\u2069");
    else if (awaited.pop() !== char) return false;
  }
  return awaited.length === 0;
}

/** Removes the colour and cursor codes from what a program printed. Each redrawing of a line gets a line of its own. */
export const stripCodes = (text: string): string => stripVTControlCharacters(text).replace(/\r\n?/g, "\n");

/** In code, a direction mark or a character with no width can change the meaning unseen, so each is spelled out. */
export function Code({ text }: { text: string }): VNode {
  const spell = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const parts = text.split(/([^\P{Cc}\n\t]|[\p{Bidi_Control}\u00ad\u200b\u2060\ufeff])/u);
  return <>{parts.map((part, index) => (index % 2 ? <bdi class="spelled">{spell(part)}</bdi> : part))}</>;
}

/** A line that a diff adds or removes. Tabs, unusual spaces and the spaces at its end are made visible. */
export function ChangedLine({ text }: { text: string }): VNode {
  const parts = text.split(/(\t|[^\P{Zs} ]|(?<! ) +(?=\r?$))/u);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? <span class={part === "\t" ? "tab" : "space"}>{part}</span> : <Code text={part} />,
      )}
    </>
  );
}

/** The text of about this many lines is shown whole. A folded one shows ten. */
const FOLD = { lines: 20, width: 120 };

export function isLong(text: string, most = FOLD.lines): boolean {
  return text.length > most * FOLD.width || text.split("\n", most + 1).length > most;
}

/** Folds the element that shows `text`, if that is long. CSS does the folding, so the text is in the page only once. */
export function Fold({ text, most, children }: { text: string; most?: number; children: ComponentChildren }): VNode {
  if (!isLong(text, most)) return <>{children}</>;
  const lines = text.split("\n").length;
  return (
    <div class="fold">
      {children}
      <details>
        <summary>
          <span>Show all {lines > FOLD.lines ? plural(lines, "line") : plural(text.length, "character")}</span>
          <span>Show less</span>
        </summary>
      </details>
    </div>
  );
}
