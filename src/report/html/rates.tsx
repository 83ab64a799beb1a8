// The HTML report's plots of each arm's rates, with their intervals.
import type { ComponentChildren, VNode } from "preact";
import { formatInterval, formatPercent, hasUsefulInterval } from "../../analysis/format.ts";
import type { Row } from "../../analysis/rows.ts";
import type { Summary } from "../../analysis/summary.ts";
import { groupBy } from "../../util/lists.ts";
import { MOST_ROWS } from "../sections/lead.ts";
import { buildRatesSection } from "../sections/rates.ts";
import { type Filters, RunsLink } from "./filters.tsx";
import { Axis, type Scale, Whisker } from "./intervals.tsx";
import { UNFINISHED } from "./outcomes.ts";
import { PagePart, Table } from "./parts.tsx";

const RATES: Scale = {
  low: 0,
  high: 1,
  ticks: [0, 0.25, 0.5, 0.75, 1].map((value, index) => ({ value, label: index % 2 ? "" : formatPercent(value) })),
};

const MEASURES = [
  ["pass", "Passed", "all checks held"],
  ["trigger", "Fired", "loaded in time, where it should be"],
  ["clean", "Clean", "left alone, where it should be"],
  ["loaded", "Loaded", "it reached the model"],
] as const;

export function RatesPart(summary: Summary, filters: Filters): VNode | null {
  const isMeasured = (measure: (typeof MEASURES)[number][0]): boolean =>
    summary.rows.some((row) => row[measure].runs > 0);
  const shown = MEASURES.filter(([measure]) => isMeasured(measure) && !(measure === "loaded" && isMeasured("trigger")));
  const [table] = buildRatesSection(summary);
  if (!table) return null;
  const hosts = [...groupBy(summary.rows.slice(0, MOST_ROWS), ({ host }) => host).values()];
  const link = (text: string, line: number, column: number): ComponentChildren => {
    const row = summary.rows[line];
    if (!row || row.errors + row.missing === 0 || table.headings?.[column] !== "other runs") return text;
    return (
      <RunsLink filters={filters} query={{ ...row, outcomes: UNFINISHED }}>
        {text}
      </RunsLink>
    );
  };
  const about =
    "Each dot is the mean of the cases' rates, and its line the 95% interval, if the cases are enough for one. A hollow dot is an arm without the skill.";
  return (
    <PagePart id="rates" title="Rates by arm" about={shown.length > 0 ? about : "No rate has been measured."}>
      <div class="multiples">
        {shown.map(([measure, title, meaning]) => (
          <figure class="rates">
            <figcaption>
              {title} <small>{meaning}</small>
            </figcaption>
            {hosts.map((rows) => (
              <>
                <h3>{rows[0].host}</h3>
                {rows.map((row) => (
                  <RateRow row={row} measure={measure} />
                ))}
              </>
            ))}
            <Axis scale={RATES} />
          </figure>
        ))}
      </div>
      {summary.rows.length > MOST_ROWS && <p class="legend">The first {MOST_ROWS} are drawn.</p>}
      <Table section={table} link={link} />
    </PagePart>
  );
}

function RateRow({ row, measure }: { row: Row; measure: (typeof MEASURES)[number][0] }): VNode {
  const { rate, cases } = row[measure];
  const interval = hasUsefulInterval(row[measure]) ? row[measure].interval : null;
  const value = rate === null ? "not measured" : formatPercent(rate);
  const range = interval ? formatInterval(row[measure]) + (cases === 1 ? ", 1 case" : "") : "";
  const label = `${row.arm} on ${row.host}, ${measure}: ${value} ${range}`;
  return (
    <>
      <span class="label">{row.arm}</span>
      <Whisker scale={RATES} value={rate} interval={interval} kind={row.has_skill ? "solid" : "hollow"} label={label} />
      <span class="value">
        {rate !== null && <b>{value}</b>} <small>{rate === null ? value : range}</small>
      </span>
    </>
  );
}
