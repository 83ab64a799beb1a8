// What the file system says of one path.
import { lstatSync, type Stats } from "node:fs";

export function isExecutable(stats: Stats): boolean {
  return (stats.mode & 0o100) !== 0;
}

const USUAL_MODES = new Set([0o644, 0o664, 0o755, 0o775]);

/** A mode that a tree's run bit does not give back, such as a key file's 600. */
export function unusualMode(stats: Stats): number | null {
  const mode = stats.mode & 0o777;
  return stats.isSymbolicLink() || USUAL_MODES.has(mode) ? null : mode;
}

/** Undefined if the agent has removed or locked it. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
