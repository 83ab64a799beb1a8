// Describes what could not be carried over when a trial was imported from another tool's files.
import type { Uncarried } from "../model/trial.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { clip, joinSome, plural } from "../util/text.ts";

/** Gives one line for each thing that was left out, however many cases have it. */
export function describeUncarried(uncarried: readonly Uncarried[] = [], most = Number.POSITIVE_INFINITY): string[] {
  const lines = [...groupBy(uncarried, ({ what }) => what).values()].map((own) => {
    const cases = distinct(own.map((one) => one.case));
    const where =
      cases.length > 0 ? `${own[0].place}; ${cases.length > 1 ? "cases" : "case"} ${joinSome(cases)}` : own[0].place;
    return `Not carried over (${where}): ${clip(own[0].what, 400)}`;
  });
  const graded = uncarried.filter((one) => one.graded).length;
  const shown = lines.slice(0, most);
  if (lines.length > most)
    shown.push(`${lines.length - most} more were not carried over. \`skilltrial plan\` lists them all.`);
  if (graded === 0) return shown;
  const warning = `${plural(graded, "assertion")} cannot be checked. A run that has one can fail, but passes only once a person has reviewed it: see \`skilltrial labels\`.`;
  return [...shown, warning];
}
