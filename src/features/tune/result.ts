// Builds the result of a tuning, and writes the winning description to SKILL.md.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Stop } from "../../batch/progress.ts";
import { sumStages } from "../../batch/stages.ts";
import { parseDocument, readDescription } from "../../listing/document.ts";
import type { Spend } from "../../model/record.ts";
import { sumSpends } from "../../trace/cost.ts";
import { rewriteAtomically } from "../../util/atomic-write.ts";
import { InputError } from "../../util/errors.ts";
import { shortPath } from "../../util/paths.ts";
import type { TuneOverview } from "./overview.ts";
import type { Candidate } from "./screen.ts";
import type { SearchResult } from "./search.ts";
import type { TuneSession } from "./stages.ts";
import type { TuneState } from "./state.ts";
import { replaceDescription } from "./subject.ts";

/** The output of `tune --json`. */
export interface Tuned extends TuneOverview {
  folder: string;
  rehearsal: boolean;
  /** The SKILL.md. Null where the skill comes from a git ref or a library. */
  file: string | null;
  /** The description that was tuned. */
  original: string;
  candidates: Candidate[];
  /** Null if the search was stopped. */
  result: SearchResult | null;
  stops: Stop[];
  /** Whether the file now has the winner's description. */
  applied: boolean;
  /** Why the winner may not be written. Null if it may. */
  blocked: string | null;
  /** What every invocation on this folder has spent, the proposer included. */
  spent: Spend;
}

export const decodeOriginal = (state: TuneState): Buffer => Buffer.from(state.original, "base64");

/** Builds the SKILL.md with the winner's description. Returns null if there is no winner yet. */
export function buildWinningFile(state: TuneState): Buffer | null {
  const winner = state.candidates?.find(({ name }) => name === state.found?.winner);
  return winner ? replaceDescription(decodeOriginal(state), winner.description) : null;
}

export function changedFileError({ subject, folder }: Pick<TuneSession, "subject" | "folder">): InputError {
  const message = `has changed since the tuning in ${shortPath(folder)} began, and was left as it is. Undo that change, or tune it again with a new --out.`;
  return new InputError({ place: subject.file ? shortPath(subject.file) : subject.skill.name, message });
}

/** Lists the results folders that the tuning in `folder` has made so far. */
export function listResultsFolders(folder: string): string[] {
  return ["training", "held-out"].map((side) => join(folder, side)).filter((path) => existsSync(path));
}

function findApplyBlocker({ found, rehearsal }: TuneState): string | null {
  if (rehearsal) return "a rehearsal says nothing about a model";
  if (found?.outcome === "unmeasured" && found.trigger) return "misfires were not measured";
  if (found?.siblings?.taken_from.length) return "the winner takes other skills' prompts";
  if (found?.outcome !== "better") return "no wording has been shown better";
  if (found.misfires_rose) return "misfires rose";
  return found.undecided ? "unknown runs could change the result" : null;
}

/** Builds the result. With `apply`, it first writes the winner, unless that is blocked. */
export function finishTuning(session: TuneSession, overview: TuneOverview, stops: Stop[], apply: boolean): Tuned {
  const { subject, folder, state } = session;
  const { file } = subject;
  const [original, winner, blocked] = [decodeOriginal(state), buildWinningFile(state), findApplyBlocker(state)];
  const holds = (bytes: Buffer): boolean => file !== null && existsSync(file) && readFileSync(file).equals(bytes);
  if (apply && file && winner && !blocked && !holds(winner)) {
    if (!holds(original)) throw changedFileError(session);
    rewriteAtomically(file, winner);
  }
  return {
    ...overview,
    ...{ folder, rehearsal: state.rehearsal, file, original: readDescription(parseDocument(original)) ?? "" },
    ...{ candidates: state.candidates ?? [], result: state.found, stops },
    applied: winner !== null && holds(winner),
    blocked,
    spent: sumSpends([sumStages(listResultsFolders(folder)).spent, ...state.proposer_spent]),
  };
}
