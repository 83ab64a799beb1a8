import { join } from "node:path";

/** A path in the reference data: recordings and labels that belong to others and are kept outside this repository. */
export function reference(...parts) {
  const root = process.env.SKILLTRIAL_REFERENCE;
  if (!root) throw new Error("Set SKILLTRIAL_REFERENCE to the folder that holds the reference data.");
  return join(root, ...parts);
}
