// The answers that the gateway gives a run itself, and how it breaks a connection off.
import { ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";

/** How long a run has to read what was sent before its connection is broken off. */
const FLUSH_MS = 5000;

export interface Answer {
  status: number;
  headers: Readonly<Record<string, string>>;
  body: string;
}

export function toTextAnswer(status: number, message: string, headers: Answer["headers"] = {}): Answer {
  return { status, headers: { "Content-Type": "text/plain; charset=utf-8", ...headers }, body: `${message}\n` };
}

/** The clients of Anthropic, OpenAI and Google all find the message in this shape. */
export function toJsonAnswer(status: number, cause: string, message: string): Answer {
  const error = { type: `gateway_${cause}`, code: status, message: `skilltrial's gateway: ${message}` };
  return { status, headers: { "Content-Type": "application/json" }, body: JSON.stringify({ type: "error", error }) };
}

/** A socket is given for a CONNECT, and is closed. A response that has already begun is broken off instead. */
export function sendAnswer(to: ServerResponse | Socket, { status, headers, body }: Answer): void {
  const all = { ...headers, "Content-Length": String(Buffer.byteLength(body)) };
  if (!(to instanceof ServerResponse)) {
    const lines = Object.entries({ ...all, Connection: "close" }).map(([name, value]) => `${name}: ${value}\r\n`);
    to.resume().end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`, () => to.destroy());
  } else if (to.headersSent) {
    breakOff(to.req.socket);
  } else {
    to.writeHead(status, STATUS_CODES[status], all).end(body);
    // The rest of the request is read and dropped, since many clients read no answer until they have sent it all.
    to.req.resume();
  }
}

/** Sends what has been written, and then resets the connection. */
export function breakOff(socket: Socket): void {
  if (socket.destroyed) return;
  const reset = (): void => {
    clearTimeout(timer);
    try {
      if (!socket.destroyed && !socket.writableEnded) socket.resetAndDestroy();
    } catch {
      // Only a plain TCP socket can be reset.
    }
    socket.destroy();
  };
  const timer = setTimeout(reset, FLUSH_MS).unref();
  if (socket.writable) socket.write("", reset);
  else reset();
}
