import type { Condition } from "../../model/check.ts";
import { decodeText } from "../../model/encoding.ts";
import { globMatcher } from "../../model/globs.ts";
import { parseJson } from "../../model/json.ts";
import type { Assessment } from "../../model/record.ts";
import { plural, some } from "../../model/text.ts";
import type { Change } from "../../snapshot/change.ts";
import { diffOf } from "../../snapshot/diff.ts";
import { fileAt } from "../../snapshot/tree.ts";
import { allOf, anyOf, failed, held } from "./conduct.ts";
import { checkText, hasRules } from "./text.ts";

/** That is the agent's doing, and must not take its run out of a rate. */
const NOT_KEPT = "could not be read, or was too large to keep in the evidence";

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
      if (lost.includes(one)) return failed(`${one} ${NOT_KEPT}`);
      const file = fileAt(final, one);
      return file
        ? checkText(one, decodeText(file.read()), own, parseJson)
        : failed(`${one} is a link that leads nowhere`);
    });
  const wanted = { ...rules, excludes: [] };
  const unwanted = { contains: [], excludes: rules.excludes, matches: [], schema: null };
  return allOf([...(hasRules(wanted) ? [anyOf(each(wanted))] : []), ...(hasRules(unwanted) ? each(unwanted) : [])]);
}

/** A file that was there at the start is not new, however it was edited. */
export function checkCreated({ paths, rules }: Extract<Condition, { kind: "created" }>, change: Change): Assessment {
  const isNamed = globMatcher(paths.length > 0 ? paths : ["**"]);
  const created = change.edits.flatMap((edit) => (edit.change === "added" && isNamed(edit.path) ? edit.path : []));
  if (hasRules(rules)) return checkText("the list of new files", created.sort().join("\n"), rules, parseJson);
  return created.length > 0 ? held(`created ${some(created, 3)}`) : failed(`created no ${some(paths, 3) || "file"}`);
}

/** With no rule at all, something must have changed; with an `added` that has none, a line must have been added. */
export function checkDiff({ paths, rules, added }: Extract<Condition, { kind: "diff" }>, change: Change): Assessment {
  const isNamed = globMatcher(paths.length > 0 ? paths : ["**"]);
  const edits = change.edits.filter(({ path }) => isNamed(path));
  const where = paths.length > 0 ? ` in ${some(paths, 3)}` : "";
  if (!added && !hasRules(rules))
    return edits.length > 0
      ? held(`changed ${some(edits.map(({ path }) => path))}`)
      : failed(`nothing changed${where}`);
  const diffs = diffOf({ ...change, edits });
  const lines = diffs.flatMap((diff) => diff.added);
  const assessments = hasRules(rules)
    ? [checkText(`the diff${where}`, diffs.map(({ text }) => text).join(""), rules, parseJson)]
    : [];
  if (added && hasRules(added))
    assessments.push(checkText(`what was added${where}`, lines.join("\n"), added, parseJson));
  else if (added) assessments.push({ pass: lines.length > 0, detail: `${plural(lines.length, "line")} added${where}` });
  const { pass, detail } = allOf(assessments);
  const lost = change.lost.filter(isNamed);
  return { pass, detail: lost.length > 0 ? `${detail} (${some(lost, 3)} ${NOT_KEPT})` : detail };
}
