// One exchange with a provider: sends the request, and passes the response to the watcher and the run as it comes.
import { once } from "node:events";
import type { ClientRequest, IncomingMessage, ServerResponse } from "node:http";
import { errorCode, errorMessage } from "../util/errors.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { breakOff, sendAnswer, toJsonAnswer } from "./answers.ts";
import { type Chunks, decompress, listCodings, TooLargeError } from "./compression.ts";
import { DialError, describeError, ignoreErrors } from "./dialer.ts";
import { formatOrigin, type Origin } from "./entries.ts";
import { type Header, listEndToEnd, toHeaderFields } from "./headers.ts";
import type { Keys } from "./keys.ts";
import type { Outgoing, Pool } from "./pool.ts";
import type { ResponseWatcher, TransportFailure } from "./session-spec.ts";

/** How long a server may send nothing, by the kind of its address. Null is no limit. */
export interface StallLimits {
  public: number | null;
  private: number | null;
}

/**
 * A kept connection that the server had already closed fails within a round trip. After a later failure the server
 * may have begun work that it bills, so the request is not sent again.
 */
const STALE_MS = 2000;

const RESET_CODES = ["ECONNRESET", "EPIPE", "ETIMEDOUT", "ECONNABORTED"];

interface Settings {
  keys: Keys;
  pool: Pool;
  stallMs: StallLimits;
}

export class ProviderExchange {
  readonly #settings: Settings;
  readonly #origin: Origin;
  readonly #watcher: ResponseWatcher;
  readonly #response: ServerResponse;
  readonly #upstream = new AbortController();
  #incoming: IncomingMessage | null = null;
  #stallMs: number | null = null;
  #stallTimer: NodeJS.Timeout | undefined;
  /** Why the connection broke, if it did so after the head. The response itself says only that it was aborted. */
  #cause: unknown;
  #isEnded = false;

  constructor(
    settings: Settings,
    origin: Origin,
    watcher: ResponseWatcher,
    response: ServerResponse,
    run: AbortSignal,
  ) {
    this.#settings = settings;
    this.#origin = origin;
    this.#watcher = watcher;
    this.#response = response;
    const abandon = (): void =>
      this.#end({ kind: "abandoned", message: `The run ended its request to ${formatOrigin(origin)} early.` });
    if (run.aborted) abandon();
    else run.addEventListener("abort", abandon);
  }

