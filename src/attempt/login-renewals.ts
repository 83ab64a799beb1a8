// Lets one run renew the user's own login while the others wait. In the user's own home, a host renews an expired login
// as it starts. Hosts that start together each spend the same refresh token (Codex 0.177.3), and a provider may answer
// that by revoking it.

import type { User } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";

/** The other runs wait at most this long. A renewal is over well before then, even if the model has yet to answer. */
const LONGEST_WAIT_MS = 30_000;
/** A login that we cannot read, as in a keyring, is assumed to stay valid this long after it worked. */
const ASSUMED_VALID_MS = 300_000;

export class LoginRenewals {
  readonly #user: User;
  readonly #firstRuns = new Map<string, { began: number; over: Promise<void> }>();

  constructor(user: User) {
    this.#user = user;
  }

  /** Waits until the job may start. Call the returned function once its host has had a reply, or has ended. */
  async waitToStart({ home, script, host: entry }: Job): Promise<() => void> {
    if (home !== "own" || script || entry.api_key_env) return () => {};
    const login = getHost(entry.host).login.find(this.#user);
    if (login && !login.inKeychain) return () => {};
    const firstRun = this.#firstRuns.get(entry.host);
    if (firstRun && performance.now() - firstRun.began < ASSUMED_VALID_MS) {
      await firstRun.over;
      return () => {};
    }
    let release = (): void => {};
    const over = new Promise<void>((resolve) => {
      release = resolve;
      setTimeout(resolve, LONGEST_WAIT_MS).unref();
    });
    this.#firstRuns.set(entry.host, { began: performance.now(), over });
    return release;
  }
}
