// Reads and writes the manifest, which lists the skills that sync installed in a home. It is a stored format.
import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isPlainName } from "../../../skill/skill-file.ts";
import { BlockedError } from "../../../util/errors.ts";
import { count, fields, formatJsonFile, isFields, list, mapValues, parseJson, text } from "../../../util/json.ts";
import { type InstalledCopy, readIdentity } from "./copy.ts";
import { type Home, manifestPath } from "./home.ts";

const FORMAT = 1;
const SPARE = "manifest.json";

/** A skill that sync installed. */
export interface OwnedSkill extends InstalledCopy {
  library: string;
  /** The library's id for the content. */
  id: string;
  /** The copy is known to hold no Git LFS pointer. Until then, each sync looks whether the files can now be had. */
  complete: boolean;
  /** The targets of the links that sync made, by host folder. */
  links: Record<string, string>;
}

export interface SyncManifest {
  /** The skills folder's identity. If it differs, the home was copied, and each skill has a new identity too. */
  identity: string | null;
  skills: Map<string, OwnedSkill>;
  /** Copies that were about to be moved in when this was written. Their identity tells whether they were. */
  pending: Map<string, OwnedSkill>;
  /** The ids of ambient skills, which saves reading them. */
  ambient: string[];
}

export interface LoadedManifest extends SyncManifest {
  /** The file's text, or null if there is none. */
  source: string | null;
  damage: "mended" | "lost" | null;
}

export function readManifestText(home: Home): string | null {
  return readText(manifestPath(home));
}

/** Reads the manifest, or its spare copy. An entry alone proves nothing: `inspect.ts` checks it against the disk. */
export function readSyncManifest(home: Home): LoadedManifest {
  const source = readManifestText(home);
  const manifest = parseManifest(source, manifestPath(home));
  if (manifest) return { ...manifest, source, damage: null };
  const spare = source === null ? null : parseManifest(readText(join(home.work, SPARE)), join(home.work, SPARE));
  if (spare) return { ...spare, source, damage: "mended" };
  const damage = source === null ? null : "lost";
  return { identity: null, skills: new Map(), pending: new Map(), ambient: [], source, damage };
}

/** Returns the hash of what sync wrote to `folder`, or null if it did not write that folder. */
export function readInstalledHash(folder: string, name: string): string | null {
  const path = manifestPath({ skills: dirname(folder) });
  const owned = parseManifest(readText(path), path)?.skills.get(name);
  return owned && owned.identity === readIdentity(folder) ? owned.hash : null;
}

export function writeManifest(home: Home, { skills, pending, ambient }: Omit<SyncManifest, "identity">): void {
  const sorted = (map: Map<string, OwnedSkill>): object =>
    Object.fromEntries([...map].sort(([a], [b]) => (a < b ? -1 : 1)));
  const stored = {
    format: FORMAT,
    identity: readIdentity(home.skills),
    skills: sorted(skills),
    pending: sorted(pending),
    ambient,
  };
  // `writeAtomically` is not used, since a killed sync would leave its temporary file in the folder that hosts read.
  const partial = join(home.work, "manifest.partial");
  for (const path of [join(home.work, SPARE), manifestPath(home)]) {
    rmSync(partial, { force: true });
    writeFileSync(partial, formatJsonFile(stored), { flag: "wx" });
    renameSync(partial, path);
  }
}

function readText(path: string): string | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile()) throw new BlockedError(`${path} is not a file. Move it away, then sync again.`);
  return readFileSync(path, "utf8");
}

function parseManifest(source: string | null, path: string): SyncManifest | null {
  const stored = fields(parseJson(source?.trimStart() ?? ""));
  if ((count(stored.format) ?? 0) > FORMAT) {
    throw new BlockedError(
      `${path} has format ${stored.format}, and this skilltrial reads ${FORMAT}. Nothing was changed. Update skilltrial.`,
    );
  }
  if (stored.format !== FORMAT || !isFields(stored.skills)) return null;
  const [skills, pending] = [parseOwnedSkills(stored.skills), parseOwnedSkills(stored.pending)];
  return { identity: text(stored.identity), skills, pending, ambient: list(stored.ambient).map(text) };
}

function parseOwnedSkills(stored: unknown): Map<string, OwnedSkill> {
  const skills = new Map<string, OwnedSkill>();
  for (const [name, value] of Object.entries(fields(stored))) {
    if (!isPlainName(name) || !text(fields(value).identity)) continue;
    const { library, id, identity, hash, stamp, paths, links, complete } = fields(value);
    skills.set(name, {
      library: text(library),
      id: text(id),
      identity: text(identity),
      hash: text(hash),
      stamp: text(stamp),
      paths: list(paths).map(text),
      complete: complete === true,
      links: mapValues(fields(links), text),
    });
  }
  return skills;
}
