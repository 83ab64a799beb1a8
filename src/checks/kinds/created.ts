// The `created` check asks that the run made a new file. A file that was there at the start is never new.
import { z } from "zod";
import { isFields, parseJson } from "../../util/json.ts";
import { atLeastOne, path as pathSchema } from "../../util/schema-values.ts";
import { joinSome } from "../../util/text.ts";
import { explainUnkept } from "../by-products.ts";
import { defineKind, failed, parsePaths, passed, unknown } from "../kind.ts";
import type { LocateLine } from "../text/excerpts.ts";
import { checkText } from "../text/match.ts";
import { hasRules, parseRules, ruleKeys, type TextRules } from "../text/rules.ts";
import { listChanges } from "./diff.ts";

export interface CreatedCondition {
  kind: "created";
  /** Globs. With none, any new file counts. */
  paths: string[];
  /** Rules for the list of the new files' paths, which has one path a line. */
  rules: TextRules;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    created: CreatedCondition;
  }
}

export const created = defineKind({
  schema: z.union([
    atLeastOne(pathSchema),
    z.strictObject({
      path: atLeastOne(pathSchema)
        .optional()
        .describe("Only the new files that match these globs count. Default: all new files."),
      ...ruleKeys,
    }),
  ]),
  description: "The run added such a file. Text rules apply to the list of the new files' paths, one a line.",
  dimension: "outcome",
  parse(value, at, context): CreatedCondition {
    const { path, ...given } = isFields(value) ? value : { path: value };
    return { kind: "created", paths: parsePaths(path, at, context), rules: parseRules(given, at, context) };
  },
  evaluateWorkspace({ paths, rules }, change) {
    const unkept = explainUnkept(paths, change);
    if (unkept) return unknown(unkept);
    const added = listChanges(paths, change).flatMap((edit) => (edit.change === "added" ? edit.path : []));
    const locate: LocateLine = (index) => ({ path: added[index] ?? "", line: null });
    if (hasRules(rules))
      return checkText("the list of new files", added.sort().join("\n"), rules, parseJson, {}, locate);
    return added.length > 0
      ? passed(`created ${joinSome(added, 3)}`)
      : failed(`created no ${joinSome(paths, 3) || "file"}`);
  },
});
