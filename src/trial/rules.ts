// The rules of a check that are about a text, or about a call's input.

import type { CallPatternInput, RulesInput } from "../checks/schema.ts";
import { patternOf } from "../checks/text/match.ts";
import type { CallPattern, TextRules } from "../model/check.ts";
import { errorMessage } from "../model/errors.ts";
import { itemsOf, listOf } from "../model/schema-values.ts";
import type { Report } from "./conform.ts";
import type { Sources } from "./sources.ts";
import { schemaOf } from "./user-schema.ts";
import type { Path } from "./yaml.ts";

export interface Context {
  sources: Sources;
  report: Report;
}

export function callPatternOf(given: string | CallPatternInput, at: Path, context: Context): CallPattern {
  const { tool, input = {} }: CallPatternInput = typeof given === "string" ? { tool: given } : given;
  const patterns = itemsOf(tool, [...at, "tool"]).filter(([name]) => name?.startsWith("/"));
  reportBadPatterns(patterns, "write the tool's plain name", context.report);
  return { tools: listOf(tool), input: rulesOf(input, [...at, "input"], context) };
}

export function rulesOf(
  { contains, excludes, matches, times, schema, json }: RulesInput,
  at: Path,
  { sources, report }: Context,
): TextRules {
  const texts = (given: RulesInput["contains"], key: string): string[] =>
    itemsOf(given, [...at, key]).flatMap(([one, place]) =>
      typeof one === "string" ? one : (sources.text(one, place) ?? []),
    );
  reportBadPatterns(itemsOf(matches, [...at, "matches"]), 'use "contains" for plain text', report);
  if (times !== undefined && !matches) report([...at, "times"], '"times" counts what "matches" finds. Add that.');
  if (json && !schema) report([...at, "json"], '"json" says which JSON must fit "schema". Add that.');
  return {
    contains: texts(contains, "contains"),
    excludes: texts(excludes, "excludes"),
    matches: listOf(matches),
    ...(times !== undefined && { times }),
    schema: schemaOf(schema, [...at, "schema"], sources, report),
    ...(json && { json }),
  };
}

function reportBadPatterns(patterns: [string | undefined, Path][], otherwise: string, report: Report): void {
  for (const [pattern, place] of patterns) {
    try {
      patternOf(pattern ?? "");
    } catch (error) {
      report(place, `${errorMessage(error)}. Mend it, or ${otherwise}.`);
    }
  }
}
