// The gateway through which runs reach their models and whatever else they are allowed. It listens on nothing itself.
import { lookup } from "node:dns/promises";
import type { Authority } from "./certificates.ts";
import { Dialer, type Resolver } from "./dialer.ts";
import type { StallLimits } from "./model-response.ts";
import { Session } from "./session.ts";
import type { SessionSpec } from "./session-spec.ts";

/** A local model may take longer than any limit to read a long prompt, so only the run's timeout ends that wait. */
const STALL_MS: StallLimits = { public: 10 * 60_000, private: null };

export interface GatewayOptions {
  resolve?: Resolver;
  stallMs?: Partial<StallLimits>;
}

export class Gateway {
  readonly #dialer: Dialer;
  readonly #stallMs: StallLimits;
  readonly #sessions = new Set<Session>();
  #authority: Promise<Authority> | undefined;

  /** `env` gives the user's proxies and certificate authorities. */
  constructor(env: NodeJS.ProcessEnv, { resolve = resolveByDns, stallMs }: GatewayOptions = {}) {
    this.#dialer = new Dialer(env, resolve);
    this.#stallMs = { ...STALL_MS, ...stallMs };
  }

  /** The certificate that runs must trust, in PEM. */
  async getCaCertificate(): Promise<string> {
    return (await this.#getAuthority()).certificate;
  }

  openSession(spec: SessionSpec): Session {
    const session: Session = new Session(spec, {
      dialer: this.#dialer,
      stallMs: this.#stallMs,
      getTlsContext: async (host) => (await this.#getAuthority()).getContext(host),
      onClose: () => this.#sessions.delete(session),
    });
    this.#sessions.add(session);
    return session;
  }

  /** Closes every open session. */
  close(): void {
    for (const session of this.#sessions) session.close();
  }

  #getAuthority(): Promise<Authority> {
    this.#authority ??= import("./certificates.ts").then(({ Authority }) => new Authority());
    return this.#authority;
  }
}

async function resolveByDns(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}
