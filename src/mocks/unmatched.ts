// Describes the calls of mocks, and works out what a trial file would need to answer one that matched nothing.

import type { MockCall, UnmatchedCall } from "../model/mocks.ts";
import { keepLastBy } from "../util/lists.ts";
import { clip, shellJoin } from "../util/text.ts";
import { parseRequest } from "./routes.ts";

const MOST_UNMATCHED = 50;
const LONGEST = 300;
/** A longer `when` would match only this one call again. */
const LONGEST_WHEN = 100;

export function describeMockCall(call: MockCall, width = LONGEST): string {
  if (call.kind === "untrusted") return `https://${call.host}`;
  if (call.kind === "http") return clip(`${call.method} ${call.url}`, width);
  return clip(call.kind === "tool" ? `${call.tool} ${JSON.stringify(call.input)}` : shellJoin(call.words), width);
}

export function toUnmatchedCall(call: MockCall): UnmatchedCall {
  const known = { kind: call.kind, call: describeMockCall(call) };
  if (call.mock === null) return { ...known, key: suggestKey(call) };
  const when = JSON.stringify(suggestWhen(call));
  return { ...known, key: call.mock, when: when.length > LONGEST_WHEN || /^(""|\{\})$/.test(when) ? "" : when };
}

function suggestKey(call: MockCall): string {
  if (call.kind === "tool") return clip(call.tool, LONGEST);
  if (call.kind === "untrusted") return call.host;
  if (call.kind === "http") return `${call.method} ${call.url.replace(/[?#].*/s, "").replace(/(?<=^.{300}).+/s, "*")}`;
  // A program's subcommands are its first plain words. `gh --version` has none, so its flag is taken.
  const [program = "", ...rest] = call.words;
  const end = rest.findIndex((word, index) => index === 2 || !/^[a-z][\w:./-]{0,60}$/i.test(word));
  const named =
    end === 0 ? rest.slice(0, 1).filter((word) => /^-[\w-]{1,40}$/.test(word)) : rest.slice(0, end < 0 ? 2 : end);
  return shellJoin([program, ...named]);
}

function suggestWhen(call: MockCall): unknown {
  if (call.kind === "tool") return call.input;
  if (call.kind === "command") {
    const own = call.mock?.split(/\s+/) ?? [];
    return shellJoin(call.words.slice(1).filter((word) => !own.includes(word)));
  }
  if (call.kind !== "http") return {};
  const { query, body } = parseRequest(call);
  return { ...(Object.keys(query).length > 0 && { query }), ...(call.body !== "" && { body }) };
}

/** Lists each call that matched nothing once, up to a number that a record can hold. */
export function dedupeUnmatched(calls: readonly UnmatchedCall[]): UnmatchedCall[] {
  return keepLastBy(calls, ({ call }) => call).slice(0, MOST_UNMATCHED);
}
