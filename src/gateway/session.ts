// One run's access through the gateway: takes its connections, and decides where each request goes.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import { errorMessage } from "../util/errors.ts";
import { Access, Refusal } from "./access.ts";
import { type Answer, breakOff, sendAnswer, toJsonAnswer, toTextAnswer } from "./answers.ts";
import { BasePaths } from "./base-paths.ts";
import { DialError, type Dialer, describeError, ignoreErrors } from "./dialer.ts";
import {
  formatEntry,
  formatHost,
  formatOrigin,
  isLocalhost,
  namesTarget,
  type Origin,
  parseAuthority,
  splitAddress,
  type Target,
} from "./entries.ts";
import { guardWatcher } from "./guarded-watcher.ts";
import { Keys } from "./keys.ts";
import { type ModelCall, ModelRequests } from "./model-request.ts";
import type { StallLimits } from "./model-response.ts";
import { Pool } from "./pool.ts";
import { joinSockets, relayRequest } from "./relay.ts";
import type { MockService, SessionSpec, Watcher } from "./session-spec.ts";

/** The most that a session has open of each: connections, tunnels and requests. */
const MOST_OPEN = 256;
const HEADER_BYTES = 64 * 1024;
/** On a shared port, a connection that has not shown the token by then is closed. */
const TOKEN_MS = 10_000;
const TLS_HANDSHAKE_BYTE = 0x16;

/** The path of a run's mocked tools and commands. The token follows the dot, if the session has one. */
const MOCKS_PATH = /^\/\.served\.(\w*)(\/[^?]*)/;

const ESTABLISHED = "HTTP/1.1 200 Connection Established\r\n\r\n";
const NEEDS_TOKEN = toTextAnswer(407, "This port belongs to one run of skilltrial, and needs that run's token.", {
  "Proxy-Authenticate": 'Basic realm="skilltrial"',
});
const NOT_FOR_A_PROXY = toTextAnswer(400, "This is skilltrial's gateway. Use it as an HTTP proxy.");

/** What a session needs of its gateway. */
export interface SessionServices {
  dialer: Dialer;
  stallMs: StallLimits;
  getTlsContext(host: string): Promise<SecureContext>;
  onClose(): void;
}

export class Session {
  /** The password of the user `run` at the proxy, if the session's port is shared. */
  readonly token: string | null;
  /** The path on the proxy port at which the run reaches its mocked tools and commands. */
  readonly mocksPath: string;
  readonly #mocks: MockService | undefined;
  readonly #services: SessionServices;
  readonly #watcher: Watcher;
  readonly #access: Access;
  readonly #basePaths: BasePaths;
  readonly #isScripted: boolean;
  readonly #pool: Pool;
  readonly #models: ModelRequests;
  /** This server only parses the connections that it is given, and listens on no port. */
  readonly #server: Server;
  readonly #connections = new Set<Socket>();
  readonly #tunnels = new Set<Socket>();
  /** The connections to a shared port that have not yet shown the token, oldest first. */
  readonly #unauthenticated = new Map<Socket, NodeJS.Timeout>();
  /** The one origin that each connection to a model's or a mock's address may ask for. */
  readonly #origins = new WeakMap<Socket, Origin>();
  /** The hosts to which a request has come on such a connection. */
  readonly #asked = new Set<string>();
  readonly #requests = new Map<AbortController, Socket>();
  #isClosed = false;

