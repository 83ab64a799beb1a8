// Loads the optional Redis libraries, and holds the connection that a coordinator or a worker uses.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Machine } from "../../attempt/machine.ts";
import type { TextIndexes } from "../../score/tracked-texts.ts";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import { parseJson } from "../../util/json.ts";
import { getPackagePath, PACKAGE } from "../../util/package.ts";
import type { QueueAddress } from "./address.ts";
import type { BatchKeys, Timeouts } from "./protocol.ts";

const CONNECT_MS = 5000;

export const ignore = (): void => {};

/** Waits for `work` for at most `ms`, and ignores its errors. During an outage a Redis command would wait for ever. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work.catch(ignore), sleep(ms, null, { ref: false })]);
}

/** Two Redis clients, one for commands and one for subscriptions. Both reconnect after an outage. */
export class Connection {
  readonly address: QueueAddress;
  readonly bullmq: Peers["bullmq"];
  readonly redis: Redis;
  readonly #listener: Redis;
  readonly #handlers = new Map<string, (message: unknown) => void>();
  #error: unknown = null;

  static async open(address: QueueAddress, note: (message: string) => void): Promise<Connection> {
    const connection = new Connection(address, loadPeers());
    try {
      const silence = sleep(CONNECT_MS, null, { ref: false }).then(() => Promise.reject(new Error("no answer")));
      const warnings = await Promise.race([connection.#connect(), silence]);
      for (const warning of warnings) note(`Redis at ${address.shown} ${warning}`);
      return connection;
    } catch (error) {
      connection.close();
      throw new BlockedError(
        `Redis at ${address.shown} cannot be used: ${errorMessage(connection.#error ?? error)}\nCheck that it runs, and the address and password.`,
      );
    }
  }

  private constructor(address: QueueAddress, { bullmq, ioredis }: Peers) {
    const { host, port, db, username, password, tls } = address;
    this.address = address;
    this.bullmq = bullmq;
    this.redis = new ioredis.Redis({
      ...{ host, port, db, username, password },
      // Hosted servers choose their certificate by the server name (SNI), which Node does not send by default.
      tls: tls ? { servername: /^[\d.]+$|:/.test(host) ? undefined : host } : undefined,
      lazyConnect: true,
      maxRetriesPerRequest: null,
      retryStrategy: (tries) => Math.min(tries * 100, 1000),
      disconnectTimeout: 100,
      keepAlive: 10_000,
    });
    this.#listener = this.redis.duplicate();
    this.#listener.on("message", (channel, text) => this.#handlers.get(channel)?.(parseJson(text)));
    for (const client of [this.redis, this.#listener]) client.on("error", (error) => (this.#error ??= error));
  }

  get isUp(): boolean {
    return this.redis.status === "ready";
  }

  /** Publishes a message, which may be lost. Every message is therefore repeated, or is only a hint to read a key. */
  send(channel: string, message: object): void {
    if (this.isUp) this.redis.publish(channel, JSON.stringify(message)).catch(ignore);
  }

  listen(channel: string, handler: (message: unknown) => void): Promise<unknown> {
    this.#handlers.set(channel, handler);
    return this.#listener.subscribe(channel);
  }

  unlisten(channel: string): void {
    this.#handlers.delete(channel);
    this.#listener.unsubscribe(channel).catch(ignore);
  }

  close(): void {
    this.redis.disconnect();
    this.#listener.disconnect();
  }

  /** Connects, and returns warnings about unsafe server settings. */
  async #connect(): Promise<string[]> {
    await Promise.all([this.redis.connect(), this.#listener.connect()]);
    const info = await this.redis.info();
    if (this.#error) throw this.#error;
    // A hosted server may refuse CONFIG. Its persistence is then unknown, and there is no warning.
    const saves = await this.redis.call("CONFIG", "GET", "save").catch(() => null);
    const isUnsaved = /^aof_enabled:0/m.test(info) && Object.values(saves ?? {}).includes("");
    return [
      !this.address.password &&
        "has no password: whoever reaches it, agents included, can run jobs on the workers and forge results. Set requirepass.",
      isUnsaved && "has no persistence: if it restarts, the runs under way are paid for twice. Set appendonly yes.",
    ].filter((warning) => typeof warning === "string");
  }
}

/** The connection, key names, timeouts and machine of one batch, on the coordinator or on a worker. */
export interface QueueContext {
  connection: Connection;
  names: BatchKeys;
  times: Timeouts;
  machine: Machine;
  indexes: TextIndexes;
}

interface Peers {
  bullmq: typeof import("bullmq");
  ioredis: typeof import("ioredis");
}

/** Loads the optional peer dependencies, from beside this package or from npm's global folder. */
function loadPeers(): Peers {
  const require = createRequire(import.meta.url);
  // The files of a linked install are somewhere else, but its command is still in PREFIX/bin.
  const global = [process.argv[1] ?? process.execPath, process.execPath].map((path) => join(dirname(path), "../lib"));
  const paths = [getPackagePath("."), ...global];
  const load = <T>(name: string): T => require(resolvePeer(name));
  const resolvePeer = (name: string): string => {
    try {
      return require.resolve(name, { paths });
    } catch {
      const wanted = Object.entries(PACKAGE.peerDependencies).map((peer) => peer.join("@"));
      throw new BlockedError(
        `A queue needs ${name}, which is not installed. Run: npm install -g ${wanted.join(" ").replaceAll("^", "")}\nIf skilltrial is a project's dependency, leave out -g.`,
      );
    }
  };
  return { ioredis: load("ioredis"), bullmq: load("bullmq") };
}
