// Writes to a results folder, which it locks for one batch. A reader never finds anything half-written.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Reused, RunRecord } from "../model/record.ts";
import type { HostRates } from "../model/trial.ts";
import { InputStore } from "../snapshot/inputs.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { writeAtomically } from "../util/atomic-write.ts";
import { InputError } from "../util/errors.ts";
import { formatJsonFile } from "../util/json.ts";
import { inParallel } from "../util/lists.ts";
import { lockFolder } from "../util/lock.ts";
import { shortPath } from "../util/paths.ts";
import { refuseBundle } from "./bundle.ts";
import { prepareOutFolder } from "./default-folder.ts";
import { type GradeStore, openGradeStore } from "./grades.ts";
import { MANIFEST, type Manifest, RECORDS, REPORT, readManifest } from "./manifest.ts";
import { attemptFolder, recordFile, runFolder } from "./read.ts";
import { createScrubber } from "./scrub.ts";
import { type LoggedSpend, listLoggedRuns, listLost, readSpendLog, SPEND, SpendLog, spendFile } from "./spend-log.ts";

/** The folder that holds whatever is being written, until one rename puts it in place. */
const PARTIAL = ".partial";
const PROVENANCE = "run.json";

/** Which run an attempt was for, in which batch, who made it, and the rates of its host. */
type Provenance = Pick<RunRecord, "id" | "case" | "arm" | "host" | "repeat" | "batch"> &
  Partial<Pick<RunRecord, "worker">> & { rates?: HostRates; reused?: Reused };

export class ResultsWriter {
  readonly folder: string;
  readonly inputs: InputStore;
  readonly grades: GradeStore;
  #manifest: Manifest | null;
  readonly #release: () => void;
  /** The runs that may have a log of spend. Few do, so the others are never looked for on disk. */
  readonly #logged: Set<string>;

  static async open(folder: string): Promise<ResultsWriter> {
    const refuse = (message: string): InputError => new InputError({ place: shortPath(folder), message });
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
      throw refuse("is a file. --out takes a folder.");
    refuseBundle(folder);
    const taken = ["runs", "inputs", RECORDS, REPORT].find((name) => existsSync(join(folder, name)));
    if (!existsSync(join(folder, MANIFEST)) && taken)
      throw refuse(`holds ${taken}, but is not a results folder. Use another --out.`);
    prepareOutFolder(folder, [MANIFEST, RECORDS, REPORT, "runs", "inputs", "grades", SPEND]);
    const release = await lockFolder(folder);
    try {
      return new ResultsWriter(folder, release);
    } catch (error) {
      release();
      throw error;
    }
  }

