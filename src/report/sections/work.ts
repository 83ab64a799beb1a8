// The sections on what the agents did: their observations, checks, first lookups and efficiency.
import { formatCompact, formatDollars, formatPercent } from "../../analysis/format.ts";
import type { Summary } from "../../analysis/summary.ts";
import type { Tally } from "../../stats/rate.ts";
import { distinct } from "../../util/lists.ts";
import { clip, joinSome } from "../../util/text.ts";
import { buildSection, listColumnsFrom, type Section } from "./section.ts";

const MOST_CHECKS = 40;

const fraction = ({ hits, runs }: Tally, unknown = 0): string =>
  (runs > 0 ? `${hits}/${runs}` : unknown > 0 ? "-" : "") + (unknown > 0 ? ` (${unknown} unknown)` : "");

/** Shows loads, observations and passes side by side, so that reading a skill is not mistaken for following it. */
export function buildAdherenceSection({ rows }: Summary): Section[] {
  if (rows.every(({ checks, followed }) => checks.every(({ first }) => first) && followed.length === 0)) return [];
  const names = distinct(rows.flatMap(({ followed }) => followed.map(({ name }) => name)));
  const hasOpinions = rows.some(({ pass, hard_pass: hard }) => pass.hits !== hard.hits || pass.runs !== hard.runs);
  const k = Math.min(...rows.flatMap(({ pass_k }) => pass_k.at(-1)?.k ?? []));
  const share = (rate: number | null = null): string => (rate === null ? "" : formatPercent(rate));
  const lines = rows.map(({ host, arm, loaded, followed, pass, hard_pass, pass_k, claims }) => [
    host,
    arm,
    fraction(loaded),
    ...names.map((name) => {
      const own = followed.find((one) => one.name === name);
      return own ? fraction(own, own.unknown) : "";
    }),
    hasOpinions ? fraction(hard_pass) : "",
    fraction(pass),
    ...(["any", "all"] as const).map((which) => share(pass_k.find((one) => one.k === k)?.[which].rate)),
    claims ? `${claims.false_claims} of ${claims.failed} failed` : "",
  ]);
  const headings = [
    "host",
    "arm",
    // A positive run that was stopped at its moment shows only that there was no load by then.
    rows.some((row) => row.stopped_missed > 0) ? "loaded in time" : "loaded",
    ...names.map((name) => clip(name, 24)),
    "hard checks",
    "passed",
    `pass@${k}`,
    `pass^${k}`,
    "false claims",
  ];
  const title = names.length > 0 ? "Loaded, followed and passed" : "Loaded and passed";
  return buildSection({ title, headings, rows: lines, right: listColumnsFrom(2, headings) });
}

export function buildChecksSection({ rows }: Summary): Section[] {
  const lines = rows.flatMap(({ host, arm, checks: own }) =>
    own
      .filter(({ first, why }) => !first && why !== null)
      .map(({ name, dimension, passed, measured, unknown, why }) => [
        host,
        arm,
        clip(name, 32),
        dimension,
        fraction({ hits: passed, runs: measured }, unknown),
        clip(why ?? "", 100),
      ]),
  );
  const headings = ["host", "arm", "check", "dimension", "passed", "most often"];
  return buildSection({
    title: "Checks that did not always pass",
    headings,
    rows: lines,
    right: [4],
    most: MOST_CHECKS,
  });
}

export function buildLookupsSection({ rows }: Summary): Section[] {
  const counted = (counts: Record<string, number>): string => {
    const entries = Object.entries(counts).map(([name, runs]) => `${clip(name, 32)} ${runs}`);
    return joinSome(entries, 3);
  };
  const lines = rows.flatMap(({ host, arm, checks: own }) =>
    own.flatMap(({ name, passed, measured, first, tried }) =>
      first && tried ? [[host, arm, name, `${passed}/${measured}`, counted(first), counted(tried)]] : [],
    ),
  );
  const headings = ["host", "arm", "check", "passed", "ran first", "tried first"];
  return buildSection({ title: "First lookups", headings, rows: lines, right: [3] });
}

export function buildEfficiencySection({ rows }: Summary): Section[] {
  if (rows.every((row) => row.checks.every(({ first }) => first) && row.followed.length === 0)) return [];
  const hasCost = rows.some((row) => row.efficiency.usd !== null);
  const shown = (value: number | null, format = formatCompact): string => (value === null ? "unknown" : format(value));
  const lines = rows
    .filter((row) => row.efficiency.runs > 0)
    .map(({ host, arm, cost_per_pass, efficiency: own }) => [
      host,
      arm,
      ...[own.calls, own.fresh_tokens, own.cached_tokens, own.output_tokens, own.seconds].map((value) => shown(value)),
      hasCost ? shown(own.usd, formatDollars) : "",
      cost_per_pass === null ? "" : formatDollars(cost_per_pass),
    ]);
  const headings = ["host", "arm", "calls", "fresh tokens", "cached", "output", "seconds", "cost", "cost per pass"];
  return buildSection({ title: "A whole run, on average", headings, rows: lines, right: listColumnsFrom(2, headings) });
}
