// A registration names its subjects in sentences (`case handoff`), which must follow their names through a scrub.

import { type Hashes, type Registration, subjectOf } from "../../model/registration.ts";
import type { Manifest } from "../../results/manifest.ts";
import { type Design, hypothesesOf } from "../../trial/hypotheses.ts";
import { hashOf, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { scrubbed, type Treatment } from "./scrub.ts";

const NAMED = /^(case|arm|host|observation) (.*)$/s;

/** Cases that were registered, and have since been removed or were not run. */
export function formerCases({ registration, trial }: Manifest): string[] {
  const present = new Set(trial.cases.map(({ id }) => id));
  return distinct(registration ? [registration, ...registration.amendments] : [])
    .flatMap(({ hashes }) => Object.keys(hashes))
    .flatMap((subject) => /^case (.*)$/s.exec(subject)?.[1] ?? [])
    .filter((id) => !present.has(id) && present.add(id));
}

export function scrubbedRegistration(registration: Registration, design: Design, treat: Treatment): Registration {
  const asked = [...hypothesesOf(design), ...design.trial.gates];
  const questions = new Map(asked.map((one) => [subjectOf(one), subjectOf(scrubbed(one, treat))]));
  const families = new Map(
    asked.flatMap((one) => ("family" in one ? [[hashOf(one.family), hashOf(treat.name(one.family))]] : [])),
  );
  const subject = (given: string): string => {
    const [, kind, name = ""] = NAMED.exec(given) ?? [];
    if (kind) return `${kind} ${kind === "case" ? treat.caseId(name) : treat.name(name)}`;
    return questions.get(given) ?? given.replace(/(?<= ).*/s, treat.name);
  };
  // An id of a word or two is no rule of the scrub, but here its place gives it away.
  const told = (text: string): string =>
    treat.text(text).replace(/(?<=^case |^cases [a-z ]+: (?:\S+, )*)[^\s,:]+/g, treat.caseId);
  const renamed = <T extends Hashes[string] | null>(hashes: Record<string, T>): Record<string, T> =>
    Object.fromEntries(
      Object.entries(hashes).map(([given, parts]) => [
        subject(given),
        (parts && mapValues(parts, (hash, part) => (part === "family" && families.get(hash)) || hash)) as T,
      ]),
    );
  return {
    ...registration,
    hash: registration.hash ?? hashOf(registration.hashes),
    hashes: renamed(registration.hashes),
    amendments: registration.amendments.map((one) => ({
      ...one,
      reason: treat.text(one.reason),
      changes: one.changes.map(told),
      hashes: renamed(one.hashes),
    })),
    departures: registration.departures.map((one) => ({ what: told(one.what), subjects: one.subjects.map(subject) })),
  };
}
