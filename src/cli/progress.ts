import type { Progress } from "../batch/progress.ts";
import { clip, plural, printable } from "../model/text.ts";
import { say } from "./output.ts";

interface Live {
  (text: string): void;
  clear(): void;
  done(): void;
}

const BAR = 24;

/** For work that has no runs to count. */
export function sayNotes(progress: Progress): void {
  if (progress.type === "note") say(`Note: ${progress.message}`);
}

/** On a terminal, a bar that is redrawn. In a pipe, a plain line for each run. */
export class ProgressView {
  hasShown = false;
  readonly #live: Live | null;
  readonly #label: string;
  readonly #active = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #began = 0;
  #total = 0;
  #done = 0;
  #errors = 0;

  static async open(rehearsal: boolean): Promise<ProgressView> {
    const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
    // The cursor stays: hiding it needs exit hooks, which would take our signals.
    const live = isLive ? (await import("log-update")).createLogUpdate(process.stderr, { showCursor: true }) : null;
    return new ProgressView(live, rehearsal);
  }

  private constructor(live: Live | null, rehearsal: boolean) {
    this.#live = live;
    this.#label = rehearsal ? "Rehearsal" : "Trial";
  }

  show(progress: Progress): void {
    switch (progress.type) {
      case "note":
        this.#line(`Note: ${progress.message}`);
        break;
      case "preflight":
        this.#line(`Preflight: proving ${plural(progress.plays, "set-up")} against the stand-in, at no cost.`);
        break;
      case "start": {
        const earlier = progress.done > 0 ? ` (${progress.done} done earlier)` : "";
        [this.#began, this.#total] = [performance.now(), progress.runs];
        this.#timer = this.#live ? setInterval(() => this.#draw(), 1000) : undefined;
        this.#line(
          `${this.#label}: ${plural(progress.runs, "run")}${earlier}, ${Math.min(progress.jobs, progress.runs)} at a time.`,
        );
        break;
      }
      case "attempt":
        this.#active.add(progress.run);
        this.#draw();
        break;
      case "retry":
        this.#active.delete(progress.run);
        this.#line(`${progress.run}: ${progress.reason}. Trying again in ${duration(progress.seconds)}.`);
        break;
      case "run":
        this.#finished(progress);
        break;
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#live?.clear();
    this.#live?.done();
    [this.#total, this.#done, this.#errors] = [0, 0, 0];
  }

  #finished({ run, record }: Extract<Progress, { type: "run" }>): void {
    this.#active.delete(run);
    if (record) this.#done++;
    if (record?.error) this.#errors++;
    if (!record || (this.#live && !record.error)) {
      this.#draw();
      return;
    }
    const result = record.error
      ? `error (${record.error.kind}): ${clip(record.error.message, 160)}`
      : [record.trigger, record.pass === null ? null : record.pass ? "passed" : "failed"].filter(Boolean).join(", ") ||
        record.status;
    this.#line(`[${this.#done}/${this.#total}] ${run}: ${result} (${record.seconds.toFixed(1)} s)`);
  }

  #line(text: string): void {
    this.hasShown = true;
    this.#live?.clear();
    say(text);
    this.#draw();
  }

  #draw(): void {
    if (!this.#live || this.#total === 0) return;
    const filled = Math.floor((BAR * this.#done) / this.#total);
    const elapsed = (performance.now() - this.#began) / 1000;
    const left =
      this.#done > 0
        ? `about ${duration((elapsed / this.#done) * (this.#total - this.#done))} left`
        : "time left not known yet";
    const errors = this.#errors > 0 ? `, ${plural(this.#errors, "error")}` : "";
    const running = [...this.#active].slice(0, 8).map((run) => `  ${printable(clip(run, 76))}`);
    this.#live(
      [
        `${"█".repeat(filled)}${"░".repeat(BAR - filled)} ${this.#done}/${this.#total}${errors}, ${left}`,
        ...running,
      ].join("\n"),
    );
  }
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
