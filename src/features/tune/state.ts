// tune.json: what a tuning has decided so far, so that resume decides nothing twice.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { FORMAT, type Spend } from "../../model/record.ts";
import { InputError } from "../../util/errors.ts";
import { fields, jsonText, parseJson } from "../../util/json.ts";
import { shortPath } from "../../util/paths.ts";
import { writeWhole } from "../../util/write-whole.ts";
import type { Candidate, Hosts } from "./screen.ts";
import type { SearchResult } from "./search.ts";
import type { Placed } from "./split.ts";

export const STATE = "tune.json";

export interface State {
  format: number;
  id: string;
  rehearsal: boolean;
  /** Until something is spent, the folder may be taken for another design. */
  begun: boolean;
  /** Hashes of what must not change on resume, under the names that messages use. */
  design: Record<string, string>;
  /** The SKILL.md that was tuned, in base64. */
  original: string;
  cases: Placed[];
  hosts: Hosts;
  warnings: string[];
  /** Null until the model has given them. */
  proposals: string[] | null;
  proposer_spent: Spend[];
  /** Null until they have been screened. */
  candidates: Candidate[] | null;
  found: SearchResult | null;
}

/** Null if the folder holds no tuning that has begun. */
export function readState(folder: string): State | null {
  const refuse = (message: string): InputError => new InputError({ place: shortPath(folder), message });
  if (!existsSync(folder)) return null;
  if (!statSync(folder).isDirectory()) throw refuse("is a file. --out takes a folder.");
  if (!existsSync(join(folder, STATE))) {
    const other = readdirSync(folder).find((name) => !name.startsWith(".") && !name.startsWith(STATE));
    if (other) throw refuse(`holds ${other}, and no tuning. Give tune an --out of its own.`);
    return null;
  }
  const state = fields(parseJson(readFileSync(join(folder, STATE), "utf8")));
  if (state.format !== FORMAT || !Array.isArray(state.cases) || typeof state.original !== "string")
    throw refuse(`its ${STATE} is damaged, or from a newer skilltrial. Use another --out.`);
  return state.begun ? (state as unknown as State) : null;
}

export function saveState(folder: string, state: State): void {
  writeWhole(join(folder, STATE), jsonText(state), { flush: true });
}
