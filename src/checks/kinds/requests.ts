// The `requests` and `never_requests` checks ask whether the run sent an HTTP request to a mocked address.
import { z } from "zod";
import { type Condition, listLeaves } from "../../model/check.ts";
import { isFields } from "../../util/json.ts";
import { atLeastOne, toItemsWithPaths, toList, words } from "../../util/schema-values.ts";
import { before, defineActionKinds } from "../action-checks.ts";
import { listMockCalls } from "../calls/mock-calls.ts";
import {
  explainUnseen,
  matchRequest,
  parseRequestPattern,
  type RequestPattern,
  requestRules,
} from "../calls/request-pattern.ts";
import { unknown } from "../kind.ts";

export const [requests, neverRequests] = defineActionKinds({
  kind: "requests",
  description: "The run sent each of these requests to a mocked address.",
  neverDescription: "The run sent none of these requests to a mocked address.",
  schema: z.union([atLeastOne(words), z.strictObject({ request: atLeastOne(words), ...requestRules, before })]),
  options: { before, ...requestRules },
  parse(value, at, context, beside) {
    const { request, before, ...rules } = { ...beside, ...(isFields(value) ? value : { request: value }) };
    const patterns = toItemsWithPaths(request, at).map(([one = "", place]) =>
      parseRequestPattern(one, rules, place, context),
    );
    const { query, headers, body } = patterns[0] ?? {};
    return { targets: toList(request), before, request: { query, headers, body } };
  },
  findOccurrences(route, { trace }, { request }) {
    const pattern = { ...request, route };
    const doubt = explainUnseen(pattern, trace);
    const made = listMockCalls(trace).flatMap(({ mock, turn }) => {
      const assessment = matchRequest(mock, pattern);
      return assessment ? { ...assessment, turn } : [];
    });
    return doubt ? [...made, { ...unknown(doubt), turn: undefined }] : made;
  },
  describeAbsence: (route) => `never requested ${route}`,
});

/** Lists the requests that these conditions ask about, at any depth. */
export function listRequestPatterns(conditions: readonly Condition[]): RequestPattern[] {
  return listLeaves(conditions).flatMap((leaf) => {
    if (leaf.kind === "requests") return leaf.targets.map((route) => ({ ...leaf.request, route }));
    const patterns = leaf.kind === "order" ? leaf.steps : leaf.kind === "tries" ? [leaf] : [];
    return patterns.flatMap(({ request }) => request ?? []);
  });
}