  private constructor(folder: string, release: () => void) {
    this.folder = folder;
    this.#release = release;
    this.inputs = new InputStore(join(folder, "inputs"));
    this.grades = openGradeStore(folder, (path, text) => this.#replace(path, text));
    this.#manifest = readManifest(folder);
    this.#logged = new Set(listLoggedRuns(folder));
    removeFolder(join(folder, PARTIAL));
    mkdirSync(join(folder, PARTIAL));
  }

  /** Returns the manifest that the last batch left, once, so that a large one is not held for the whole batch. */
  takeManifest(): Manifest | null {
    const manifest = this.#manifest;
    this.#manifest = null;
    return manifest;
  }

  /** This is quicker than `listAttempts`, which matters when every run of a large trial is asked about. */
  isLastAttempt(id: string, attempt: number): boolean {
    return (
      existsSync(attemptFolder(this.folder, id, attempt)) && !existsSync(attemptFolder(this.folder, id, attempt + 1))
    );
  }

  /** The folders of a run's attempts, oldest first. */
  listAttempts(id: string): string[] {
    const folder = runFolder(this.folder, id);
    const numbers = existsSync(folder) ? readdirSync(folder).filter((name) => /^\d+$/.test(name)) : [];
    return numbers.sort((a, b) => Number(a) - Number(b)).map((name) => join(folder, name));
  }

  readProvenance(attempt: string): Provenance {
    return JSON.parse(readFileSync(join(attempt, PROVENANCE), "utf8"));
  }

  /** Opens the log in which a run's next attempt keeps what it has used. */
  openSpendLog(id: string): SpendLog {
    const log = new SpendLog(this.folder, id, this.#findNextAttempt(id), this.#readSpendLog(id));
    this.#logged.add(id);
    return log;
  }

  /** Lists what was used by the attempts of a run that left no evidence. `attempts` is how many left some. */
  listLostSpend(id: string, attempts: number): LoggedSpend[] {
    return listLost(this.#readSpendLog(id), attempts);
  }

  /** Copies evidence into the folder, with its secrets scrubbed, as the run's next attempt. */
  async commit(provenance: Provenance, evidence: string, secrets: readonly string[]): Promise<void> {
    const scrub = createScrubber(secrets);
    const partial = mkdtempSync(join(this.folder, PARTIAL, "attempt-"));
    const written = [PROVENANCE];
    try {
      for (const path of readdirSync(evidence, { recursive: true, encoding: "utf8" })) {
        if (statSync(join(evidence, path)).isDirectory()) continue;
        mkdirSync(dirname(join(partial, path)), { recursive: true });
        writeFileSync(join(partial, path), scrub(readFileSync(join(evidence, path))));
        written.push(path);
      }
      writeFileSync(join(partial, PROVENANCE), `${JSON.stringify(provenance)}\n`);
      // Flushing the files together waits for the disk only once, and lets other runs' hooks be answered meanwhile.
      await inParallel(written, 16, (path) => flush(join(partial, path)));
      const folder = runFolder(this.folder, provenance.id);
      mkdirSync(folder, { recursive: true });
      renameSync(partial, join(folder, String(this.#findNextAttempt(provenance.id))));
    } finally {
      // On a full disk, removing a half-written attempt frees the room that records.jsonl needs.
      removeFolder(partial);
    }
  }

  saveRecord(record: RunRecord): void {
    this.#replace(recordFile(this.folder, record.id), formatJsonFile(record));
    // A log that has lost attempts stays, since the record may be derived again and nothing else holds them.
    if (!record.lost_attempts && this.#logged.delete(record.id))
      rmSync(spendFile(this.folder, record.id), { force: true });
  }

  dropRecord(id: string): void {
    rmSync(recordFile(this.folder, id), { force: true });
  }

  saveManifest(manifest: Manifest): void {
    this.#replace(join(this.folder, MANIFEST), formatJsonFile(manifest));
  }

  saveRecords(records: readonly RunRecord[]): void {
    this.#replace(join(this.folder, RECORDS), formatLines(records));
  }

  saveReport(html: string): void {
    this.#replace(join(this.folder, REPORT), html);
  }

  close(): void {
    removeFolder(join(this.folder, PARTIAL));
    const logs = join(this.folder, SPEND);
    if (existsSync(logs) && readdirSync(logs).length === 0) rmdirSync(logs);
    this.#release();
  }

  #findNextAttempt(id: string): number {
    return Number(basename(this.listAttempts(id).at(-1) ?? "0")) + 1;
  }

  #readSpendLog(id: string): LoggedSpend[] {
    return this.#logged.has(id) ? readSpendLog(this.folder, id) : [];
  }

  /** The file is flushed before it is renamed, or a power cut could leave half a file under the final name. */
  #replace(path: string, content: string | Iterable<string>): void {
    mkdirSync(dirname(path), { recursive: true });
    writeAtomically(path, content, { flush: true, partial: join(this.folder, PARTIAL, "file") });
  }
}

/** Records are written a line at a time, since the million runs that a trial may have exceed Node's longest string. */
function* formatLines(records: readonly RunRecord[]): Generator<string> {
  for (const record of records) yield `${JSON.stringify(record)}\n`;
}

async function flush(path: string): Promise<void> {
  const file = await open(path, "r+");
  await file.sync().finally(() => file.close());
}
