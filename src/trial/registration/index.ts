// Registers a trial's design in a lock file, logs amendments to it, and refuses to run a design that has changed.

import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { refuseNewer } from "../../model/record.ts";
import {
  type Amendment,
  type Departure,
  type Hashes,
  LOCK_FILE,
  type Registered,
  type Registration,
} from "../../model/registration.ts";
import type { Manifest, PlannedCell } from "../../results/manifest.ts";
import { writeAtomically } from "../../util/atomic-write.ts";
import { decodeUserFile } from "../../util/encoding.ts";
import { InputError } from "../../util/errors.ts";
import { fields, formatJsonFile, parseJson } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { shortPath, toFolder } from "../../util/paths.ts";
import { joinSome } from "../../util/text.ts";
import { toHostEntry } from "../hosts.ts";
import type { Design } from "../hypotheses.ts";
import { formatTrialCommand } from "../open.ts";
import type { Plan } from "../plan.ts";
import { applyAmendments, diffHashes, hashDesign, listWrittenCells, type WrittenTrial } from "./freeze.ts";

const LOCK_FORMAT = 1;
const MOST_CHANGES = 20;

const getLockPath = (file: string): string => join(toFolder(file), LOCK_FILE);

/** Returns the registrations by file name, since all trial files in one folder share a lock. */
function readLock(file: string): Map<string, Registered> {
  const path = getLockPath(file);
  if (!existsSync(path)) return new Map();
  const stored = parseJson(decodeUserFile(readFileSync(path), path));
  refuseNewer(path, fields(stored).format, LOCK_FORMAT);
  const [text, date] = [z.string(), z.iso.datetime()];
  const parts = z.record(text, text);
  const amendment = z.object({ date, reason: text, changes: z.array(text), hashes: z.record(text, parts.nullable()) });
  const entry = z.object({ date, hashes: z.record(text, parts), amendments: z.array(amendment) });
  const { data } = z.object({ format: z.literal(LOCK_FORMAT), trials: z.record(text, entry) }).safeParse(stored);
  if (data) return new Map(Object.entries(data.trials));
  const message = "is damaged. Restore it from version control, or delete it and run `skilltrial plan --register`.";
  throw new InputError({ place: shortPath(path), message });
}

function readRegistered(file: string | null): Registered | null {
  return (file && readLock(file).get(basename(file))) || null;
}

function saveRegistered(file: string, registered: Registered): void {
  const trials = Object.fromEntries(readLock(file).set(basename(file), registered));
  writeAtomically(getLockPath(file), formatJsonFile({ format: LOCK_FORMAT, trials }));
}

/** How a plan compares with its registration. */
export interface Standing {
  lock: string;
  date: string;
  amendments: Omit<Amendment, "hashes">[];
  /** Changes to the trial file that no amendment covers. If there are any, the trial cannot be run. */
  changes: string[];
  /** What the plan's options change in the registered design. */
  departures: string[];
}

/** Returns null if the trial is not registered. */
export function standingOf(plan: Plan): Standing | null {
  const { file, written } = plan;
  const registered = readRegistered(file);
  if (!file || !registered) return null;
  return {
    lock: shortPath(getLockPath(file)),
    date: registered.date,
    amendments: registered.amendments.map(({ hashes, ...told }) => told),
    changes: diffHashes(applyAmendments(registered), hashDesign(written)).changes,
    departures: listDepartures(written, plan).map(({ what }) => what),
  };
}

/** Registers the trial file's design. Returns false if the same design is registered already. */
export function registerTrial(plan: Plan, now = new Date()): boolean {
  const file = requireTrialFile(plan, "--register");
  const [registered, hashes] = [readRegistered(file), hashDesign(plan.written)];
  if (registered) refuseChanges(file, registered, hashes);
  else saveRegistered(file, { date: now.toISOString(), hashes, amendments: [] });
  return !registered;
}

/** Logs what has changed since the registration or its last amendment. Returns false if nothing has. */
export function amendTrial(plan: Plan, reason: string, now = new Date()): boolean {
  const file = requireTrialFile(plan, "--amend");
  const registered = readRegistered(file);
  if (reason.trim() === "") throw new InputError({ place: "--amend", message: "needs a reason. Say why it changed." });
  if (!registered)
    throw new InputError({
      place: shortPath(file),
      message: `is not registered. Run \`${formatTrialCommand("plan", file)} --register\`.`,
    });
  const found = diffHashes(applyAmendments(registered), hashDesign(plan.written));
  if (found.changes.length === 0) return false;
  const amendment = { date: now.toISOString(), reason: reason.trim(), ...found };
  saveRegistered(file, { ...registered, amendments: [...registered.amendments, amendment] });
  return true;
}

function requireTrialFile(plan: Plan, place: string): string {
  if (!plan.file) throw new InputError({ place, message: "needs a trial file. Put the cases in trial.yaml." });
  const departures = listDepartures(plan.written, plan).map(({ what }) => what);
  if (departures.length === 0) return plan.file;
  const message = `takes the design from the trial file, and flags change it (${departures.join("; ")}). Put that in the file, or drop them.`;
  throw new InputError({ place, message });
}

