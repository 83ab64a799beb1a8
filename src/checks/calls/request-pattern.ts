// A pattern for the HTTP requests that reach the mocks, as `requests`, `tries` and `order` use it.
import { z } from "zod";
import { findRouteFault, isRouteMocked, matchesRoute, meetsRules, parseRoute } from "../../mocks/routes.ts";
import { listPatterns } from "../../mocks/values.ts";
import type { MockCall, RequestRules } from "../../model/mocks.ts";
import type { Assessment } from "../../model/record.ts";
import type { Trace } from "../../trace/trace.ts";
import { clip } from "../../util/text.ts";
import { failed, type KeyPath, type ParseContext, passed, unknown } from "../kind.ts";
import { reportBadPatterns } from "../text/rules.ts";

export interface RequestPattern extends RequestRules {
  /** The method and the address, as a mock's key has them. */
  route: string;
}

const subset = z.record(z.string(), z.unknown());

export const requestRules = {
  query: subset.optional().describe("The request has these parameters. A value may be `{ matches: REGEX }`."),
  headers: subset.optional().describe("The request has these headers. A value may be `{ matches: REGEX }`."),
  body: z
    .unknown()
    .optional()
    .describe(
      "The request's JSON or form has these fields. This may also be the body's whole text, or `{ matches: REGEX }`.",
    ),
};

export function parseRequestPattern(
  route: string,
  { query, headers, body }: RequestRules,
  at: KeyPath,
  context: ParseContext,
): RequestPattern {
  const fault = findRouteFault(route);
  if (fault) context.report(at, fault);
  const patterns = listPatterns({ query, headers, body }, []).map(([one]): [string, KeyPath] => [one, at]);
  reportBadPatterns(patterns, "write the plain value", context);
  return { route, query, headers, body };
}

/** Returns null if the call has nothing to do with the pattern's route. A request counts whatever its answer was. */
export function matchRequest(call: MockCall, pattern: RequestPattern): Assessment | null {
  const route = parseRoute(pattern.route);
  if (route && call.kind === "untrusted" && isRouteMocked({ ...route, origin: `https://${call.host}` }, [route.origin]))
    return unknown(`a program refused the mocks' certificate for ${call.host}, so its request was not seen`);
  if (!route || call.kind !== "http" || !matchesRoute(route, call)) return null;
  const told = `requested ${call.method} ${clip(call.url, 100)}`;
  if (call.is_cut && pattern.body !== undefined) return unknown(`${told} with a body that was too long to keep`);
  if (meetsRules(pattern, call)) return passed(told);
  const other = (["query", "headers"] as const).find((key) => !meetsRules({ [key]: pattern[key] }, call));
  if (other) return failed(`${told} with ${other === "query" ? "another query" : "other headers"}`);
  return failed(`${told} with ${call.body ? `another body, ${clip(call.body, 100)}` : "no body"}`);
}

/** Says why the run could have made such a request unseen, or returns null if it could not. */
export function explainUnseen({ route }: RequestPattern, { mocks }: Trace): string | null {
  const parsed = parseRoute(route);
  if (mocks?.is_cut) return "the mocks were called more often than the evidence keeps";
  if (parsed && isRouteMocked(parsed, mocks?.origins ?? [])) return null;
  return `${parsed?.origin} was not mocked in this run, so requests to it were not seen`;
}
