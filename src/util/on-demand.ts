// Loads a dependency at its first use, in code that cannot wait for `import()`. Some take as long to load as Node takes
// to start, and most commands never use them.
import { createRequire } from "node:module";

export function loadOnDemand<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as T);
}
