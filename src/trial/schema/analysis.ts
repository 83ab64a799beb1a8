// The schema of a trial file's `compare` and `gates`.
import { z } from "zod";
import { atLeastOne, name } from "../../util/schema-values.ts";

const subject = {
  measure: name
    .optional()
    .describe(
      "trigger, loaded, clean, pass, hard_pass, pass@K, pass^K, false_claim, tokens, seconds, usd, cost_per_pass, or the name of a check, an observation or a pairwise question. Default: pass; with no checks, the first pairwise question, or else trigger.",
    ),
  cases: atLeastOne(name).optional(),
  tags: atLeastOne(name).optional(),
  hosts: atLeastOne(name).optional(),
  pool: z.boolean().optional().describe("Take a case's runs on all hosts together, and do not judge each host alone."),
};

const over = name.optional().describe("The arm to compare with. Default: the first.");

export const hypothesis = z.strictObject({
  arm: name,
  over,
  ...subject,
  alternative: z.enum(["two-sided", "greater", "less"]).optional(),
  family: name.optional().describe("The tests of one family are adjusted together. Those with none are one family."),
});

export const gate = z.strictObject({
  arm: name.optional().describe("Default: each arm that has the skill."),
  over,
  ...subject,
  at_least: z.number().min(0).optional(),
  at_most: z.number().min(0).optional(),
  no_worse_than: z
    .number()
    .min(0)
    .optional()
    .describe("A margin: 0.1 is ten points of a rate, or a tenth of an amount."),
  better: z.literal(true).optional(),
});

export type HypothesisInput = z.infer<typeof hypothesis>;
export type GateInput = z.infer<typeof gate>;