  constructor(spec: SessionSpec, services: SessionServices) {
    const standIn = spec.standIn === null ? null : splitAddress(spec.standIn)?.origin;
    if (standIn === undefined) throw new Error(`The stand-in's address ${spec.standIn} is not an origin.`);
    this.token = spec.isShared ? randomBytes(24).toString("hex") : null;
    this.mocksPath = `/.served.${this.token ?? ""}`;
    this.#mocks = spec.mocks;
    this.#services = services;
    this.#watcher = guardWatcher(spec.watcher);
    this.#access = new Access(spec);
    this.#basePaths = new BasePaths(this.token);
    this.#isScripted = standIn !== null;
    this.#pool = new Pool(services.dialer);
    this.#models = new ModelRequests({
      watcher: this.#watcher,
      keys: new Keys(spec.keys),
      pool: this.#pool,
      standIn,
      stallMs: services.stallMs,
    });
    // An idle connection is never closed from this side, since that could race with the run's next request.
    this.#server = createServer({ keepAliveTimeout: 0, maxHeaderSize: HEADER_BYTES, requireHostHeader: false })
      .on("request", (request, response) => this.#onRequest(request, response))
      .on("connect", (request, _socket, head) => {
        this.#onConnect(request, head).catch((error) => sendAnswer(request.socket, this.#explain(error)));
      });
  }

  /** Takes a connection to the run's proxy port. */
  accept(socket: Socket): void {
    if (!this.#adopt(socket)) return;
    if (this.token !== null) this.#unauthenticated.set(socket, setTimeout(() => socket.destroy(), TOKEN_MS).unref());
    this.#parse(socket);
  }

  /**
   * Takes a connection to a port of the run's own loopback, which stands for that port on this machine's loopback.
   * Such a connection cannot carry a token, so the caller must know that it is the run's.
   */
  acceptForward(socket: Socket, port: number): void {
    if (!this.#adopt(socket)) return;
    this.#connect(socket, { host: "localhost", port }, "").catch((error) => {
      this.#explain(error);
      breakOff(socket);
    });
  }

  /** The path on the proxy port that, after `http://127.0.0.1:PORT`, works as a base URL for a model's address. */
  buildBasePath(address: string): string {
    return this.#basePaths.build(address);
  }

  /** Every open response has been ended as abandoned when this returns. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const request of this.#requests.keys()) request.abort();
    for (const socket of [...this.#connections, ...this.#tunnels]) socket.destroy();
    this.#pool.close();
    this.#services.onClose();
  }

  #adopt(socket: Socket): boolean {
    ignoreErrors(socket);
    // Another program's idle connections must not keep the run out.
    const [oldest] = this.#unauthenticated.keys();
    if (this.#connections.size >= MOST_OPEN && oldest !== undefined) this.#forget(oldest.destroy());
    if (this.#isClosed || socket.destroyed || this.#connections.size >= MOST_OPEN) {
      socket.destroy();
      return false;
    }
    this.#connections.add(socket);
    socket.allowHalfOpen = true;
    socket.setNoDelay(true).once("close", () => this.#forget(socket));
    return true;
  }

  #forget(socket: Socket): void {
    this.#connections.delete(socket);
    this.#stopAwaitingToken(socket);
    for (const [request, owner] of this.#requests) if (owner === socket) request.abort();
  }

  #stopAwaitingToken(socket: Socket): void {
    clearTimeout(this.#unauthenticated.get(socket));
    this.#unauthenticated.delete(socket);
  }

  #parse(socket: Socket): void {
    this.#server.emit("connection", socket);
    socket.resume();
  }

  /** Runs `work` with a signal that is aborted if the socket or the session closes first. */
  async #track<T>(socket: Socket, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    if (this.#isClosed || socket.destroyed) controller.abort();
    this.#requests.set(controller, socket);
    try {
      return await work(controller.signal);
    } catch (error) {
      controller.abort();
      throw error;
    } finally {
      this.#requests.delete(controller);
    }
  }

  #hasToken(request: IncomingMessage, inPath = ""): boolean {
    if (this.token === null) return true;
    const login = /^basic +(\S+)$/i.exec(request.headers["proxy-authorization"] ?? "")?.[1] ?? "";
    const isRight = isSame(inPath, this.token) || isSame(Buffer.from(login, "base64").toString(), `run:${this.token}`);
    if (isRight) this.#stopAwaitingToken(request.socket);
    return isRight;
  }

  async #onConnect(request: IncomingMessage, head: Buffer): Promise<void> {
    const { socket } = request;
    if (this.#origins.has(socket)) return sendAnswer(socket, toTextAnswer(400, "A model's address is not a proxy."));
    if (!this.#hasToken(request)) return sendAnswer(socket, NEEDS_TOKEN);
    const { host, port } = parseAuthority(request.url ?? "") ?? {};
    if (!host || !port) return sendAnswer(socket, toTextAnswer(400, "CONNECT needs a host and a port."));
    if (head.length > 0) socket.unshift(head);
    await this.#connect(socket, { host, port }, ESTABLISHED);
  }

  /** `greeting` is sent once the run may start to speak. */
  async #connect(socket: Socket, target: Target, greeting: string): Promise<void> {
    const origin = this.#access.findModel(target) ?? this.#access.findMocked(target);
    if (origin !== null) {
      socket.write(greeting);
      return this.#intercept(socket, origin).catch(() => void socket.destroy());
    }
    const filter = this.#access.admit(target);
    // A tunnel outlives the run's connection for as long as its server leaves the last bytes unread.
    if (this.#tunnels.size >= MOST_OPEN)
      throw new DialError("unreachable", `A run may have ${MOST_OPEN} tunnels open.`);
    const upstream = await this.#track(socket, (signal) => this.#services.dialer.openTunnel(target, filter, signal));
    if (this.#isClosed) return void upstream.destroy();
    this.#tunnels.add(upstream.once("close", () => this.#tunnels.delete(upstream)));
    socket.write(greeting);
    joinSockets(socket, upstream);
  }

  /**
   * Serves a connection to a model's or a mock's address. Some clients open a tunnel for plain HTTP too, so the first
   * byte decides whether TLS is ended.
   */
  async #intercept(socket: Socket, origin: Origin): Promise<void> {
    const first = await peekByte(socket);
    if (first === null) return void socket.destroy();
    const inner = first === TLS_HANDSHAKE_BYTE ? await this.#endTls(socket, origin) : socket;
    if (inner === null) return;
    this.#origins.set(inner, origin);
    // Some clients complete the handshake, and only then refuse the certificate and hang up.
    if (inner !== socket && this.#access.findMocked(origin))
      inner.once(
        "close",
        () => this.#isClosed || this.#asked.has(origin.host) || this.#mocks?.onUntrusted(origin.host),
      );
    this.#parse(inner);
  }

  /** Returns null if the handshake is not completed. */
  async #endTls(socket: Socket, origin: Origin): Promise<Socket | null> {
    const { host } = origin;
    const secureContext = await this.#services.getTlsContext(host);
    if (socket.destroyed) return null;
    const inner = new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] });
    inner.on("error", () => inner.destroy()).once("close", () => this.#forget(inner));
    const isSecure = await new Promise<boolean>((resolve) => {
      inner.once("secure", () => resolve(true));
      for (const event of ["end", "close"]) inner.once(event, () => resolve(false));
    });
    if (isSecure) return inner;
    inner.destroy();
    if (this.#isClosed) return null;
    if (this.#access.findModel(origin)) this.#watcher.onUntrusted(host);
    if (this.#access.findMocked(origin)) this.#mocks?.onUntrusted(host);
    return null;
  }

  #onRequest(request: IncomingMessage, response: ServerResponse): void {
    ignoreErrors(request);
    ignoreErrors(response);
    // Only pipelining can open more requests than connections, and their answers would queue without limit.
    if (this.#requests.size >= MOST_OPEN) request.socket.destroy();
    else
      this.#track(request.socket, (signal) => this.#route(request, response, signal)).catch((error) =>
        sendAnswer(response, this.#explain(error)),
      );
  }

  async #route(request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const { url = "", headers } = request;
    const absolute = splitAddress(url);
    const path = absolute?.path ?? url;
    const serve = async (call: ModelCall): Promise<void> => {
      const isModelPath = this.#access.isModelPath(call.origin, call.path);
      if (this.#mocks && this.#access.findMocked(call.origin) && !(isModelPath && this.#access.findModel(call.origin)))
        return this.#mocks.serveRequest(formatOrigin(call.origin) + call.path, request, response);
      if (!isModelPath) {
        const filter = this.#access.admit(call.origin);
        if (!this.#isScripted) return relayRequest(this.#pool, { ...call, filter }, request, response, signal);
      }
      await this.#models.serve(call, request, response, signal).catch((error) => {
        sendAnswer(response, toJsonAnswer(500, "failed", `The request could not be taken: ${errorMessage(error)}`));
      });
    };
    const callOn = (origin: Origin): ModelCall => {
      const host = headers.host !== undefined && namesTarget(headers.host, origin) ? headers.host : formatHost(origin);
      return { origin, path, host, login: null };
    };

    const origin = this.#origins.get(request.socket);
    if (origin !== undefined) {
      this.#asked.add(origin.host);
      const names = [headers.host, absolute && formatHost(absolute.origin)];
      if (path.startsWith("/") && names.every((name) => !name || namesTarget(name, origin)))
        return serve(callOn(origin));
      const message = `This connection is to ${formatHost(origin)}, and the request is for another address.`;
      return sendAnswer(response, toJsonAnswer(421, "wrong_host", message));
    }

    // A client that has both a base URL and a proxy may send the one through the other.
    const isForUs = absolute === null || isLocalhost(absolute.origin.host);
    const base = isForUs ? this.#basePaths.find(path) : null;
    const [, mocksToken, mocksPath] = (isForUs && MOCKS_PATH.exec(path)) || [];
    if (!this.#hasToken(request, base?.token ?? mocksToken)) return sendAnswer(response, NEEDS_TOKEN);
    if (this.#mocks && mocksPath) return this.#mocks.serveOwn(mocksPath, request, response);
    if (base !== null) return serve(base.call);
    if (absolute === null) return sendAnswer(response, NOT_FOR_A_PROXY);
    const served = this.#access.findModel(absolute.origin) ?? this.#access.findMocked(absolute.origin);
    if (served !== null) return serve(callOn(served));
    const filter = this.#access.admit(absolute.origin);
    await relayRequest(this.#pool, { ...absolute, filter }, request, response, signal);
  }

  /** Gives the answer for traffic that could not be passed on, and tells the watcher if it was refused. */
  #explain(error: unknown): Answer {
    if (error instanceof DialError) return toTextAnswer(502, error.message);
    if (!(error instanceof Refusal)) return toTextAnswer(502, `The server's answer failed (${describeError(error)}).`);
    const entry = formatEntry(error.target);
    if (!this.#isClosed) this.#watcher.onBlocked(entry);
    return toTextAnswer(403, `The sandbox refused ${entry}: ${error.message} in the trial's sandbox.network.`);
  }
}

/** Compares in constant time, whatever the lengths. */
function isSame(given: string, expected: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(given), hash(expected));
}

/** The first byte that the run sends, which is left to be read. Null means that it hung up instead. */
function peekByte(socket: Socket): Promise<number | null> {
  return new Promise((resolve) => {
    const settle = (chunk?: unknown): void => {
      socket.off("data", settle).off("end", settle).off("close", settle).pause();
      if (Buffer.isBuffer(chunk)) socket.unshift(chunk);
      resolve(Buffer.isBuffer(chunk) ? chunk.readUInt8() : null);
    };
    if (socket.destroyed || socket.readableEnded) resolve(null);
    else socket.on("data", settle).on("end", settle).on("close", settle).resume();
  });
}
