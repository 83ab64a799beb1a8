// Renders the part of `plan` that says how small an effect each comparison could detect.

import { formatJointTitle } from "../../batch/forecast/tests.ts";
import type { Detectable, Forecast, Reach } from "../../index.ts";
import type { Paint } from "../../report/table.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";

const MAX_COMPARISONS = 12;

/** Hosts and arms with the same figures share an entry. */
export function renderPower({ power, power_source }: Forecast, paint: Paint): string[] {
  if (power.length === 0) return [];
  const byArm = [...groupBy(power, ({ host, ...rest }) => rest).values()].map((group) => ({
    ...group[0],
    host: joinSome(group.map(({ host }) => host ?? "all hosts pooled")),
  }));
  const groups = [...groupBy(byArm, ({ arm, ...rest }) => rest).values()];
  const lines = groups.slice(0, MAX_COMPARISONS).flatMap((group) => {
    const [one] = group;
    const title = `${formatJointTitle(group)}, ${one.measure} on ${one.host}${one.test === "fisher" ? ", this prompt only" : ""}`;
    const { detectable, more_cases: moreCases, more_repeats: moreRepeats } = one;
    if (!detectable || !moreCases || !moreRepeats) return [`${title}: no estimate`];
    const basis = one.basis === "earlier" ? `from ${plural(one.source_runs, "earlier run")}` : "assumed";
    return [
      `${title}: ${formatEffectRange(detectable, one)}${one.possible ? ` (${basis})` : ""}`,
      `  with ${plural(moreCases.cases, "case")}: ${formatEffectRange(moreCases, one)}; with ${moreRepeats.repeats} repeats: ${formatEffectRange(moreRepeats, one)}`,
    ];
  });
  const rest = groups.length > MAX_COMPARISONS ? [`and ${groups.length - MAX_COMPARISONS} more: see --json`] : [];
  return [
    paint("The smallest effect that this trial would find 4 times in 5", "bold"),
    ...[...lines, ...rest].map((line) => paint(`  ${line}`)),
    ...renderLegend(power, power_source).map((line) => paint(`  ${line}`, "dim")),
  ];
}

function formatEffectRange({ effects, approximate }: Detectable, { scale }: Reach): string {
  const found = effects.flatMap(({ effect }) => (effect === null ? [] : Math.ceil(effect * 100 - 1e-9)));
  if (found.length === 0) return "none";
  const range = distinct([Math.min(...found), Math.max(...found)]).join(" to ");
  const unit = scale === "ratio" ? "%" : range === "1" ? " point" : " points";
  return `${approximate ? "~" : ""}${range}${unit}${found.length < effects.length ? ", or none" : ""}`;
}

function renderLegend(power: readonly Reach[], source: string | null): string[] {
  const estimated = power.filter(({ detectable }) => detectable);
  const designs = estimated.flatMap((one) =>
    [one.detectable ?? [], one.more_cases ?? [], one.more_repeats ?? []].flat(),
  );
  const legend: [boolean, string][] = [
    [
      estimated.some(({ scale, basis }) => scale === "points" && basis === "assumed"),
      "Assumed: cases alike, or split into hard and easy; the gain spread over them, or in a few.",
    ],
    [
      source !== null,
      `Earlier runs: the baseline's rate in each case, from ${source}. Where the gain falls is assumed.`,
    ],
    [
      estimated.some(({ scale }) => scale === "ratio"),
      "Assumed: an amount varies by 20% to 60% between runs of a case.",
    ],
    [
      designs.some(({ effects }) => effects.some(({ effect }) => effect === null)),
      "None: even the largest effect that there is room for would be missed too often.",
    ],
    [designs.some(({ approximate }) => approximate), "~ is approximated, not simulated, to keep a large plan quick."],
  ];
  return legend.flatMap(([applies, line]) => (applies ? [line] : []));
}
