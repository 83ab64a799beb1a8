// The `loads` and `never_loads` checks ask whether a skill's text reached the model.
import { z } from "zod";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds, toOccurrence } from "../action-checks.ts";

export const [loads, neverLoads] = defineActionKinds({
  kind: "loads",
  description: "The agent loaded each of these skills. `true` means the skill under test.",
  neverDescription: "The agent loaded none of these skills. `true` means the skill under test.",
  schema: z.union([
    z.literal(true),
    words,
    z.array(words).min(1),
    z.strictObject({ skill: atLeastOne(words), before }),
  ]),
  options: { before },
  parse(value, _at, _context, beside) {
    const given = { ...beside, ...(isFields(value) ? value : { skill: value }) };
    // `true` stands for the skill under test, which is stored as an empty name.
    return { targets: given.skill === true ? [""] : toList(given.skill), before: given.before };
  },
  findOccurrences(target, run) {
    const withoutPlugin = target.slice(target.lastIndexOf(":") + 1);
    return run.skills
      .filter(({ kind, name }) => kind === "skill" && [target, withoutPlugin].includes(name))
      .map((one) => toOccurrence(one, "loaded"));
  },
  describeAbsence: (target) => `never loaded ${target}`,
  isSeenInOutput: true,
});
