import type { Condition } from "../../model/check.ts";
import { decodeText } from "../../model/encoding.ts";
import { globMatcher } from "../../model/globs.ts";
import { parseJson } from "../../model/json.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Assessment } from "../../model/record.ts";
import { plural, some } from "../../model/text.ts";
import { type Change, changeBetween } from "../../snapshot/change.ts";
import { diffOf, type FileDiff } from "../../snapshot/diff.ts";
import { fileAt } from "../../snapshot/tree.ts";
import type { Difference } from "../../snapshot/witness.ts";
import { allOf, anyOf, failed, held, unknown } from "../context.ts";
import { checkText, type Gaps, hasRules } from "../text/match.ts";
import {
  describeLostFile,
  explainInvalidBytes,
  explainMissingDiff,
  explainUnreadable,
  USE_A_COMMAND,
  versionsOf,
} from "../text/unreadable.ts";

/** A `command` check would lack a lost file too, unless it makes the file itself. */
const MAKE_IT_AGAIN = 'Use a "command" check that makes the file again, or ask for a smaller one';

/** Where the path is a glob, one of its files must meet the rules, and none may hold what they exclude. */
export function checkFile(
  { path, exists, rules }: Extract<Condition, { kind: "file" }>,
  { final, lost }: Change,
): Assessment {
  const isNamed = globMatcher([path]);
  const present = final.entries.filter((entry) => entry.kind !== "folder").map((entry) => entry.path);
  const paths = [...new Set([...present, ...lost])].filter(isNamed);
  if (paths.length === 0) return { pass: !exists, detail: `${path} does not exist` };
  if (!exists || !hasRules(rules)) return { pass: exists, detail: `${some(paths, 3)} exists` };
  const each = (own: typeof rules): Assessment[] =>
    paths.map((one) => {
      const file = fileAt(final, one);
      if (lost.includes(file?.path ?? one)) return unknown(`${describeLostFile(one)}. ${MAKE_IT_AGAIN}`);
      if (!file) return failed(`${one} is a link that leads nowhere`);
      const cause = explainUnreadable(file, LIMITS.changeBytes);
      if (cause) return unknown(`${cause}. ${USE_A_COMMAND}`);
      return checkText(one, decodeText(file.read()), own, parseJson, { invalid: explainInvalidBytes(file) });
    });
  const wanted = { ...rules, excludes: [] };
  const unwanted = { contains: [], excludes: rules.excludes, matches: [], schema: null };
  return allOf([...(hasRules(wanted) ? [anyOf(each(wanted))] : []), ...(hasRules(unwanted) ? each(unwanted) : [])]);
}

/** With no globs, the edits. A check that names paths also sees preparation there, such as a lock file or an ignored report. */
function changesNamed(globs: readonly string[], change: Change): Difference[] {
  if (globs.length === 0) return change.edits;
  const isNamed = globMatcher(globs);
  const all = [...changeBetween(change.start, change.final).edits, ...change.edits].filter(({ path }) => isNamed(path));
  return [...new Map(all.map((one) => [one.path, one])).values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A file that was there at the start is not new, however it was edited. */
export function checkCreated({ paths, rules }: Extract<Condition, { kind: "created" }>, change: Change): Assessment {
  const created = changesNamed(paths, change).flatMap((edit) => (edit.change === "added" ? edit.path : []));
  if (hasRules(rules)) return checkText("the list of new files", created.sort().join("\n"), rules, parseJson);
  return created.length > 0 ? held(`created ${some(created, 3)}`) : failed(`created no ${some(paths, 3) || "file"}`);
}

/** With no rule at all, something must have changed; with an `added` that has none, a line must have been added. */
export function checkDiff({ paths, rules, added }: Extract<Condition, { kind: "diff" }>, change: Change): Assessment {
  const edits = changesNamed(paths, change);
  const where = paths.length > 0 ? ` in ${some(paths, 3)}` : "";
  if (!added && !hasRules(rules))
    return edits.length > 0
      ? held(`changed ${some(edits.map(({ path }) => path))}`)
      : failed(`nothing changed${where}`);
  const diffs = diffOf({ ...change, edits });
  const assessments: Assessment[] = [];
  if (hasRules(rules)) {
    // Of a file that it cannot show, the diff keeps the two lines of its header.
    const texts = diffs.map(({ path, text }) =>
      explainMissingDiff(path, change) ? text.replace(/[^\n]*\n$/, "") : text,
    );
    assessments.push(checkText(`the diff${where}`, texts.join(""), rules, parseJson, findGaps(diffs, change)));
  }
  if (added) {
    const lines = diffs.flatMap((diff) => diff.added);
    const gaps = findGaps(
      diffs.filter((diff) => diff.change !== "deleted"),
      change,
    );
    if (hasRules(added))
      assessments.push(checkText(`what was added${where}`, lines.join("\n"), added, parseJson, gaps));
    else if (lines.length === 0 && gaps.missing) assessments.push(unknown(gaps.missing));
    else assessments.push({ pass: lines.length > 0, detail: `${plural(lines.length, "line")} added${where}` });
  }
  return allOf(assessments);
}

function findGaps(diffs: readonly FileDiff[], change: Change): Gaps {
  const causes = diffs.flatMap(({ path }) => explainMissingDiff(path, change) ?? []);
  const damaged = diffs.filter(({ text }) => text.includes("\ufffd")).flatMap(({ path }) => versionsOf(path, change));
  return {
    missing: causes.length > 0 ? `the diff lacks some text, since ${some(causes, 3)}. ${USE_A_COMMAND}` : null,
    invalid: damaged.map(explainInvalidBytes).find(Boolean),
  };
}
