// Applies text rules to a text. A rule is unknown if its answer depends on a part of the text that could not be read.
import type { Assessment } from "../../model/record.ts";
import { type Fields, parseJson } from "../../util/json.ts";
import { listSchemaErrors } from "../../util/json-schema.ts";
import { compilePattern, findMatches, findMatchSpans, MATCH_SECONDS } from "../../util/patterns.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { allOf, anyOf, failed, negate, passed, unknown } from "../kind.ts";
import { findLiteralSpans, type LocateLine, MOST_FINDS, quoteSpans, type Span } from "./excerpts.ts";
import { compileLiteral, constrainsStrings, listExtremeReadings } from "./invalid-bytes.ts";
import { findJsonObjects } from "./json-objects.ts";
import type { TextRules } from "./rules.ts";

/** What could not be read of a text. Each field is the reason to give if a rule's answer depends on that part. */
export interface Gaps {
  /** Whole files are missing from the text. */
  missing?: string | null;
  /** Some of its bytes were invalid, and are marked with U+FFFD. */
  invalid?: string | null;
  /** Whether what is `missing` could hold this plain text. By default it could hold any. */
  mayHold?(part: string): boolean;
  /** Other equally valid spellings of the text. A rule is decided by the spelling in which it finds the most. */
  spellings?: readonly string[];
}

/**
 * `what` names the text in a detail, such as "the answer". `json` parses the text for a schema, and returns undefined
 * if it is not JSON. With `locate`, the result quotes the lines in which the rules that decide it found something.
 */
export function checkText(
  what: string,
  text: string,
  rules: TextRules,
  json: (text: string) => unknown,
  gaps: Gaps = {},
  locate?: LocateLine,
): Assessment {
  const addExcerpts = (assessment: Assessment, find: (spelling: string) => Span[]): Assessment => {
    if (!locate) return assessment;
    for (const spelling of [text, ...(gaps.spellings ?? [])]) {
      const spans = find(spelling);
      if (spans.length > 0) return { ...assessment, excerpts: quoteSpans(spelling, spans, locate) };
    }
    return assessment;
  };
  const checkPart = (part: string): Assessment => {
    const found = checkContains(what, text, part, gaps);
    return found.pass ? addExcerpts(found, (one) => findLiteralSpans(one, part)) : found;
  };
  const checkPattern = (given: string): Assessment => {
    const found = checkMatches(what, text, given, rules.times, gaps);
    const isCounted = rules.times !== undefined;
    if (found.pass === null || !(found.pass || isCounted)) return found;
    return addExcerpts(found, (one) => findMatchSpans(compilePattern(given), one, isCounted ? MOST_FINDS : 1) ?? []);
  };
  const checkSchema = (schema: Fields): Assessment => {
    const doubt = gaps.missing || (constrainsStrings(schema) && gaps.invalid);
    if (doubt) return unknown(doubt);
    return rules.json === "any"
      ? checkAnyFits(what, text, schema)
      : checkFits(what, (rules.json ? parseJson : json)(text), schema);
  };
  return allOf([
    ...rules.contains.map(checkPart),
    ...rules.excludes.map((part) => {
      const found = checkPart(part);
      return found.pass === false ? passed(`${what} does not contain ${quote(part)}`) : negate(found);
    }),
    ...rules.matches.map(checkPattern),
    ...(rules.schema ? [checkSchema(rules.schema)] : []),
  ]);
}

const quote = (part: string): string => `"${clip(part, 80)}"`;

function checkContains(what: string, text: string, part: string, gaps: Gaps): Assessment {
  const { missing, invalid, spellings = [] } = gaps;
  if ([text, ...spellings].some((one) => one.includes(part))) return passed(`${what} contains ${quote(part)}`);
  if (missing && gaps.mayHold?.(part) !== false) return unknown(missing);
  if (invalid && /\P{ASCII}/u.test(part) && !isSameEitherWay(compileLiteral(part), text, (count) => count === 0))
    return unknown(invalid);
  const hint = text.toLowerCase().includes(part.toLowerCase()) ? ", except in other capitals" : "";
  return failed(`${what} does not contain ${quote(part)}${hint}`);
}

function checkMatches(what: string, text: string, given: string, times: number | undefined, gaps: Gaps): Assessment {
  const [pattern, shown] = [compilePattern(given), clip(given, 80)];
  let found = findMatches(pattern, text, times !== undefined);
  for (const spelling of gaps.spellings ?? []) {
    const more = found && (times !== undefined || found.length === 0) ? findMatches(pattern, spelling, true) : found;
    if (!found || !more || more.length > found.length) found = more;
  }
  if (!found) return unknown(`matching ${shown} took over ${MATCH_SECONDS} s. Simplify the pattern, and rescore`);
  // The missing text could only add matches, so it matters only while there are not too many.
  if (gaps.missing && found.length <= (times ?? 0)) return unknown(gaps.missing);
  const { length } = found;
  const side = (count: number): number => Math.sign(count - (times ?? 0));
  const agrees = (count: number): boolean => side(count) === side(length);
  if (gaps.invalid && !isSameEitherWay(pattern, text, agrees, times !== undefined)) return unknown(gaps.invalid);
  if (times !== undefined) {
    const told = `${what} matches ${shown} ${plural(found.length, "time")}`;
    return found.length === times ? passed(told) : failed(`${told}, not ${times}`);
  }
  const [first] = found;
  if (first === undefined) return failed(`${what} does not match ${shown}`);
  return passed(`${what} matches ${shown} at "${clip(first, 60)}"`);
}

/** Whether the number of matches `agrees` with the answer, whatever the text's invalid bytes stand for. */
function isSameEitherWay(pattern: RegExp, text: string, agrees: (count: number) => boolean, all = false): boolean {
  return listExtremeReadings(pattern, text).every((reading) => {
    const found = findMatches(reading.pattern, reading.text, all);
    return found !== null && agrees(found.length);
  });
}

function checkFits(what: string, value: unknown, schema: NonNullable<TextRules["schema"]>): Assessment {
  if (value === undefined) return failed(`${what} is not JSON`);
  const faults = listSchemaErrors(value, schema).map((fault) => clip(fault, 120));
  return faults.length === 0
    ? passed(`${what} fits the schema`)
    : failed(`${what} does not fit the schema: ${joinSome(faults, 3)}`);
}

function checkAnyFits(what: string, text: string, schema: Fields): Assessment {
  const { objects, isComplete } = findJsonObjects(text);
  const fits = objects.map((object, index) => checkFits(`JSON object ${index + 1} of ${what}`, object, schema));
  if (!isComplete) fits.push(unknown(`${what} has too many braces to search them all for JSON`));
  return fits.length > 0 ? anyOf(fits) : failed(`${what} holds no JSON object`);
}
