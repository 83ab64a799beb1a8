// Assembles the HTML report. All its content is markup: script adds only filters, the theme switch and focus handling.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Summary } from "../../analysis/summary.ts";
import type { Results } from "../../results/read.ts";
import { getPackagePath } from "../../util/package.ts";
import { buildHeading } from "../sections/lead.ts";
import { renderBody } from "./body.tsx";
import { arrows, filters, panels, theme } from "./browser.ts";
import { Panel, type TimelineReader } from "./panel.tsx";
import { renderMarkup } from "./parts.tsx";
import { selectRuns } from "./selection.ts";

/** The bytes that all timelines share, and the most that one takes. */
const TIMELINES = { all: 12_000_000, one: 200_000 };

/** If `timelineOf` is null, each run is shown as one line. */
export function renderPage(results: Results, summary: Summary, timelineOf: TimelineReader | null): string {
  const style = ["base", "page", "ladder", "plots", "cases", "panel", "timeline"]
    .map((name) => readFileSync(getPackagePath(`assets/report/${name}.css`), "utf8"))
    .join("\n")
    .replaceAll("\r", "");
  // Each of these functions is self-contained, so its compiled text is all that a browser needs.
  const script = [theme, filters, panels, arrows]
    .map((part) => `(${part})();`)
    .join("\n")
    .replace(/\r|^\t+/gm, "");
  const hash = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${hash(style)}; script-src ${hash(script)}; img-src data:; base-uri 'none'; form-action 'none'`;

  const selection = selectRuns(results, summary, timelineOf !== null);
  const allowance = Math.min(TIMELINES.one, TIMELINES.all / selection.timelines);
  const title = `${summary.rehearsal ? "REHEARSAL · " : ""}${buildHeading(summary).title} · skilltrial`;
  const runs = selection.cells.map((cell) =>
    renderMarkup(<Panel cell={cell} rehearsal={summary.rehearsal} timelineOf={timelineOf} allowance={allowance} />),
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
${renderMarkup(<title>{title}</title>)}
<style>${style}</style>
</head>
<body>
${renderMarkup(renderBody(results, summary, selection))}
<div class="panels">
${runs.join("\n")}
</div>
<script>${script}</script>
</body>
</html>
`;
}
