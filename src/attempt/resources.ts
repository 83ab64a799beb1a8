// Watches the memory, disk and processes of the runs under way, and says when one must be ended for taking too much.
// One timer serves all the runs. It reads only cheap figures, and measures a run exactly when those suggest that it is
// near a limit.

import { freemem } from "node:os";
import { basename } from "node:path";
import { formatMegabytes } from "../util/limits.ts";
import { type DiskUsage, LEAST_FILE_BYTES, measureDisk } from "./disk-usage.ts";
import type { Machine } from "./machine.ts";
import { measureDevices, measureMemory, type ProcessRoot, ProcessTable, type ProcessUsage } from "./process-usage.ts";
import { HAS_PROC } from "./processes.ts";
import { LIMIT_VARIABLES, type Resource, type ResourceLimits, readFreeSpace } from "./resource-limits.ts";
import type { RunDirs } from "./run-dirs.ts";

const SAMPLE_MS = HAS_PROC ? 200 : 1000;
/**
 * The system takes this long to release what an ended run held. Until then, no other run is ended for the same
 * shortage.
 */
const RELEASE_MS = 5000;
/**
 * The free space does not show a run's writes if other programs delete as much. So its folder is also measured
 * routinely, with at least this long between measurements.
 */
const ROUTINE_WALK_MS = 5000;
const GB = 1024 ** 3;

/** An exact figure that is slow to get. It is worked out in the background, one measurement at a time. */
class Measurement<T> {
  value: T;
  #isRunning = false;
  #ended = performance.now();
  #took = 0;

  constructor(value: T) {
    this.value = value;
  }

  /** Whether the last measurement ended at least `ms` ago, and at least `factor` times as long ago as it took. */
  isDue(factor: number, ms = 0): boolean {
    return !this.#isRunning && performance.now() - this.#ended >= Math.max(ms, this.#took * factor);
  }

  async update(measure: () => Promise<T>): Promise<void> {
    const began = performance.now();
    this.#isRunning = true;
    // A measurement that fails is no reason to end a run.
    this.value = await measure().catch(() => this.value);
    this.#isRunning = false;
    this.#ended = performance.now();
    this.#took = this.#ended - began;
  }
}

/** Calls `onExceeded` at most once, and never after `close`. The caller must then end the run's processes. */
export class ResourceWatch {
  static readonly #open = new Set<ResourceWatch>();
  static #table = new ProcessTable();
  static #timer: NodeJS.Timeout | null = null;
  static #lastEnded = -Infinity;

  readonly #root: ProcessRoot;
  readonly #folder: string;
  readonly #limits: ResourceLimits;
  readonly #hasOwnDevices: boolean;
  readonly #onExceeded: (detail: string) => void;
  /** What the messages call the watched program. */
  readonly #noun: string;
  readonly #began = Date.now();
  readonly #memory = new Measurement(0);
  readonly #disk = new Measurement<DiskUsage>({ bytes: 0, files: 0 });
  #excess: string | null = null;
  #tasks = 0;
  #free: DiskUsage | null;
  /** How far the free space has fallen, by anyone's doing, since the folder was last measured. */
  #freeSpaceLost = 0;
  #cpu: { total: number; ofLiving: number } | null = null;

  constructor(pid: number, dirs: RunDirs, machine: Machine, onExceeded: (detail: string) => void, noun = "run") {
    // In a PID namespace every process stays a descendant of the first, so no mark is needed.
    this.#root = { pid, mark: machine.sandbox?.killsDescendants ? "" : basename(dirs.folder) };
    this.#folder = dirs.folder;
    this.#limits = machine.limits;
    this.#hasOwnDevices = machine.sandbox?.remapsPaths ?? false;
    this.#onExceeded = onExceeded;
    this.#noun = noun;
    this.#free = readFreeSpace(dirs.folder);
    // A program that could not be started has no process.
    if (!(pid > 0)) return;
    ResourceWatch.#open.add(this);
    ResourceWatch.#timer ??= setTimeout(ResourceWatch.#sampleAll, SAMPLE_MS).unref();
  }

