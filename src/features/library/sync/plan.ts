// Decides what a sync has to do for each skill. It changes nothing, so a dry run is just this.

import { readMode, type StoredSkill } from "../../../library/library.ts";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { findTreeFile } from "../../../snapshot/tree.ts";
import { errorMessage } from "../../../util/errors.ts";
import { isComplete } from "./copy.ts";
import type { Home } from "./home.ts";
import { type InstalledState, makeInspector } from "./inspect.ts";
import type { LoadedManifest, OwnedSkill } from "./manifest.ts";

export interface SyncTarget {
  library: string;
  skills: readonly StoredSkill[];
  /** Whether skills from other libraries are removed. */
  prune: boolean;
}

/** What a sync does about one skill's name. */
export interface SyncStep extends InstalledState {
  name: string;
  outcome: "written" | "unchanged" | "removed" | "skipped" | "deferred" | "kept" | "failed" | "forgotten";
  /** A new copy to put in place. */
  install?: StoredSkill;
  /** Whether sync's copy and its links are removed. */
  remove?: boolean;
  /** The library that our copy came from, if it is another. */
  other?: string;
  error?: string;
}

export interface SyncPlan {
  steps: SyncStep[];
  ambient: string[];
  /** Whether the home and its manifest are already as they should be. */
  isSettled: boolean;
}

export function planSync(home: Home, manifest: LoadedManifest, wanted: SyncTarget, isHeld: () => boolean): SyncPlan {
  const inspect = makeInspector(home, manifest);
  const wasAmbient = new Set(manifest.ambient);
  const steps = new Map<string, SyncStep>();
  const ambient: string[] = [];
  const planRemoval = (step: SyncStep): SyncStep => {
    if (step.copy !== "none" && isHeld()) return step.outcome === "skipped" ? step : { ...step, outcome: "deferred" };
    return { ...step, remove: true };
  };

  for (const skill of wanted.skills) {
    const { name, id } = skill;
    const state = inspect(name);
    try {
      if (state.owned?.id !== id && (wasAmbient.has(id) || readMode(skill) === "ambient")) ambient.push(id);
      else if (!state.foreign) steps.set(name, planStep(skill, state, wanted.library));
      else {
        const step: SyncStep = { ...state, name, outcome: "skipped" };
        // The other skill wins on every host, so ours does not stay beside it.
        steps.set(name, state.owned ? planRemoval(step) : step);
      }
    } catch (error) {
      steps.set(name, { ...state, name, outcome: "failed", error: errorMessage(error) });
    }
  }
  for (const name of new Set([...manifest.skills.keys(), ...manifest.pending.keys()])) {
    if (steps.has(name)) continue;
    const step = { ...inspect(name), name };
    const other = step.owned?.library;
    if (!step.owned) steps.set(name, { ...step, outcome: "forgotten" });
    else if (other === wanted.library || wanted.prune || step.copy === "none")
      steps.set(name, planRemoval({ ...step, outcome: "removed" }));
    else steps.set(name, { ...step, outcome: "kept", other });
  }

  const isSettled =
    manifest.source !== null &&
    manifest.damage === null &&
    manifest.pending.size === 0 &&
    ambient.every((id) => wasAmbient.has(id)) &&
    [...steps.values()].every(
      ({ name, outcome, remove, owned }) =>
        outcome !== "written" && !remove && owned === (manifest.skills.get(name) ?? null),
    );
  return { steps: [...steps.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), ambient, isSettled };
}

function planStep(skill: StoredSkill, state: InstalledState, library: string): SyncStep {
  const { name, id } = skill;
  const { owned, copy, unlinked } = state;
  // An id may change while the content does not.
  if (owned && copy === "intact" && ((owned.id === id && owned.complete) || owned.hash === skill.tree().hash)) {
    const complete = owned.complete || isComplete(skill.tree());
    const isSame = owned.id === id && owned.library === library && owned.complete === complete;
    const now: OwnedSkill = isSame ? owned : { ...owned, id, library, complete };
    return { ...state, name, owned: now, outcome: Object.keys(unlinked).length > 0 ? "written" : "unchanged" };
  }
  if (!findTreeFile(skill.tree(), SKILL_FILE)) throw new Error(`It has no ${SKILL_FILE}.`);
  const other = owned && copy !== "none" && owned.library !== library ? owned.library : undefined;
  return { ...state, name, outcome: "written", install: skill, other };
}
