// Coordinates the processes that share a home. A sync holds the lock while it writes, and a running agent holds a lease,
// which keeps syncs from removing skills.
import { join } from "node:path";
import { makeIgnoredFolder } from "../../../util/atomic-write.ts";
import { acquireLock, FileLock, listPipes } from "../../../util/lock.ts";
import { type Home, resolveHome } from "./home.ts";

const WAIT_SECONDS = 120;

/** Ends a lease. */
export type Release = (() => void) & { readonly lease: string };

/** Keeps syncs from removing a skill from `home`, until the result is called or this process ends. */
export function holdHome(home: string): Release {
  const lease = new FileLock(prepareLocksFolder(resolveHome(home)), "lease");
  return Object.assign(() => lease.release(), { lease: lease.id });
}

/** Whether an agent is running in this home. The lease `except` does not count. */
export function isHeld(home: Home, except?: Release): boolean {
  return listPipes(locksFolder(home)).some(
    ({ id, kind, isOpen }) => kind === "lease" && isOpen && id !== except?.lease,
  );
}

/** Waits until no other sync writes to this home. */
export function lockHome(home: Home): Promise<FileLock> {
  return acquireLock(prepareLocksFolder(home), {
    waitMs: WAIT_SECONDS * 1000,
    explain: () =>
      `Another sync has been writing to ${home.skills} for ${WAIT_SECONDS} seconds. End it, then sync again.`,
  });
}

/** Whether a process was killed while it held a lock or a lease, and so may have left work unfinished. */
export function hasAbandonedLocks(home: Home): boolean {
  return listPipes(locksFolder(home)).some(({ isOpen }) => !isOpen);
}

/** Every release of skilltrial that shares the home must find the pipes under this name. */
function locksFolder({ work }: Home): string {
  return join(work, "claims");
}

function prepareLocksFolder(home: Home): string {
  // The home's folders may be links into a dotfiles repository.
  makeIgnoredFolder(home.work);
  return locksFolder(home);
}
