// Runs a host's process, and stops it when there is a reason. Each of its requests to a model is held until the
// workspace has been looked at and it is clear that the run must go on, so a stop forwards nothing more.
import { setTimeout as sleep } from "node:timers/promises";
import { type HeldRequest, type ResponseWatcher, UNWATCHED, type Watcher } from "../gateway/session-spec.ts";
import type { Host } from "../hosts/host.ts";
import type { Exchange, UserAnswer } from "../model/conversation.ts";
import { STDERR, STREAM } from "../model/event.ts";
import type { AttemptEnding, HostExit, Job, Look } from "../model/job.ts";
import type { Trace } from "../trace/trace.ts";
import { LIMITS } from "../util/limits.ts";
import { Dialogue } from "./dialogue.ts";
import { isRetryUseless } from "./failure.ts";
import { IdleWatch } from "./idle-watch.ts";
import type { AttemptContext, HostCommand } from "./launch.ts";
import { LineSplitter } from "./lines.ts";
import type { Looks } from "./looks.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Recorder } from "./recorder.ts";
import { ResourceWatch } from "./resources.ts";
import { TranscriptFollower } from "./transcripts.ts";
import { WireRecorder } from "./wire-recorder.ts";

export interface SupervisorOptions {
  /** Ends the attempt as `interrupted`. Its evidence is still saved. */
  signal?: AbortSignal;
  /** Called once the host has been started. */
  onStart?(): void;
  /** Asked whenever the trace or the looks change. Once it returns true, the attempt is stopped early. */
  isSettled?(trace: Trace, looks: readonly Look[]): boolean;
  /** Asked before each request to a model is forwarded. If it returns false, the attempt ends as `interrupted`. */
  maySpend?(): boolean | Promise<boolean>;
  /** Asks the simulated user for their next move. A job that has such a user needs it. */
  askUser?(chat: Exchange[]): Promise<UserAnswer>;
  /** Called with the trace so far, whenever it changes. */
  onTrace?(trace: Trace): void;
}

/** Whether any request reached the gateway, or else whether the host would not trust the gateway's certificate. */
export type Contact = "made" | "untrusted" | "none";

/** One failed handshake may be a spare connection that the host closed. */
const MOST_FAILED_HANDSHAKES = 4;

const RESPONSE_POLL_MS = 10;

/**
 * Matches the paid requests that are not turns, such as embeddings. Their usage is not read, but the limit on requests
 * and the caps apply to them.
 */
const OTHER_MODEL_CALL = /\/(embeddings|completions|images|audio|videos)\b|:(batchE|e)mbedContents?$|:predict/;

export class Supervisor {
  /** The gateway passes the run's model traffic to this watcher. */
  readonly watcher: Omit<Watcher, "onBlocked">;
  readonly #job: Job;
  readonly #recorder: Recorder;
  readonly #looks: Looks;
  readonly #options: SupervisorOptions;
  readonly #wire: WireRecorder | null;
  #processTree: ProcessTree | null = null;
  #transcripts: TranscriptFollower | null = null;
  #ending: AttemptEnding | null = null;
  #detail: string | null = null;
  #error: unknown = null;
  #hasExited = false;
  #requests = 0;
  #hasArrived = false;
  readonly #untrusted: string[] = [];

