// The `diff` check asks that something changed, or applies text rules to the run's diff or to the lines that it adds.

import { z } from "zod";
import { isDocument } from "../../documents/read.ts";
import type { Assessment } from "../../model/record.ts";
import { type Change, compareTrees } from "../../snapshot/change.ts";
import { diffChange, type FileDiff } from "../../snapshot/diff.ts";
import type { Difference } from "../../snapshot/differ.ts";
import { compileGlobs } from "../../util/globs.ts";
import { isFields, parseJson } from "../../util/json.ts";
import { keepLastBy } from "../../util/lists.ts";
import { atLeastOne, path as pathSchema, words } from "../../util/schema-values.ts";
import { joinSome, plural } from "../../util/text.ts";
import { explainUnkept, matchNamedByProducts } from "../by-products.ts";
import { allOf, defineKind, failed, parsePaths, passed, unknown } from "../kind.ts";
import { locateInDiffs } from "../text/excerpts.ts";
import { explainInvalidBytes } from "../text/invalid-bytes.ts";
import { checkText, type Gaps } from "../text/match.ts";
import { hasRules, parseRules, ruleKeys, type TextRules } from "../text/rules.ts";
import { explainMissingDiff, listFileVersions, USE_A_COMMAND } from "../text/unreadable.ts";

export interface DiffCondition {
  kind: "diff";
  /** Globs that narrow the diff. With none, the whole diff is checked. */
  paths: string[];
  rules: TextRules;
  /** Rules for the added lines alone. */
  added: TextRules | null;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    diff: DiffCondition;
  }
}

export const diff = defineKind({
  schema: z.strictObject({
    path: atLeastOne(pathSchema)
      .optional()
      .describe("Only the changes to files that match these globs count. Default: all changes."),
    added: z
      .union([z.literal(true), words, z.array(words).min(1), z.strictObject(ruleKeys)])
      .optional()
      .describe(
        "Text that the added lines contain, or rules for those lines. `true` applies the other rules to the added lines alone.",
      ),
    ...ruleKeys,
  }),
  description: "The run changed something, or the unified diff of its changes meets these rules.",
  dimension: "outcome",
  parse({ path, added, ...given }, at, context): DiffCondition {
    const rules = parseRules(given, at, context);
    if (added === true)
      return { kind: "diff", paths: parsePaths(path, at, context), rules: parseRules({}, at, context), added: rules };
    const forAdded = added
      ? parseRules(isFields(added) ? added : { contains: added }, [...at, "added"], context)
      : null;
    return { kind: "diff", paths: parsePaths(path, at, context), rules, added: forAdded };
  },
  evaluateWorkspace: checkDiff,
});

/**
 * Lists the changes that the globs name, or with no globs the run's edits. A check that names paths also sees changes
 * there that do not count as edits, such as a lock file or a report that git ignores. It sees a by-product, such as
 * node_modules or an ignored dist/, only if a glob names that itself.
 */
export function listChanges(globs: readonly string[], change: Change): Difference[] {
  if (globs.length === 0) return change.edits;
  const isNamed = compileGlobs(globs);
  const { edits } = compareTrees(change.start, change.final, matchNamedByProducts(globs));
  const all = [...edits, ...change.edits].filter(({ path }) => isNamed(path));
  return keepLastBy(all, ({ path }) => path).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A check with no rules asks that something changed, and an `added` with no rules asks that a line was added. */
function checkDiff({ paths, rules, added }: DiffCondition, change: Change): Assessment {
  const unkept = explainUnkept(paths, change);
  if (unkept) return unknown(unkept);
  const edits = listChanges(paths, change);
  const where = paths.length > 0 ? ` in ${joinSome(paths, 3)}` : "";
  if (!added && !hasRules(rules))
    return edits.length > 0
      ? passed(`changed ${joinSome(edits.map(({ path }) => path))}`)
      : failed(`nothing changed${where}`);
  const diffs = diffChange({ ...change, edits });
  const assessments: Assessment[] = [];
  if (hasRules(rules)) {
    // For a file that the diff cannot show, the rules see the two header lines and not the placeholder below them.
    const seen = diffs.map(({ path, text }) => ({
      path,
      text: explainMissingDiff(path, change) ? text.replace(/[^\n]*\n$/, "") : text,
    }));
    const [whole, locate] = [seen.map(({ text }) => text).join(""), locateInDiffs(seen, false)];
    assessments.push(checkText(`the diff${where}`, whole, rules, parseJson, findGaps(diffs, change), locate));
  }
  if (added) {
    const lines = diffs.flatMap((one) => one.added);
    const gaps = findGaps(
      diffs.filter((one) => one.change !== "deleted"),
      change,
    );
    const locate = locateInDiffs(diffs, true);
    if (hasRules(added))
      assessments.push(checkText(`what was added${where}`, lines.join("\n"), added, parseJson, gaps, locate));
    else if (lines.length === 0 && gaps.missing) assessments.push(unknown(gaps.missing));
    else assessments.push({ pass: lines.length > 0, detail: `${plural(lines.length, "line")} added${where}` });
  }
  return allOf(assessments);
}

function findGaps(diffs: readonly FileDiff[], change: Change): Gaps {
  const causes = diffs.flatMap(({ path }) => explainMissingDiff(path, change) ?? []);
  const damaged = diffs
    .filter(({ text }) => text.includes("\ufffd"))
    .flatMap(({ path }) => listFileVersions(path, change));
  const next = diffs.some(isDocument) ? `${USE_A_COMMAND}. A "file" check reads a document's text` : USE_A_COMMAND;
  return {
    missing: causes.length > 0 ? `the diff lacks some text, since ${joinSome(causes, 3)}. ${next}` : null,
    invalid: damaged.map(explainInvalidBytes).find(Boolean),
  };
}
