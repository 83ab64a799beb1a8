import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** The folders on PATH. Relative ones would mean the workspace inside a run, and are dropped. */
export function searchPath(env: NodeJS.ProcessEnv): string[] {
  return [...new Set((env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder)))];
}

export function findProgram(name: string, env: NodeJS.ProcessEnv): string | null {
  const candidates = isAbsolute(name) ? [name] : searchPath(env).map((folder) => join(folder, name));
  return candidates.find(isProgram) ?? null;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
