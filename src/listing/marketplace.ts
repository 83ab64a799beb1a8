// Reads the manifests of plugins and marketplaces.
import { join, resolve } from "node:path";
import { collectFromKnownHosts } from "../hosts/known-hosts.ts";
import { type Fields, fields, isFields, list, parseJson, text } from "../util/json.ts";
import { isWithin } from "../util/paths.ts";
import { readSmallText, tryStat } from "./disk.ts";

/** Reads a file by its path in a plugin or marketplace. Returns null if it cannot. */
export type ReadFile = (path: string) => string | null;

export interface PluginManifest {
  path: string;
  source: string;
  /** Null unless the file holds a JSON object. */
  fields: Fields | null;
}

/** Reads the first of `paths` that exists. */
export function findManifest(read: ReadFile, paths: readonly string[]): PluginManifest | null {
  for (const path of paths) {
    const source = read(path)?.replace(/^\ufeff/, "");
    if (source === undefined) continue;
    const value = parseJson(source);
    return { path, source, fields: isFields(value) ? value : null };
  }
  return null;
}

export interface OfferedPlugin {
  name: string;
  /** The plugin's source, as the marketplace's manifest writes it. */
  source: string;
  folder: string;
  /** Whether `folder` exists, inside the marketplace. */
  present: boolean;
  entry: Fields;
}

export function makeFileReader(folder: string): ReadFile {
  return (path) => readSmallText(join(folder, path));
}

export function readMarketplaces(folder: string): PluginManifest[] {
  return collectFromKnownHosts((traits) => traits.plugins?.marketplaces).flatMap(
    (path) => findManifest(makeFileReader(folder), [path]) ?? [],
  );
}

/** The plugins that a marketplace holds itself. Those that it only points to must be linted on their own. */
export function listOfferedPlugins(manifest: PluginManifest, root: string, only?: string): OfferedPlugin[] {
  const base = text(fields(manifest.fields?.metadata).pluginRoot);
  return list(manifest.fields?.plugins).flatMap((item) => {
    const entry = fields(item);
    if (only !== undefined && entry.name !== only) return [];
    const source = readLocalSource(entry);
    if (!source) return [];
    const places = [resolve(root, base, source), resolve(root, source)];
    const folder = places.find((path) => isWithin(path, root) && tryStat(path)?.isDirectory());
    return { name: text(entry.name), source, folder: folder ?? resolve(root, source), present: !!folder, entry };
  });
}

/** The path that an entry gives as its source, or null if the source is elsewhere. */
export function readLocalSource(entry: Fields): string | null {
  const { source: kind, path, url } = fields(entry.source);
  // A relative git URL names a repository in the marketplace's own folder.
  if ((kind === "url" || kind === "git-subdir") && /^\.(\/|$)/.test(text(url)))
    return `./${join(text(url), text(path))}`.replace(/^\.\/\.\/?$/, "./");
  const source = kind === "local" ? text(path) : text(entry.source);
  return source && !/^[\w+]+:\/\/|^git@/.test(source) ? source : null;
}

/** The paths under `skills`, in a plugin's manifest or its entry in a marketplace. */
export function listSkillPaths(fields: Fields | null | undefined): string[] {
  return [fields?.skills, ...list(fields?.skills)].filter((path) => typeof path === "string");
}

/** The line on which a JSON string first occurs. */
export function findManifestLine({ source }: PluginManifest, word: string): number {
  return source.slice(0, Math.max(source.indexOf(JSON.stringify(word)), 0)).split("\n").length;
}
