// Writes a host's lines and its model traffic into the evidence and passes them to the tracer, within the limits.

import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Host } from "../hosts/host.ts";
import { STDERR } from "../model/event.ts";
import type { Job } from "../model/job.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { parseJson } from "../util/json.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { withCommas } from "../util/text.ts";
import type { WireEntry } from "../wire/log.ts";
import { EVIDENCE_FILES, getSourcePath } from "./evidence.ts";
import { Tracer } from "./tracer.ts";

export class Recorder {
  readonly tracer: Tracer;
  /** A message that names the limit which the host exceeded, if any. */
  excess: string | null = null;
  /** Whether the trace has changed since the supervisor last reset this. */
  changed = false;
  lastHeard = performance.now();
  readonly #host: Host;
  readonly #evidence: string;
  readonly #files = new Map<string, number>();
  #bytes = 0;
  #lines = 0;
  #wireBytes = 0;
  #stderrBytes = 0;
  #stderrLines = 0;

  constructor(host: Host, job: Job, evidence: string) {
    this.#host = host;
    this.#evidence = evidence;
    this.tracer = new Tracer(host, job);
    mkdirSync(evidence);
    // The file is made even if no request comes, to show that the wire was watched.
    if (host.wire) this.#openFile(EVIDENCE_FILES.wire);
  }

  get full(): boolean {
    return this.excess !== null;
  }

  /** Once stderr is full, the rest of it is dropped and the run goes on. */
  get stderrFull(): boolean {
    return this.#stderrBytes > LIMITS.stderrBytes || this.#stderrLines > LIMITS.stderrLines;
  }

  line(given: string, source: string): void {
    if (source !== STDERR) this.lastHeard = performance.now();
    const line = this.#host.condense ? this.#host.condense(given, source) : given;
    if (line === null || this.full) return;
    const size = Buffer.byteLength(line) + 1;
    if (source === STDERR) {
      this.#stderrBytes += size;
      this.#stderrLines++;
      if (this.stderrFull) return;
    } else {
      this.#bytes += size;
      // Each line costs time and memory to read, however short it is.
      if (++this.#lines > LIMITS.outputLines) this.#exceed(`${withCommas(LIMITS.outputLines)} lines`);
      if (this.#bytes > LIMITS.outputBytes) this.#exceed(formatMegabytes(LIMITS.outputBytes));
      if (this.full) return;
    }
    writeFileSync(this.#openFile(getSourcePath(source)), `${line}\n`);
    this.changed = this.tracer.pushLine(line, source) || this.changed;
  }

  /** The entry that passes the limit is kept too, since it may hold usage. */
  recordWire(entry: WireEntry): void {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    this.#wireBytes += line.length;
    if (this.#wireBytes > LIMITS.outputBytes)
      this.excess ??= `The run's conversations grew past ${formatMegabytes(LIMITS.outputBytes)}, the limit for a run.`;
    writeFileSync(this.#openFile(EVIDENCE_FILES.wire), line);
    this.tracer.pushWire(entry);
  }

  /** Records, as one line, a JSON file that the host wrote as it ended. The file may be missing if it was stopped. */
  recordReport(path: string): void {
    const stats = tryLstat(path);
    const value = stats?.isFile() && stats.size <= LIMITS.lineBytes ? parseJson(readFileSync(path, "utf8")) : undefined;
    if (value !== undefined) this.line(JSON.stringify(value), basename(path));
  }

  noteLineTooLong(): void {
    this.excess ??= `The host wrote a line of more than ${formatMegabytes(LIMITS.lineBytes)}, the limit for a line.`;
  }

  close(): void {
    for (const descriptor of this.#files.values()) closeSync(descriptor);
    this.#files.clear();
  }

  #exceed(limit: string): void {
    this.excess = `The host wrote more than ${limit}, the limit for a run.`;
  }

  #openFile(name: string): number {
    let descriptor = this.#files.get(name);
    if (descriptor === undefined) {
      const path = join(this.#evidence, name);
      mkdirSync(dirname(path), { recursive: true });
      descriptor = openSync(path, "a");
      this.#files.set(name, descriptor);
    }
    return descriptor;
  }
}
