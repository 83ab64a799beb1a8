// The schema of a trial file's `pairwise`.
import { z } from "zod";
import { VIEW_OPTIONS } from "../../checks/kinds/judge.ts";
import { atLeastOne, name, text, words } from "../../util/schema-values.ts";

const question = z.strictObject({
  question: text.describe("What makes one run better than the other."),
  name: name.optional().describe("The name of this measure in `compare` and `gates`. Default: `preferred`."),
  ...VIEW_OPTIONS,
  margin: z
    .enum(["slight", "clear"])
    .optional()
    .describe("The smallest margin that counts as a win. Default: `clear`."),
  cases: atLeastOne(name)
    .optional()
    .describe(
      "The question is asked only of the cases with these ids. Default: all but those with `should_trigger: false`.",
    ),
  tags: atLeastOne(name).optional().describe("The question is asked only of the cases with one of these tags."),
});

export const pairwise = atLeastOne(z.union([words, question])).describe(
  'Asks the judge which of two arms\' runs is better, with a question such as "Which release note is clearer?"',
);
