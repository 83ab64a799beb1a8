// Reads and writes tune.json, which holds what a tuning has decided so far, so that a resume decides nothing twice.
import { join } from "node:path";
import { readStateFile } from "../../batch/stages.ts";
import type { Spend } from "../../model/record.ts";
import { writeAtomically } from "../../util/atomic-write.ts";
import { type Fields, formatJsonFile } from "../../util/json.ts";
import type { Candidate, ScreenedHosts } from "./screen.ts";
import type { SearchResult } from "./search.ts";
import type { SplitCase } from "./split.ts";

export const STATE_FILE = "tune.json";

export interface TuneState {
  format: number;
  id: string;
  rehearsal: boolean;
  /** False until something is spent. Until then, the folder may be reused for another design. */
  begun: boolean;
  /** Hashes of what must not change on resume, under the names that messages use. */
  design: Record<string, string>;
  /** The SKILL.md that was tuned, in base64. */
  original: string;
  cases: SplitCase[];
  hosts: ScreenedHosts;
  warnings: string[];
  /** The model's wordings. Null until it has given them. */
  proposals: string[] | null;
  proposer_spent: Spend[];
  /** Null until the wordings have been screened. */
  candidates: Candidate[] | null;
  found: SearchResult | null;
}

/** Returns null if the folder holds no tuning that has begun. */
export function readState(folder: string): TuneState | null {
  const isSound = ({ cases, original }: Fields): boolean => Array.isArray(cases) && typeof original === "string";
  const state = readStateFile<TuneState>(folder, STATE_FILE, { command: "tune", noun: "tuning" }, isSound);
  return state?.begun ? state : null;
}

export function saveState(folder: string, state: TuneState): void {
  writeAtomically(join(folder, STATE_FILE), formatJsonFile(state), { flush: true });
}
