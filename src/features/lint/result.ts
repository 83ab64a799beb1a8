// The types of the report that `check` returns, and prints with `--json`.
import type { Finding, ListingPrediction, ListingStatus } from "../../listing/model.ts";
import type { HostCost, SimilarPair } from "./cost/result.ts";

/** One skill on one host. */
export interface HostResult {
  /** `not-installed` means that the host is not on this machine, or does not have this installed plugin. */
  status: ListingStatus | "not-installed";
  /** The description as the model gets it. */
  description: string | null;
  /** True where `status` comes from the static rules, and the host was not asked. */
  predicted: boolean;
  /** For a host that is not on this machine: what the static rules expect of it. */
  prediction: ListingPrediction | null;
  /** For `cut`: how many characters of the description come before the cut. */
  cut_at: number | null;
  /** Whether the body that reached the model is the file's. Null where no load was tried. */
  body: "same" | "changed" | "truncated" | "failed" | null;
}

export type ReportedFinding = Omit<Finding, "listing"> & {
  /** True if none of the finding's hosts was asked. */
  predicted: boolean;
  /** With `against`: whether the finding was already there at that ref. */
  known?: boolean;
};

export interface SkillResult {
  name: string;
  path: string;
  findings: ReportedFinding[];
  hosts: Record<string, HostResult>;
}

export interface HostSummary {
  name: string;
  asked: boolean;
  /** The version that answered. Null if it was not asked. */
  version: string | null;
  /** The characters that the skills' names and descriptions add to every request. Null if the host was not asked. */
  listing_characters: number | null;
  /** The same for the other skills that the host listed: mostly its own. */
  other_characters: number | null;
}

export interface CheckReport {
  skills: SkillResult[];
  hosts: HostSummary[];
  costs: HostCost[];
  /** The skills that may take one another's prompts. These are hints, and count as neither errors nor warnings. */
  pairs: SimilarPair[];
  /** What holds for a whole host, or for the whole check. */
  notes: string[];
  errors: number;
  warnings: number;
  /** With `against`: the ref, and the findings that it already had. `errors` and `warnings` count only the others. */
  against?: { ref: string; known_errors: number; known_warnings: number };
  /** What `--fix` repaired, before the rest was checked. */
  fixed: { file: string; rules: string[] }[];
}
