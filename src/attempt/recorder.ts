// Writes a host's lines into the evidence and feeds them to the trace builder, within the limits on output.
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Host } from "../hosts/host.ts";
import { STDERR } from "../model/event.ts";
import { tryLstat } from "../snapshot/folder.ts";
import { TraceBuilder } from "../trace/builder.ts";
import { parseJson } from "../util/json.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { getSourcePath } from "./evidence.ts";

export class Recorder {
  readonly builder: TraceBuilder;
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
  #stderrBytes = 0;
  #stderrLines = 0;

  constructor(host: Host, evidence: string) {
    this.#host = host;
    this.#evidence = evidence;
    this.builder = new TraceBuilder(host.reader());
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
      if (++this.#lines > LIMITS.outputLines) this.#exceed(`${LIMITS.outputLines.toLocaleString("en-US")} lines`);
      if (this.#bytes > LIMITS.outputBytes) this.#exceed(formatMegabytes(LIMITS.outputBytes));
      if (this.full) return;
    }
    writeFileSync(this.#openFile(source), `${line}\n`);
    this.changed = this.builder.push(line, source) || this.changed;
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

  #openFile(source: string): number {
    let descriptor = this.#files.get(source);
    if (descriptor === undefined) {
      const path = join(this.#evidence, getSourcePath(source));
      mkdirSync(dirname(path), { recursive: true });
      descriptor = openSync(path, "a");
      this.#files.set(source, descriptor);
    }
    return descriptor;
  }
}
