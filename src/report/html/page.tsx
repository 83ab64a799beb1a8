// The HTML report: all of it is markup. Script adds only filters, the theme switch and focus handling.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { VNode } from "preact";
import { shipped } from "../../model/shipped.ts";
import { VERSION } from "../../model/version.ts";
import type { Results } from "../../results/read.ts";
import { sectionsOf } from "../sections/index.ts";
import { comparisons, gates, heading, ladder, REHEARSAL, TONES } from "../sections/lead.ts";
import { rates } from "../sections/rates.ts";
import type { Summary } from "../summary.ts";
import { arrows } from "./browser/arrows.ts";
import { filters } from "./browser/filters.ts";
import { panels } from "./browser/panels.ts";
import { theme } from "./browser/theme.ts";
import { ChecksPart } from "./checks.tsx";
import { CostPart } from "./cost.tsx";
import { CasesPart } from "./grid.tsx";
import { ComparisonsPart, RatesPart } from "./intervals.tsx";
import { GatesPart, LadderPart, Warnings } from "./lead.tsx";
import { Panel, type TimelineOf } from "./panel.tsx";
import { Badge, Folded, markup, Part, Table } from "./parts.tsx";
import { type Selection, select } from "./selection.ts";

/** The bytes that all timelines share, and the most that one takes. */
const TIMELINES = { all: 12_000_000, one: 200_000 };

/** With no `timelineOf`, each run is one line. */
export function renderPage(results: Results, summary: Summary, timelineOf: TimelineOf | null): string {
  const style = ["base", "page", "ladder", "plots", "cases", "panel", "timeline"]
    .map((name) => readFileSync(shipped(`assets/report/${name}.css`), "utf8"))
    .join("\n")
    .replaceAll("\r", "");
  // Each is whole in itself, so its compiled text is all that a browser needs.
  const script = [theme, filters, panels, arrows]
    .map((part) => `(${part})();`)
    .join("\n")
    .replaceAll("\r", "");
  const hash = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy = `default-src 'none'; style-src ${hash(style)}; script-src ${hash(script)}; img-src data:; base-uri 'none'; form-action 'none'`;

  const selection = select(results, summary, timelineOf !== null);
  const allowance = Math.min(TIMELINES.one, TIMELINES.all / selection.timelines);
  const title = `${summary.rehearsal ? "REHEARSAL · " : ""}${heading(summary).title} · skilltrial`;
  const runs = selection.cells.map((cell) =>
    markup(<Panel cell={cell} rehearsal={summary.rehearsal} timelineOf={timelineOf} allowance={allowance} />),
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
${markup(<title>{title}</title>)}
<style>${style}</style>
</head>
<body>
${markup(<Report results={results} summary={summary} selection={selection} />)}
<div class="panels">
${runs.join("\n")}
</div>
<script>${script}</script>
</body>
</html>
`;
}

const GATED = {
  passed: "All gates hold",
  failed: "A gate failed",
  inconclusive: "A gate is inconclusive",
  incomplete: "Incomplete",
};

function Report({ results, summary, selection }: { results: Results; summary: Summary; selection: Selection }): VNode {
  const { manifest, records } = results;
  const { title, scope } = heading(summary);
  const cases = new Map(manifest.trial.cases.map((one) => [one.id, one]));
  const state = summary.complete ? summary.gated : "incomplete";
  const drawn = [ladder, gates, comparisons, rates].flatMap((make) => make(summary)).map((one) => one.title);
  const { lead, details } = sectionsOf(summary);
  const parts = {
    ladder: LadderPart(summary),
    warnings: Warnings(summary),
    gates: GatesPart(summary),
    comparisons: ComparisonsPart(summary),
    rates: RatesPart(summary),
    others: lead
      .filter((one) => !drawn.includes(one.title))
      .map((one, index) => (
        <Part id={`table-${index + 1}`} title={one.title}>
          <Table section={one} />
        </Part>
      )),
    cost: CostPart(summary),
    cases: CasesPart({ selection, cases, runs: records.length }),
    checks: ChecksPart({ summary, trial: manifest.trial }),
    details: details.length > 0 && (
      <Part id="details" title="Details">
        {details.map((one) => (
          <Folded title={one.title}>
            <Table section={one} />
          </Folded>
        ))}
      </Part>
    ),
  };
  const linked = Object.entries(parts).filter(([name, part]) => part && name !== "warnings" && name !== "others");
  const day = manifest.batches.at(-1)?.started?.slice(0, 10);
  return (
    <>
      {summary.rehearsal && (
        <p class="rehearsal" role="note">
          <span>{REHEARSAL}</span>
        </p>
      )}
      <main>
        <header class="masthead">
          <p class="eyebrow">skilltrial report{day && ` · ${day}`}</p>
          <h1>{title}</h1>
          {state && (
            <p class={`state verdict ${TONES[state]}`}>
              <Badge tone={TONES[state]} />
              {GATED[state]}
            </p>
          )}
          <p class="scope">{scope}</p>
          <nav aria-label="Sections">
            {linked.map(([name]) => (
              <a href={`#${name}`}>{name}</a>
            ))}
            <button type="button" id="theme" hidden />
          </nav>
        </header>
        {Object.values(parts)}
        <footer>
          Written by skilltrial {VERSION}, seed {manifest.trial.seed}. Errors and unknowns are in no rate.
        </footer>
      </main>
    </>
  );
}
