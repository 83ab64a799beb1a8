// A pattern for tool calls, as `tries` and `order` use it: some tool names, and rules for the call's input.
import { z } from "zod";
import type { Assessment } from "../../model/record.ts";
import type { Call } from "../../trace/trace.ts";
import { parseJson } from "../../util/json.ts";
import { atLeastOne, toItemsWithPaths, toList, words } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import { anyOf, failed, type KeyPath, type ParseContext, passed } from "../kind.ts";
import { checkText } from "../text/match.ts";
import { hasRules, parseRules, reportBadPatterns, ruleKeys, type TextRules } from "../text/rules.ts";
import { isToolLike, listInputs } from "./tool-names.ts";

/** It matches a call of any of `tools` whose input, as JSON, meets `input`. An empty `tools` stands for every tool. */
export interface CallPattern {
  tools: string[];
  input: TextRules;
}

export const callPattern = z.strictObject({
  tool: atLeastOne(words).optional().describe("Any of these. * stands for any text. Default: every tool."),
  input: z.strictObject(ruleKeys).optional().describe("Rules for the call's input, as JSON."),
});

export type CallPatternInput = z.infer<typeof callPattern>;

export function parseCallPattern(given: string | CallPatternInput, at: KeyPath, context: ParseContext): CallPattern {
  const { tool, input = {} }: CallPatternInput = typeof given === "string" ? { tool: given } : given;
  const patterns = toItemsWithPaths(tool, [...at, "tool"]).filter(([name]) => name?.startsWith("/"));
  reportBadPatterns(patterns, "write the tool's plain name", context);
  return { tools: toList(tool), input: parseRules(input, [...at, "input"], context) };
}

/** A call matches whether it succeeded, failed or was refused. */
export function matchCall(call: Call, { tools, input }: CallPattern): Assessment {
  if (tools.length > 0 && !tools.some((name) => isToolLike(call, name))) return failed("another tool");
  if (!hasRules(input)) return passed("any input");
  return anyOf(listInputs(call).map((one) => checkText("the input", JSON.stringify(one ?? {}), input, parseJson)));
}

export function describeCallPattern({ tools, input }: CallPattern): string {
  const [wanted] = [...input.contains, ...input.matches];
  const which = wanted ? ` with ${clip(wanted, 60)}` : hasRules(input) ? " with such an input" : "";
  return `${tools[0] ?? "any tool"}${which}`;
}
