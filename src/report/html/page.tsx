// Assembles the HTML report. All its content is markup: script filters, keeps the address and compares runs.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Summary } from "../../analysis/summary.ts";
import type { Results } from "../../results/read.ts";
import { groupBy } from "../../util/lists.ts";
import { getPackagePath } from "../../util/package.ts";
import { buildHeading } from "../sections/lead.ts";
import { renderBody } from "./body.tsx";
import { arrows, filters, folds, theme } from "./browser.ts";
import { address, panels } from "./browser-address.ts";
import { sideBySide } from "./browser-compare.ts";
import { buildFilters } from "./filters.tsx";
import { fitTimelines, type TimelineReader } from "./fit.tsx";
import { ComparePanel, Panel } from "./panel.tsx";
import { selectRuns } from "./selection.ts";
import { renderMarkup } from "./text.tsx";

/** If `timelineOf` is null, each run is shown as one line. */
export function renderPage(results: Results, summary: Summary, timelineOf: TimelineReader | null): string {
  const style = ["base", "page", "ladder", "plots", "cases", "panel", "timeline", "compare"]
    .map((name) => readFileSync(getPackagePath(`assets/report/${name}.css`), "utf8"))
    .join("\n")
    .replaceAll("\r", "");
  // Each of these functions is self-contained, so its compiled text is all that a browser needs.
  const script = [theme, arrows, folds]
    .map((part) => `(${part})();`)
    .concat(`(${address})((${filters})(), (${panels})((${sideBySide})()));`)
    .join("\n")
    .replace(/\r|^\t+/gm, "");
  const hash = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${hash(style)}; script-src ${hash(script)}; img-src data:; base-uri 'none'; form-action 'none'`;

  const selection = selectRuns(results, summary, timelineOf !== null);
  const choices = buildFilters(selection.cells, results.manifest.trial, summary);
  const timelines = timelineOf ? fitTimelines(selection, timelineOf) : new Map<string, string>();
  const title = `${summary.rehearsal ? "REHEARSAL · " : ""}${buildHeading(summary).title} · skilltrial`;
  const runs = [...groupBy(selection.cells, (cell) => [cell.host, cell.case]).values()].flatMap((arms) =>
    arms.map((cell) =>
      renderMarkup(
        <Panel cell={cell} arms={arms} rehearsal={summary.rehearsal} timelines={timelines} filters={choices} />,
      ),
    ),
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
${renderMarkup(renderBody(results, summary, selection, choices))}
<div class="panels">
${runs.join("\n")}
${timelines.size > 1 ? renderMarkup(<ComparePanel rehearsal={summary.rehearsal} />) : ""}
</div>
<script>${script}</script>
</body>
</html>
`;
}
