// Carries out a sync's plan, under the lock. The order lets the next sync mend a kill at any point: copies are staged
// where no host looks, the manifest lists them as pending, each is renamed into place, and an entry is dropped only
// after its files have gone.
import { lutimesSync, mkdirSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { scanFolder } from "../../../snapshot/folder.ts";
import { removeFolder, writeTree } from "../../../snapshot/tree.ts";
import { errorCode, errorMessage } from "../../../util/errors.ts";
import { isWithin } from "../../../util/paths.ts";
import { isComplete, readIdentity, writeCopy } from "./copy.ts";
import { type Home, readLinkTarget } from "./home.ts";
import { type OwnedSkill, writeManifest } from "./manifest.ts";
import type { SyncPlan, SyncStep } from "./plan.ts";

export interface ApplyContext {
  home: Home;
  library: string;
  isHeld(): boolean;
}

/** A step that throws is marked as failed, and the others go on. */
export function applyPlan({ steps, ambient }: SyncPlan, context: ApplyContext): void {
  const { home, library } = context;
  const staging = join(home.work, "staging");
  const [incoming, outgoing] = [join(staging, "in"), join(staging, "out")];
  removeFolder(staging);
  // If staging has to lie inside the skills folder, it is made unlistable, so that no host finds it.
  mkdirSync(staging, { mode: isWithin(staging, home.skills) ? 0o300 : 0o777 });
  for (const folder of [incoming, outgoing, home.skills]) mkdirSync(folder, { recursive: true });

  forEachStep(steps, (step) => touch(step, home));
  const skills = new Map(steps.flatMap(({ name, owned }) => (owned ? [[name, owned] as const] : [])));
  const pending = new Map<string, OwnedSkill>();
  forEachStep(steps, ({ name, outcome, install, owned, unlinked }) => {
    if (outcome !== "written") return;
    const links = { ...owned?.links, ...unlinked };
    if (install) {
      const copy = writeCopy(install.tree(), join(incoming, name));
      pending.set(name, { library, id: install.id, ...copy, complete: isComplete(install.tree()), links });
    } else if (owned) pending.set(name, { ...owned, links });
  });
  if (pending.size > 0 || steps.some(({ remove }) => remove)) writeManifest(home, { skills, pending, ambient });

  forEachStep(steps, (step) => {
    const next = pending.get(step.name);
    if (next) {
      if (step.install) moveIn(step, join(incoming, step.name), join(outgoing, step.name), home);
      skills.set(step.name, next);
      createLinks(step, home);
    } else if (step.remove) {
      // A run may have begun since the plan was made.
      if (step.copy !== "none" && context.isHeld()) return defer(step);
      moveOut(step, join(outgoing, step.name), home);
      skills.delete(step.name);
    }
  });
  writeManifest(home, { skills, pending: new Map(), ambient });
  removeFolder(staging);
}

function forEachStep(steps: readonly SyncStep[], work: (step: SyncStep) => void): void {
  for (const step of steps) {
    try {
      work(step);
    } catch (error) {
      Object.assign(step, { outcome: "failed", remove: false, error: errorMessage(error) });
    }
  }
}

/** The first write to a folder from a container's image changes its identity, so it is made before that is recorded. */
function touch(step: SyncStep, home: Home): void {
  if (!step.owned || step.copy === "none" || !(step.install || step.remove)) return;
  const path = verifyOwnPath(step, home);
  lutimesSync(path, new Date(), new Date());
  step.owned = { ...step.owned, identity: readIdentity(path) ?? "" };
}

function defer(step: SyncStep): void {
  step.remove = false;
  if (step.outcome === "removed") step.outcome = "deferred";
}

/** Node cannot exchange two folders in one step, so a skill that is replaced is missing between two renames. */
function moveIn(step: SyncStep, staged: string, trash: string, home: Home): void {
  if (step.copy !== "none") discard(prepareToDiscard(step, home), trash);
  // This rename fails if anything but an empty folder has appeared there meanwhile.
  renameSync(staged, join(home.skills, step.name));
}

function discard(folder: string, trash: string): void {
  try {
    renameSync(folder, trash);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    // A folder from a container's image cannot be renamed. SKILL.md goes first, so that no host finds half a skill.
    rmSync(join(folder, SKILL_FILE), { force: true, recursive: true });
    removeFolder(folder);
  }
}

function moveOut(step: SyncStep, trash: string, home: Home): void {
  const path = step.copy === "none" ? null : prepareToDiscard(step, home);
  for (const [key, target] of Object.entries(step.owned?.links ?? {})) {
    // A folder that a variable had moved is recorded by its path, since the variable may not be set for this sync.
    const link = join(home.linkFolders.get(key) ?? key, step.name);
    const isOurs =
      home.linkFolders.has(key) || (isAbsolute(key) && resolve(key, target) === join(home.skills, step.name));
    if (isOurs && readLinkTarget(link) === target) unlinkSync(link);
  }
  if (path) discard(path, trash);
}

function verifyOwnPath({ name, owned }: SyncStep, home: Home): string {
  const path = join(home.skills, name);
  if (readIdentity(path) !== owned?.identity) throw new Error(`${path} was replaced during the sync. Sync again.`);
  return path;
}

/** Checks that sync still owns the copy, saves any edits to it, and returns its path. */
function prepareToDiscard(step: SyncStep, home: Home): string {
  const { name, copy } = step;
  const path = verifyOwnPath(step, home);
  if (copy === "edited") {
    removeFolder(join(home.edits, name));
    writeTree(scanFolder(path), join(home.edits, name));
  }
  return path;
}

function createLinks({ name, unlinked, owned }: SyncStep, home: Home): void {
  for (const [key, folder] of home.linkFolders) {
    const [path, target] = [join(folder, name), unlinked[key]];
    if (target === undefined) continue;
    mkdirSync(folder, { recursive: true });
    if (readLinkTarget(path) === owned?.links[key]) unlinkSync(path);
    symlinkSync(target, path);
  }
}
