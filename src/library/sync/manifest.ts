import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BlockedError } from "../../model/errors.ts";
import { count, fields, isFields, list, mapValues, parseJson, text } from "../../model/json.ts";
import { isPlainName } from "../../skill/skill-file.ts";
import { type Copy, identityOf } from "./copy.ts";
import { type Home, manifestPath } from "./home.ts";

const FORMAT = 1;
const SPARE = "manifest.json";

/** A skill that sync installed. */
export interface Owned extends Copy {
  library: string;
  /** The library's id for the content. */
  id: string;
  /** The copy is known to hold no Git LFS pointer. Until then, each sync looks whether the files can now be had. */
  complete: boolean;
  /** The targets of the links that sync made, by host folder. */
  links: Record<string, string>;
}

export interface Manifest {
  /** The skills folder's identity. Another means that the home was copied, and each skill has a new one too. */
  identity: string | null;
  skills: Map<string, Owned>;
  /** Copies that were about to be moved in when this was written. Their identity tells whether they were. */
  pending: Map<string, Owned>;
  /** The ids of ambient skills, which saves reading them. */
  ambient: string[];
}

export interface Found extends Manifest {
  /** The file's text, or null if there is none. */
  source: string | null;
  damage: "mended" | "lost" | null;
}

export function manifestText(home: Home): string | null {
  return textOf(manifestPath(home));
}

/** Nothing in it is taken on trust: a skill is ours only if the folder on disk bears its entry out. */
export function readManifest(home: Home): Found {
  const source = manifestText(home);
  const manifest = parse(source, manifestPath(home));
  if (manifest) return { ...manifest, source, damage: null };
  const spare = source === null ? null : parse(textOf(join(home.work, SPARE)), join(home.work, SPARE));
  if (spare) return { ...spare, source, damage: "mended" };
  const damage = source === null ? null : "lost";
  return { identity: null, skills: new Map(), pending: new Map(), ambient: [], source, damage };
}

/** The hash of what sync wrote to `folder`, or null if it did not write that folder. */
export function installedHash(folder: string, name: string): string | null {
  const path = manifestPath({ skills: dirname(folder) });
  const owned = parse(textOf(path), path)?.skills.get(name);
  return owned && owned.identity === identityOf(folder) ? owned.hash : null;
}

export function writeManifest(home: Home, { skills, pending, ambient }: Omit<Manifest, "identity">): void {
  const sorted = (map: Map<string, Owned>): object => Object.fromEntries([...map].sort(([a], [b]) => (a < b ? -1 : 1)));
  const stored = {
    format: FORMAT,
    identity: identityOf(home.skills),
    skills: sorted(skills),
    pending: sorted(pending),
    ambient,
  };
  // Not `writeWhole`: a sync that is killed must leave nothing of its own in the folder that hosts read.
  const partial = join(home.work, "manifest.partial");
  for (const path of [join(home.work, SPARE), manifestPath(home)]) {
    rmSync(partial, { force: true });
    writeFileSync(partial, `${JSON.stringify(stored, null, 2)}\n`, { flag: "wx" });
    renameSync(partial, path);
  }
}

function textOf(path: string): string | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile()) throw new BlockedError(`${path} is not a file. Move it away, then sync again.`);
  return readFileSync(path, "utf8");
}

function parse(source: string | null, path: string): Manifest | null {
  const stored = fields(parseJson(source?.trimStart() ?? ""));
  if ((count(stored.format) ?? 0) > FORMAT) {
    throw new BlockedError(
      `${path} has format ${stored.format}, and this skilltrial reads ${FORMAT}. Nothing was changed. Update skilltrial.`,
    );
  }
  if (stored.format !== FORMAT || !isFields(stored.skills)) return null;
  const [skills, pending] = [ownedIn(stored.skills), ownedIn(stored.pending)];
  return { identity: text(stored.identity), skills, pending, ambient: list(stored.ambient).map(text) };
}

function ownedIn(stored: unknown): Map<string, Owned> {
  const skills = new Map<string, Owned>();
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
