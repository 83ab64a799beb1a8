import type { Forecast } from "../batch/forecast/index.ts";
import type { Detectable, Reach } from "../batch/forecast/reach.ts";
import { jointTitle } from "../batch/forecast/tests.ts";
import { distinct, groupBy } from "../model/lists.ts";
import { plural, some } from "../model/text.ts";
import type { Paint } from "../report/table.ts";

const MOST_COMPARISONS = 12;

/** What each comparison can show. Hosts and arms that can show the same are told together. */
export function powerLines({ power, power_source }: Forecast, paint: Paint): string[] {
  if (power.length === 0) return [];
  const byArm = [...groupBy(power, ({ host, ...rest }) => rest).values()].map((own) => ({
    ...own[0],
    host: some(own.map(({ host }) => host ?? "all hosts pooled")),
  }));
  const groups = [...groupBy(byArm, ({ arm, ...rest }) => rest).values()];
  const lines = groups.slice(0, MOST_COMPARISONS).flatMap((own) => {
    const [one] = own;
    const title = `${jointTitle(own)}, ${one.measure} on ${one.host}${one.test === "fisher" ? ", this prompt only" : ""}`;
    const { detectable, more_cases: wider, more_repeats: deeper } = one;
    if (!detectable || !wider || !deeper) return [`${title}: no estimate`];
    const basis = one.basis === "earlier" ? `from ${plural(one.source_runs, "earlier run")}` : "assumed";
    return [
      `${title}: ${rangeOf(detectable, one)}${one.possible ? ` (${basis})` : ""}`,
      `  with ${plural(wider.cases, "case")}: ${rangeOf(wider, one)}; with ${deeper.repeats} repeats: ${rangeOf(deeper, one)}`,
    ];
  });
  const rest = groups.length > MOST_COMPARISONS ? [`and ${groups.length - MOST_COMPARISONS} more: see --json`] : [];
  return [
    paint("The smallest effect that this trial would find 4 times in 5", "bold"),
    ...[...lines, ...rest].map((line) => paint(`  ${line}`)),
    ...legendOf(power, power_source).map((line) => paint(`  ${line}`, "dim")),
  ];
}

function rangeOf({ effects, approximate }: Detectable, { scale }: Reach): string {
  const found = effects.flatMap(({ effect }) => (effect === null ? [] : Math.ceil(effect * 100 - 1e-9)));
  if (found.length === 0) return "none";
  const range = distinct([Math.min(...found), Math.max(...found)]).join(" to ");
  const unit = scale === "ratio" ? "%" : range === "1" ? " point" : " points";
  return `${approximate ? "~" : ""}${range}${unit}${found.length < effects.length ? ", or none" : ""}`;
}

function legendOf(power: readonly Reach[], source: string | null): string[] {
  const told = power.filter(({ detectable }) => detectable);
  const designs = told.flatMap((one) => [one.detectable ?? [], one.more_cases ?? [], one.more_repeats ?? []].flat());
  const legend: [boolean, string][] = [
    [
      told.some(({ scale, basis }) => scale === "points" && basis === "assumed"),
      "Assumed: cases alike, or split into hard and easy; the gain spread over them, or in a few.",
    ],
    [
      source !== null,
      `Earlier runs: the baseline's rate in each case, from ${source}. Where the gain falls is assumed.`,
    ],
    [told.some(({ scale }) => scale === "ratio"), "Assumed: an amount varies by 20% to 60% between runs of a case."],
    [
      designs.some(({ effects }) => effects.some(({ effect }) => effect === null)),
      "None: even the largest effect that there is room for would be missed too often.",
    ],
    [designs.some(({ approximate }) => approximate), "~ is approximated, not simulated, to keep a large plan quick."],
  ];
  return legend.flatMap(([applies, line]) => (applies ? [line] : []));
}
