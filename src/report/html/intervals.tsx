// Interval plots. Each row is an SVG of its own, laid out in percentages, so that text keeps its size at any width.

import type { VNode } from "preact";
import { groupBy } from "../../model/lists.ts";
import type { Interval } from "../../stats/rate.ts";
import type { Comparison } from "../comparisons.ts";
import { effectText, intervalText, percent, rangeText } from "../figures.ts";
import { type Planned, plannedText } from "../registration.ts";
import type { Row } from "../rows.ts";
import { comparisons, comparisonTitle, TONES } from "../sections/lead.ts";
import { rates } from "../sections/rates.ts";
import type { Summary } from "../summary.ts";
import { Badge, Folded, Part, Table, unbroken } from "./parts.tsx";

interface Scale {
  low: number;
  high: number;
  ticks: { value: number; label: string; isZero?: boolean }[];
}

export const position = (share: number): string => `${(Math.min(1, Math.max(0, share)) * 100).toFixed(2)}%`;

const at = ({ low, high }: Scale, value: number): string => position((value - low) / (high - low));

/** A round number, with a round half, that is no less than `value`. */
export function roundedUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value - 1e-12) ?? 10) * power;
}

function Axis({ scale }: { scale: Scale }): VNode {
  return (
    <svg class="axis" width="100%" height="20" aria-hidden="true">
      {scale.ticks.map(({ value, label }) => (
        <text x={at(scale, value)} y="14" text-anchor="middle">
          {label}
        </text>
      ))}
    </svg>
  );
}

function Whisker(props: {
  scale: Scale;
  value: number | null;
  interval: Interval | null;
  kind: string;
  label: string;
}): VNode {
  const { scale, value, interval } = props;
  return (
    <svg class={`whisker ${props.kind}`} width="100%" height="32" role="img" aria-label={props.label}>
      {scale.ticks.map((tick) => (
        <line class={tick.isZero ? "zero" : "rule"} x1={at(scale, tick.value)} x2={at(scale, tick.value)} y2="100%" />
      ))}
      {interval && <line class="span" x1={at(scale, interval[0])} x2={at(scale, interval[1])} y1="50%" y2="50%" />}
      {value !== null && <circle cx={at(scale, value)} cy="50%" r="4.5" />}
    </svg>
  );
}

const RATES: Scale = {
  low: 0,
  high: 1,
  ticks: [0, 0.25, 0.5, 0.75, 1].map((value, index) => ({ value, label: index % 2 ? "" : percent(value) })),
};

const MEASURES = [
  ["pass", "Passed", "all checks held"],
  ["trigger", "Fired", "loaded in time, where it should be"],
  ["clean", "Clean", "left alone, where it should be"],
  ["loaded", "Loaded", "it reached the model"],
] as const;

const MOST_ROWS = 60;

export function RatesPart(summary: Summary): VNode | null {
  const isMeasured = (measure: (typeof MEASURES)[number][0]): boolean =>
    summary.rows.some((row) => row[measure].runs > 0);
  const shown = MEASURES.filter(([measure]) => isMeasured(measure) && !(measure === "loaded" && isMeasured("trigger")));
  const [table] = rates(summary);
  if (!table) return null;
  const hosts = [...groupBy(summary.rows.slice(0, MOST_ROWS), ({ host }) => host).values()];
  const about =
    "Each dot is the mean of the cases' rates, and its line the 95% interval. A hollow dot is an arm without the skill.";
  return (
    <Part id="rates" title="Rates by arm" about={shown.length > 0 ? about : "No rate has been measured."}>
      <div class="multiples">
        {shown.map(([measure, title, meaning]) => (
          <figure class="rates">
            <figcaption>
              {title} <small>{meaning}</small>
            </figcaption>
            {hosts.map((rows) => (
              <>
                <h4>{rows[0].host}</h4>
                {rows.map((row) => (
                  <RateRow row={row} measure={measure} />
                ))}
              </>
            ))}
            <Axis scale={RATES} />
          </figure>
        ))}
      </div>
      <Table section={table} />
    </Part>
  );
}

function RateRow({ row, measure }: { row: Row; measure: (typeof MEASURES)[number][0] }): VNode {
  const { rate, interval, cases } = row[measure];
  const value = rate === null ? "not measured" : percent(rate);
  const range = intervalText(row[measure]) + (cases === 1 ? " *" : "");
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
  const ends = all
    .flatMap(({ difference, interval }) => [difference ?? 0, ...(interval ?? [])])
    .filter(Number.isFinite);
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
            <Whisker
              scale={scale}
              value={one.difference}
              interval={one.interval}
              kind={kind}
              label={`${size} ${rangeText(one)}`}
            />
            <span class="value">
              <b>{size}</b> <small>{rangeText(one)}</small>
            </span>
          </div>
        );
      })}
    </figure>
  );
}
