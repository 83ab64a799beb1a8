import { hostNamed } from "../../hosts/registry.ts";
import { ARM_CHECKS } from "./arms.ts";
import { CONDUCT_CHECKS } from "./checks.ts";
import { differential } from "./differential.ts";
import { FAULT_CHECKS } from "./faults.ts";
import { Rig, type RigOptions } from "./harness.ts";

export interface ConformanceOptions extends RigOptions {
  /** Of the differential's plays. Default: 1. */
  seed?: number;
  /** Default: 24. */
  plays?: number;
}

export interface ConformanceCheck {
  name: string;
  /** Rejects if the host fails the check. */
  run(): Promise<void>;
}

/**
 * What every host must pass, for any test runner. Each check runs the registered host's real program in the sandbox,
 * against the stand-in, with a made-up key and a throwaway home.
 */
export function conformanceChecks(host: string, options: ConformanceOptions = {}): ConformanceCheck[] {
  const { seed = 1, plays = 24 } = options;
  const checks = {
    "every verdict agrees with what the stand-in received and what changed on disk": (rig: Rig) =>
      differential(rig, seed, plays),
    ...FAULT_CHECKS,
    ...ARM_CHECKS,
    ...CONDUCT_CHECKS,
  };
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run() {
      const rig = new Rig(hostNamed(host), options);
      try {
        await check(rig);
      } finally {
        rig.close();
      }
    },
  }));
}
