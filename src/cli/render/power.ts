// Renders the parts of `plan` that say whether each comparison can show an effect, and how small a one.

import { formatJointTitle } from "../../batch/forecast/tests.ts";
import type { Detectable, Forecast, Reach } from "../../index.ts";
import type { Paint } from "../../report/table.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";

const MAX_COMPARISONS = 12;

/** Says in one sentence whether the trial is large enough for its comparisons. */
export function describePower({ power }: Forecast): string {
  if (power.length === 0)
    return 'This trial compares no two arms, so it cannot show whether a skill helps. That takes cases with "checks", run with the skill and without it.';
  const hopeless = power.filter(({ possible }) => !possible).length;
  if (hopeless === power.length) return "This trial is too small to show any difference between its arms.";
  if (hopeless > 0)
    return `This trial is too small for ${hopeless} of its ${power.length} comparisons to show a difference.`;
  return "This trial can show a difference between its arms, if the difference is large enough.";
}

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
    const title = `For ${formatJointTitle(group)} on ${one.host}:`;
    const { detectable, more_cases: moreCases, more_repeats: moreRepeats } = one;
    if (!detectable || !moreCases || !moreRepeats) return [`${title} there is no estimate.`];
    const basis = one.basis === "earlier" ? ` (from ${plural(one.source_runs, "earlier run")})` : "";
    const scope = one.test === "fisher" ? ", for its one prompt only" : "";
    return [
      title,
      `  as planned${scope}: ${formatEffectRange(detectable, one)}${one.possible ? basis : ""}`,
      `  with ${plural(moreCases.cases, "case")}: ${formatEffectRange(moreCases, one)}`,
      `  with ${moreRepeats.repeats} repeats: ${formatEffectRange(moreRepeats, one)}`,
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
  if (found.length === 0) return "not even the largest possible effect";
  // If no effect is large enough under some guess, the range has no upper end.
  const isOpen = found.length < effects.length;
  const range = distinct([Math.min(...found), ...(isOpen ? [] : [Math.max(...found)])]).join(" to ");
  const unit = scale === "ratio" ? "%" : range === "1" ? " point" : " points";
  return `${isOpen ? "at least " : ""}${approximate ? "~" : ""}${range}${unit}`;
}

function renderLegend(power: readonly Reach[], source: string | null): string[] {
  const estimated = power.filter(({ detectable }) => detectable);
  const designs = estimated.flatMap((one) =>
    [one.detectable ?? [], one.more_cases ?? [], one.more_repeats ?? []].flat(),
  );
  const legend: [boolean, string][] = [
    [
      estimated.some(({ scale, basis }) => scale === "points" && basis === "assumed"),
      "A point is a percentage point. A range covers several guesses at how much the cases differ, and at how many of them gain.",
    ],
    [
      source !== null,
      `The baseline's rate in each case is taken from ${source}. How many of the cases gain is a guess.`,
    ],
    [
      estimated.some(({ scale }) => scale === "ratio"),
      "Tokens, cost, time and other amounts are assumed to vary by 20% to 60% between runs of a case.",
    ],
    [
      designs.some(({ effects }) => distinct(effects.map(({ effect }) => effect === null)).length > 1),
      '"At least" gives the most hopeful guess. Under some of the others, even the largest effect would be found less often.',
    ],
    [
      designs.some(({ approximate }) => approximate),
      "A figure with ~ is a rougher estimate, which keeps a large plan quick.",
    ],
  ];
  return legend.flatMap(([applies, line]) => (applies ? [line] : []));
}
