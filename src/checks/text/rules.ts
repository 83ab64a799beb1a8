// The rules that several kinds of check apply to a text: how they are written, stored and parsed. match.ts applies them.
import { z } from "zod";
import { errorMessage } from "../../util/errors.ts";
import type { Fields } from "../../util/json.ts";
import { compilePattern } from "../../util/patterns.ts";
import { atLeastOne, jsonSchema, text, toItemsWithPaths, toList, words } from "../../util/schema-values.ts";
import type { KeyPath, ParseContext } from "../kind.ts";

/** A text passes if it meets all of these. */
export interface TextRules {
  contains: string[];
  excludes: string[];
  matches: string[];
  /** How often each of `matches` must match. The default is at least once. */
  times?: number;
  schema: Fields | null;
  /** Which JSON must fit `schema`: the whole text, or any object in it. The default is the JSON that the text ends on. */
  json?: "whole" | "any";
}

/** The rules' keys in a trial file. A kind's schema may put keys of its own beside them. */
export const ruleKeys = {
  contains: atLeastOne(text).optional().describe("The text has each of these, with the same capitals."),
  excludes: atLeastOne(text).optional().describe("The text has none of these, with the same capitals."),
  matches: atLeastOne(words)
    .optional()
    .describe(
      "Each of these JavaScript regular expressions matches. `^` and `$` match at every line, and `/text/i` ignores case.",
    ),
  times: z
    .int()
    .min(0)
    .optional()
    .describe("Each of `matches` matches exactly this often, so 0 forbids them. Default: at least once."),
  schema: jsonSchema
    .optional()
    .describe(
      "The text is JSON that fits this JSON Schema, which is given inline or by path. An answer may wrap its JSON in prose or a code fence. `format` is not checked.",
    ),
  json: z
    .enum(["whole", "any"])
    .optional()
    .describe(
      "With `whole`, the text must be nothing but the JSON that fits `schema`. With `any`, one JSON object in it must fit, even a loosely written one such as `{ total: 12, }`.",
    ),
};

export type RulesInput = z.infer<z.ZodObject<typeof ruleKeys>>;

export function parseRules(given: RulesInput, at: KeyPath, context: ParseContext): TextRules {
  const { matches, times, schema, json } = given;
  const { report } = context;
  const readTexts = (key: "contains" | "excludes"): string[] =>
    toItemsWithPaths(given[key], [...at, key]).flatMap(([one, place]) =>
      typeof one === "string" ? one : (context.readText(one, place) ?? []),
    );
  reportBadPatterns(toItemsWithPaths(matches, [...at, "matches"]), 'use "contains" for plain text', context);
  if (times !== undefined && !matches) report([...at, "times"], '"times" counts what "matches" finds. Add that.');
  if (json && !schema) report([...at, "json"], '"json" says which JSON must fit "schema". Add that.');
  return {
    contains: readTexts("contains"),
    excludes: readTexts("excludes"),
    matches: toList(matches),
    ...(times !== undefined && { times }),
    schema: context.readSchema(schema, [...at, "schema"]),
    ...(json && { json }),
  };
}

export function hasRules({ contains, excludes, matches, schema }: TextRules): boolean {
  return contains.length + excludes.length + matches.length > 0 || schema !== null;
}

/** `alternative` ends the message, and says what the user could write in place of a regular expression. */
export function reportBadPatterns(
  patterns: [string | undefined, KeyPath][],
  alternative: string,
  { report }: Pick<ParseContext, "report">,
): void {
  for (const [pattern, place] of patterns) {
    try {
      compilePattern(pattern ?? "");
    } catch (error) {
      report(place, `${errorMessage(error)}. Mend it, or ${alternative}.`);
    }
  }
}
