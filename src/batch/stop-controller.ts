// Holds the reasons for which a batch ends early, and the signals through which that reaches its attempts.
import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { BlockedError, errorCode, errorMessage } from "../util/errors.ts";
import { clip } from "../util/text.ts";
import type { Stop } from "./progress.ts";

export class StopController {
  readonly stops: Stop[] = [];
  readonly #starting = new AbortController();
  readonly #startingByHost = new Map<string, AbortController>();
  /** The attempts under way, each with its host entry. */
  readonly #running = new Map<AbortController, string>();

  /** Aborted once no attempt may start. */
  get signal(): AbortSignal {
    return this.#starting.signal;
  }

  /** Aborted once no attempt may start on this host entry. It calls off the attempts that wait for a worker. */
  getHostSignal(host: string): AbortSignal {
    return this.#getController(host).signal;
  }

  /** Lets the attempts under way finish, and starts no more. */
  stopAfterRunning(stop: Stop): void {
    if (!this.stops.some(({ kind }) => kind === stop.kind)) this.stops.push(stop);
    this.#stopStarting();
  }

  /** Ends the attempts under way too. With no `stop`, the caller is about to throw the reason. */
  stopNow(stop?: Stop): void {
    if (stop) this.stopAfterRunning(stop);
    else this.#stopStarting();
    for (const attempt of this.#running.keys()) attempt.abort();
  }

  /** Starts no more attempts on one host entry, while the others go on. False if that reason is known already. */
  stopHost(host: string, { kind, message }: Stop): boolean {
    if (this.stops.some((stop) => stop.message === message)) return false;
    this.stops.push({ kind, message });
    this.#getController(host).abort();
    return true;
  }

  /** Ends the attempts that are under way on one host entry. */
  abortHost(host: string): void {
    for (const [attempt, own] of this.#running) if (own === host) attempt.abort();
  }

  /** Runs `work`, during which `stopNow` and `abortHost` abort `attempt`. */
  async track<T>(host: string, attempt: AbortController, work: () => Promise<T>): Promise<T> {
    this.#running.set(attempt, host);
    try {
      return await work();
    } finally {
      this.#running.delete(attempt);
    }
  }

  #stopStarting(): void {
    this.#starting.abort();
    for (const controller of this.#startingByHost.values()) controller.abort();
  }

  #getController(host: string): AbortController {
    const known = this.#startingByHost.get(host);
    if (known) return known;
    const controller = new AbortController();
    // Every attempt that waits for a worker listens to it.
    setMaxListeners(0, controller.signal);
    this.#startingByHost.set(host, controller);
    return controller;
  }
}

export const INTERRUPTED: Stop = { kind: "interrupted", message: "Interrupted." };

/** Thrown to end a batch that is under way. The manifest records its `kind` as the reason. */
export class StopError extends BlockedError {
  readonly kind: Stop["kind"];

  constructor({ kind, message }: Stop) {
    super(message);
    this.kind = kind;
  }
}

/** Ends only the runs of the host entry whose attempt throws it. The others go on. */
export class HostStopError extends StopError {}

/**
 * Says whether a failure came from Ctrl-C. That also kills the programs in our process group, such as git, and their
 * failure can reach us before the signal does. Waiting two turns of the event loop lets a pending signal be handled.
 */
export async function wasInterrupted(signal: AbortSignal | undefined): Promise<boolean> {
  await nextTurn();
  await nextTurn();
  return signal?.aborted ?? false;
}

export function isDiskFull(error: unknown): boolean {
  return (
    ["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCode(error) ?? "") ||
    /No space left on device|Disk quota exceeded/.test(errorMessage(error))
  );
}

export function toDiskFullStop(error: unknown): Stop {
  const message = `The disk is full (${clip(errorMessage(error), 200)}). Finished runs are kept. Free some space, for the results and in the temporary folder.`;
  return { kind: "disk", message };
}
