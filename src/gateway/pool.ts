// Sends one session's HTTP requests upstream, on connections that are kept alive.
import { Agent, type ClientRequest, type ClientRequestArgs, request } from "node:http";
import type { Socket } from "node:net";
import { type Destination, type Dialer, ignoreErrors } from "./dialer.ts";
import { formatOrigin } from "./entries.ts";
import type { Header } from "./headers.ts";

/** Routers and servers drop idle connections, often without notice, so one is kept only this long. */
const IDLE_MS = 30_000;
const MOST_IDLE = 64;

export interface Outgoing extends Destination {
  method: string;
  path: string;
  headers: readonly Header[];
}

interface Dialled extends ClientRequestArgs {
  dial(): Promise<Socket>;
}

export class Pool {
  readonly #dialer: Dialer;
  readonly #agent = Object.assign(new Agent({ keepAlive: true, timeout: IDLE_MS }), {
    createConnection({ dial }: Dialled, done: (error: unknown, socket?: Socket) => void): void {
      dial().then((socket) => done(null, socket), done);
    },
  });

  constructor(dialer: Dialer) {
    this.#dialer = dialer;
  }

  /** Starts a request, whose body the caller writes. `signal` ends it at any stage. */
  start(outgoing: Outgoing, signal: AbortSignal): ClientRequest {
    const { origin, filter, method, path, headers } = outgoing;
    if (this.#listIdle().length > MOST_IDLE) this.dropIdle();
    const proxy = this.#dialer.findPlainProxy(origin);
    const login = proxy?.authorization ? ["Proxy-Authorization", proxy.authorization] : [];
    const options: Dialled = {
      agent: this.#agent,
      // The agent uses this only to tell which requests may share a connection.
      host: `${filter === null ? "any" : "checked"} ${formatOrigin(origin)}`,
      method,
      path: proxy === null ? path : formatOrigin(origin) + path,
      // As a list, the headers keep their order, their case and their repeats.
      headers: [...headers.flat(), ...login],
      signal,
      dial: () => this.#dialer.openHttp(outgoing, signal),
    };
    const started = ignoreErrors(request(options));
    return started.on("upgrade", (_response, socket) => {
      socket.destroy();
      started.emit("error", new Error("it switched to another protocol"));
    });
  }

  /** Whether a request's socket leads to this machine or a private network. */
  isPrivate(socket: Socket): boolean {
    return this.#dialer.isPrivate(socket);
  }

  dropIdle(): void {
    for (const socket of this.#listIdle()) socket.destroy();
  }

  close(): void {
    this.#agent.destroy();
  }

  #listIdle(): Socket[] {
    return Object.values(this.#agent.freeSockets).flatMap((sockets) => sockets ?? []);
  }
}
