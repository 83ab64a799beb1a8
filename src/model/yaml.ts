import { createRequire } from "node:module";
import type * as Yaml from "yaml";

/** The YAML library, loaded on first use. Loading it takes about as long as Node takes to start. */
export function yaml(): typeof Yaml {
  return createRequire(import.meta.url)("yaml");
}
