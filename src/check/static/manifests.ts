import { type Fields, isFields, list, parseJson } from "../../model/json.ts";

/** A file's text by its path in a plugin or marketplace, or null. */
export type Read = (path: string) => string | null;

export interface Manifest {
  path: string;
  source: string;
  /** Null unless it is a JSON object. */
  fields: Fields | null;
}

/** The first of `paths` that exists. */
export function manifestOf(read: Read, paths: readonly string[]): Manifest | null {
  for (const path of paths) {
    const source = read(path);
    if (source === null) continue;
    const value = parseJson(source.replace(/^\ufeff/, ""));
    return { path, source, fields: isFields(value) ? value : null };
  }
  return null;
}

/** The paths under `skills`, in a plugin's manifest or its entry in a marketplace. */
export function skillPaths(fields: Fields | null | undefined): string[] {
  return [fields?.skills, ...list(fields?.skills)].filter((path) => typeof path === "string");
}

/** The line on which a JSON string first occurs. */
export function lineOf({ source }: Manifest, word: string): number {
  return source.slice(0, Math.max(source.indexOf(JSON.stringify(word)), 0)).split("\n").length;
}
