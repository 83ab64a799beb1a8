// The `reads` and `never_reads` checks ask whether the agent read a file that a glob names.
import { z } from "zod";
import { findEffects } from "../../shell/index.ts";
import type { Call } from "../../trace/trace.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds, findInCalls, toOccurrence } from "../action-checks.ts";
import { passed } from "../kind.ts";

export const [reads, neverReads] = defineActionKinds({
  kind: "reads",
  description: "The agent read a file that matches each of these globs.",
  neverDescription: "The agent read no file that matches these globs.",
  schema: z.union([atLeastOne(words), z.strictObject({ path: atLeastOne(words), before })]),
  options: { before },
  parse(value, _at, _context, beside) {
    const given = { ...beside, ...(isFields(value) ? value : { path: value }) };
    return { targets: toList(given.path), before: given.before };
  },
  findOccurrences(glob, run) {
    // A file counts as read when its text reaches the model. If its text cannot be recognised, a successful call that
    // opens the file counts instead.
    const { exposures, isUnwatched } = run.files(glob);
    const opened = findInCalls(run, (call) => {
      const path = call.outcome === "ok" && listOpenedPaths(call).find(isUnwatched);
      return path ? passed(`read ${path}`) : null;
    });
    return [...exposures.map((one) => toOccurrence(one, "read")), ...opened];
  },
  describeAbsence: (glob) => `never read ${glob}`,
  isSeenInOutput: true,
});

function listOpenedPaths({ action }: Call): readonly string[] {
  if (action.kind === "shell") return findEffects(action.command, action.cwd).reads;
  return action.kind === "read" ? [action.path] : [];
}
