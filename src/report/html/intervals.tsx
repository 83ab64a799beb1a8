// Interval plots. Each row is an SVG of its own, laid out in percentages, so that text keeps its size at any width.
import type { VNode } from "preact";
import { formatEffect } from "../../analysis/format.ts";
import type { Interval } from "../../stats/rate.ts";

export interface Scale {
  low: number;
  high: number;
  ticks: { value: number; label: string; isZero?: boolean }[];
}

export const formatPosition = (share: number): string => `${(Math.min(1, Math.max(0, share)) * 100).toFixed(2)}%`;

const at = ({ low, high }: Scale, value: number): string => formatPosition((value - low) / (high - low));

/** Rounds `value` up to a round number whose half is round too, for the end of an axis. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value - 1e-12) ?? 10) * power;
}

/** Builds a scale that has zero in its middle and room for all the values. */
export function buildDifferenceScale(values: readonly number[], unit: "points" | "ratio"): Scale {
  const largest = roundUp(Math.max(0.1, ...values.filter(Number.isFinite).map(Math.abs)));
  const reach = unit === "ratio" ? largest : Math.min(1, largest);
  const ticks = [-1, -0.5, 0, 0.5, 1].map((share) => ({
    value: share * reach,
    label: formatEffect(share * reach, unit).replace(/ points?/, ""),
    isZero: share === 0,
  }));
  return { low: -reach, high: reach, ticks };
}

export function Axis({ scale }: { scale: Scale }): VNode {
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

export function Whisker(props: {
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
