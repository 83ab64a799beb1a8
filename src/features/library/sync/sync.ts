// `skill sync`: makes a home's skills equal to a role's triggered ones. It plans first without a lock, so a sync that has
// nothing to do waits for nobody.
import { cpSync, existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createUser, getCacheFolder } from "../../../attempt/user.ts";
import type { User } from "../../../hosts/user.ts";
import { type Library, openLibrary, selectSkills } from "../../../library/library.ts";
import { isUrl } from "../../../library/source.ts";
import { Remote } from "../../../snapshot/remote.ts";
import { removeFolder } from "../../../snapshot/tree.ts";
import { expandHome } from "../../../util/paths.ts";
import { applyPlan } from "./apply.ts";
import { type Home, resolveHome } from "./home.ts";
import { hasAbandonedLocks, isHeld, lockHome, type Release } from "./locks.ts";
import { type LoadedManifest, readManifestText, readSyncManifest } from "./manifest.ts";
import { planSync, type SyncPlan } from "./plan.ts";
import { type SyncResult, summarizeSync } from "./result.ts";

export interface SyncOptions {
  /** A folder, a git URL, or a library that is already open. */
  library: string | Library;
  /** Default: all skills. */
  role?: string;
  /** Default: the user's own. */
  home?: string;
  /** Write nothing in the home. */
  dryRun?: boolean;
  /** Also remove the skills that other libraries put in this home. */
  prune?: boolean;
  /** The caller's own lease from `holdHome`, taken for a run that has yet to start. It puts off no removal. */
  hold?: Release;
  env?: NodeJS.ProcessEnv;
}

/** Makes a home's skills equal to a role's triggered ones. */
export async function syncSkills(options: SyncOptions): Promise<SyncResult> {
  const user = createUser(options.env ?? process.env);
  const home = resolveHome(expandHome(options.home ?? user.home, user.home), user);
  if (options.dryRun) return previewSync(options, home, user);

  const manifest = readSyncManifest(home);
  const library = open(options, user);
  const { steps, isSettled } = makePlan(options, home, library, manifest);
  if (isSettled && !hasAbandonedLocks(home) && readManifestText(home) === manifest.source)
    return summarizeSync(home, manifest, steps, library.notes, false);

  const lock = await lockHome(home);
  try {
    const latest = readSyncManifest(home);
    // A sync that came between may have seen a newer library, and must not be undone.
    const current = latest.source === manifest.source ? library : open(options, user);
    const plan = makePlan(options, home, current, latest);
    applyPlan(plan, { home, library: current.location, isHeld: () => isHeld(home, options.hold) });
    return summarizeSync(home, latest, plan.steps, current.notes, false);
  } finally {
    lock.release();
  }
}

function previewSync(options: SyncOptions, home: Home, user: User): SyncResult {
  const preview = (reader: User): SyncResult => {
    const manifest = readSyncManifest(home);
    const library = open(options, reader);
    return summarizeSync(home, manifest, makePlan(options, home, library, manifest).steps, library.notes, true);
  };
  const { library } = options;
  return typeof library === "string" && isUrl(library) ? withCacheCopy(library, user, preview) : preview(user);
}

/** The cache of a remote library usually lies in the home, so a dry run fetches into a temporary copy of it. */
function withCacheCopy<T>(url: string, user: User, work: (user: User) => T): T {
  const cache = mkdtempSync(join(tmpdir(), "skilltrial-"));
  const redirected = createUser({ ...user.env, XDG_CACHE_HOME: cache });
  const findMirror = (owner: User): string => new Remote(url, getCacheFolder(owner), owner.env).mirrorFolder;
  try {
    const mirror = findMirror(user);
    if (existsSync(mirror)) cpSync(mirror, findMirror(redirected), { recursive: true, preserveTimestamps: true });
    return work(redirected);
  } finally {
    removeFolder(cache);
  }
}

function open({ library }: SyncOptions, user: User): Library {
  return typeof library === "string" ? openLibrary(library, user) : library;
}

function makePlan(
  { role, hold, prune = false }: SyncOptions,
  home: Home,
  library: Library,
  manifest: LoadedManifest,
): SyncPlan {
  const wanted = { library: library.location, skills: selectSkills(library, role), prune };
  return planSync(home, manifest, wanted, () => isHeld(home, hold));
}
