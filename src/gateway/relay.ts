// Passes on allowed traffic that is not for a model, without looking at it.
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { breakOff } from "./answers.ts";
import { type Destination, ignoreErrors } from "./dialer.ts";
import { formatHost } from "./entries.ts";
import { type Header, listEndToEnd } from "./headers.ts";
import type { Pool } from "./pool.ts";

/** Each side may finish sending and go on reading. If one breaks, the other is broken off. */
export function joinSockets(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    const onClose = (): void => (from.readableEnded && !from.errored ? to.destroySoon() : breakOff(to));
    from.allowHalfOpen = true;
    if (from.destroyed) onClose();
    else from.once("close", onClose).pipe(to);
  }
}

/** Streams a request and its response. The Host header is that of the address that was allowed. */
export async function relayRequest(
  pool: Pool,
  destination: Destination & { path: string },
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { method = "GET" } = request;
  const headers: Header[] = [["Host", formatHost(destination.origin)], ...listEndToEnd(request, "host")];
  const isChunked = request.headers["transfer-encoding"] !== undefined;
  if (isChunked) headers.push(["Transfer-Encoding", "chunked"]);
  const hasBody = isChunked || Number(request.headers["content-length"]) > 0;

  const send = async (mayRetry: boolean): Promise<IncomingMessage> => {
    const outgoing = pool.start({ ...destination, method, headers }, signal);
    if (hasBody) request.pipe(outgoing);
    else outgoing.end();
    try {
      return (await once(outgoing, "response", { signal }))[0];
    } catch (error) {
      if (!mayRetry || !outgoing.reusedSocket || signal.aborted) throw error;
      // The server had closed the kept connection.
      pool.dropIdle();
      return send(false);
    }
  };
  const incoming = ignoreErrors(await send(!hasBody && (method === "GET" || method === "HEAD")));
  response.writeHead(incoming.statusCode ?? 0, listEndToEnd(incoming).flat()).flushHeaders();
  for await (const chunk of incoming) if (!response.write(chunk)) await once(response, "drain", { signal });
  response.end();
}
