// The `runs` and `never_runs` checks ask whether the agent ran a command. ../runs/ finds that out for each shell call.
import { z } from "zod";
import { parseCommands } from "../../shell/index.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds, findInCalls } from "../action-checks.ts";
import { assessRuns } from "../runs/index.ts";

const succeeds = z.boolean().optional().describe("The command must also exit 0. Default: `false`.");

export const [runs, neverRuns] = defineActionKinds({
  kind: "runs",
  description: "The agent ran each of these commands.",
  neverDescription: "The agent ran none of these commands.",
  schema: z.union([atLeastOne(words), z.strictObject({ command: atLeastOne(words), succeeds, before })]),
  options: { before, succeeds },
  parse(value, at, { report }, beside) {
    const given = { ...beside, ...(isFields(value) ? value : { command: value }) };
    const targets = toList(given.command);
    for (const target of targets) {
      const { commands, understood } = parseCommands(target);
      if (!understood || commands.length === 0)
        report(at, `"${target}" is not a command. Write its words, such as "npm test".`);
    }
    return { targets, before: given.before, succeeds: given.succeeds };
  },
  findOccurrences: (command, run, condition) => findInCalls(run, assessRuns(command, condition.succeeds, run)),
  describeAbsence: (command) => `never ran \`${command}\``,
});
