// A made-up result of `ablate`, for tests of how it is told.
import { sumSpends } from "../../src/trace/cost.ts";

const part = (name, tokens, effect, interval, verdict = "not-shown", kind = "section") => ({
  ...{ name, kind, tokens, effect, interval, verdict },
  kept: verdict === "needed" || effect === null,
});

export const madeUpAblation = (fields = {}) => ({
  ...{ skill: "house-style", folder: "/out", report: null, rehearsal: false, source: "/house-style", runs: 104 },
  parts: [
    part("Naming", 410, 0.47, [0.21, 0.73], "needed"),
    part("History", 1250, 0.03, [-0.2, 0.26]),
    part("Always add a wrapper", 180, -0.31, [-0.55, -0.07], "harmful"),
    part("pages/errors.md", 900, 0.1, [-0.6, 0.8], "not-shown", "file"),
    part("pages/rare.md", 60, null, null, "not-shown", "file"),
  ],
  test: {
    ...{ outcome: "no-loss-seen", reason: null, runs: 32, difference: 0.06, interval: [-0.12, 0.24], lost_cases: [] },
    ...{ whole: { hits: 14, runs: 16 }, trimmed: { hits: 15, runs: 16 } },
  },
  ...{ tokens_estimated: true, unmeasured: null, trimmed: "/out/trimmed/house-style", warnings: [], stops: [] },
  ...{ applied: false, blocked: null, original: null, spent: sumSpends([]) },
  ...fields,
});
