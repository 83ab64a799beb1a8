import { clip, plural } from "../../model/text.ts";
import type { Summary } from "../summary.ts";
import { comparisons, gates, ladder } from "./lead.ts";
import { rates } from "./rates.ts";
import type { Section } from "./section.ts";
import { split } from "./splits.ts";
import { confusion, misses, skillsLoaded } from "./triggers.ts";
import { adherence, checks, efficiency, lookups } from "./work.ts";

/** A report's tables, in order. `details` may be folded away. */
export function sectionsOf(summary: Summary): { lead: Section[]; details: Section[] } {
  const made = (...makers: ((summary: Summary) => Section[])[]): Section[] => makers.flatMap((make) => make(summary));
  return {
    lead: made(ladder, gates, rates, comparisons, split),
    details: made(adherence, misses, checks, confusion, lookups, skillsLoaded, efficiency),
  };
}

export function errorLines({ errors }: Summary): string[] {
  return errors.map(
    ({ host, kind, message, runs }) => `${plural(runs, "error")} on ${host} (${kind}): ${clip(message, 200)}`,
  );
}
