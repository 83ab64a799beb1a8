// The terminal report's sections on what agents did and whether it came out right.
import { distinct } from "../model/lists.ts";
import { clip, some } from "../model/text.ts";
import type { Tally } from "../stats/rate.ts";
import { compact, dollars } from "./figures.ts";
import type { Summary } from "./summary.ts";
import { type Paint, section } from "./table.ts";

const MOST_CHECKS = 40;

const fraction = ({ hits, runs }: Tally, unknown = 0): string =>
  (runs > 0 ? `${hits}/${runs}` : unknown > 0 ? "-" : "") + (unknown > 0 ? ` (${unknown} unknown)` : "");
const from = (first: number, headings: readonly string[]): number[] => headings.map((_, index) => index).slice(first);

/** Side by side, so that reading a skill is never mistaken for doing what it says. */
export function adherence({ rows }: Summary, paint: Paint): string[] {
  if (rows.every(({ checks, followed }) => checks.every(({ first }) => first) && followed.length === 0)) return [];
  const names = distinct(rows.flatMap(({ followed }) => followed.map(({ name }) => name)));
  const hasOpinions = rows.some(({ pass, hard_pass: hard }) => pass.hits !== hard.hits || pass.runs !== hard.runs);
  const lines = rows.map(({ host, arm, loaded, followed, pass, hard_pass, claims }) => [
    host,
    arm,
    fraction(loaded),
    ...names.map((name) => {
      const own = followed.find((one) => one.name === name);
      return own ? fraction(own, own.unknown) : "";
    }),
    hasOpinions ? fraction(hard_pass) : "",
    fraction(pass),
    claims ? `${claims.false_claims} of ${claims.failed} failed` : "",
  ]);
  const headings = [
    "host",
    "arm",
    "loaded",
    ...names.map((name) => clip(name, 24)),
    "hard checks",
    "passed",
    "false claims",
  ];
  const title = names.length > 0 ? "Loaded, followed and passed" : "Loaded and passed";
  return section(title, headings, lines, paint, from(2, headings));
}

export function checks({ rows }: Summary, paint: Paint): string[] {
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
  const rest =
    lines.length > MOST_CHECKS
      ? [`  and ${lines.length - MOST_CHECKS} more: see \`skilltrial report --format json\``]
      : [];
  return [...section("Checks that did not always pass", headings, lines.slice(0, MOST_CHECKS), paint, [4]), ...rest];
}

export function lookups({ rows }: Summary, paint: Paint): string[] {
  const counted = (counts: Record<string, number>): string =>
    some(
      Object.entries(counts).map(([name, runs]) => `${clip(name, 32)} ${runs}`),
      3,
    );
  const lines = rows.flatMap(({ host, arm, checks: own }) =>
    own.flatMap(({ name, passed, measured, first, tried }) =>
      first && tried ? [[host, arm, name, `${passed}/${measured}`, counted(first), counted(tried)]] : [],
    ),
  );
  return section("First lookups", ["host", "arm", "check", "passed", "ran first", "tried first"], lines, paint, [3]);
}

export function efficiency({ rows }: Summary, paint: Paint): string[] {
  if (rows.every((row) => row.checks.every(({ first }) => first) && row.followed.length === 0)) return [];
  const hasCost = rows.some((row) => row.efficiency.usd !== null);
  const shown = (value: number | null, format = compact): string => (value === null ? "unknown" : format(value));
  const lines = rows
    .filter((row) => row.efficiency.runs > 0)
    .map(({ host, arm, efficiency: { calls, fresh_tokens, cached_tokens, output_tokens, seconds, usd } }) => [
      host,
      arm,
      ...[calls, fresh_tokens, cached_tokens, output_tokens, seconds].map((value) => shown(value)),
      hasCost ? shown(usd, dollars) : "",
    ]);
  const headings = ["host", "arm", "calls", "fresh tokens", "cached", "output", "seconds", "cost"];
  return section("A whole run, on average", headings, lines, paint, from(2, headings));
}
