// Loads a dependency at its first use, in code that cannot wait for `import()`. Some take as long to load as Node takes
// to start, and most commands never use them.
import { createRequire } from "node:module";

const neededByBatches: (() => unknown)[] = [];

export function loadOnDemand<T>(name: string, { isNeededByBatches = false } = {}): () => T {
  let loaded: T | undefined;
  const load = (): T => (loaded ??= createRequire(import.meta.url)(name) as T);
  if (isNeededByBatches) neededByBatches.push(load);
  return load;
}

/**
 * Loads the dependencies that every batch needs sooner or later. It is called while the first host starts, when this
 * process would otherwise be idle.
 */
export function loadForBatch(): void {
  for (const load of neededByBatches) load();
}
