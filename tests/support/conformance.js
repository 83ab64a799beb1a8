import { inject, test } from "vitest";
import { conformanceChecks } from "../../src/features/conformance/index.ts";
import { PATH } from "./project.js";

/**
 * Declares the conformance suite for one host. SEED and PLAYS widen the differential by hand. A host that is slow to
 * start has few plays, so its seed is one that draws a load in time, one in the edit's turn, a miss, a negative case, a
 * sub-agent and output that is cut.
 */
export function conforms(host, { seed = 1, plays, ...options }) {
  const chosen = { seed: Number(process.env.SEED ?? seed), plays: Number(process.env.PLAYS ?? plays) };
  for (const { name, run } of conformanceChecks(host, { path: PATH, cache: inject("cache"), ...options, ...chosen })) {
    test(name, run, Math.max(300_000, chosen.plays * 30_000));
  }
}
