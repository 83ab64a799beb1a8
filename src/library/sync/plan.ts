// What a sync has to do, and what it will say. Only reads, so it is the whole of a dry run.
import { errorMessage } from "../../model/errors.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { fileAt } from "../../snapshot/tree.ts";
import { modeOf, type StoredSkill } from "../library.ts";
import { isComplete } from "./copy.ts";
import type { Home } from "./home.ts";
import type { Found, Owned } from "./manifest.ts";
import { type Standing, surveyor } from "./survey.ts";

export interface Wanted {
  library: string;
  skills: readonly StoredSkill[];
  /** Whether other libraries' skills go. */
  prune: boolean;
}

/** What becomes of one name. */
export interface Step extends Standing {
  name: string;
  outcome: "written" | "unchanged" | "removed" | "skipped" | "deferred" | "kept" | "failed" | "forgotten";
  /** A new copy to put in place. */
  install?: StoredSkill;
  /** Whether our copy and its links go. */
  remove?: boolean;
  /** The library that our copy came from, if it is another. */
  other?: string;
  error?: string;
}

export interface Plan {
  steps: Step[];
  ambient: string[];
  /** Whether the home and its manifest are already as they should be. */
  isSettled: boolean;
}

export function planSync(home: Home, manifest: Found, wanted: Wanted, isHeld: () => boolean): Plan {
  const survey = surveyor(home, manifest);
  const wasAmbient = new Set(manifest.ambient);
  const steps = new Map<string, Step>();
  const ambient: string[] = [];
  const retired = (step: Step): Step => {
    if (step.copy !== "none" && isHeld()) return step.outcome === "skipped" ? step : { ...step, outcome: "deferred" };
    return { ...step, remove: true };
  };

  for (const skill of wanted.skills) {
    const { name, id } = skill;
    const standing = survey(name);
    try {
      if (standing.owned?.id !== id && (wasAmbient.has(id) || modeOf(skill) === "ambient")) ambient.push(id);
      else if (!standing.foreign) steps.set(name, stepFor(skill, standing, wanted.library));
      else {
        const step: Step = { ...standing, name, outcome: "skipped" };
        // The other skill wins on every host, so ours does not stay beside it.
        steps.set(name, standing.owned ? retired(step) : step);
      }
    } catch (error) {
      steps.set(name, { ...standing, name, outcome: "failed", error: errorMessage(error) });
    }
  }
  for (const name of new Set([...manifest.skills.keys(), ...manifest.pending.keys()])) {
    if (steps.has(name)) continue;
    const step = { ...survey(name), name };
    const other = step.owned?.library;
    if (!step.owned) steps.set(name, { ...step, outcome: "forgotten" });
    else if (other === wanted.library || wanted.prune || step.copy === "none")
      steps.set(name, retired({ ...step, outcome: "removed" }));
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

function stepFor(skill: StoredSkill, standing: Standing, library: string): Step {
  const { name, id } = skill;
  const { owned, copy, unlinked } = standing;
  // An id may change while the content does not.
  if (owned && copy === "intact" && ((owned.id === id && owned.complete) || owned.hash === skill.tree().hash)) {
    const complete = owned.complete || isComplete(skill.tree());
    const isSame = owned.id === id && owned.library === library && owned.complete === complete;
    const now: Owned = isSame ? owned : { ...owned, id, library, complete };
    return { ...standing, name, owned: now, outcome: Object.keys(unlinked).length > 0 ? "written" : "unchanged" };
  }
  if (!fileAt(skill.tree(), SKILL_FILE)) throw new Error(`It has no ${SKILL_FILE}.`);
  const other = owned && copy !== "none" && owned.library !== library ? owned.library : undefined;
  return { ...standing, name, outcome: "written", install: skill, other };
}
