import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** One cache folder for a whole run, so that a host is unpacked, asked its version and proved once. */
export default function setup({ provide }) {
  const cache = mkdtempSync(join(tmpdir(), "cache-"));
  provide("cache", cache);
  return () => rmSync(cache, { recursive: true, force: true });
}
