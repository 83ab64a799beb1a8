// A design that was frozen before its runs. It is stored in the lock file and in trial.json.
import type { Gate, Hypothesis } from "./measure.ts";

export const LOCK_FILE = "trial.lock.json";

/** By subject (`case handoff`, `arm skill`, `analysis`), the hash of each of its parts. */
export type Hashes = Record<string, Record<string, string>>;

export interface Amendment {
  date: string;
  reason: string;
  /** In words. */
  changes: string[];
  /** The subjects that changed, as they now are. Null for one that was removed. */
  hashes: Record<string, Hashes[string] | null>;
}

/** One trial file's entry in the lock. */
export interface Registered {
  date: string;
  /** As first registered. */
  hashes: Hashes;
  amendments: Amendment[];
}

/** A way in which flags made the runs differ from the registered design. */
export interface Departure {
  what: string;
  subjects: string[];
}

/** What a results folder keeps. `after_runs`: the folder held runs before it knew of this. */
export interface Registration extends Registered {
  format: number;
  after_runs: boolean;
  amendments: (Amendment & { after_runs: boolean })[];
  departures: Departure[];
  /** In a bundle, whose subjects may have new names: the hash that `hashes` had. */
  hash?: string;
}

/** A comparison's or a gate's name among the hashes. It says all that is asked, so another question has another name. */
export function subjectOf(asked: Hypothesis | Gate): string {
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
