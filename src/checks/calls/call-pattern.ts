// A pattern for what an agent calls, as `tries` and `order` use it: tools with rules for their input, a request to a
// mock, or a command.
import { z } from "zod";
import { listPatterns, matchesValue } from "../../mocks/values.ts";
import type { Assessment } from "../../model/record.ts";
import type { Call } from "../../trace/trace.ts";
import { type Fields, parseJson } from "../../util/json.ts";
import { atLeastOne, toItemsWithPaths, toList, words } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import { allOf, anyOf, failed, type KeyPath, type ParseContext, passed } from "../kind.ts";
import { checkText } from "../text/match.ts";
import { hasRules, parseRules, reportBadPatterns, ruleKeys, type TextRules } from "../text/rules.ts";
import { parseRequestPattern, type RequestPattern, requestRules } from "./request-pattern.ts";
import { isToolLike, listInputs, readArguments, type ToolUse } from "./tool-names.ts";

/** It matches a call of any of `tools` whose input, as JSON, meets `input`. An empty `tools` stands for every tool. */
export interface CallPattern {
  tools: string[];
  input: TextRules;
  /** Arguments that the call must have, written like a mock's `when`. */
  with?: Fields;
  /** With one of these two, the pattern is not about tools. */
  request?: RequestPattern;
  runs?: string;
}

export const inputRules = {
  input: z
    .strictObject(ruleKeys)
    .optional()
    .describe("Text rules for the call's input, which is read as JSON with no spaces."),
  with: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("The call has these arguments. A value may be `{ matches: REGEX }`."),
};

export const callPattern = z.strictObject({
  tool: atLeastOne(words)
    .optional()
    .describe(
      "The call is to one of these tools. `*` stands for any text, and `/text/i` is a regular expression. Default: every tool.",
    ),
  ...inputRules,
  requests: words
    .optional()
    .describe("Matches a request to a mock instead of a tool call, such as `POST https://example.com/a`."),
  ...requestRules,
  runs: words.optional().describe("Matches a command by its parsed words instead of a tool call."),
});

export type CallPatternInput = z.infer<typeof callPattern>;

const KEY_GROUPS = [["tool", "input", "with"], ["requests", ...Object.keys(requestRules)], ["runs"]];

export function parseCallPattern(given: string | CallPatternInput, at: KeyPath, context: ParseContext): CallPattern {
  const own: CallPatternInput =
    typeof given !== "string" ? given : /^(\S+\s+)?https?:\/\//i.test(given) ? { requests: given } : { tool: given };
  const { tool, input = {}, requests, runs } = own;
  const [first, second] = KEY_GROUPS.flatMap((keys) => keys.find((key) => key in own) ?? []);
  if (second) context.report([...at, second], `"${second}" does not go with "${first}". Remove one.`);
  else if (first && first in requestRules) context.report(at, `"${first}" needs "requests" beside it.`);
  const patterns = toItemsWithPaths(tool, [...at, "tool"]).filter(([name]) => name?.startsWith("/"));
  reportBadPatterns(patterns, "write the tool's plain name", context);
  reportBadPatterns(listPatterns(own.with, [...at, "with"]), "write the plain value", context);
  return {
    tools: toList(tool),
    input: parseRules(input, [...at, "input"], context),
    ...(own.with && { with: own.with }),
    ...(requests && { request: parseRequestPattern(requests, own, at, context) }),
    ...(runs && { runs }),
  };
}

/** A call matches whether it succeeded, failed or was refused. */
export function matchCall(call: Call, pattern: CallPattern): Assessment {
  const { tools } = pattern;
  if (tools.length > 0 && !tools.some((name) => isToolLike(call, name))) return failed("another tool");
  return matchInput(call, pattern);
}

export function matchInput(call: ToolUse, { input, with: wanted }: Pick<CallPattern, "input" | "with">): Assessment {
  const inputs = listInputs(call);
  const byText = hasRules(input)
    ? anyOf(inputs.map((one) => checkText("the input", JSON.stringify(one ?? {}), input, parseJson)))
    : passed("any input");
  if (!wanted) return byText;
  const given = inputs.map((one) => readArguments(call, one));
  const isMet = given.some((one) => matchesValue(wanted, one));
  return isMet ? byText : allOf([failed(`the input was ${clip(JSON.stringify(given[0] ?? {}), 100)}`), byText]);
}

export function describeCallPattern({ tools, input, with: given, request, runs }: CallPattern): string {
  if (request || runs) return request?.route ?? `\`${runs}\``;
  const [wanted] = [...input.contains, ...input.matches, ...(given ? [JSON.stringify(given)] : [])];
  const which = wanted ? ` with ${clip(wanted, 60)}` : hasRules(input) ? " with such an input" : "";
  return `${tools[0] ?? "any tool"}${which}`;
}
