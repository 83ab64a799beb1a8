// Formats the result of an ablation for the terminal.
import { formatEffect } from "../../analysis/format.ts";
import { formatTable, makeLinePainter, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, withCommas } from "../../util/text.ts";
import type { Ablated } from "./result.ts";
import {
  describeAnswer,
  describeSpend,
  describeTrimmed,
  formatPartInterval,
  formatVerdict,
  listPartNotes,
  REHEARSAL,
} from "./words.ts";

const COLOURS = { needed: "green", harmful: "red", "not-shown": undefined } as const;

/** Returns "" if the ablation was stopped before the parts were measured. */
export function renderAblated(ablated: Ablated, { colour = false }: { colour?: boolean } = {}): string {
  const { parts, rehearsal, unmeasured, warnings } = ablated;
  if (parts.length === 0) return "";
  const paint = makeLinePainter(colour);
  return formatParagraphs([
    rehearsal ? [paint(REHEARSAL, "yellow")] : [],
    [paint(describeAnswer(ablated), "bold")],
    unmeasured ? [paint(unmeasured)] : formatParts(ablated, paint),
    describeTrimmed(ablated, shortPath).map((line) => paint(line)),
    [...warnings.map((warning) => paint(`Warning: ${warning}`, "yellow")), paint(describeSpend(ablated), "dim")],
  ]);
}

function formatParts(ablated: Ablated, paint: Paint): string[] {
  const headings = ["part", "tokens (estimated)", "effect on passes", "95% interval", "verdict"];
  const rows = ablated.parts.map((part) => [
    paint(clip(part.name, 48)),
    withCommas(part.tokens),
    part.effect === null ? "-" : formatEffect(part.effect, "points"),
    formatPartInterval(part),
    paint(formatVerdict(part), COLOURS[part.verdict]),
  ]);
  return [
    ...formatTable([headings.map((heading) => paint(heading, "bold")), ...rows], [1, 2]),
    ...listPartNotes(ablated).map((note) => paint(note, "dim")),
  ];
}
