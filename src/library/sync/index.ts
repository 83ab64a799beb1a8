import { cpSync, existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { userOf } from "../../attempt/user.ts";
import type { User } from "../../hosts/user.ts";
import { expandHome } from "../../model/paths.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { type Library, openLibrary, skillsFor } from "../library.ts";
import { mirrorFolder } from "../mirror.ts";
import { isUrl } from "../source.ts";
import { applyPlan } from "./apply.ts";
import { hasDeadClaims, isHeld, lockHome, type Release } from "./claims.ts";
import { homeAt } from "./home.ts";
import { type Found, manifestText, readManifest } from "./manifest.ts";
import { type Plan, planSync } from "./plan.ts";
import { resultOf, type SyncResult } from "./result.ts";

export { holdHome, type Release } from "./claims.ts";
export type { SyncResult };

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
  const { library, dryRun } = options;
  const user = userOf(options.env ?? process.env);
  if (!dryRun || typeof library !== "string" || !isUrl(library)) return syncAs(user, options);
  // The cache of a remote library usually lies in the home, so a dry run fetches into a copy of it.
  const cache = mkdtempSync(join(tmpdir(), "skilltrial-"));
  const guest = userOf({ ...user.env, XDG_CACHE_HOME: cache });
  try {
    const known = mirrorFolder(library, user);
    if (existsSync(known)) cpSync(known, mirrorFolder(library, guest), { recursive: true, preserveTimestamps: true });
    return await syncAs(guest, options);
  } finally {
    removeFolder(cache);
  }
}

async function syncAs(user: User, options: SyncOptions): Promise<SyncResult> {
  const { role, dryRun = false, prune = false } = options;
  const home = homeAt(expandHome(options.home ?? user.home, user.home));
  const open = (): Library =>
    typeof options.library === "string" ? openLibrary(options.library, user) : options.library;
  const held = (): boolean => isHeld(home, options.hold);
  const planFor = (library: Library, manifest: Found): Plan =>
    planSync(home, manifest, { library: library.location, skills: skillsFor(library, role), prune }, held);

  // Most syncs find nothing to do, and those take no lock and write nothing.
  const first = readManifest(home);
  let library = open();
  const glance = planFor(library, first);
  const isCalm = glance.isSettled && !hasDeadClaims(home) && manifestText(home) === first.source;
  if (dryRun || isCalm) return resultOf(home, first, glance.steps, library.notes, dryRun);

  const lock = await lockHome(home);
  try {
    const manifest = readManifest(home);
    // A sync that came between may have seen a newer library, and must not be undone.
    if (manifest.source !== first.source) library = open();
    const plan = planFor(library, manifest);
    applyPlan(plan, { home, library: library.location, lock, isHeld: held });
    return resultOf(home, manifest, plan.steps, library.notes, false);
  } finally {
    lock.release();
  }
}
