import type { User } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";

/** A renewal is over long before this, even if the model has yet to answer. */
const LONGEST_LEAD_MS = 30_000;
/** A login that we cannot read, as in a keyring, is taken to be good for this long after it worked. */
const GOOD_FOR_MS = 300_000;

/**
 * In the user's own home a host renews an expired login as it starts. Hosts that start together each spend the same
 * refresh token (Codex 0.177.3), which a provider may answer by revoking it. So one goes ahead, and the rest wait.
 */
export class Renewals {
  readonly #user: User;
  readonly #leads = new Map<string, { began: number; over: Promise<void> }>();

  constructor(user: User) {
    this.#user = user;
  }

  /** Waits until the job may start. Call the result once its host has had a reply, or has ended. */
  async turnOf({ home, script, host: entry }: Job): Promise<() => void> {
    const mayRenew = home === "own" && !script && !entry.api_key_env && !hostNamed(entry.host).login.find(this.#user);
    if (!mayRenew) return () => {};
    const lead = this.#leads.get(entry.host);
    if (lead && performance.now() - lead.began < GOOD_FOR_MS) {
      await lead.over;
      return () => {};
    }
    let release = (): void => {};
    const over = new Promise<void>((resolve) => {
      release = resolve;
      setTimeout(resolve, LONGEST_LEAD_MS).unref();
    });
    this.#leads.set(entry.host, { began: performance.now(), over });
    return release;
  }
}
