// Renders a summary as Markdown that fits in a comment on a pull request.
import type { Summary } from "../analysis/summary.ts";
import { escapeControls } from "../util/text.ts";
import { listAllHeadlines } from "./sections/headline.ts";
import { buildSections, describeErrors } from "./sections/index.ts";
import { buildHeading, REHEARSAL } from "./sections/lead.ts";
import { getCellText, type Section, type TableCell } from "./sections/section.ts";

/** GitHub refuses a comment of over 65,536 characters. */
const MOST_CHARACTERS = 60_000;
const MOST_WARNINGS = 40;

export function renderMarkdown(summary: Summary): string {
  const { title, scope, moment } = buildHeading(summary);
  const { lead, details } = buildSections(summary);
  const opening = [
    `## ${escapeMarkdown(title)}${summary.complete ? "" : " (incomplete)"}`,
    ...(summary.rehearsal ? [`> **${REHEARSAL}**`] : []),
    escapeMarkdown(`${scope}. ${moment ?? ""}`),
    ...listAllHeadlines(summary).map(({ sentence, detail = "" }) =>
      `**${escapeMarkdown(sentence)}** ${escapeMarkdown(detail)}`.trimEnd(),
    ),
  ];
  const all = [...describeErrors(summary), ...summary.notes];
  const rest = all.length > MOST_WARNINGS ? [`And ${all.length - MOST_WARNINGS} more: see \`skilltrial report\`.`] : [];
  const warnings = [...all.slice(0, MOST_WARNINGS), ...rest].map((line) => `> ${escapeMarkdown(line)}`);
  const folded = details.map(
    (one) => `<details><summary>${one.title}</summary>\n\n${renderSection(one)}\n\n</details>`,
  );
  let room = MOST_CHARACTERS - [...opening, ...warnings].join("\n\n").length;
  const keepIfFits = (block: string): string[] => {
    if (block.length > room) return ["A table is left out for its size. `skilltrial report --format html` has it."];
    room -= block.length;
    return [block];
  };
  const tables = lead.map((one) => `### ${escapeMarkdown(one.title)}\n\n${renderSection(one)}`).flatMap(keepIfFits);
  return `${[...opening, ...tables, ...warnings, ...folded.flatMap(keepIfFits)].join("\n\n")}\n`;
}

function renderSection({ headings, rows, right, lines, legend }: Section): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const names = headings ?? (rows[0] ?? []).map(() => "");
  const rule = names.map((_, column) => (right.includes(column) ? "---:" : "---"));
  return [
    [row(names.map(escapeMarkdown)), row(rule), ...rows.map((cells) => row(cells.map(escapeMarkdown)))].join("\n"),
    lines.map((line) => `- ${escapeMarkdown(line)}`).join("\n"),
    legend.length > 0 ? `<sub>${escapeMarkdown(legend.join(" "))}</sub>` : "",
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Escapes text so that it cannot become markup, a link, an image, a mention or a reference. */
export function escapeMarkdown(cell: TableCell): string {
  const parts = escapeControls(getCellText(cell).replace(/\s+/g, " ").trim()).split(OWN_COMMAND);
  return parts.map((part, index) => (index % 2 === 1 ? part : escapeLiteral(part))).join("");
}

/** Our own commands and settings in advice stay code spans. These characters mean nothing inside one. */
const OWN_COMMAND = /(?<= )(`skilltrial [a-z -]+`|`sandbox: \{ network: \[[\w .,:*"[\]-]+\] \}`)(?=[ .,;]|$)/;

function escapeLiteral(text: string): string {
  return text
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+-](?= )|(?<=^\d+)[.)](?= )/gu, "\\$&")
    .replace(/[&<>]/g, (char) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[char] ?? char)
    .replace(/@(?=[\p{L}\p{N}])|#(?=\d)|:(?=\/\/)|(?<=www)\./gu, "$&&#8203;");
}
