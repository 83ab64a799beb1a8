import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// The package is asked for by its own name, since the build moves this code into a chunk of its choosing.
const ROOT = dirname(createRequire(import.meta.url).resolve("skilltrial/package.json"));

/** Where a file of this package is, given its path in the package. */
export function shipped(path: string): string {
  return join(ROOT, path);
}

/** Loads a JSON file or a CommonJS module of this package. */
export function loadShipped<T>(path: string): T {
  return createRequire(import.meta.url)(shipped(path));
}
