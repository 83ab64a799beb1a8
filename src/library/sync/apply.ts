// Carries out a plan, under the lock. The order makes any kill harmless: copies are staged out of the hosts' sight, the
// manifest names them, each moves in by one rename, and an entry is dropped only after its files have gone.
import { lutimesSync, mkdirSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { errorCode, errorMessage } from "../../model/errors.ts";
import { isWithin } from "../../model/paths.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { removeFolder, writeTree } from "../../snapshot/tree.ts";
import { identityOf, isComplete, writeCopy } from "./copy.ts";
import { type Home, linkTarget } from "./home.ts";
import { type Owned, writeManifest } from "./manifest.ts";
import type { Plan, Step } from "./plan.ts";

export interface Site {
  home: Home;
  library: string;
  isHeld(): boolean;
}

/** A step that fails is marked so, and the rest go on. */
export function applyPlan({ steps, ambient }: Plan, site: Site): void {
  const { home, library } = site;
  const staging = join(home.work, "staging");
  const [incoming, outgoing] = [join(staging, "in"), join(staging, "out")];
  removeFolder(staging);
  // Where it has to lie among the skills, a host may not list it.
  mkdirSync(staging, { mode: isWithin(staging, home.skills) ? 0o300 : 0o777 });
  for (const folder of [incoming, outgoing, home.skills]) mkdirSync(folder, { recursive: true });

  each(steps, (step) => touch(step, home));
  const skills = new Map(steps.flatMap(({ name, owned }) => (owned ? [[name, owned] as const] : [])));
  const pending = new Map<string, Owned>();
  each(steps, ({ name, outcome, install, owned, unlinked }) => {
    if (outcome !== "written") return;
    const links = { ...owned?.links, ...unlinked };
    if (install) {
      const copy = writeCopy(install.tree(), join(incoming, name));
      pending.set(name, { library, id: install.id, ...copy, complete: isComplete(install.tree()), links });
    } else if (owned) pending.set(name, { ...owned, links });
  });
  if (pending.size > 0 || steps.some(({ remove }) => remove)) writeManifest(home, { skills, pending, ambient });

  each(steps, (step) => {
    const next = pending.get(step.name);
    if (next) {
      if (step.install) moveIn(step, join(incoming, step.name), join(outgoing, step.name), home);
      skills.set(step.name, next);
      link(step, home);
    } else if (step.remove) {
      // A run may have begun since the plan was made.
      if (step.copy !== "none" && site.isHeld()) return defer(step);
      moveOut(step, join(outgoing, step.name), home);
      skills.delete(step.name);
    }
  });
  writeManifest(home, { skills, pending: new Map(), ambient });
  removeFolder(staging);
}

function each(steps: readonly Step[], work: (step: Step) => void): void {
  for (const step of steps) {
    try {
      work(step);
    } catch (error) {
      Object.assign(step, { outcome: "failed", remove: false, error: errorMessage(error) });
    }
  }
}

/** The first write to a folder from a container's image changes its identity, so it is made before that is recorded. */
function touch(step: Step, home: Home): void {
  if (!step.owned || step.copy === "none" || !(step.install || step.remove)) return;
  const path = ownPath(step, home);
  lutimesSync(path, new Date(), new Date());
  step.owned = { ...step.owned, identity: identityOf(path) ?? "" };
}

function defer(step: Step): void {
  step.remove = false;
  if (step.outcome === "removed") step.outcome = "deferred";
}

/** Node cannot exchange two folders in one step, so a skill that is replaced is missing between two renames. */
function moveIn(step: Step, staged: string, trash: string, home: Home): void {
  if (step.copy !== "none") discard(surrendered(step, home), trash);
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

function moveOut(step: Step, trash: string, home: Home): void {
  const path = step.copy === "none" ? null : surrendered(step, home);
  for (const [key, target] of Object.entries(step.owned?.links ?? {})) {
    // A folder that a variable had moved is recorded by its path, since the variable may not be set for this sync.
    const link = join(home.linkFolders.get(key) ?? key, step.name);
    const isOurs =
      home.linkFolders.has(key) || (isAbsolute(key) && resolve(key, target) === join(home.skills, step.name));
    if (isOurs && linkTarget(link) === target) unlinkSync(link);
  }
  if (path) discard(path, trash);
}

function ownPath({ name, owned }: Step, home: Home): string {
  const path = join(home.skills, name);
  if (identityOf(path) !== owned?.identity) throw new Error(`${path} was replaced during the sync. Sync again.`);
  return path;
}

/** The path of our copy, ready to go: it is still ours, and any edits to it are kept. */
function surrendered(step: Step, home: Home): string {
  const { name, copy } = step;
  const path = ownPath(step, home);
  if (copy === "edited") {
    removeFolder(join(home.edits, name));
    writeTree(scanFolder(path), join(home.edits, name));
  }
  return path;
}

function link({ name, unlinked, owned }: Step, home: Home): void {
  for (const [key, folder] of home.linkFolders) {
    const [path, target] = [join(folder, name), unlinked[key]];
    if (target === undefined) continue;
    mkdirSync(folder, { recursive: true });
    if (linkTarget(path) === owned?.links[key]) unlinkSync(path);
    symlinkSync(target, path);
  }
}
