// What was planned, and what came after.

import type { Gate, Hypothesis } from "../model/measure.ts";
import { type Amendment, type Registration, subjectOf } from "../model/registration.ts";
import { hashOf } from "../util/json.ts";
import { some } from "../util/text.ts";

export interface RegistrationSummary {
  date: string;
  /** Of the design as it was first registered. */
  hash: string;
  /** These results held runs already, so nothing in them was planned. */
  after_runs: boolean;
  amendments: (Omit<Amendment, "hashes"> & { after_runs: boolean })[];
  /** What flags changed. */
  departures: string[];
}

/** Null if the trial is not registered. */
export type Planned<T> = T & { planned: boolean | null };

export function registrationOf(registration: Registration | null = null): RegistrationSummary | null {
  return (
    registration && {
      date: registration.date,
      hash: registration.hash ?? hashOf(registration.hashes),
      after_runs: registration.after_runs,
      amendments: registration.amendments.map(({ hashes, ...told }) => told),
      departures: registration.departures.map(({ what }) => what),
    }
  );
}

/** Planned: it was registered before the runs, and neither a flag nor an amendment after them changed what it rests on. */
export function markPlanned<T extends (Hypothesis | Gate) & { host: string | null }>(
  all: readonly T[],
  registration: Registration | null = null,
): Planned<T>[] {
  if (!registration) return all.map((one) => ({ ...one, planned: null }));
  const { hashes, amendments, departures, after_runs } = registration;
  const changed = [
    ...amendments.flatMap((one) => (one.after_runs ? Object.keys(one.hashes) : [])),
    ...departures.flatMap(({ subjects }) => subjects),
  ];
  const restsOn = (one: T, subject: string): boolean => {
    const [kind, name = ""] = subject.split(/ (.*)/s);
    if (kind === "case") return one.cases?.includes(name) ?? true;
    if (kind === "arm") return name === one.arm || name === one.over;
    if (kind === "host") return one.host === null || name === one.host;
    if (kind === "observation") return name === one.measure;
    // With a registered test gone, the rest of its family would pass more easily.
    if (kind === "comparison") return "family" in one && hashes[subject]?.family === hashOf(one.family);
    return kind === "analysis";
  };
  return all.map((one) => ({
    ...one,
    planned: !after_runs && Object.hasOwn(hashes, subjectOf(one)) && !changed.some((subject) => restsOn(one, subject)),
  }));
}

export const plannedText = ({ planned }: { planned?: boolean | null }): string =>
  planned === true ? "planned" : planned === false ? "not planned" : "";

export function amendmentText({ date, reason, changes }: Omit<Amendment, "hashes">, when = ""): string {
  return `Amended on ${date.slice(0, 10)}${when}: "${reason}" (${some(changes, 6)}).`;
}

export function registrationNotes(registration: Registration | null = null): string[] {
  const told = registrationOf(registration);
  if (!told) return [];
  const when = told.after_runs ? "after runs had been made here, so nothing counts as planned" : "before these runs";
  return [
    `Registered on ${told.date.slice(0, 10)} (${told.hash}), ${when}.`,
    ...told.amendments.map((one) =>
      amendmentText(one, one.after_runs ? ", after runs had been made" : ", before these runs"),
    ),
    ...(told.departures.length > 0 ? [`Departures from the registration: ${told.departures.join("; ")}.`] : []),
  ];
}

/** In a word or two, for a format with no room for notes. */
export function registrationState(told: RegistrationSummary | null): string {
  if (!told) return "";
  if (told.after_runs) return "after runs";
  const changes = [told.amendments.length > 0 && "amended", told.departures.length > 0 && "departed"];
  return changes.filter(Boolean).join(" and ") || "as planned";
}
