import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Machine } from "../../attempt/machine.ts";
import type { TextIndexes } from "../../score/tracked-texts.ts";
import { BlockedError, errorMessage } from "../../util/errors.ts";
import { parseJson } from "../../util/json.ts";
import { PACKAGE, shipped } from "../../util/package.ts";
import type { Address } from "./address.ts";
import type { Names, Times } from "./protocol.ts";

const CONNECT_MS = 5000;

export const ignore = (): void => {};

/** While Redis is away a command waits for it. Whoever must not wait that long goes through this. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work.catch(ignore), sleep(ms, null, { ref: false })]);
}

/** One connection for commands, and one that listens. Both come back by themselves after an outage. */
export class Connection {
  readonly address: Address;
  readonly bullmq: Peers["bullmq"];
  readonly redis: Redis;
  readonly #listener: Redis;
  readonly #handlers = new Map<string, (message: unknown) => void>();
  #error: unknown = null;

  static async open(address: Address, note: (message: string) => void): Promise<Connection> {
    const connection = new Connection(address, loadPeers());
    try {
      const silence = sleep(CONNECT_MS, null, { ref: false }).then(() => Promise.reject(new Error("no answer")));
      const warnings = await Promise.race([connection.#begin(), silence]);
      for (const warning of warnings) note(`Redis at ${address.shown} ${warning}`);
      return connection;
    } catch (error) {
      connection.close();
      throw new BlockedError(
        `Redis at ${address.shown} cannot be used: ${errorMessage(connection.#error ?? error)}\nCheck that it runs, and the address and password.`,
      );
    }
  }

  private constructor(address: Address, { bullmq, ioredis }: Peers) {
    const { host, port, db, username, password, tls } = address;
    this.address = address;
    this.bullmq = bullmq;
    this.redis = new ioredis.Redis({
      ...{ host, port, db, username, password },
      // Hosted servers choose their certificate by the name, which Node does not send unasked.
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

  /** A message may be lost. Each is therefore either repeated, or a hint to look at a key. */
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

  /** Connects, and gives what is unwise about the server. */
  async #begin(): Promise<string[]> {
    await Promise.all([this.redis.connect(), this.#listener.connect()]);
    const info = await this.redis.info();
    if (this.#error) throw this.#error;
    // A hosted server may refuse CONFIG, and then we cannot tell.
    const saves = await this.redis.call("CONFIG", "GET", "save").catch(() => null);
    const isUnsaved = /^aof_enabled:0/m.test(info) && Object.values(saves ?? {}).includes("");
    return [
      !this.address.password &&
        "has no password: whoever reaches it, agents included, can run jobs on the workers and forge results. Set requirepass.",
      isUnsaved && "has no persistence: if it restarts, the runs under way are paid for twice. Set appendonly yes.",
    ].filter((warning) => typeof warning === "string");
  }
}

/** What one side has for one batch, be it the coordinator or a worker. */
export interface Desk {
  connection: Connection;
  names: Names;
  times: Times;
  machine: Machine;
  indexes: TextIndexes;
}

export interface Peers {
  bullmq: typeof import("bullmq");
  ioredis: typeof import("ioredis");
}

/** The optional peers, from beside this package or from npm's global folder. */
function loadPeers(): Peers {
  const require = createRequire(import.meta.url);
  // A linked install is really somewhere else, but its command is still in PREFIX/bin.
  const global = [process.argv[1] ?? process.execPath, process.execPath].map((path) => join(dirname(path), "../lib"));
  const paths = [shipped("."), ...global];
  const load = <T>(name: string): T => require(resolved(name));
  const resolved = (name: string): string => {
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
