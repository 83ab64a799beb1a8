// Compares results with the trial's registration, to say which gates and comparisons were planned before the runs.
import type { Gate, Hypothesis } from "../model/measure.ts";
import { type Amendment, formatSubjectName, type Registration } from "../model/registration.ts";
import { hashJson } from "../util/json.ts";
import { joinSome } from "../util/text.ts";

export interface RegistrationSummary {
  date: string;
  /** The hash of the design as it was first registered. */
  hash: string;
  /** True if the results already held runs when the trial was registered, so that nothing in them was planned. */
  after_runs: boolean;
  amendments: (Omit<Amendment, "hashes"> & { after_runs: boolean })[];
  /** What command-line flags changed in the registered design. */
  departures: string[];
}

/** `planned` is null if the trial is not registered. */
export type Planned<T> = T & { planned: boolean | null };

export function summarizeRegistration(registration: Registration | null = null): RegistrationSummary | null {
  if (!registration) return null;
  return {
    date: registration.date,
    hash: registration.hash ?? hashJson(registration.hashes),
    after_runs: registration.after_runs,
    amendments: registration.amendments.map(({ hashes, ...summary }) => summary),
    departures: registration.departures.map(({ what }) => what),
  };
}

/** A test is planned if it was registered before the runs, and no flag or later amendment changed what it rests on. */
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
    // Removing a registered test would let the rest of its family pass more easily, so they all rest on it.
    if (kind === "comparison") return "family" in one && hashes[subject]?.family === hashJson(one.family);
    return kind === "analysis";
  };
  return all.map((one) => ({
    ...one,
    planned:
      !after_runs && Object.hasOwn(hashes, formatSubjectName(one)) && !changed.some((subject) => restsOn(one, subject)),
  }));
}

export const formatPlanned = ({ planned }: { planned?: boolean | null }): string =>
  planned === true ? "planned" : planned === false ? "not planned" : "";

export function describeAmendment({ date, reason, changes }: Omit<Amendment, "hashes">, when = ""): string {
  return `Amended on ${date.slice(0, 10)}${when}: "${reason}" (${joinSome(changes, 6)}).`;
}

export function listRegistrationNotes(registration: Registration | null = null): string[] {
  const summary = summarizeRegistration(registration);
  if (!summary) return [];
  const when = summary.after_runs ? "after runs had been made here, so nothing counts as planned" : "before these runs";
  return [
    `Registered on ${summary.date.slice(0, 10)} (${summary.hash}), ${when}.`,
    ...summary.amendments.map((one) =>
      describeAmendment(one, one.after_runs ? ", after runs had been made" : ", before these runs"),
    ),
    ...(summary.departures.length > 0 ? [`Departures from the registration: ${summary.departures.join("; ")}.`] : []),
  ];
}

/** The registration's state in a word or two, for a format with no room for notes. */
export function formatRegistration(summary: RegistrationSummary | null): string {
  if (!summary) return "";
  if (summary.after_runs) return "after runs";
  const changes = [summary.amendments.length > 0 && "amended", summary.departures.length > 0 && "departed"];
  return changes.filter(Boolean).join(" and ") || "as planned";
}
