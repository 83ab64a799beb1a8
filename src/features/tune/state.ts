// Reads and writes tune.json, which holds what a tuning has decided so far, so that a resume decides nothing twice.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { FORMAT, type Spend } from "../../model/record.ts";
import { writeAtomically } from "../../util/atomic-write.ts";
import { InputError } from "../../util/errors.ts";
import { fields, formatJsonFile, parseJson } from "../../util/json.ts";
import { shortPath } from "../../util/paths.ts";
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
  const refuse = (message: string): InputError => new InputError({ place: shortPath(folder), message });
  if (!existsSync(folder)) return null;
  if (!statSync(folder).isDirectory()) throw refuse("is a file. --out takes a folder.");
  if (!existsSync(join(folder, STATE_FILE))) {
    const other = readdirSync(folder).find((name) => !name.startsWith(".") && !name.startsWith(STATE_FILE));
    if (other) throw refuse(`holds ${other}, and no tuning. Give tune an --out of its own.`);
    return null;
  }
  const state = fields(parseJson(readFileSync(join(folder, STATE_FILE), "utf8")));
  if (state.format !== FORMAT || !Array.isArray(state.cases) || typeof state.original !== "string")
    throw refuse(`its ${STATE_FILE} is damaged, or from a newer skilltrial. Use another --out.`);
  return state.begun ? (state as unknown as TuneState) : null;
}

export function saveState(folder: string, state: TuneState): void {
  writeAtomically(join(folder, STATE_FILE), formatJsonFile(state), { flush: true });
}