  /** Returns once the head of the response has come, or the exchange has failed. */
  async sendRequest(parts: Pick<Outgoing, "method" | "path" | "headers">, body: Buffer): Promise<void> {
    const { pool } = this.#settings;
    for (let mayRetry = true; !this.#isEnded; mayRetry = false) {
      let isStale = (): boolean => false;
      try {
        const request = pool.start({ ...parts, origin: this.#origin, filter: null }, this.#upstream.signal);
        isStale = this.#follow(request);
        const [incoming] = await once(request.end(body), "response", { signal: this.#upstream.signal });
        this.#incoming = ignoreErrors(incoming);
        return;
      } catch (error) {
        if (mayRetry && isReset(error) && isStale()) pool.dropIdle();
        else this.#fail(error);
      }
    }
  }

  async passResponse(): Promise<void> {
    const incoming = this.#incoming;
    if (incoming === null || this.#isEnded) return;
    const { keys } = this.#settings;
    const { statusCode: status = 0 } = incoming;
    try {
      if (status < 200) throw new Error(`its status is ${status}`);
      if (status === 407)
        throw new DialError("unreachable", `The proxy for ${this.#place} answered 407. Check the login in HTTP_PROXY.`);
      // The length is left out, since hiding a key or decompressing changes it.
      const dropped = this.#response.req.method === "HEAD" ? [] : ["content-length", "content-encoding"];
      const headers = listEndToEnd(incoming, "alt-svc", ...dropped)
        .filter(([name]) => keys.hide(name) === name)
        .map(([name, value]): Header => [name, keys.hide(value)]);
      const chunks = decompress(this.#timeChunks(incoming), listCodings(incoming.headers["content-encoding"]));
      this.#watcher.onSent?.();
      this.#response.writeHead(status, headers.flat());
      this.#watcher.onHead(status, toHeaderFields(headers));
      this.#response.flushHeaders();
      for await (const chunk of keys.pickToHide(status).hideInStream(chunks)) {
        this.#watcher.onData(chunk);
        if (this.#isEnded) return;
        if (!this.#response.write(chunk)) await once(this.#response, "drain", { signal: this.#upstream.signal });
      }
      this.#end(null);
    } catch (error) {
      this.#fail(this.#cause ?? error);
    }
  }

  get #place(): string {
    return formatOrigin(this.#origin);
  }

  /** Returns a function that tells whether the request went out on a connection that was already dead. */
  #follow(request: ClientRequest): () => boolean {
    const { pool, stallMs } = this.#settings;
    const began = performance.now();
    let bytesBefore = 0;
    request.once("finish", () => this.#watcher.onSent?.());
    request.once("socket", (socket) => {
      bytesBefore = socket.bytesRead;
      this.#stallMs = pool.isPrivate(socket) ? stallMs.private : stallMs.public;
      this.#awaitBytes();
    });
    request.on("information", () => this.#awaitBytes());
    request.once("response", () =>
      request.once("error", (error) => {
        this.#cause = error;
      }),
    );
    return () =>
      request.reusedSocket && request.socket?.bytesRead === bytesBefore && performance.now() - began < STALE_MS;
  }

  /** The time that a slow run takes to read is not held against the provider. */
  async *#timeChunks(source: Chunks): Chunks {
    this.#awaitBytes();
    for await (const chunk of source) {
      clearTimeout(this.#stallTimer);
      yield chunk;
      this.#awaitBytes();
    }
    clearTimeout(this.#stallTimer);
  }

  #awaitBytes(): void {
    clearTimeout(this.#stallTimer);
    if (this.#stallMs === null || this.#isEnded) return;
    const message = `${this.#place} sent nothing for ${this.#stallMs / 1000} s. Check the provider's status.`;
    this.#stallTimer = setTimeout(() => {
      if (!this.#isEnded) this.#end({ kind: "stalled", message }, 504);
    }, this.#stallMs);
  }

  #fail(error: unknown): void {
    const place = this.#place;
    if (error instanceof DialError) {
      this.#end({ kind: error.kind, message: error.message }, 502);
    } else if (error instanceof TooLargeError) {
      const limit = formatMegabytes(LIMITS.bodyBytes);
      this.#end({ kind: "too-large", message: `A response from ${place} is larger than the limit of ${limit}.` });
    } else if (errorCode(error) === "ERR_INVALID_CHAR" && this.#incoming === null) {
      const message = `The key for ${place} has a character that no header can carry. Check it for line breaks.`;
      this.#end({ kind: "unreachable", message }, 502);
    } else if (isReset(error)) {
      const message = `${place} closed the connection before its response was complete (${describeError(error)}).`;
      this.#end({ kind: "reset", message });
    } else {
      const cause = this.#settings.keys.hide(errorMessage(error));
      this.#end({ kind: "reset", message: `${place} sent a response that cannot be read (${cause}).` }, 502);
    }
  }

  /** The run is told of a failure by `status` if that is given and nothing has been sent, and otherwise by a reset. */
  #end(failure: TransportFailure | null, status?: number): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    clearTimeout(this.#stallTimer);
    this.#watcher.onEnd(failure);
    // A compressed body can end before the response that carries it does.
    if (failure !== null || !this.#incoming?.readableEnded) this.#upstream.abort();
    if (failure === null) this.#response.end();
    else if (status === undefined) breakOff(this.#response.req.socket);
    else sendAnswer(this.#response, toJsonAnswer(status, failure.kind, failure.message));
  }
}

const isReset = (error: unknown): boolean => RESET_CODES.includes(errorCode(error) ?? "");
