import type { Uncarried } from "../model/trial.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { clip, plural, some } from "../util/text.ts";

/** What was left out of another tool's files: one line for each thing, however many cases have it. */
export function uncarriedLines(uncarried: readonly Uncarried[] = [], most = Number.POSITIVE_INFINITY): string[] {
  const lines = [...groupBy(uncarried, ({ what }) => what).values()].map((own) => {
    const cases = distinct(own.map((one) => one.case));
    const where =
      cases.length > 0 ? `${own[0].place}; ${cases.length > 1 ? "cases" : "case"} ${some(cases)}` : own[0].place;
    return `Not carried over (${where}): ${clip(own[0].what, 400)}`;
  });
  const graded = uncarried.filter((one) => one.graded).length;
  return [
    ...lines.slice(0, most),
    ...(lines.length > most
      ? [`${lines.length - most} more were not carried over. \`skilltrial plan\` lists them all.`]
      : []),
    ...(graded > 0
      ? [
          `${plural(graded, "assertion")} cannot be checked. A run that has one can fail, but passes only once a person has reviewed it: see \`skilltrial labels\`.`,
        ]
      : []),
  ];
}
