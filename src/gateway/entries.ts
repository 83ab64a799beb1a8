// Hosts and ports in one spelling, and the entries of `sandbox.network` that match them.
import { isIP } from "node:net";

/** What a connection is for. */
export interface Target {
  /** In lower case, with no brackets or trailing dot. An IP address is in its shortest form. */
  host: string;
  port: number;
}

export interface Entry {
  /** Spelled like the host of a `Target`, without any `*.`. 127.0.0.1 and ::1 are both `localhost`. */
  host: string;
  /** Whether the entry stands for the subdomains of `host`, and not for `host` itself. */
  isWildcard: boolean;
  /** Null stands for 80 and 443. */
  port: number | null;
}

/** A target, and whether it speaks TLS. */
export interface Origin extends Target {
  isSecure: boolean;
}

const NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const LONGEST_NAME = 253;

/** Returns null if `text` is neither a name nor an IP address. An IPv4 address that is mapped into IPv6 becomes IPv4. */
export function normalizeHost(text: string): string | null {
  const bare = /^\[(.*:.*)\]$/.exec(text)?.[1] ?? text;
  if (/[\s/\\?#@%[\]]/.test(bare)) return null;
  const address = `http://${bare.includes(":") ? `[${bare}]` : bare}`;
  if (!URL.canParse(address)) return null;
  const { hostname } = new URL(address);
  const mapped = /^\[::ffff:(\w+):(\w+)\]$/.exec(hostname);
  if (mapped) {
    const halves = mapped.slice(1).map((half) => Number.parseInt(half, 16));
    return halves.flatMap((half) => [half >> 8, half & 255]).join(".");
  }
  if (hostname.startsWith("[")) return hostname.slice(1, -1);
  const name = hostname.replace(/\.$/, "");
  return name.length <= LONGEST_NAME && NAME.test(name) ? name : null;
}

export const isLocalhost = (host: string): boolean => host === "localhost" || host === "127.0.0.1" || host === "::1";

/** Gives the three spellings of this machine's loopback one name. */
export const foldHost = (host: string): string => (isLocalhost(host) ? "localhost" : host);

/** Parses `HOST`, `HOST:PORT` or `[IPV6]:PORT`. */
export function parseAuthority(text: string): { host: string; port: number | null } | null {
  const [, name = text, digits] = /^(\[.*\]|[^:]*):(\d{1,5})$/.exec(text) ?? [];
  const host = normalizeHost(name);
  const port = digits === undefined ? null : Number(digits);
  return host === null || port === 0 || (port ?? 0) > 65_535 ? null : { host, port };
}

/** Parses `NAME`, `*.NAME` or an IP address, each with or without `:PORT`. Returns null for anything else. */
export function parseEntry(text: string): Entry | null {
  const isWildcard = text.startsWith("*.");
  const parsed = parseAuthority(isWildcard ? text.slice(2) : text);
  if (parsed === null || (isWildcard && isIP(parsed.host) !== 0)) return null;
  return { host: foldHost(parsed.host), isWildcard, port: parsed.port };
}

/** Splits an HTTP or HTTPS address. Its path and query are kept byte for byte, since a signature may cover them. */
export function splitAddress(address: string): { origin: Origin; path: string } | null {
  const [, scheme = "", authority = "", rest = ""] = /^(https?):\/\/(?:[^/?#]*@)?([^/?#]*)(.*)$/i.exec(address) ?? [];
  const parsed = parseAuthority(authority);
  if (parsed === null) return null;
  const isSecure = scheme.toLowerCase() === "https";
  return {
    origin: { host: parsed.host, port: parsed.port ?? getDefaultPort(isSecure), isSecure },
    path: rest.startsWith("/") ? rest : `/${rest}`,
  };
}

/** Gives one character for each byte. Unlike `decodeURIComponent`, it leaves a stray `%` as it is. */
export function decodePercents(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

export function matchesHost(entry: Entry, host: string): boolean {
  return entry.isWildcard ? host.endsWith(`.${entry.host}`) : foldHost(host) === entry.host;
}

export function matchesEntry(entry: Entry, { host, port }: Target): boolean {
  return matchesHost(entry, host) && (entry.port === null ? isWebPort(port) : entry.port === port);
}

/** Whether a Host header names `target`. It may leave the port out. */
export function namesTarget(header: string, target: Target): boolean {
  const named = parseAuthority(header);
  return (
    named !== null && foldHost(named.host) === foldHost(target.host) && (named.port ?? target.port) === target.port
  );
}

export const formatTarget = ({ host, port }: Target): string => `${bracket(host)}:${port}`;

/** The shortest entry that allows `target`. */
export function formatEntry(target: Target): string {
  const host = foldHost(target.host);
  return isWebPort(target.port) ? host : formatTarget({ host, port: target.port });
}

/** The origin as a Host header gives it. */
export function formatHost(origin: Origin): string {
  return origin.port === getDefaultPort(origin.isSecure) ? bracket(origin.host) : formatTarget(origin);
}

export const formatOrigin = (origin: Origin): string => `http${origin.isSecure ? "s" : ""}://${formatHost(origin)}`;

const bracket = (host: string): string => (host.includes(":") ? `[${host}]` : host);
const isWebPort = (port: number): boolean => port === 80 || port === 443;
const getDefaultPort = (isSecure: boolean): number => (isSecure ? 443 : 80);
