// The schema of a trial file's `compare` and `gates`.
import { z } from "zod";
import { atLeastOne, name } from "../../util/schema-values.ts";

const subject = {
  measure: name
    .optional()
    .describe(
      "What is measured: trigger, loaded, clean, pass, hard_pass, pass@K, pass^K, false_claim, tokens, seconds, usd, cost_per_pass, or the name of a check, an observation or a pairwise question. Where no case has checks, the default is the first pairwise question, or else trigger. Default: `pass`.",
    ),
  cases: atLeastOne(name).optional().describe("Only the cases with these ids count. Default: all."),
  tags: atLeastOne(name).optional().describe("Only the cases with one of these tags count. Default: all."),
  hosts: atLeastOne(name).optional().describe("Only these hosts count. Default: all."),
  pool: z
    .boolean()
    .optional()
    .describe("Takes a case's runs on all hosts together, instead of each host alone. Default: `false`."),
};

const over = name.optional().describe("The arm to compare with. Default: the first arm.");

export const hypothesis = z.strictObject({
  arm: name.describe("The arm that is tested."),
  over,
  ...subject,
  alternative: z
    .enum(["two-sided", "greater", "less"])
    .optional()
    .describe("Which way the arm's value must differ. To test for fewer tokens, write `less`. Default: `two-sided`."),
  family: name
    .optional()
    .describe("Tests with the same family are adjusted together. Tests that name none form one family."),
});

export const gate = z.strictObject({
  arm: name.optional().describe("The arm that must meet the gate. Default: each arm that has the skill."),
  over,
  ...subject,
  at_least: z
    .number()
    .min(0)
    .optional()
    .describe("The arm's value must be at least this. A rate is a share from 0 to 1."),
  at_most: z
    .number()
    .min(0)
    .optional()
    .describe("The arm's value must be at most this. A rate is a share from 0 to 1."),
  no_worse_than: z
    .number()
    .min(0)
    .optional()
    .describe(
      "The arm may be worse than `over` by at most this margin. 0.1 is ten points of a rate, or a tenth of an amount.",
    ),
  better: z.literal(true).optional().describe("The arm must be better than `over`, beyond chance."),
});

export type HypothesisInput = z.infer<typeof hypothesis>;
export type GateInput = z.infer<typeof gate>;
