// Assembles the HTML report. All its content is markup: script filters, keeps the address and compares runs.
import type { Summary } from "../../analysis/summary.ts";
import type { Results } from "../../results/read.ts";
import { groupBy } from "../../util/lists.ts";
import { buildHeading } from "../sections/lead.ts";
import { renderBody } from "./body.tsx";
import { arrows, filters, folds } from "./browser.ts";
import { address, panels } from "./browser-address.ts";
import { sideBySide } from "./browser-compare.ts";
import { renderDocument } from "./document.tsx";
import { buildFilters } from "./filters.tsx";
import { fitTimelines, type TimelineReader } from "./fit.tsx";
import { ComparePanel, Panel } from "./panel.tsx";
import { selectRuns } from "./selection.ts";
import { renderMarkup } from "./text.tsx";

/** If `timelineOf` is null, each run is shown as one line. */
export function renderPage(results: Results, summary: Summary, timelineOf: TimelineReader | null): string {
  const selection = selectRuns(results, summary, timelineOf !== null);
  const choices = buildFilters(selection.cells, results.manifest.trial, summary);
  const timelines = timelineOf ? fitTimelines(selection, timelineOf) : new Map<string, string>();
  const runs = [...groupBy(selection.cells, (cell) => [cell.host, cell.case]).values()].flatMap((arms) =>
    arms.map((cell) =>
      renderMarkup(
        <Panel cell={cell} arms={arms} rehearsal={summary.rehearsal} timelines={timelines} filters={choices} />,
      ),
    ),
  );
  return renderDocument({
    title: buildHeading(summary).title,
    rehearsal: summary.rehearsal,
    styles: ["cases", "panel", "timeline", "compare"],
    // Each of these functions is self-contained, so its compiled text is all that a browser needs.
    scripts: [`(${arrows})();`, `(${folds})();`, `(${address})((${filters})(), (${panels})((${sideBySide})()));`],
    body: `${renderMarkup(renderBody(results, summary, selection, choices))}
<div class="panels">
${runs.join("\n")}
${timelines.size > 1 ? renderMarkup(<ComparePanel rehearsal={summary.rehearsal} />) : ""}
</div>`,
  });
}
