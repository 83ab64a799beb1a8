import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { conformanceChecks } from "../../dist/conformance/index.js";
import { PATH } from "./project.js";

/** Declares the conformance suite for one host. SEED and PLAYS widen the differential by hand. */
export function conforms(host, { plays, ...options }) {
  const cache = mkdtempSync(join(tmpdir(), "cache-"));
  afterAll(() => rmSync(cache, { recursive: true, force: true }));
  const chosen = { seed: Number(process.env.SEED ?? 1), plays: Number(process.env.PLAYS ?? plays) };
  for (const { name, run } of conformanceChecks(host, { path: PATH, cache, ...options, ...chosen })) {
    test(name, run, Math.max(300_000, chosen.plays * 30_000));
  }
}
