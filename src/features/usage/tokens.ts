// Counts the tokens of a session whose files may repeat each other: copies, resumes, forks and sub-agents.
import { sumTokens, type Tokens } from "../../model/event.ts";
import { groupByValue } from "../../util/lists.ts";
import type { SessionPart } from "./part.ts";
import { Accounts, totalTokens } from "./requests.ts";

/** Counts each request once, however many of the parts hold it. Returns null if the parts report no tokens. */
export function countTokens(parts: readonly SessionPart[]): Tokens | null {
  const accounts = new Accounts();
  const forks = new Set(parts.flatMap(({ origins, mark }) => (origins.length > 0 ? mark.id : [])));
  // The stream of a fork gives a total that includes its origin's, so the fork's saved file is used instead.
  for (const part of parts) if (part.mark.source === "saved" || !forks.has(part.mark.id)) accounts.merge(part.accounts);
  for (const [key, tokens] of sumRequests(parts)) accounts.note("saved", key, tokens);
  return accounts.total();
}

/** Counts the tokens of a part's own requests, even if it also holds a total that includes other files. */
export function countOwnTokens(part: SessionPart): Tokens | null {
  const accounts = new Accounts();
  accounts.merge(part.accounts);
  accounts.note("saved", part.mark.part, sumTokens([...part.requests].map(([, tokens]) => tokens)));
  return accounts.sum("saved") ?? accounts.total();
}

/** Sums the requests' tokens by the part that made them. */
function sumRequests(parts: readonly SessionPart[]): Map<string, Tokens | null> {
  const byId = groupByValue(parts, ({ mark }) => mark.id);
  const counted = new Map<string, { maker: string; tokens: Tokens }>();
  for (const part of parts) {
    const inherited = new Set(findAncestors(part, byId).flatMap(({ requests }) => [...requests].map(([key]) => key)));
    // A copy of a history comes first in a file, so a part whose first request is its own has inherited none.
    const [first] = part.requests;
    if (first && !inherited.has(first[0])) inherited.clear();
    // Two forks may make requests that look alike. They are one only if they may be copies from a missing origin.
    const [origin] = part.origins;
    const scope = origin === undefined ? "" : byId.has(origin) ? part.mark.id : origin;
    for (const [key, tokens] of part.requests) {
      const known = counted.get(`${scope} ${key}`);
      if (!inherited.has(key) && totalTokens(tokens) > totalTokens(known?.tokens))
        counted.set(`${scope} ${key}`, { maker: known?.maker ?? part.mark.part, tokens });
    }
  }
  const byMaker = groupByValue(counted.values(), ({ maker }) => maker);
  return new Map([...byMaker].map(([maker, own]) => [maker, sumTokens(own.map(({ tokens }) => tokens))]));
}

/** The parts whose history this one may repeat, at any depth. */
function findAncestors(part: SessionPart, byId: ReadonlyMap<string | null, readonly SessionPart[]>): SessionPart[] {
  const ids = new Set(part.origins);
  for (const id of ids) for (const { origins } of byId.get(id) ?? []) for (const origin of origins) ids.add(origin);
  return [...ids].flatMap((id) => (id === part.mark.id ? [] : (byId.get(id) ?? [])));
}
