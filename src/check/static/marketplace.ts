import { join, resolve } from "node:path";
import { type Fields, fields, list, text } from "../../model/json.ts";
import { isWithin } from "../../model/paths.ts";
import { statOf, textOf } from "./disk.ts";
import { everyHosts } from "./known-hosts.ts";
import { type Manifest, manifestOf, type Read } from "./manifests.ts";

export interface Offer {
  name: string;
  /** As written. */
  source: string;
  folder: string;
  /** Whether that is a folder of the marketplace. */
  present: boolean;
  entry: Fields;
}

export function readerOf(folder: string): Read {
  return (path) => textOf(join(folder, path));
}

export function marketplacesIn(folder: string): Manifest[] {
  return everyHosts((traits) => traits.plugins?.marketplaces).flatMap(
    (path) => manifestOf(readerOf(folder), [path]) ?? [],
  );
}

/** The plugins that a marketplace holds itself. Those that it only points to are for a check of their own. */
export function offersOf(manifest: Manifest, root: string, only?: string): Offer[] {
  const base = text(fields(manifest.fields?.metadata).pluginRoot);
  return list(manifest.fields?.plugins).flatMap((item) => {
    const entry = fields(item);
    if (only !== undefined && entry.name !== only) return [];
    const source = fields(entry.source).source === "local" ? text(fields(entry.source).path) : text(entry.source);
    if (!source || /^[\w+]+:\/\/|^git@/.test(source)) return [];
    const places = [resolve(root, base, source), resolve(root, source)];
    const folder = places.find((path) => isWithin(path, root) && statOf(path)?.isDirectory());
    return { name: text(entry.name), source, folder: folder ?? resolve(root, source), present: !!folder, entry };
  });
}
