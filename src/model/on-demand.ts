import { loadShipped } from "./shipped.ts";

/** The build makes each of these one file in dist/vendor. Many take as long to load as Node takes to start. */
export const ON_DEMAND = [
  "@pydantic/genai-prices",
  "ajv/dist/2019",
  "ajv/dist/2020",
  "csv-parse/sync",
  "csv-stringify/sync",
  "diff",
  "jstat",
  "string-width",
  "unbash",
  "yaml",
] as const;

/** A package that is loaded at its first use, where `await import()` cannot serve. */
export function onDemand<T>(name: (typeof ON_DEMAND)[number]): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= loadShipped<T>(`dist/vendor/${name}.cjs`));
}
