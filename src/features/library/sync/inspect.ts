// Finds out what is installed under a skill's name in a home, and whether sync owns it. It changes nothing.
import { existsSync, lstatSync } from "node:fs";
import { relative } from "node:path";
import { hasOwnSkillFile, type InstalledCopy, isUntouched, readCopy, readIdentity } from "./copy.ts";
import { type Home, readLinkTarget, resolveLinks } from "./home.ts";
import type { OwnedSkill, SyncManifest } from "./manifest.ts";

export interface InstalledState {
  /** The manifest's entry, brought up to date. Null if sync did not install the folder. */
  owned: OwnedSkill | null;
  copy: "none" | "intact" | "edited" | "foreign";
  /** The path of someone else's skill of this name. */
  foreign: string | null;
  /** The links to make, by host folder. */
  unlinked: Record<string, string>;
}

const FOREIGN = { owned: null, copy: "foreign" } as const;

export function makeInspector(home: Home, manifest: SyncManifest): (name: string) => InstalledState {
  const wasCopied = manifest.identity !== readIdentity(home.skills);
  const routes = [...home.linkFolders].map(([key, folder]) => ({ key, folder, to: relative(folder, home.skills) }));

  return (name) => {
    const path = `${home.skills}/${name}`;
    const entries = [manifest.pending.get(name), manifest.skills.get(name)].filter((entry) => entry !== undefined);
    const { owned, copy } = decideOwnership(path, entries, wasCopied);
    const state: InstalledState = { owned, copy, foreign: copy === "foreign" ? path : null, unlinked: {} };
    for (const { key, folder, to } of routes) {
      const [link, wanted] = [`${folder}/${name}`, `${to}/${name}`];
      const target = readLinkTarget(link);
      if (target === wanted || (target !== null && resolveLinks(link) === path)) continue;
      // A link of ours that leads elsewhere was made before one of the folders moved.
      if (target === null ? !exists(link) : isOurLink(link, target, owned?.links[key])) state.unlinked[key] = wanted;
      else state.foreign ??= link;
    }
    return state;
  };
}

/** Whether sync made this link, and it leads nowhere now. */
function isOurLink(link: string, target: string, recorded: string | undefined): boolean {
  return target === recorded && !existsSync(link);
}

function decideOwnership(
  path: string,
  entries: OwnedSkill[],
  wasCopied: boolean,
): Pick<InstalledState, "owned" | "copy"> {
  const identity = readIdentity(path);
  if (identity === null) return exists(path) ? FOREIGN : { owned: entries[0] ?? null, copy: "none" };
  const same =
    entries.find((entry) => entry.identity === identity) ?? entries.find((entry) => hasOwnSkillFile(path, entry));
  if (same?.identity === identity && isUntouched(path, same)) return { owned: same, copy: "intact" };
  if (!same && !(wasCopied && entries.length > 0)) return FOREIGN;
  const now = tryReadCopy(path);
  const equal = (same ? [same] : entries).find(({ hash }) => hash === now?.hash);
  if (equal) return { owned: { ...equal, ...now }, copy: "intact" };
  return same ? { owned: same.identity === identity ? same : { ...same, identity }, copy: "edited" } : FOREIGN;
}

function tryReadCopy(path: string): InstalledCopy | null {
  try {
    return readCopy(path);
  } catch {
    return null;
  }
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // A file stands where a parent folder should. The write that follows will fail, and say why.
    return false;
  }
}
