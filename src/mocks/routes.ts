// A route is a method and an address with wildcards, as in `GET https://api.example.com/orders/*`. Mocks and checks
// both name requests by one.
import { isAmong } from "../gateway/access.ts";
import { formatOrigin, isLocalhost, splitAddress } from "../gateway/entries.ts";
import { type MockRequest, type MockResponse, type Mocks, NO_MOCKS, type RequestRules } from "../model/mocks.ts";
import { type Fields, isFields, parseJson } from "../util/json.ts";
import { distinct, groupByValue } from "../util/lists.ts";
import { isTypoOf } from "../util/suggest.ts";
import { clip } from "../util/text.ts";
import { findPattern, matchesValue } from "./values.ts";

export interface Route {
  /** Null stands for every method. */
  method: string | null;
  /** Its host may begin with `*.`. */
  origin: string;
  /** A `*` stands for any text, slashes included. */
  path: string;
  query: URLSearchParams;
}

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/** Returns null unless the text is an address, with or without a method before it. */
export function parseRoute(text: string): Route | null {
  // A line that is copied from a Markdown report has a zero-width space in its address, which keeps it from being a link.
  const plain = text.replaceAll("\u200b", "").trim();
  const [, method = "*", scheme, wildcard = "", rest] =
    /^(?:([a-z]+|\*)\s+)?(https?:\/\/)(\*\.)?([^\s#]+)$/i.exec(plain) ?? [];
  const address = splitAddress(`${scheme}${rest}`);
  if (!address) return null;
  const [path = "", ...query] = address.path.split("?");
  return {
    method: method === "*" ? null : method.toUpperCase(),
    origin: formatOrigin(address.origin).replace("://", `://${wildcard}`),
    path,
    query: new URLSearchParams(query.join("?").replace(/^\*$/, "")),
  };
}

/** Says what is wrong with a route that a user wrote, and how to mend it. Null if it is sound. */
export function findRouteFault(text: string): string | null {
  const route = parseRoute(text);
  if (!route)
    return `"${clip(text, 80)}" must be a method and a whole address, such as "GET https://api.example.com/orders/*".`;
  const { method, origin } = route;
  const near = method && !METHODS.includes(method) && METHODS.find((one) => isTypoOf(method, one));
  if (near) return `there is no method "${method}". Did you mean "${near}"?`;
  if (!isLocalhost(splitAddress(origin)?.origin.host ?? "")) return null;
  return "a run calls localhost directly, so that cannot be mocked. Give the service a name, such as http://api.test:8080.";
}

export function listMockedOrigins({ http }: Mocks = NO_MOCKS): string[] {
  return distinct(Object.keys(http).map((key) => parseRoute(key)?.origin));
}

/** Whether all the requests that a route names go to the mocks, which is what lets a check see them. */
export function isRouteMocked({ origin }: Route, origins: readonly string[]): boolean {
  // A route's wildcard is replaced by a made-up name, which only a mocked origin with a wildcard can match.
  const target = splitAddress(origin.replace("://*.", "://any_name."))?.origin;
  return target !== undefined && isAmong(target, origins);
}

/** Lists the mocks whose keys name this request, those that spell out most of it first. */
export function listRouteMocks({ http }: Mocks, request: MockRequest): [string, MockResponse[]][] {
  const found = Object.entries(http).flatMap((entry) => {
    const route = parseRoute(entry[0]);
    if (!route || !matchesRoute(route, request)) return [];
    const spelled = `${route.origin}${route.path}${route.query}`.replaceAll("*", "").length;
    return { entry, rank: 4 * spelled + (route.path.includes("*") ? 0 : 2) + (route.method ? 1 : 0) };
  });
  return found.sort((a, b) => b.rank - a.rank).map(({ entry }) => entry);
}

export function matchesRoute({ method, origin, path, query }: Route, request: MockRequest): boolean {
  const address = splitAddress(request.url);
  if (!address || (method !== null && method !== request.method) || !isAmong(address.origin, [origin])) return false;
  const given = readQuery(request.url);
  const hasParameter = ([name, value]: [string, string]): boolean =>
    given.getAll(name).some((one) => matchesWildcards(value, one));
  const [wanted, asked] = [decodePath(path), decodePath(address.path.split("?")[0] ?? "")];
  const spellings = [asked, asked.endsWith("/") ? asked.slice(0, -1) : `${asked}/`];
  // A last slash makes no difference, but `/orders/*` does not name the list at `/orders`.
  const paths = wanted.endsWith("*") ? [asked] : spellings;
  return paths.some((one) => matchesWildcards(wanted, one)) && [...query].every(hasParameter);
}

/** A body is compared as data if the rule is a map or a list, and otherwise as text. */
export function meetsRules({ query = {}, headers = {}, body }: RequestRules, request: MockRequest): boolean {
  const parsed = parseRequest(request);
  const lowered = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const isData = Array.isArray(body) || (isFields(body) && findPattern(body) === null);
  return (
    matchesValue(query, parsed.query) &&
    matchesValue(lowered, request.headers) &&
    (body === undefined || matchesValue(body, isData ? parsed.body : request.body.trim()))
  );
}

/** Reads a request's query, and its body as JSON or else as a form. curl calls any body a form unless told otherwise. */
export function parseRequest({ url, body }: MockRequest): { query: Fields; body: unknown } {
  return { query: toFields(readQuery(url)), body: parseJson(body) ?? toFields(new URLSearchParams(body)) };
}

const readQuery = (url: string): URLSearchParams => new URLSearchParams(/\?(.*)/s.exec(url)?.[1]);

/** A name that is repeated has a list of values. */
function toFields(parameters: URLSearchParams): Fields {
  const groups = [...groupByValue(parameters, ([name]) => name)];
  return Object.fromEntries(
    groups.map(([name, all]) => [name, all.length > 1 ? all.map(([, one]) => one) : all[0][1]]),
  );
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function matchesWildcards(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return pattern === text;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}
