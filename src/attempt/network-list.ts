// The entries of `sandbox.network`: its presets, what makes one valid, and which ones allow a URL or what was blocked.
import { type Entry, formatEntry, formatTarget, matchesEntry, parseEntry, splitAddress } from "../gateway/entries.ts";
import { distinct } from "../util/lists.ts";
import { isTypoOf } from "../util/suggest.ts";
import { joinSome } from "../util/text.ts";
import { PUBLIC_REGISTRIES } from "./registries.ts";

export const OPEN = "open";
export const PACKAGES = "packages";
const MOST_NAMED = 8;

/** Says what is wrong with an entry and what to write instead, or returns null if it is valid. */
export function findEntryFault(text: string): string | null {
  if (text === OPEN || text === PACKAGES) return null;
  if (/^(\*|all|any|true|on)$/i.test(text)) return `to allow every address, write "${OPEN}".`;
  if (/^(none|closed|false|off)$/i.test(text)) return "the network is closed by default. Leave this out.";
  if (text.includes("://")) {
    const origin = splitAddress(
      text.replace(/^[\w+]+:\/\/(\*\.)?/, /^https:/i.test(text) ? "https://" : "http://"),
    )?.origin;
    const host = origin ? `${text.includes("://*.") ? "*." : ""}${formatEntry(origin)}` : "api.example.com";
    return `takes a host, not a URL. Write "${host}". All of its paths are then allowed.`;
  }
  const entry = parseEntry(text);
  if (entry === null) return explainSyntax(text);
  // The URL parser takes a number for an IPv4 address.
  if (/^\d+$/.test(text)) return `"${text}" needs a host. For a port of this machine, write "localhost:${text}".`;
  if (entry.host === "0.0.0.0") return 'for a service on this machine, write "localhost" with its port.';
  // A name of one label is a host only on a private network, and more often a mistaken preset.
  if (entry.isWildcard || entry.port !== null || entry.host === "localhost" || /[.:]/.test(entry.host)) return null;
  const preset = [PACKAGES, OPEN].find((name) => isTypoOf(text, name));
  const advice = preset
    ? `Did you mean "${preset}"?`
    : `The presets are "${PACKAGES}" (npm, pip and the like) and "${OPEN}".`;
  return `"${text}" is not a preset. ${advice} For a host of that name, add its port, as in "${text}:443".`;
}

function explainSyntax(text: string): string {
  const [, host = "", port] = /^(\[.*\]|[^:]*):([^:/@]*)$/.exec(text) ?? [];
  if (port !== undefined && parseEntry(host))
    return `"${port}" is not a port. Give one number from 1 to 65535, as in "${host}:8080", and an entry for each port.`;
  if (/[\s,]/.test(text)) return "each address needs an entry of its own, as in [packages, api.example.com].";
  if (text.includes("@")) return "takes a host with no login, as in api.example.com.";
  if (text.includes("/"))
    return `"${text}" holds a path or a range. Give one host, all of whose paths are then allowed.`;
  if (text.includes("*")) return `in "${text}", * may stand only at the start of a name, as in "*.example.com".`;
  return `"${text}" is not a host. Write a name or an IP address, with a port unless that is 80 or 443.`;
}

/** Gives the entry that allows an http(s) URL and nothing else, or null if `url` is not one. */
export function toEntry(url: string): string | null {
  const origin = splitAddress(url)?.origin;
  return origin ? formatTarget({ ...origin, host: origin.host === "0.0.0.0" ? "localhost" : origin.host }) : null;
}

/** Whether the entry `given` allows all that the entry `wanted` does. */
export function coversEntry(given: string, wanted: string): boolean {
  if (given === OPEN || given === wanted) return true;
  if (wanted === OPEN || wanted === PACKAGES) return false;
  if (given === PACKAGES) return PUBLIC_REGISTRIES.some((name) => coversEntry(name, wanted));
  const [outer, inner] = [parseEntry(given), parseEntry(wanted)];
  if (!outer || !inner) return false;
  const host = inner.isWildcard ? `*.${inner.host}` : inner.host;
  return listPorts(inner).every((port) => matchesEntry(outer, { host, port }));
}

const listPorts = ({ port }: Entry): number[] => (port === null ? [80, 443] : [port]);

/** Lists the ports of the machine's loopback that an entry allows. */
export function listLoopbackPorts(text: string): number[] {
  const entry = parseEntry(text);
  return entry?.host === "localhost" && !entry.isWildcard ? listPorts(entry) : [];
}

/** Says what a command could not reach, and which line of the trial would allow it beside the `listed` entries. */
export function describeBlocked(blocked: readonly string[], listed: readonly string[] = []): string {
  const toPreset = (entry: string): string => (PUBLIC_REGISTRIES.includes(entry) ? PACKAGES : entry);
  const entries = distinct([...listed, ...distinct(blocked.map(toPreset)).slice(0, MOST_NAMED)]);
  const line = entries.map((entry) => (/^[\w.-]+$/.test(entry) ? entry : JSON.stringify(entry))).join(", ");
  const names = joinSome(blocked, MOST_NAMED);
  return `The sandbox blocked ${names}. If the command needs that, write in the trial: sandbox: { network: [${line}] }`;
}
