// The files and the version of this package, wherever it is installed.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

// The package is asked for by its own name, since the build moves this code into a chunk of its choosing.
const MANIFEST = require.resolve("skilltrial/package.json");

export const PACKAGE: { version: string; dependencies: object; peerDependencies: object } = require(MANIFEST);
export const VERSION: string = PACKAGE.version;

/** Returns the absolute path of a file of this package, given its path in the package. */
export function getPackagePath(path: string): string {
  return join(dirname(MANIFEST), path);
}