  /** The processor time of all the run's processes at the last sample, which never falls. Null before the first. */
  readCpuSeconds(): number | null {
    return this.#cpu?.total ?? null;
  }

  close(): void {
    ResourceWatch.#open.delete(this);
  }

  /**
   * Closes the watch once the program has exited, and returns what it took too much of, if anything. A program that an
   * rlimit stopped from writing may exit before the next sample, so the disk is looked at once more.
   */
  async finish(): Promise<string | null> {
    this.close();
    this.#noteFreeSpace();
    const limit = this.#limits.disk;
    const hasCause = this.#disk.value.bytes + this.#freeSpaceLost > limit || !this.#disk.isDue(0);
    if (this.#excess !== null || !hasCause) return this.#excess;
    const { bytes } = await measureDisk(this.#folder, [], this.#began, limit);
    return bytes > limit ? this.#describeDiskExcess() : null;
  }

  static async #sampleAll(): Promise<void> {
    const open = ResourceWatch.#open;
    const roots = [...open].map((watch) => watch.#root);
    // If the processes cannot be listed, the disk is still watched.
    const byRun = roots.length > 0 ? await ResourceWatch.#table.listByRun(roots).catch(() => null) : null;
    if (open.size === 0) ResourceWatch.#table = new ProcessTable();
    // A small disk can be filled in less than the usual time between samples.
    const isDiskSmall = [...open].some((watch) => (watch.#free?.bytes ?? Infinity) < 2 * GB);
    const wait = isDiskSmall ? SAMPLE_MS / 4 : SAMPLE_MS;
    ResourceWatch.#timer = open.size > 0 ? setTimeout(ResourceWatch.#sampleAll, wait).unref() : null;
    for (const watch of open) watch.#sample(byRun?.get(watch.#root) ?? []);
    for (const watch of open) watch.#checkShortages();
  }

  #sample(processes: readonly ProcessUsage[]): void {
    const sum = (key: keyof ProcessUsage): number => processes.reduce((total, one) => total + one[key], 0);
    if (processes.length > 0) {
      const { total, ofLiving } = this.#cpu ?? { total: 0, ofLiving: 0 };
      this.#cpu = { total: total + Math.max(0, sum("cpuSeconds") - ofLiving), ofLiving: sum("cpuSeconds") };
    }
    this.#tasks = sum("threads");
    if (this.#tasks > this.#limits.processes) {
      this.#endOverLimit("processes", `had more than ${this.#limits.processes} processes and threads at once`);
      return;
    }
    void this.#sampleMemory(processes, sum("residentBytes"));
    void this.#sampleDisk(processes);
  }

  async #sampleMemory(processes: readonly ProcessUsage[], resident: number): Promise<void> {
    const { memory: limit, capacity } = this.#limits;
    if (limit === Infinity || !this.#memory.isDue(2)) return;
    const inDevices = this.#hasOwnDevices ? measureDevices(processes) : 0;
    // The resident size leaves out swap, so the exact figure is taken from well under the limit.
    if (resident + inDevices < Math.min(limit / 2, capacity.memory / 10)) {
      this.#memory.value = 0;
      return;
    }
    if (resident + inDevices < limit && !this.#memory.isDue(20)) return;
    await this.#memory.update(() => measureMemory(processes, inDevices));
    if (this.#memory.value > limit) this.#endOverLimit("memory", `used more than ${formatSize(limit)} of memory`);
  }

  async #sampleDisk(processes: readonly ProcessUsage[]): Promise<void> {
    const limit = this.#limits.disk;
    if (limit === Infinity) return;
    this.#noteFreeSpace();
    const hasCause =
      this.#disk.value.bytes + this.#freeSpaceLost > limit || (this.#freeSpaceLost > 0 && this.#findDiskShortage());
    if (!(hasCause ? this.#disk.isDue(1) : this.#disk.isDue(200, ROUTINE_WALK_MS))) return;
    this.#freeSpaceLost = 0;
    const pids = processes.map(({ pid }) => pid);
    await this.#disk.update(() => measureDisk(this.#folder, pids, this.#began, limit));
    if (this.#disk.value.bytes > limit) this.#end(this.#describeDiskExcess());
  }

  #noteFreeSpace(): void {
    const [before, free] = [this.#free, readFreeSpace(this.#folder)];
    this.#free = free;
    if (before && free)
      this.#freeSpaceLost += Math.max(
        0,
        before.bytes - free.bytes,
        (before.files - free.files || 0) * LEAST_FILE_BYTES,
      );
  }

  #describeDiskExcess(): string {
    return this.#describeExcess("disk", `wrote more than ${formatSize(this.#limits.disk)} to the disk`);
  }

  #findDiskShortage(): keyof DiskUsage | null {
    const { disk, files } = this.#limits.capacity;
    if (!this.#free || this.#limits.disk === Infinity) return null;
    if (this.#free.bytes < Math.min(disk / 5, 2 * GB)) return "bytes";
    return this.#free.files < Math.min(files / 5, 100_000) ? "files" : null;
  }

  /** Runs that are each within their limit can use the machine up together. The one that holds the most is ended. */
  #checkShortages(): void {
    if (performance.now() - ResourceWatch.#lastEnded < RELEASE_MS) return;
    const all = [...ResourceWatch.#open];
    const { capacity, processes } = this.#limits;
    const sum = (read: (watch: ResourceWatch) => number): number => all.reduce((total, one) => total + read(one), 0);
    const holdsMost = (read: (watch: ResourceWatch) => number): boolean => all.every((one) => read(one) <= read(this));
    const end = (what: string, held: string, advice: string): void =>
      this.#end(
        `The machine was running out of ${what}, and this ${this.#noun} held the most (${held}), so it was ended. ${advice}`,
      );

    const memory = this.#memory.value;
    if (memory > capacity.memory / 10 && holdsMost((one) => one.#memory.value)) {
      // Only on Linux does the free memory include the caches that the kernel can drop.
      const isShort = HAS_PROC && freemem() < Math.min(capacity.memory / 25, GB);
      if (isShort || sum((one) => one.#memory.value) > capacity.memory * 0.9)
        end("memory", formatSize(memory), "Lower --jobs, or use a machine with more memory.");
    }
    const isShortOfProcesses = processes !== Infinity && sum((one) => one.#tasks) > capacity.processes * 0.9;
    if (isShortOfProcesses && holdsMost((one) => one.#tasks))
      end("processes", `${this.#tasks}`, "Lower --jobs, or raise the system's limit on processes.");
    const unit = this.#findDiskShortage();
    // A run that holds less than is left is not the cause.
    if (unit && this.#disk.value[unit] > (this.#free?.[unit] ?? 0) && holdsMost((one) => one.#disk.value[unit])) {
      const { bytes, files } = this.#disk.value;
      const held = unit === "bytes" ? formatSize(bytes) : `${files} files`;
      end("disk space", held, "Lower --jobs, or set TMPDIR to a folder on a larger disk.");
    }
  }

  #endOverLimit(resource: Resource, what: string): void {
    this.#end(this.#describeExcess(resource, what));
  }

  #describeExcess(resource: Resource, what: string): string {
    return `The ${this.#noun} ${what}, and was ended. If the task needs that much, raise ${LIMIT_VARIABLES[resource]}.`;
  }

  #end(detail: string): void {
    if (!ResourceWatch.#open.delete(this)) return;
    ResourceWatch.#lastEnded = performance.now();
    this.#excess = detail;
    this.#onExceeded(detail);
  }
}

function formatSize(bytes: number): string {
  return bytes < GB ? formatMegabytes(bytes) : `${Number((bytes / GB).toFixed(1))} GB`;
}
