// Turns a sync's steps into the result that the API returns and the command prints.
import { join } from "node:path";
import { distinct } from "../../../util/lists.ts";
import { joinSome } from "../../../util/text.ts";
import { type Home, manifestPath } from "./home.ts";
import type { LoadedManifest } from "./manifest.ts";
import type { SyncStep } from "./plan.ts";

/** Each list holds skills' names. In a dry run they say what a sync would do. */
export interface SyncResult {
  /** The folder that holds the skills. */
  folder: string;
  dry_run: boolean;
  written: string[];
  unchanged: string[];
  removed: string[];
  /** Someone else's skill has the name. */
  skipped: string[];
  /** Those of `written`, `removed` and `skipped` whose copies had been edited. */
  overwritten: string[];
  /** Skills that are to be removed, and are kept because a run is using the home. A later sync removes them. */
  deferred: string[];
  /** Installed from another library, and left alone. */
  kept: string[];
  /** Could not be read or written. An earlier copy stays. */
  failed: string[];
  /** What the user should be told: the reasons for the above, and the library's own notes. */
  notes: string[];
}

export function summarizeSync(
  home: Home,
  manifest: LoadedManifest,
  steps: SyncStep[],
  notes: string[],
  dryRun: boolean,
): SyncResult {
  const names = (some: SyncStep[]): string[] => some.map(({ name }) => name);
  const those = (outcome: SyncStep["outcome"]): SyncStep[] => steps.filter((step) => step.outcome === outcome);
  const edited = steps.filter(
    (step) => step.copy === "edited" && step.outcome !== "failed" && (step.install || step.remove),
  );
  const is = dryRun ? "would be" : "is";
  const kept = those("kept");
  const damage = {
    mended: `It ${is} rebuilt from its spare copy.`,
    lost: "Skills that it listed now count as someone else's. Remove them to have them synced again.",
  };
  return {
    folder: home.skills,
    dry_run: dryRun,
    written: names(those("written")),
    unchanged: names(those("unchanged")),
    removed: names(those("removed")),
    skipped: names(those("skipped")),
    overwritten: names(edited),
    deferred: names(those("deferred")),
    kept: names(kept),
    failed: names(those("failed")),
    notes: [
      ...notes,
      ...(manifest.damage ? [`${manifestPath(home)} was damaged. ${damage[manifest.damage]}`] : []),
      ...edited.map(
        ({ name, install }) =>
          `${name} was edited, and ${is} ${install ? "overwritten" : "removed"}. The edited copy ${is} kept at ` +
          `${join(home.edits, name)}. To change a skill for good: skilltrial skill get, then skill update.`,
      ),
      ...steps.flatMap((step) => describeStep(step, is) ?? []),
      ...distinct(kept.map(({ other }) => other)).map(
        (library) =>
          `Kept from the library ${library}: ${joinSome(names(kept.filter(({ other }) => other === library)))}. ` +
          "To remove other libraries' skills, sync with --prune.",
      ),
    ],
  };
}

function describeStep({ name, outcome, foreign, other, error }: SyncStep, is: string): string | undefined {
  if (outcome === "failed") return `${name} could not be synced: ${error}`;
  if (outcome === "skipped")
    return `${name} ${is} skipped: ${foreign} is someone else's. Move it away to get the library's.`;
  if (outcome === "deferred") return `${name} stays while a run in this home is going. A later sync removes it.`;
  if (outcome === "written" && other)
    return `${name} came from the library ${other}, and ${is} replaced by this one's.`;
  return undefined;
}
