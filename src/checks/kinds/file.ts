// The `file` check asks whether a file exists in the final workspace, and applies text rules to it.

import { z } from "zod";
import { isDocument, loadDocumentsSync } from "../../documents/read.ts";
import type { Assessment } from "../../model/record.ts";
import type { Change } from "../../snapshot/change.ts";
import { type FileEntry, findTreeFile } from "../../snapshot/tree.ts";
import { decodeText } from "../../util/encoding.ts";
import { compileGlobs } from "../../util/globs.ts";
import { parseJson } from "../../util/json.ts";
import { LIMITS } from "../../util/limits.ts";
import { path as pathSchema } from "../../util/schema-values.ts";
import { joinSome } from "../../util/text.ts";
import { explainUnkept, explainUnsearched } from "../by-products.ts";
import { allOf, anyOf, defineKind, failed, parsePaths, unknown } from "../kind.ts";
import { checkDocument } from "../text/document.ts";
import { explainInvalidBytes } from "../text/invalid-bytes.ts";
import { checkText } from "../text/match.ts";
import { hasRules, parseRules, ruleKeys, type TextRules } from "../text/rules.ts";
import { describeLostFile, explainUnreadable, USE_A_COMMAND } from "../text/unreadable.ts";

export interface FileCondition {
  kind: "file";
  /** A path or a glob. */
  path: string;
  exists: boolean;
  rules: TextRules;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    file: FileCondition;
  }
}

export const file = defineKind({
  schema: z.union([
    pathSchema,
    z.strictObject({
      path: pathSchema.describe("The file's path, or a glob."),
      exists: z.boolean().optional().describe("With `false`, there must be no such file. Default: `true`."),
      ...ruleKeys,
    }),
  ]),
  description: "This file exists in the final workspace, and its text meets any rules.",
  dimension: "outcome",
  parse(value, at, context): FileCondition {
    const { path, exists = true, ...given } = typeof value === "string" ? { path: value } : value;
    const rules = parseRules(given, at, context);
    if (!exists && hasRules(rules))
      context.report(at, 'a file with "exists: false" has no text to check. Remove one or the other.');
    return { kind: "file", path: parsePaths(path, at, context)[0] ?? "", exists, rules };
  },
  evaluateWorkspace: checkFile,
  listFiles,
  readsUnchangedFiles: true,
});

function listPaths(glob: string, { final, lost }: Change): string[] {
  const present = final.entries.filter((entry) => entry.kind !== "folder").map((entry) => entry.path);
  return [...new Set([...present, ...lost])].filter(compileGlobs([glob]));
}

function listFiles({ path, rules }: FileCondition, change: Change): FileEntry[] {
  return hasRules(rules) ? listPaths(path, change).flatMap((one) => findTreeFile(change.final, one) ?? []) : [];
}

/** The advice for a file that the evidence lacks. A `command` check would lack it too, unless it makes the file itself. */
const MAKE_IT_AGAIN = 'Use a "command" check that makes the file again, or ask for a smaller one';

/** Where the path is a glob, one of its files must meet the rules, and none may hold what they exclude. */
function checkFile(condition: FileCondition, change: Change): Assessment {
  const { path, exists, rules } = condition;
  const unkept = explainUnkept([path], change);
  if (unkept) return unknown(unkept);
  const { final, lost } = change;
  const paths = listPaths(path, change);
  // A by-product that was not kept may hold more of the glob's files. The files that were kept still decide what they can.
  const unsearched = explainUnsearched(path, change);
  const others = unsearched ? [unknown(unsearched)] : [];
  if (paths.length === 0) return others[0] ?? { pass: !exists, detail: `${path} does not exist` };
  if (!exists || !hasRules(rules))
    return { pass: exists, detail: `${joinSome(paths, 3)} ${paths.length === 1 ? "exists" : "exist"}` };
  loadDocumentsSync(listFiles(condition, change));
  const checkEach = (own: typeof rules): Assessment[] =>
    paths.map((one) => {
      const entry = findTreeFile(final, one);
      if (change.withheld?.includes(one)) return unknown(describeLostFile(one, change));
      if (lost.includes(entry?.path ?? one)) return unknown(`${describeLostFile(one, change)}. ${MAKE_IT_AGAIN}`);
      if (!entry) return failed(`${one} is a link that leads nowhere`);
      if (isDocument(entry)) return checkDocument(one, entry, own);
      const cause = explainUnreadable(entry, LIMITS.changeBytes);
      if (cause) return unknown(`${cause}. ${USE_A_COMMAND}`);
      const [text, gaps] = [decodeText(entry.read()), { invalid: explainInvalidBytes(entry) }];
      return checkText(one, text, own, parseJson, gaps, (index) => ({ path: one, line: index + 1 }));
    });
  const wanted = { ...rules, excludes: [] };
  const unwanted = { contains: [], excludes: rules.excludes, matches: [], schema: null };
  return allOf([
    ...(hasRules(wanted) ? [anyOf([...checkEach(wanted), ...others])] : []),
    ...(hasRules(unwanted) ? [...checkEach(unwanted), ...others] : []),
  ]);
}
