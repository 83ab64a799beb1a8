import { cpSync, existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { userOf } from "../../attempt/user.ts";
import type { User } from "../../hosts/user.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { type Library, openLibrary, skillsFor } from "../library.ts";
import { mirrorFolder } from "../mirror.ts";
import { isUrl } from "../source.ts";
import { applyPlan } from "./apply.ts";
import type { Home } from "./home.ts";
import { hasAbandonedLocks, isHeld, lockHome, type Release } from "./locks.ts";
import { type Found, manifestText, readManifest } from "./manifest.ts";
import { type Plan, planSync } from "./plan.ts";
import { type Question, TICK_MS, takeMarks, writeReceipt } from "./receipt.ts";
import { resultOf, type SyncResult } from "./result.ts";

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

interface Task extends Omit<SyncOptions, "home" | "env"> {
  home: Home;
  user: User;
  /** Null where no receipt is kept. */
  question: Question | null;
}

interface Look {
  manifest: Found;
  library: Library;
  result: SyncResult;
  isCalm: boolean;
}

export async function reconcile(task: Task): Promise<SyncResult> {
  if (task.dryRun) return preview(task);
  const first = look(task);
  if (first.isCalm) return first.result;
  const result = await change(task, first);
  if (task.question) await leaveReceipt(task);
  return result;
}

/** Takes no lock, and writes only a receipt. */
function look(task: Task): Look {
  const { home, question } = task;
  const manifest = readManifest(home);
  const marks = question && manifest.source !== null && takeMarks(question, manifest.skills.keys());
  const library = open(task);
  const { steps, isSettled } = plan(task, library, manifest);
  const result = resultOf(home, manifest, steps, library.notes, task.dryRun ?? false);
  const isCalm = isSettled && !hasAbandonedLocks(home) && manifestText(home) === manifest.source;
  // What waits for a run to end, has failed or lacks a file from Git LFS may be possible the next time though no file has changed.
  const isFinal = steps.every(
    ({ outcome, owned }) =>
      (outcome === "unchanged" && owned?.complete) || outcome === "kept" || (outcome === "skipped" && !owned),
  );
  if (marks && isCalm && isFinal) writeReceipt(question, marks, result);
  return { manifest, library, result, isCalm };
}

async function change(task: Task, first: Look): Promise<SyncResult> {
  const { home, hold } = task;
  const lock = await lockHome(home);
  try {
    const manifest = readManifest(home);
    // A sync that came between may have seen a newer library, and must not be undone.
    const library = manifest.source === first.manifest.source ? first.library : open(task);
    const planned = plan(task, library, manifest);
    applyPlan(planned, { home, library: library.location, isHeld: () => isHeld(home, hold) });
    return resultOf(home, manifest, planned.steps, library.notes, false);
  } finally {
    lock.release();
  }
}

async function leaveReceipt(task: Task): Promise<void> {
  await sleep(TICK_MS + 2);
  try {
    look(task);
  } catch {
    // This sync is done. Whatever has gone wrong since is for the next one to report.
  }
}

/** The cache of a remote library usually lies in the home, so a dry run fetches into a copy of it. */
function preview(task: Task): SyncResult {
  const { library, user } = task;
  if (typeof library !== "string" || !isUrl(library)) return look(task).result;
  const cache = mkdtempSync(join(tmpdir(), "skilltrial-"));
  const guest = userOf({ ...user.env, XDG_CACHE_HOME: cache });
  try {
    const known = mirrorFolder(library, user);
    if (existsSync(known)) cpSync(known, mirrorFolder(library, guest), { recursive: true, preserveTimestamps: true });
    return look({ ...task, user: guest }).result;
  } finally {
    removeFolder(cache);
  }
}

function open({ library, user }: Task): Library {
  return typeof library === "string" ? openLibrary(library, user) : library;
}

function plan({ home, role, hold, prune = false }: Task, library: Library, manifest: Found): Plan {
  const wanted = { library: library.location, skills: skillsFor(library, role), prune };
  return planSync(home, manifest, wanted, () => isHeld(home, hold));
}
