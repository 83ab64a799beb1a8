// What stands under one skill's name in a home, and whose it is. Only reads.
import { existsSync, lstatSync } from "node:fs";
import { relative } from "node:path";
import { type Copy, hasOwnSkillFile, identityOf, isUntouched, readCopy } from "./copy.ts";
import { destination, type Home, linkTarget } from "./home.ts";
import type { Manifest, Owned } from "./manifest.ts";

export interface Standing {
  /** Our entry, brought up to date. Null if the folder is someone else's, or was never ours. */
  owned: Owned | null;
  copy: "none" | "intact" | "edited" | "foreign";
  /** The path of someone else's skill of this name. */
  foreign: string | null;
  /** The links to make, by host folder. */
  unlinked: Record<string, string>;
}

const FOREIGN = { owned: null, copy: "foreign" } as const;

export function surveyor(home: Home, manifest: Manifest): (name: string) => Standing {
  const wasCopied = manifest.identity !== identityOf(home.skills);
  const routes = [...home.linkFolders].map(([key, folder]) => ({ key, folder, to: relative(folder, home.skills) }));

  return (name) => {
    const path = `${home.skills}/${name}`;
    const entries = [manifest.pending.get(name), manifest.skills.get(name)].filter((entry) => entry !== undefined);
    const { owned, copy } = ownership(path, entries, wasCopied);
    const standing: Standing = { owned, copy, foreign: copy === "foreign" ? path : null, unlinked: {} };
    for (const { key, folder, to } of routes) {
      const [link, wanted] = [`${folder}/${name}`, `${to}/${name}`];
      const target = linkTarget(link);
      if (target === wanted || (target !== null && destination(link) === path)) continue;
      // A link of ours that leads elsewhere was made before one of the folders moved.
      if (target === null ? !exists(link) : isOurLink(link, target, owned?.links[key])) standing.unlinked[key] = wanted;
      else standing.foreign ??= link;
    }
    return standing;
  };
}

/** A link that we recorded, and that no longer leads anywhere. */
function isOurLink(link: string, target: string, recorded: string | undefined): boolean {
  return target === recorded && !existsSync(link);
}

function ownership(path: string, entries: Owned[], wasCopied: boolean): Pick<Standing, "owned" | "copy"> {
  const identity = identityOf(path);
  if (identity === null) return exists(path) ? FOREIGN : { owned: entries[0] ?? null, copy: "none" };
  const same =
    entries.find((entry) => entry.identity === identity) ?? entries.find((entry) => hasOwnSkillFile(path, entry));
  if (same?.identity === identity && isUntouched(path, same)) return { owned: same, copy: "intact" };
  if (!same && !(wasCopied && entries.length > 0)) return FOREIGN;
  const now = readable(path);
  const equal = (same ? [same] : entries).find(({ hash }) => hash === now?.hash);
  if (equal) return { owned: { ...equal, ...now }, copy: "intact" };
  return same ? { owned: same.identity === identity ? same : { ...same, identity }, copy: "edited" } : FOREIGN;
}

function readable(path: string): Copy | null {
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
    // A file in a folder's place. Writing there fails, and says why.
    return false;
  }
}
