// A registration freezes a trial's design before its runs. It is stored in the lock file and in trial.json.
import type { Gate, Hypothesis } from "./measure.ts";

export const LOCK_FILE = "trial.lock.json";

/** The hash of each part of each subject. A subject is a piece of the design, such as `arm skill` or `analysis`. */
export type Hashes = Record<string, Record<string, string>>;

/** A declared change to a registered design. */
export interface Amendment {
  date: string;
  reason: string;
  /** What changed, in words for the report. */
  changes: string[];
  /** The new hashes of the subjects that changed. Null marks a subject that was removed. */
  hashes: Record<string, Hashes[string] | null>;
}

/** One trial file's entry in the lock file. */
export interface Registered {
  date: string;
  /** The hashes as they were first registered, before any amendment. */
  hashes: Hashes;
  amendments: Amendment[];
}

/** A way in which flags made the runs differ from the registered design. */
export interface Departure {
  what: string;
  subjects: string[];
}

/**
 * A results folder's copy of a registration. `after_runs` says that the folder already held runs when the registration
 * or amendment was first copied into it.
 */
export interface Registration extends Registered {
  format: number;
  after_runs: boolean;
  amendments: (Amendment & { after_runs: boolean })[];
  departures: Departure[];
  /** In a bundle, where subjects may have been renamed: the hash of the original `hashes`. */
  hash?: string;
}

/** Names a comparison or gate as a subject. The name spells out every term, so changing one changes the name. */
export function formatSubjectName(asked: Hypothesis | Gate): string {
  const listed = (key: "cases" | "tags" | "hosts"): string | null =>
    asked[key] && `${key} ${asked[key].toSorted().join(" ")}`;
  const isGate = "rule" in asked;
  const terms = [
    asked.measure,
    ...(isGate ? [`${asked.rule} ${asked.bound ?? ""}`.trim()] : [asked.alternative, `family ${asked.family}`]),
    ...[listed("cases"), listed("tags"), listed("hosts"), asked.pool && "pooled"].filter(Boolean),
  ];
  return `${isGate ? "gate" : "comparison"} ${asked.arm}${asked.over ? ` over ${asked.over}` : ""} (${terms.join(", ")})`;
}