function refuseChanges(file: string | null, registered: Registered, now: Hashes, next?: string): void {
  const { changes } = diffHashes(applyAmendments(registered), now);
  if (changes.length === 0) return;
  const rest = changes.length > MOST_CHANGES ? [`and ${changes.length - MOST_CHANGES} more`] : [];
  const lines = [
    `has changed since it was registered on ${registered.date.slice(0, 10)}:`,
    ...[...changes.slice(0, MOST_CHANGES), ...rest].map((change) => `  ${change}`),
    next ?? `Undo that, or log it with \`${formatTrialCommand("plan", file)} --amend "the reason"\`.`,
  ];
  throw new InputError({ place: file ? shortPath(file) : "the trial", message: lines.join("\n") });
}

/** Throws if the trial file has changed since it was registered or last amended. */
export function refuseUnamended(written: WrittenTrial): void {
  const registered = readRegistered(written.file);
  if (registered) refuseChanges(written.file, registered, hashDesign(written));
}

/** Builds the registration that a results folder stores. Its history only grows, even if the lock is replaced. */
export function buildRegistration(
  written: WrittenTrial,
  design: Design,
  earlier: Manifest | null,
): Registration | null {
  const after_runs = (earlier?.batches.length ?? 0) > 0;
  const [locked, held] = [readRegistered(written.file), after_runs ? earlier?.registration : null];
  const first = held ?? (locked && { format: LOCK_FORMAT, ...locked, after_runs, amendments: [] });
  if (!first) return null;
  const kept: Registration = {
    ...first,
    amendments: [...first.amendments],
    departures: listDepartures(written, design),
  };
  const dates = new Set(kept.amendments.map(({ date }) => date));
  const append = (date: string, reason: string, now: Hashes): void => {
    const found = diffHashes(applyAmendments(kept), now);
    if (found.changes.length > 0) kept.amendments.push({ date, reason, ...found, after_runs });
  };
  const now = hashDesign(written);
  if (!locked) {
    const next = `These results hold that registration, and ${LOCK_FILE} does not. Restore the lock and amend it, or use a new --out.`;
    refuseChanges(written.file, kept, now, next);
    return kept;
  }
  refuseChanges(written.file, locked, now);
  const replaced = `No reason was given: ${LOCK_FILE} was replaced or edited.`;
  if (locked.date !== kept.date && !dates.has(locked.date)) append(locked.date, replaced, locked.hashes);
  for (const [index, { date, reason }] of locked.amendments.entries())
    if (!dates.has(date))
      append(date, reason, applyAmendments({ ...locked, amendments: locked.amendments.slice(0, index + 1) }));
  append(new Date().toISOString(), replaced, now);
  return kept;
}

/** Compares cells and not flags, so that a trial that is run a part at a time ends with no departures. */
function listDepartures(written: WrittenTrial, { trial, cells }: Design): Departure[] {
  const unnamed = trial.hosts.map(({ name, host }) => toHostEntry({ name, host }));
  const wanted = listWrittenCells(written, unnamed);
  const departures: Departure[] = [];
  const add = (what: string, subjects: string[]): number => departures.push({ what, subjects });

  let [asked, made]: [Design["cells"], Design["cells"]] = [wanted, cells];
  for (const kind of ["host", "arm", "case"] as const) {
    const [was, is] = [new Set(asked.map((cell) => cell[kind])), new Set(made.map((cell) => cell[kind]))];
    const [lacking, extra] = [[...was].filter((name) => !is.has(name)), [...is].filter((name) => !was.has(name))];
    for (const [how, names] of Object.entries({ "left out": lacking, added: extra }))
      if (names.length > 0)
        add(
          `${kind}s ${how}: ${joinSome(names)}`,
          names.map((name) => `${kind} ${name}`),
        );
    // The cells of a host or arm that was left out or added are dropped, so that they are not reported again. If all
    // were replaced, the cells are kept, or nothing would be left to compare.
    if (lacking.length === was.size) continue;
    [asked, made] = [asked.filter((cell) => is.has(cell[kind])), made.filter((cell) => was.has(cell[kind]))];
  }

  const toCellName = (cell: PlannedCell): string => `${cell.host}\0${cell.arm}\0${cell.case}`;
  const repeats = new Map(made.map((cell) => [toCellName(cell), cell.repeats]));
  const hosts = new Set(made.map(({ host }) => host));
  const other = asked.filter((cell) => hosts.has(cell.host) && repeats.get(toCellName(cell)) !== cell.repeats);
  const formatRepeats = (of: (cell: PlannedCell) => number): string => distinct(other.map(of)).join(" or ");
  if (other.length > 0)
    add(
      `repeats: ${formatRepeats((cell) => repeats.get(toCellName(cell)) ?? 0)}, not ${formatRepeats((cell) => cell.repeats)}`,
      distinct(other.map(({ host }) => `host ${host}`)),
    );
  for (const { name, model } of trial.hosts) {
    const registered = written.trial.hosts.find((entry) => entry.name === name)?.model ?? null;
    if (model !== registered)
      add(`model on ${name}: ${model ?? "its default"}, not ${registered ?? "its default"}`, [`host ${name}`]);
  }
  if (trial.home !== written.trial.home) add(`home: ${trial.home}, not ${written.trial.home}`, ["analysis"]);
  if (trial.sequential !== written.trial.sequential)
    add(`sequential stopping: ${trial.sequential ? "on, not off" : "off, not on"}`, ["analysis"]);
  return departures;
}
