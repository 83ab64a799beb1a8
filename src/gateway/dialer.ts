// Opens the gateway's connections, directly or through the user's proxy, and verifies the server's certificate.
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import type { ClientRequest } from "node:http";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { errorCode, errorMessage } from "../util/errors.ts";
import { type AddressFilter, isPrivateAddress, Refusal } from "./access.ts";
import { formatOrigin, formatTarget, isLocalhost, type Origin, type Target } from "./entries.ts";
import { findProxy, type UserProxy } from "./user-proxy.ts";

/** Gives the IP addresses of a name. */
export type Resolver = (name: string) => Promise<readonly string[]>;

const CONNECT_MS = 30_000;
/** How long one of a name's addresses is tried before the next. Node's 250 ms is too short for a distant server. */
const ADDRESS_MS = 2000;
/** Behind a proxy, a name may get no answer from DNS at all. */
const PROXIED_LOOKUP_MS = 2000;
const KEEP_ALIVE_MS = 30_000;
const CA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

/** No connection could be made. The message is whole sentences. */
export class DialError extends Error {
  override name = "DialError";
  readonly kind: "unreachable" | "certificate";

  constructor(kind: DialError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

export interface Destination {
  origin: Origin;
  filter: AddressFilter | null;
}

export class Dialer {
  readonly #env: NodeJS.ProcessEnv;
  readonly #resolve: Resolver;
  readonly #privateSockets = new WeakSet<Socket>();
  readonly #unreadFiles: string[] = [];
  #trust: SecureContext | undefined;

  constructor(env: NodeJS.ProcessEnv, resolve: Resolver) {
    this.#env = { ...env };
    this.#resolve = resolve;
  }

  /** The proxy to which requests for `origin` are sent whole. Many proxies refuse a tunnel for plain HTTP. */
  findPlainProxy(origin: Origin): UserProxy | null {
    return origin.isSecure ? null : this.#findProxy(origin);
  }

  /** Whether a socket from this dialer leads to this machine or a private network. */
  isPrivate(socket: Socket): boolean {
    return this.#privateSockets.has(socket);
  }

  /** A connection that carries bytes to `target` unchanged. */
  openTunnel(target: Target, filter: AddressFilter | null, signal: AbortSignal): Promise<Socket> {
    const origin = { ...target, isSecure: target.port !== 80 };
    return this.#dial(formatTarget(target), origin, signal, (proxy, limit) =>
      proxy === null ? this.#connect(target, filter, limit) : this.#tunnel(proxy, target, filter, limit),
    );
  }

  /** A connection on which HTTP requests for `origin` can be sent. */
  openHttp({ origin, filter }: Destination, signal: AbortSignal): Promise<Socket> {
    return this.#dial(formatOrigin(origin), origin, signal, async (proxy, limit) => {
      if (proxy === null) return this.#secure(await this.#connect(origin, filter, limit), origin, limit);
      if (origin.isSecure) return this.#secure(await this.#tunnel(proxy, origin, filter, limit), origin, limit);
      await this.#checkProxied(origin, filter);
      return this.#secure(await this.#connect(proxy.origin, null, limit), proxy.origin, limit);
    });
  }

  #findProxy(origin: Origin): UserProxy | null {
    try {
      return findProxy(this.#env, origin);
    } catch (error) {
      throw new DialError("unreachable", `${formatOrigin(origin)} could not be reached: ${errorMessage(error)}.`);
    }
  }

  /** `signal` ends only the attempt. A socket that has been returned may outlive it, and serve other requests. */
  async #dial(
    place: string,
    origin: Origin,
    signal: AbortSignal,
    open: (proxy: UserProxy | null, limit: AbortSignal) => Promise<Socket>,
  ): Promise<Socket> {
    signal.throwIfAborted();
    const proxy = this.#findProxy(origin);
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, CONNECT_MS);
    signal.addEventListener("abort", abort);
    try {
      // A lookup cannot be cancelled, so the wait for it is ended instead.
      const aborted = once(attempt.signal, "abort").then(() => Promise.reject(attempt.signal.reason));
      const socket = await Promise.race([open(proxy, attempt.signal), aborted]);
      if (isPrivateAddress(proxy === null ? (socket.remoteAddress ?? "") : origin.host))
        this.#privateSockets.add(socket);
      return socket;
    } catch (error) {
      if (error instanceof Refusal || error instanceof DialError) throw error;
      const cause = attempt.signal.aborted ? `no answer in ${CONNECT_MS / 1000} s` : describeError(error);
      const [way, step] =
        proxy === null
          ? ["", "Check the address, and that the server is running and can be reached from this machine."]
          : [` through the proxy at ${formatTarget(proxy.origin)}`, `Check ${proxy.variable} and NO_PROXY.`];
      throw new DialError("unreachable", `${place} could not be reached${way} (${cause}). ${step}`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  /** The name is resolved once, and only addresses that passed the filter are tried. */
  async #connect({ host, port }: Target, filter: AddressFilter | null, signal: AbortSignal): Promise<Socket> {
    const found = listFixedAddresses(host) ?? (await this.#resolve(host));
    const addresses = filter?.(found) ?? found;
    signal.throwIfAborted();
    const socket = connect({
      // Node calls `lookup` only for a name.
      host: isLocalhost(host) ? "localhost" : host,
      port,
      lookup: toLookup(async () => addresses),
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: ADDRESS_MS,
      signal,
    });
    await once(ignoreErrors(socket), "connect");
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }

  /** The proxy is given the name, since its own rules go by names. One that resolves here must still pass the filter. */
  async #checkProxied({ host }: Target, filter: AddressFilter | null): Promise<void> {
    if (filter === null) return;
    const lookup = this.#resolve(host).catch(() => []);
    filter(await Promise.race([lookup, sleep(PROXIED_LOOKUP_MS, [], { ref: false })]));
  }

  async #tunnel(proxy: UserProxy, target: Target, filter: AddressFilter | null, signal: AbortSignal): Promise<Socket> {
    await this.#checkProxied(target, filter);
    const { HttpsProxyAgent } = await import("https-proxy-agent");
    signal.throwIfAborted();
    const agent = new HttpsProxyAgent(formatOrigin(proxy.origin), {
      headers: proxy.authorization === null ? {} : { "Proxy-Authorization": proxy.authorization },
      ...(proxy.origin.isSecure && { secureContext: this.#getTrust(), rejectUnauthorized: true }),
      lookup: toLookup(async (name) => listFixedAddresses(name) ?? this.#resolve(name)),
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: ADDRESS_MS,
      keepAlive: true,
      signal,
    });
    // The agent uses its request only to report the proxy's answer.
    let status = 0;
    const request = new EventEmitter().on("proxyConnect", ({ statusCode }) => {
      status = statusCode;
    });
    const socket = ignoreErrors(await agent.connect(request as ClientRequest, { ...target, secureEndpoint: false }));
    if (status === 200) return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    socket.destroy();
    throw new Error(status === 407 ? "it answered 407, so it wants another login" : `it answered ${status}`);
  }

  async #secure(plain: Socket, origin: Origin, signal: AbortSignal): Promise<Socket> {
    if (!origin.isSecure) return plain;
    const socket = connectTls({
      socket: plain,
      host: origin.host,
      ...(isIP(origin.host) === 0 && { servername: origin.host }),
      secureContext: this.#getTrust(),
      // This overrides NODE_TLS_REJECT_UNAUTHORIZED.
      rejectUnauthorized: true,
      ALPNProtocols: ["http/1.1"],
    });
    try {
      await once(ignoreErrors(socket), "secureConnect", { signal });
      return socket;
    } catch (error) {
      socket.destroy();
      if (!socket.authorizationError) throw error;
      const step =
        this.#unreadFiles.length > 0
          ? `The file that ${this.#unreadFiles.join(" and ")} names could not be read, so check its path.`
          : "If a private authority signed it, name that authority's certificate in NODE_EXTRA_CA_CERTS.";
      const cause = errorMessage(error).trim();
      throw new DialError("certificate", `The certificate of ${formatOrigin(origin)} is not valid (${cause}). ${step}`);
    }
  }

  #getTrust(): SecureContext {
    if (this.#trust !== undefined) return this.#trust;
    const extra = CA_VARIABLES.flatMap((variable) => {
      const path = this.#env[variable];
      try {
        return path ? [readFileSync(path, "utf8")] : [];
      } catch {
        this.#unreadFiles.push(variable);
        return [];
      }
    });
    // Node's default store is quicker to load and may be the system's, but it includes this process's own additions.
    const isDefault = extra.length === 0 && !process.env.NODE_EXTRA_CA_CERTS;
    this.#trust = createSecureContext(isDefault ? {} : { ca: [...rootCertificates, ...extra] });
    return this.#trust;
  }
}

/** An error on a socket also closes it, which is what its users wait for. */
export function ignoreErrors<T extends EventEmitter>(emitter: T): T {
  return emitter.on("error", () => {});
}

export function describeError(error: unknown): string {
  if (error instanceof AggregateError) return describeError(error.errors[0]);
  const code = errorCode(error);
  if (code === "ERR_SSL_WRONG_VERSION_NUMBER") return "it does not speak TLS";
  return code !== undefined && /^(E[A-Z_]+|ERR_SSL_\w+)$/.test(code) ? code : errorMessage(error);
}

/** The addresses of a host that needs no DNS. A server on loopback may listen in either family. */
function listFixedAddresses(host: string): string[] | null {
  if (isLocalhost(host)) return host === "::1" ? ["::1", "127.0.0.1"] : ["127.0.0.1", "::1"];
  return isIP(host) === 0 ? null : [host];
}

function toLookup(resolve: Resolver): LookupFunction {
  return (name, _options, done) => {
    const answer = (found: readonly string[]): void => {
      const addresses = found.map((address) => ({ address, family: isIP(address) }));
      done(addresses.length === 0 ? new Error("the name has no address") : null, addresses);
    };
    resolve(name).then(answer, (error) => done(error, []));
  };
}
