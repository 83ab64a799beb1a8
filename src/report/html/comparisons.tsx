// The HTML report's comparisons: each difference is drawn with its interval, above a folded table of p-values.
import type { VNode } from "preact";
import type { Comparison } from "../../analysis/comparisons.ts";
import { effectText, rangeText } from "../../analysis/format.ts";
import { type Planned, plannedText } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import { groupBy } from "../../util/lists.ts";
import { comparisons, comparisonTitle, MOST_ROWS, TONES } from "../sections/lead.ts";
import { Axis, roundedUp, Whisker } from "./intervals.tsx";
import { Badge, Folded, Part, Table, unbroken } from "./parts.tsx";

export function ComparisonsPart(summary: Summary): VNode | null {
  const [table] = comparisons(summary);
  if (!table) return null;
  const scales = [...groupBy(summary.comparisons.slice(0, MOST_ROWS), ({ scale }) => scale).values()];
  return (
    <Part id="comparisons" title="Comparisons" about="Differences between arms, paired by case, with 95% intervals.">
      {scales.map((own) => (
        <Differences all={own} />
      ))}
      {summary.comparisons.length > MOST_ROWS && <p class="legend">The first {MOST_ROWS} are shown.</p>}
      <Folded title="Counts and p-values">
        <Table section={{ ...table, lines: [] }} />
      </Folded>
    </Part>
  );
}

function Differences({ all }: { all: readonly [Planned<Comparison>, ...Planned<Comparison>[]] }): VNode {
  const ends = all.flatMap((one) => [one.difference ?? 0, ...(one.interval ?? [])]).filter(Number.isFinite);
  const isRatio = all[0].scale === "ratio";
  const reach = Math.min(isRatio ? Number.POSITIVE_INFINITY : 1, roundedUp(Math.max(0.1, ...ends.map(Math.abs))));
  const ticks = [-1, -0.5, 0, 0.5, 1].map((share) => ({
    value: share * reach,
    label: effectText(share * reach, all[0].scale).replace(/ points?/, ""),
    isZero: share === 0,
  }));
  const scale = { low: -reach, high: reach, ticks };
  return (
    <figure class="differences">
      <div class="scale">
        <figcaption>{isRatio ? "Change in amount; less is better" : "Difference in points"}</figcaption>
        <Axis scale={scale} />
      </div>
      {all.map((one) => {
        const size = one.difference === null ? "not measured" : effectText(one.difference, one.scale);
        const kind = one.verdict === "inconclusive" ? "hollow" : `solid ${TONES[one.verdict]}`;
        const label = `${size} ${rangeText(one)}`;
        return (
          <div class="difference">
            <div class="finding">
              <Badge tone={TONES[one.verdict]} />
              <div>
                <strong>{comparisonTitle(one)}</strong>{" "}
                <small>
                  {one.measure}
                  {one.host ? ` on ${one.host}` : one.pool ? ", hosts pooled" : ""}
                </small>
                <p>
                  {unbroken(one.sentence)} {one.planned !== null && <small>({plannedText(one)})</small>}
                </p>
                {one.caveats.map((caveat) => (
                  <p class="caveat">{caveat}</p>
                ))}
              </div>
            </div>
            <Whisker scale={scale} value={one.difference} interval={one.interval} kind={kind} label={label} />
            <span class="value">
              <b>{size}</b> <small>{rangeText(one)}</small>
            </span>
          </div>
        );
      })}
    </figure>
  );
}
