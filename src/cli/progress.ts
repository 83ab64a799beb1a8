// Shows the progress of a batch on stderr.
import type { Plan, Progress, RunRecord } from "../index.ts";
import { clip, escapeControls, formatDuration, joinSome, plural } from "../util/text.ts";
import { printMessage } from "./output.ts";

type LogUpdate = typeof import("log-update").default;

const BAR_WIDTH = 24;

/** Prints only the notes, for work that has no runs to count. */
export function printNotes(progress: Progress): void {
  if (progress.type === "note") printMessage(`Note: ${progress.message}`);
}

/** Redraws a bar on a terminal. In a pipe it prints a plain line for each run. */
export class ProgressView {
  /** Whether any line was printed, so that the report needs a blank line before it. */
  hasShown = false;
  readonly #live: LogUpdate | null;
  readonly #label: string;
  readonly #lacksSkill: (record: RunRecord) => boolean;
  readonly #active = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #startedAt = 0;
  #total = 0;
  #mayStop = false;
  #done = 0;
  #errors = 0;

  static async open({ rehearsal, trial }: Plan): Promise<ProgressView> {
    const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
    // The cursor stays visible, since hiding it installs exit hooks that would take over our signal handling.
    const live = isLive ? (await import("log-update")).createLogUpdate(process.stderr, { showCursor: true }) : null;
    const { hasSkill } = await import("../trial/hypotheses.ts");
    const cases = new Map(trial.cases.map((one) => [one.id, one]));
    return new ProgressView(live, rehearsal, (record) => {
      const [arm, one] = [trial.arms.find(({ name }) => name === record.arm), cases.get(record.case)];
      return arm !== undefined && one !== undefined && !hasSkill(arm, [one]);
    });
  }

  private constructor(live: LogUpdate | null, rehearsal: boolean, lacksSkill: (record: RunRecord) => boolean) {
    this.#lacksSkill = lacksSkill;
    this.#live = live;
    this.#label = rehearsal ? "Rehearsal" : "Trial";
  }

  show(progress: Progress): void {
    switch (progress.type) {
      case "note":
        this.#printLine(`Note: ${progress.message}`);
        break;
      case "preflight":
        this.#printLine(`Preflight: proving ${plural(progress.plays, "set-up")} against the stand-in, at no cost.`);
        break;
      case "start": {
        const earlier = progress.done > 0 ? ` (${progress.done} done earlier)` : "";
        // With --reuse, a batch starts twice: first with the runs that show which model answers.
        clearInterval(this.#timer);
        [this.#startedAt, this.#total, this.#done] = [performance.now(), progress.runs, 0];
        this.#mayStop = progress.sequential === true;
        this.#timer = this.#live ? setInterval(() => this.#draw(), 1000) : undefined;
        this.#printLine(
          `${this.#label}: ${progress.sequential && progress.runs > 1 ? "at most " : ""}${plural(progress.runs, "run")}${earlier}, ${Math.min(progress.jobs, progress.runs)} at a time.`,
        );
        break;
      }
      case "attempt":
        this.#active.add(progress.run);
        this.#draw();
        break;
      case "retry":
        this.#active.delete(progress.run);
        this.#printLine(
          `${progress.run}: ${progress.reason.replace(/\.$/, "")}. Trying again in ${formatDuration(progress.seconds)}.`,
        );
        break;
      case "run":
        this.#showFinishedRun(progress);
        break;
    }
  }

  /** Ends the bar of the batch before, and prints a paragraph that says what comes next. */
  showStage(message: string): void {
    this.close();
    this.#printLine(`${this.hasShown ? "\n" : ""}${message}`);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#live?.clear();
    this.#live?.done();
    [this.#total, this.#done, this.#errors] = [0, 0, 0];
  }

  #showFinishedRun({ run, record }: Extract<Progress, { type: "run" }>): void {
    this.#active.delete(run);
    if (record) this.#done++;
    if (record?.error) this.#errors++;
    if (!record || (this.#live && !record.error)) {
      this.#draw();
      return;
    }
    // An arm that lacks the skill can neither load it nor miss it.
    const trigger = this.#lacksSkill(record) ? null : record.trigger;
    const result = record.error
      ? `error (${record.error.kind}): ${clip(record.error.message, 160)}`
      : [trigger, record.pass === null ? null : record.pass ? "passed" : "failed"]
          .concat(record.conversation_end === "cannot-tell" ? "the simulated user could not answer" : [])
          .filter(Boolean)
          .join(", ") || record.status;
    const addresses = (record.blocked ?? []).map((address) => clip(address, 60));
    const blocked = addresses.length > 0 ? `; blocked from ${joinSome(addresses, 2)}` : "";
    const calls = (record.unmatched ?? []).flatMap(({ call, forbidden }) => (forbidden ? [] : clip(call, 60)));
    const unmatched = calls.length > 0 ? `; no mock for ${joinSome(calls, 2)}` : "";
    this.#printLine(
      `[${this.#done}/${this.#total}] ${run}: ${result}${blocked}${unmatched} (${record.seconds.toFixed(1)} s)`,
    );
  }

  #printLine(text: string): void {
    this.hasShown = true;
    this.#live?.clear();
    printMessage(text);
    this.#draw();
  }

  #draw(): void {
    if (!this.#live || this.#total === 0) return;
    const filled = Math.floor((BAR_WIDTH * this.#done) / this.#total);
    const elapsed = (performance.now() - this.#startedAt) / 1000;
    const left =
      this.#done > 0
        ? `${this.#mayStop ? "up to" : "about"} ${formatDuration((elapsed / this.#done) * (this.#total - this.#done))} left`
        : "time left not known yet";
    const errors = this.#errors > 0 ? `, ${plural(this.#errors, "error")}` : "";
    const running = [...this.#active].slice(0, 8).map((run) => `  ${escapeControls(clip(run, 76))}`);
    this.#live(
      [
        `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${this.#done}/${this.#total}${errors}, ${left}`,
        ...running,
      ].join("\n"),
    );
  }
}
