// Scrubs a registration. It names its subjects in phrases such as `case handoff`, which must follow any renaming.
import { formatSubjectName, type Hashes, type Registration } from "../../model/registration.ts";
import type { Manifest } from "../../results/manifest.ts";
import { type Design, listHypotheses } from "../../trial/hypotheses.ts";
import { hashJson, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { type Replacers, scrubJson } from "./scrub.ts";

const NAMED = /^(case|arm|host|observation) (.*)$/s;

/** Lists the cases that were registered, and have since been removed or were not run. */
export function listFormerCases({ registration, trial }: Manifest): string[] {
  const present = new Set(trial.cases.map(({ id }) => id));
  return distinct(registration ? [registration, ...registration.amendments] : [])
    .flatMap(({ hashes }) => Object.keys(hashes))
    .flatMap((subject) => /^case (.*)$/s.exec(subject)?.[1] ?? [])
    .filter((id) => !present.has(id) && present.add(id));
}

export function scrubRegistration(registration: Registration, design: Design, replace: Replacers): Registration {
  const asked = [...listHypotheses(design), ...design.trial.gates];
  const questions = new Map(asked.map((one) => [formatSubjectName(one), formatSubjectName(scrubJson(one, replace))]));
  const families = new Map(
    asked.flatMap((one) => ("family" in one ? [[hashJson(one.family), hashJson(replace.name(one.family))]] : [])),
  );
  const subject = (given: string): string => {
    const [, kind, name = ""] = NAMED.exec(given) ?? [];
    if (kind) return `${kind} ${kind === "case" ? replace.caseId(name) : replace.name(name)}`;
    return questions.get(given) ?? given.replace(/(?<= ).*/s, replace.name);
  };
  // An id of one or two words has no scrubbing rule, but here its position shows that it is a case id.
  const scrubLine = (text: string): string =>
    replace.text(text).replace(/(?<=^case |^cases [a-z ]+: (?:\S+, )*)[^\s,:]+/g, replace.caseId);
  const renamed = <T extends Hashes[string] | null>(hashes: Record<string, T>): Record<string, T> =>
    Object.fromEntries(
      Object.entries(hashes).map(([given, parts]) => [
        subject(given),
        (parts && mapValues(parts, (hash, part) => (part === "family" && families.get(hash)) || hash)) as T,
      ]),
    );
  return {
    ...registration,
    hash: registration.hash ?? hashJson(registration.hashes),
    hashes: renamed(registration.hashes),
    amendments: registration.amendments.map((one) => ({
      ...one,
      reason: replace.text(one.reason),
      changes: one.changes.map(scrubLine),
      hashes: renamed(one.hashes),
    })),
    departures: registration.departures.map((one) => ({
      what: scrubLine(one.what),
      subjects: one.subjects.map(subject),
    })),
  };
}
