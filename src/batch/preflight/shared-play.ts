import { CacheEntry } from "../../attempt/cache.ts";
import type { User } from "../../hosts/host.ts";
import type { Group } from "./groups.ts";

/** Gives the fault that a play shows, if it has to be played at all. */
export type SharedPlay = (play: () => Promise<string | null>) => Promise<string | null>;

/**
 * For the play that edits first. Its pass serves each arm with the same `orderKey`, and each later wording of a skill.
 * Its failure may be due to the arm that played it, so the next arm plays for itself.
 */
export function sharedPlays(user: User, signal: AbortSignal): (group: Group) => SharedPlay {
  const passes = new Map<string, Promise<boolean>>();
  return ({ orderKey, job }) =>
    (play) => {
      const entry = job.home === "fresh" ? new CacheEntry(user, "preflight-order", orderKey) : null;
      const earlier = passes.get(orderKey) ?? Promise.resolve(entry?.read().passed === true);
      const played = earlier.then(async (hasPassed) => {
        if (hasPassed) return null;
        const fault = await play();
        if (fault === null && !signal.aborted) entry?.write({ passed: true });
        return fault;
      });
      const passed = played.then((fault) => fault === null).catch(() => false);
      passes.set(orderKey, passed);
      return played;
    };
}
