// The HTML report's scatter plot of each arm's cost against its pass rate.
import type { VNode } from "preact";
import {
  formatCompact,
  formatDollars,
  formatInterval,
  formatPercent,
  hasUsefulInterval,
} from "../../analysis/format.ts";
import type { Row } from "../../analysis/rows.ts";
import type { Summary } from "../../analysis/summary.ts";
import { groupBy } from "../../util/lists.ts";
import { formatPosition, roundUp } from "./intervals.tsx";
import { PagePart } from "./parts.tsx";

interface Point {
  row: Row;
  rate: number;
  amount: number;
}

/** Horizontal values are shares of the width, vertical ones pixels. Names stand to the right, clear of the points. */
const PLOT = { left: 0.1, right: 0.66, names: 0.72, top: 16, height: 190, name: 36, line: 15, foot: 44 };
/** A name is wrapped to the 14 characters that fit on a phone, after a hyphen or a space where it has one. */
const NAME_LINE = /.{1,14}$|.{1,13}[-_ ./]|.{1,14}/gsu;
const MOST_ARMS = 12;

export function CostPart({ rows, rehearsal }: Summary): VNode | null {
  const passing = rows.filter(({ pass }) => pass.rate !== null);
  if (passing.length === 0) return null;
  const hosts = [...groupBy(passing, ({ host }) => host).values()];
  const about = `Means over whole runs. Up and to the left is better. ${rehearsal ? "Tokens are the stand-in's made-up counts." : ""}`;
  return (
    <PagePart id="cost" title="Cost against pass rate" about={about}>
      <div class="multiples">
        {hosts.map((own) => (
          <Scatter rows={own} peers={hosts.filter((other) => isPriced(other) === isPriced(own)).flat()} />
        ))}
      </div>
    </PagePart>
  );
}

function sumTokens({ efficiency: { fresh_tokens, cached_tokens, output_tokens } }: Row): number | null {
  return fresh_tokens === null ? null : fresh_tokens + (cached_tokens ?? 0) + (output_tokens ?? 0);
}

function isPriced(rows: readonly Row[]): boolean {
  return rows.some(({ efficiency }) => efficiency.usd) && rows.every((row) => row.efficiency.usd || !sumTokens(row));
}

/** `peers` are the rows of all plots that have the same unit, which share one axis. */
function Scatter({ rows, peers }: { rows: readonly [Row, ...Row[]]; peers: readonly Row[] }): VNode {
  const [readAmount, format, unit] = isPriced(rows)
    ? [(row: Row) => row.efficiency.usd, formatDollars, "cost of a run"]
    : [sumTokens, formatCompact, "tokens a run"];
  const points = rows
    .flatMap((row): Point[] => {
      const amount = readAmount(row);
      return amount === null ? [] : [{ row, amount, rate: row.pass.rate ?? 0 }];
    })
    .slice(0, MOST_ARMS)
    .sort((a, b) => b.rate - a.rate);
  const absent = rows.filter((row) => !points.some((point) => point.row === row)).map(({ arm }) => arm);
  const most = roundUp(Math.max(...peers.map((row) => readAmount(row) ?? 0), 1e-4) * 1.05);
  const wrapped = points.map(({ row }) => row.arm.match(NAME_LINE) ?? []);
  const spacing = PLOT.name + PLOT.line * (Math.max(1, ...wrapped.map((lines) => lines.length)) - 1);
  const height = Math.max(PLOT.height, points.length * spacing);
  const x = (amount: number): string => formatPosition(PLOT.left + ((PLOT.right - PLOT.left) * amount) / most);
  const y = (rate: number): number => Math.round(PLOT.top + (1 - rate) * height);
  const heights = points.map(({ rate }) => y(rate));
  const names = spreadLabels(heights, y(0) + PLOT.name - spacing, spacing);
  const spoken = points.map(({ row, rate, amount }) => {
    const range = hasUsefulInterval(row.pass) ? ` (${formatInterval(row.pass)})` : "";
    return `${row.arm}: ${formatPercent(rate)}${range}, ${format(amount)}`;
  });
  const label = `Pass rate and ${unit}. ${spoken.join("; ")}`;
  return (
    <figure class="scatter">
      <figcaption>{rows[0].host}</figcaption>
      {points.length > 0 && (
        <svg width="100%" height={y(0) + PLOT.foot} role="img" aria-label={label}>
          {[0, 0.25, 0.5, 0.75, 1].map((rate) => (
            <line class={rate === 0 ? "zero" : "rule"} x1={x(0)} x2={x(most)} y1={y(rate)} y2={y(rate)} />
          ))}
          {[0, 0.5, 1].map((share) => (
            <>
              <text x={x(0)} dx="-8" y={y(share) + 4} text-anchor="end">
                {formatPercent(share)}
              </text>
              <text x={x(share * most)} y={y(0) + 18} text-anchor="middle">
                {share === 0 ? "0" : format(share * most)}
              </text>
            </>
          ))}
          <text x={x(most / 2)} y={y(0) + 36} text-anchor="middle">
            {unit}
          </text>
          {points.map(({ row, rate, amount }, index) => {
            const [low, high] = (hasUsefulInterval(row.pass) && row.pass.interval) || [rate, rate];
            const [left, top] = [formatPosition(PLOT.names), names[index] ?? 0];
            const lines = wrapped[index] ?? [];
            return (
              <g class={row.has_skill ? "solid" : "hollow"}>
                <line class="leader" x1={x(amount)} y1={y(rate)} x2={formatPosition(PLOT.names - 0.012)} y2={top - 4} />
                <line class="span" x1={x(amount)} x2={x(amount)} y1={y(low)} y2={y(high)} />
                <circle cx={x(amount)} cy={y(rate)} r="4.5" />
                <text class="name" x={left} y={top}>
                  {lines.map((line, place) => (
                    <tspan x={left} dy={place > 0 ? PLOT.line : 0}>
                      {line}
                    </tspan>
                  ))}
                </text>
                <text x={left} y={top + PLOT.line * lines.length}>
                  {formatPercent(rate)} · {format(amount)}
                </text>
              </g>
            );
          })}
        </svg>
      )}
      {absent.length > 0 && (
        <p class="legend">
          Not drawn, since usage is unknown or past the first {MOST_ARMS} arms: {absent.join(", ")}.
        </p>
      )}
    </figure>
  );
}

/** Moves ascending y positions apart until each name has room, and keeps them above `floor`. */
function spreadLabels(heights: readonly number[], floor: number, spacing: number): number[] {
  let previous = Number.NEGATIVE_INFINITY;
  return heights.map((height, index) => {
    previous = Math.min(Math.max(height, previous + spacing), floor - (heights.length - 1 - index) * spacing);
    return previous;
  });
}
