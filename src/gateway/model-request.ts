// Takes a request to a model's address: reads it whole, shows it to the watcher, and puts the real keys in.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { errorMessage } from "../util/errors.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { findAccountApi } from "./account-apis.ts";
import { sendAnswer, toJsonAnswer } from "./answers.ts";
import { type Chunks, decompress, listCodings, TooLargeError } from "./compression.ts";
import { formatOrigin, type Origin } from "./entries.ts";
import { type Header, listEndToEnd, omitHeader, toHeaderFields } from "./headers.ts";
import type { Keys } from "./keys.ts";
import { ProviderExchange, type StallLimits } from "./model-response.ts";
import type { Pool } from "./pool.ts";
import type { Watcher } from "./session-spec.ts";

/** What one session may hold at once. It fits a request of the largest size, both as sent and decompressed. */
const HELD_BYTES = 2 * LIMITS.bodyBytes;

/** Where a request is going. */
export interface ModelCall {
  origin: Origin;
  /** With the query. */
  path: string;
  /** The Host header to send. */
  host: string;
  /** The Authorization header that stands for a login in the model's address. */
  login: string | null;
}

export interface ModelSettings {
  watcher: Watcher;
  keys: Keys;
  pool: Pool;
  standIn: Origin | null;
  stallMs: StallLimits;
}

class HeldTooMuchError extends Error {}

/** One request's share of what its session holds. */
interface Claim {
  bytes: number;
}

export class ModelRequests {
  readonly #settings: ModelSettings;
  #heldBytes = 0;

  constructor(settings: ModelSettings) {
    this.#settings = settings;
  }

  /** `signal` is aborted when the run hangs up or its session is closed. */
  async serve(call: ModelCall, request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const claim = { bytes: 0 };
    // The two steps are separate functions so that nothing refers to the body while a long response streams.
    const exchange = await this.#send(call, request, response, signal, claim).finally(() => {
      this.#heldBytes -= claim.bytes;
    });
    await exchange?.passResponse();
  }

  async #send(
    call: ModelCall,
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
    claim: Claim,
  ): Promise<ProviderExchange | null> {
    const { watcher, standIn } = this.#settings;
    const keys = this.#settings.keys.pickFor(call.origin);
    const { method = "GET" } = request;
    const place = formatOrigin(call.origin);
    if (/websocket/i.test(request.headers.upgrade ?? "")) {
      const answer = toJsonAnswer(426, "no_websocket", `WebSockets to ${place} are not passed on. Use HTTP instead.`);
      sendAnswer(response, { ...answer, headers: { ...answer.headers, Connection: "close" } });
      return null;
    }

    const shown: Header[] = [["Host", call.host], ...listEndToEnd(request, "host")];
    const swapped = shown.map(([name, value], at): Header => [name, at === 0 ? value : keys.swapHeader(value)]);
    const path = keys.swapQuery(call.path);
    const hasKey = path !== call.path || swapped.some(([, value], at) => value !== shown[at]?.[1]);
    const api = hasKey || call.login !== null ? findAccountApi(call.path) : null;
    if (api !== null) {
      const message = `A run may not use the API for ${api} at ${place} with your key, since its cost is not counted.`;
      sendAnswer(response, toJsonAnswer(403, "account_api", message));
      return null;
    }

    let body: { sent: Buffer; plain: Buffer };
    try {
      body = await this.#readBody(request, claim);
    } catch (error) {
      if (signal.aborted || request.socket.destroyed) return null;
      const [status, fault] = explainBadBody(error);
      const message = `A request to ${place} ${fault}.`;
      watcher.onBadRequest(message);
      sendAnswer(response, toJsonAnswer(status, "bad_request", message));
      return null;
    }
    if (signal.aborted) return null;

    const url = new URL(place + keys.hide(call.path));
    const responseWatcher = await watcher.onRequest({ method, url, headers: toHeaderFields(shown), body: body.plain });
    if (responseWatcher === null) return null;

    const headers = completeHeaders(swapped, request, call, body.sent.length, keys);
    const exchange = new ProviderExchange(this.#settings, standIn ?? call.origin, responseWatcher, response, signal);
    await exchange.sendRequest({ method, path, headers }, body.sent);
    return exchange;
  }

  async #readBody(request: IncomingMessage, claim: Claim): Promise<{ sent: Buffer; plain: Buffer }> {
    if (Number(request.headers["content-length"]) > LIMITS.bodyBytes) throw new TooLargeError();
    // The request is left open when reading stops early, so that it can still be answered.
    const sent = await this.#collect(decompress(request.iterator({ destroyOnReturn: false }), []), claim);
    const codings = listCodings(request.headers["content-encoding"]);
    if (codings.length === 0) return { sent, plain: sent };
    return { sent, plain: await this.#collect(decompress(Readable.from([sent]), codings), claim) };
  }

  async #collect(source: Chunks, claim: Claim): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let small: Buffer[] = [];
    for await (const chunk of source) {
      if (this.#heldBytes + chunk.length > HELD_BYTES) throw new HeldTooMuchError();
      this.#heldBytes += chunk.length;
      claim.bytes += chunk.length;
      // A body that comes a byte at a time would otherwise take a hundred times its size.
      if (small.push(chunk) < 4096) continue;
      chunks.push(Buffer.concat(small));
      small = [];
    }
    return Buffer.concat([...chunks, ...small]);
  }
}

function explainBadBody(error: unknown): [status: number, fault: string] {
  if (error instanceof TooLargeError) return [413, `is larger than the limit of ${formatMegabytes(LIMITS.bodyBytes)}`];
  if (error instanceof HeldTooMuchError)
    return [413, `takes the run's open requests past the limit of ${formatMegabytes(HELD_BYTES)} together`];
  return [400, `cannot be decompressed: ${errorMessage(error)}`];
}

function completeHeaders(
  swapped: readonly Header[],
  { headers: given }: IncomingMessage,
  { login }: ModelCall,
  bodyBytes: number,
  keys: Keys,
): Header[] {
  let headers = [...swapped];
  const { authorization = "" } = given;
  // AWS's signature breaks if a header that it covers is changed.
  if (!/SignedHeaders=[^,]*accept-encoding/i.test(authorization))
    headers = [...omitHeader(headers, "accept-encoding"), ["Accept-Encoding", "identity"]];
  // Hosts send a placeholder when they have no key, so only a real key takes the place of the address's login.
  if (login !== null && keys.swapHeader(authorization) === authorization)
    headers = [...omitHeader(headers, "authorization"), ["Authorization", login]];
  if (given["transfer-encoding"] !== undefined) headers.push(["Content-Length", String(bodyBytes)]);
  return headers;
}
