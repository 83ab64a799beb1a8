/** What may be measured besides a check or an observation. */
export const MEASURES = [
  "trigger",
  "loaded",
  "clean",
  "pass",
  "hard_pass",
  "false_claim",
  "tokens",
  "seconds",
  "usd",
  "cost_per_pass",
] as const;
