import { createRequire } from "node:module";

/** A package that is loaded at its first use. Many take as long to load as Node takes to start. */
export function onDemand<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as T);
}
