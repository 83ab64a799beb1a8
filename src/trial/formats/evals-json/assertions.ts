// An assertion that is an object, as the check that means the same.
import { fields, isFields } from "../../../model/json.ts";
import { clip } from "../../../model/text.ts";
import { patternOf } from "../../../score/checks/text.ts";
import type { CheckInput } from "../../schema/check.ts";
import { Row, textOf } from "./row.ts";
import { type Carried, carryStatement, type Setting } from "./statements.ts";

interface Parts {
  path: string;
  value: string;
  /** As `matches` takes it. Empty if JavaScript cannot read it. */
  pattern: string;
  command: string;
  tool: string;
  min: string;
  max: string;
}

/** Each gives nothing where it lacks a part. */
const TYPES: Record<string, (parts: Parts) => CheckInput | "" | false> = {
  file_exists: ({ path }) => path && { file: { path } },
  file_not_exists: ({ path }) => path && { file: { path, exists: false } },
  file_contains: ({ path, value }) => path && value && { file: { path, contains: value } },
  file_not_contains: ({ path, value }) => path && value && { file: { path, excludes: value } },
  file_unchanged: ({ path }) => path && { not: { diff: { path } } },
  command_ran: ({ command }) => command && { runs: command },
  command_not_ran: ({ command }) => command && { never_runs: command },
  contains: ({ value }) => value && { answer: { contains: value } },
  not_contains: ({ value }) => value && { answer: { excludes: value } },
  regex: ({ pattern }) => pattern && { answer: { matches: pattern } },
  not_regex: ({ pattern }) => pattern && { not: { answer: { matches: pattern } } },
  tool_called: ({ tool }) => tool && { calls: tool },
  tool_not_called: ({ tool }) => tool && { never_calls: tool },
  tool_call_count: ({ tool, min, max }) =>
    !tool && !Number(min) && /^\d+$/.test(max) && { at_most: { calls: Number(max) } },
};
const SYNONYMS: Record<string, string> = {
  contains_phrase: "contains",
  not_contains_phrase: "not_contains",
  contains_pattern: "regex",
  not_contains_pattern: "not_regex",
  matches: "regex",
};
/** What may stand beside a statement without changing what it asks. */
const LABELS = ["id", "name", "weight", "category", "severity", "passed", "evidence"];

export function carryAssertion(given: unknown, setting: Setting): Carried {
  if (!isFields(given) || textOf(given)) return textOf(given) ? carryStatement(textOf(given), setting) : lost(given);
  const row = new Row(fields(given));
  const written = row.text("type", "kind").toLowerCase().replaceAll("-", "_");
  const type = Object.hasOwn(SYNONYMS, written) ? (SYNONYMS[written] ?? "") : written;
  const statement = row.text("text", "assertion", "statement", "criterion", "check", "description");
  const tool = row.text("tool", "name");
  row.takeAll(...LABELS);
  if (!Object.hasOwn(TYPES, type))
    return statement && row.rest().length === 0 ? carryStatement(statement, setting) : lost(given);

  const path = row.text("path", "file");
  const value = row.text("contains", "value", "phrase", "pattern");
  const [command, min, max] = [row.text("command"), row.text("min"), row.text("max")];
  const isInside = !/^[/~]|(^|\/)\.\.(\/|$)/.test(path);
  const fits = isInside && (path === "" || type.startsWith("file_")) && !(setting.hasTools && type.startsWith("tool_"));
  const check =
    fits && row.rest().length === 0 && TYPES[type]?.({ path, value, pattern: regexOf(value), command, tool, min, max });
  if (check) return { check };
  // `{ "type": "contains", "text": "Mentions the version" }` has only its prose.
  return statement && !path && !value && !command && row.rest().length === 0
    ? carryStatement(statement, setting)
    : lost(given);
}

const lost = (given: unknown): Carried => ({ lost: `No check means the same as ${clip(JSON.stringify(given), 300)}.` });

/** Most were written for Python, whose \A and \Z would be read as letters. */
function regexOf(given: string): string {
  const pattern = given.startsWith("/") ? `/${given}/` : given;
  try {
    patternOf(pattern);
    return /\\[AZ]/.test(given) ? "" : pattern;
  } catch {
    return "";
  }
}