  constructor(job: Job, host: Host, recorder: Recorder, looks: Looks, options: SupervisorOptions) {
    this.#job = job;
    this.#recorder = recorder;
    this.#looks = looks;
    this.#options = options;
    this.#wire = host.wire ? new WireRecorder(host.wire, job, (entry) => recorder.recordWire(entry)) : null;
    this.watcher = {
      onRequest: (request) => this.#holdRequest(request),
      onBadRequest: (message) => this.#stop("limit", message),
      onUntrusted: (name) => {
        if (this.#untrusted.push(name) >= MOST_FAILED_HANDSHAKES && !this.#hasArrived)
          this.#stop("harness", describeDistrust(name));
      },
    };
  }

  get contact(): Contact {
    return this.#hasArrived ? "made" : this.#untrusted.length > 0 ? "untrusted" : "none";
  }

  /** No process is left when this returns, and no request is under way. */
  async run(command: HostCommand, { machine, dirs, editHook, network }: AttemptContext): Promise<HostExit> {
    const [recorder, { signal, onStart }] = [this.#recorder, this.#options];
    this.#transcripts = command.transcripts && new TranscriptFollower(command.transcripts, recorder);
    const [started, began] = [new Date().toISOString(), performance.now()];
    const processTree = new ProcessTree(command.argv, command.env, dirs, machine.sandbox, network);
    this.#processTree = processTree;
    const { child } = processTree;
    const resources = new ResourceWatch(child.pid ?? 0, dirs, machine, (detail) => this.#stop("limit", detail));
    const idle = new IdleWatch(
      () => this.#readTrace(),
      () => resources.readCpuSeconds(),
      () => this.#stop("answered"),
    );

    const dialogue = this.#openDialogue(command, processTree);
    const stdout = new LineSplitter(
      (line) => {
        const kept = dialogue ? dialogue.read(line) : line;
        if (kept !== null) recorder.line(kept, STREAM);
      },
      () => recorder.noteLineTooLong(),
    );
    const stderr = new LineSplitter((line) => recorder.line(line, STDERR));
    child.stdout.on("data", (chunk: Buffer) => this.#takeOutput(() => stdout.push(dialogue?.toLines(chunk) ?? chunk)));
    child.stderr.on("data", (chunk: Buffer) => this.#takeOutput(() => recorder.stderrFull || stderr.push(chunk)));
    child.stdin.on("error", () => {});
    if (dialogue) void dialogue.begin(command.stdin);
    else child.stdin.end(command.stdin);
    editHook?.listen(() => {
      this.#guard(() => this.#lookAndReview(Date.now()));
      return this.#ending === null;
    });
    const exit = processTree.waitForExit(this.#job.timeout, signal, (ending) => this.#stop(ending));
    if (signal?.aborted) this.#stop("interrupted");
    else this.#guard(() => onStart?.());

    const failure = await exit;
    this.#hasExited = true;
    const [ended, paused] = [performance.now(), processTree.pausedMs];
    const silent = this.#wire?.waitedSeconds ?? (ended - Math.max(began, recorder.lastHeard)) / 1000;
    idle.close();
    network.close();
    const [excess] = await Promise.all([resources.finish(), processTree.cleanUp(), dialogue?.finish()]);
    if (excess && this.#ending !== "interrupted") [this.#ending, this.#detail] = ["limit", excess];
    else if (this.#ending === null && this.contact === "untrusted")
      [this.#ending, this.#detail] = ["harness", describeDistrust(this.#untrusted[0] ?? "")];

    this.#guard(() => {
      // A host that we killed may have been in the middle of a line.
      if (this.#ending === null) stdout.end();
      stderr.end();
      this.#transcripts?.readNew();
    });
    this.#transcripts?.close();
    if (this.#error) throw this.#error;
    return {
      started,
      seconds: Math.round(ended - began - paused) / 1000,
      ending: failure ? "harness" : recorder.full ? "limit" : (this.#ending ?? "exit"),
      detail: failure ? `The host could not be started: ${failure.message}` : (recorder.excess ?? this.#detail),
      exit_code: child.exitCode,
      signal: child.signalCode,
      silent_seconds: Math.max(0, Math.round(silent * 1000) / 1000),
      ...(network.blocked && { blocked: network.blocked }),
      ...(network.blocked?.length && { blocked_at: network.blockedAt }),
    };
  }

  #openDialogue({ converse }: HostCommand, processTree: ProcessTree): Dialogue | null {
    const [{ conversation }, { askUser }] = [this.#job, this.#options];
    if (!conversation || !converse) return null;
    const dialogue = new Dialogue(conversation, converse, processTree.child.stdin, {
      review: async () => {
        // A host may ask while the response that holds the call is still streaming.
        while (!this.#isOver && this.#wire?.isAnsweringMain) await sleep(RESPONSE_POLL_MS);
        if (!this.#isOver) this.#guard(() => this.#lookAndReview(this.#wire?.tick() ?? Date.now(), true));
        return this.#isOver ? null : this.#recorder.tracer.trace();
      },
      askUser(chat) {
        if (!askUser) throw new Error("The job has a simulated user, and the attempt has no way to ask them.");
        return processTree.pauseClock(() => askUser(chat));
      },
      stop: (ending, detail) => this.#stop(ending, detail),
      fail: (error) => this.#fail(error),
    });
    this.#recorder.tracer.conversation = dialogue.log;
    return dialogue;
  }

  get #isOver(): boolean {
    return this.#ending !== null || this.#hasExited;
  }

  async #holdRequest(request: HeldRequest): Promise<ResponseWatcher | null> {
    this.#hasArrived = true;
    if (this.#isOver) return null;
    if (request.method !== "POST") return UNWATCHED;
    const recorded = this.#guard(() => this.#wire?.record(request));
    if (this.#wire && !recorded && !OTHER_MODEL_CALL.test(request.url.pathname)) return this.#isOver ? null : UNWATCHED;

    const look = (): void => this.#guard(() => recorded && this.#lookAndReview(recorded.at)) ?? undefined;
    // A look that cannot stop the run is taken while the provider works on the request.
    const looksFirst = this.#options.isSettled !== undefined;
    if (looksFirst) look();
    const most = this.#job.max_requests ?? LIMITS.requests;
    if (++this.#requests > most) this.#stop("limit", describeRequestLimit(most));
    if (!this.#isOver && (await this.#options.maySpend?.()) === false) this.#stop("interrupted");
    if (this.#isOver) return null;
    if (!recorded) return UNWATCHED;

    const response = this.#guard(() => recorded.forward(() => this.#review()));
    this.#guard(() => this.#options.onTrace?.(this.#recorder.tracer.trace()));
    if (!response || this.#isOver) return null;
    return {
      onSent: looksFirst ? undefined : look,
      onHead: response.onHead,
      onData: (chunk) => this.#guard(() => response.onData(chunk)),
      onEnd: (failure) => this.#guard(() => response.onEnd(failure)),
    };
  }

  #takeOutput(record: () => void): void {
    this.#guard(() => {
      record();
      // Once there is a wire, its requests and responses are the only moments at which anything is decided.
      if (this.#wire?.hasParsed) return;
      this.#transcripts?.readNew();
      if (this.#recorder.changed) this.#review();
    });
  }

  #readTrace(): Trace {
    this.#guard(() => this.#transcripts?.readNew());
    return this.#recorder.tracer.trace();
  }

  #lookAndReview(at: number, isHandedBack = false): void {
    this.#looks.take(this.#readTrace(), at);
    this.#review(isHandedBack);
  }

  /** Reports the trace as it now stands, and stops the run if nothing more can come of it. */
  #review(isHandedBack = false): void {
    this.#recorder.changed = false;
    const trace = this.#recorder.tracer.trace();
    this.#options.onTrace?.(trace);
    if (this.#isOver) return;
    // A host that has its answer is left to exit, because it has yet to write its totals.
    if (!isHandedBack && (trace.evidence === "wire" ? this.#wire?.hasJustAnswered : trace.end)) return;
    if (this.#options.isSettled?.(trace, this.#looks.all)) this.#stop("settled");
    else if (isRetryUseless(this.#job, trace)) this.#stop("fault");
  }

  /** Does some work on the evidence. An error, such as a full disk, ends the host before it is thrown. */
  #guard<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#fail(error);
      return undefined;
    } finally {
      if (this.#recorder.full) this.#stop("limit");
    }
  }

  #fail(error: unknown): void {
    this.#error ??= error;
    this.#stop("harness");
  }

  #stop(ending: AttemptEnding, detail: string | null = null): void {
    if (this.#isOver) return;
    [this.#ending, this.#detail] = [ending, detail];
    this.#processTree?.kill();
  }
}

function describeRequestLimit(most: number): string {
  const cause = `The agent made more than ${most} requests to its model, the limit for a run, so it is probably in a loop.`;
  return `${cause} If the task needs more, raise the trial's max_requests.`;
}

function describeDistrust(address: string): string {
  const cause = `The host would not trust the gateway's certificate for ${address}, so it sent no request.`;
  return `${cause} Give its entry a "base_url" and an "api_key_env", with which it needs no certificate of ours.`;
}
