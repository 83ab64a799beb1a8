// The HTML report's comparisons: each difference is drawn with its interval, above a folded table of p-values.
import type { VNode } from "preact";
import { formatEffect, formatRange, hasUsefulRange } from "../../analysis/format.ts";
import { formatPlanned } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import { groupBy } from "../../util/lists.ts";
import { buildComparisonsSection, getComparisonTone, MOST_ROWS, quoteComparisonTitle } from "../sections/lead.ts";
import { type Filters, nameScope, RunsLink } from "./filters.tsx";
import { Axis, buildDifferenceScale, Whisker } from "./intervals.tsx";
import { listOutcomesAgainst } from "./outcomes.ts";
import { Badge, Folded, keepPUnbroken, PagePart, Table } from "./parts.tsx";

type Shown = Summary["comparisons"][number];

export function ComparisonsPart(summary: Summary, filters: Filters): VNode | null {
  const [table] = buildComparisonsSection(summary);
  if (!table) return null;
  const scales = [...groupBy(summary.comparisons.slice(0, MOST_ROWS), ({ scale }) => scale).values()];
  return (
    <PagePart
      id="comparisons"
      title="Comparisons"
      about="Differences between arms, paired by case, with 95% intervals."
    >
      {scales.map((own) => (
        <Differences all={own} filters={filters} />
      ))}
      {summary.comparisons.length > MOST_ROWS && <p class="legend">The first {MOST_ROWS} are shown.</p>}
      <Folded title="Counts and p-values">
        <Table section={{ ...table, lines: [] }} />
      </Folded>
    </PagePart>
  );
}

function Differences({ all, filters }: { all: readonly [Shown, ...Shown[]]; filters: Filters }): VNode {
  const isRatio = all[0].scale === "ratio";
  const scale = buildDifferenceScale(
    all.flatMap((one) => [one.difference ?? 0, ...(one.interval ?? [])]),
    all[0].scale,
  );
  return (
    <figure class="differences">
      <div class="scale">
        <figcaption>{isRatio ? "Change in amount; less is better" : "Difference in points"}</figcaption>
        <Axis scale={scale} />
      </div>
      {all.map((one) => {
        const size = one.difference === null ? "not measured" : formatEffect(one.difference, one.scale);
        const tone = getComparisonTone(one);
        const kind = tone === "unsure" ? "hollow" : `solid ${tone}`;
        const [interval, range] = hasUsefulRange(one) ? [one.interval, formatRange(one)] : [null, ""];
        const label = `${size} ${range}`;
        return (
          <div class="difference">
            <div class="finding">
              <Badge tone={tone} />
              <div>
                <strong>{quoteComparisonTitle(one)}</strong>{" "}
                <small>
                  {one.measure}
                  {one.host ? ` on ${one.host}` : one.pool ? ", hosts pooled" : ""}
                </small>
                <p>
                  {keepPUnbroken(one.sentence)} {one.planned !== null && <small>({formatPlanned(one)})</small>}
                </p>
                {[...(one.doubt ? [one.doubt] : []), ...one.caveats].map((caveat) => (
                  <p class="caveat">{caveat}</p>
                ))}
                {one.verdict === "worse" && (
                  <RunsLink
                    filters={filters}
                    query={{ ...one, cases: nameScope(one), outcomes: listOutcomesAgainst(one) }}
                  />
                )}
              </div>
            </div>
            <Whisker scale={scale} value={one.difference} interval={interval} kind={kind} label={label} />
            <span class="value">
              <b>{size}</b> <small>{range}</small>
            </span>
          </div>
        );
      })}
    </figure>
  );
}
