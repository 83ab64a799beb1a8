// Decides which targets a run may reach, and at which IP addresses.
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import {
  type Entry,
  matchesEntry,
  matchesHost,
  normalizeHost,
  type Origin,
  parseEntry,
  splitAddress,
  type Target,
} from "./entries.ts";
import type { SessionSpec } from "./session-spec.ts";

/** In `allow` or `trusted`, this stands for every host and port, private ones too. */
const EVERYTHING = "*";

const PRIVATE_IPV4 = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10],
  ["127.0.0.0", 8],
  ["169.254.0.0", 16],
  ["172.16.0.0", 12],
  ["192.0.0.0", 24],
  ["192.168.0.0", 16],
  ["198.18.0.0", 15],
  ["224.0.0.0", 3],
] as const;

const PRIVATE_IPV6 = [
  ["::", 96],
  ["64:ff9b:1::", 48],
  ["2001::", 32],
  ["2002::", 16],
  ["fc00::", 7],
  ["fe80::", 9],
  ["ff00::", 8],
] as const;

const PRIVATE = new BlockList();
for (const [address, bits] of PRIVATE_IPV6) PRIVATE.addSubnet(address, bits, "ipv6");
for (const [address, bits] of PRIVATE_IPV4) {
  PRIVATE.addSubnet(address, bits, "ipv4");
  // NAT64 leads to the IPv4 address in the last 32 bits.
  PRIVATE.addSubnet(`64:ff9b::${address}`, 96 + bits, "ipv6");
}

/** Whether `address` is an IP address that is not on the public internet. */
export function isPrivateAddress(address: string): boolean {
  const family = isIP(address);
  if (family !== 6) return family === 4 && PRIVATE.check(address, "ipv4");
  // No public name has an address with a zone, or a mapped one.
  const host = normalizeHost(address);
  return host === null || isIP(host) === 4 || PRIVATE.check(host, "ipv6");
}

/** Lists this machine's own addresses. Even a public one leads to its local services, as loopback does. */
function listOwnAddresses(): string[] {
  try {
    return Object.values(networkInterfaces()).flatMap((all) => all?.map(({ address }) => address) ?? []);
  } catch {
    // Some containers do not let a process list its interfaces.
    return [];
  }
}

/** The run may not reach `target`. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly target: Target;

  constructor(target: Target, cause: string) {
    super(cause);
    this.target = target;
  }
}

/** Picks the addresses that may be used from those that a name resolved to, or throws a `Refusal`. */
export type AddressFilter = (addresses: readonly string[]) => readonly string[];

/** An entry that was given as an origin, so that its scheme is known. */
type OriginEntry = Entry & { isSecure: boolean };

export class Access {
  readonly #models: readonly OriginEntry[];
  readonly #mocked: readonly OriginEntry[];
  readonly #paths: readonly (readonly [origin: string, paths: RegExp])[];
  readonly #denied: readonly string[];
  readonly #allow: readonly Entry[];
  readonly #trusted: readonly Entry[];
  readonly #isOpen: boolean;

  constructor({ models, paths = {}, denied = [], allow, trusted, mocks }: SessionSpec) {
    // If one port is named with both schemes, TLS wins, so that a key is not sent in the clear.
    this.#models = models.flatMap(parseOriginEntry).sort((a, b) => Number(b.isSecure) - Number(a.isSecure));
    this.#mocked = (mocks?.origins ?? []).flatMap(parseOriginEntry);
    this.#paths = Object.entries(paths);
    this.#denied = denied;
    this.#allow = allow.flatMap((text) => parseEntry(text) ?? []);
    this.#trusted = trusted.flatMap((text) => parseEntry(text) ?? []);
    this.#isOpen = allow.includes(EVERYTHING) || trusted.includes(EVERYTHING);
  }

  /** The scheme is the one that the model's address was given with, whatever the run speaks. */
  findModel({ host, port }: Target): Origin | null {
    const model = this.#models.find((one) => matchesEntry(one, { host, port }));
    return model === undefined ? null : { host, port, isSecure: model.isSecure };
  }

  findMocked({ host, port }: Target): Origin | null {
    const mocked = this.#mocked.find((one) => matchesEntry(one, { host, port }));
    return mocked === undefined ? null : { host, port, isSecure: mocked.isSecure };
  }

  /** Whether `path` is the model's. Where paths are limited, one with `..` or an escape in it is refused. */
  isModelPath(target: Target, path: string): boolean {
    const [pathname = ""] = path.split("?");
    const isPlain = /^(\/[\w~:@-][\w.~:@-]*)*\/?$/.test(pathname);
    return this.#paths.every(([origin, paths]) => !isAmong(target, [origin]) || (isPlain && paths.test(pathname)));
  }

  /** Throws a `Refusal` unless `target` is listed. Returns the filter for its addresses, or null if any will do. */
  admit(target: Target): AddressFilter | null {
    const matches = (entry: Entry): boolean => matchesEntry(entry, target);
    if (this.#trusted.some(matches)) return null;
    if (isAmong(target, this.#denied))
      throw new Refusal(target, "a scripted run reaches no provider, even one that is listed");
    if (this.#isOpen) return null;
    if (!this.#allow.some(matches)) throw new Refusal(target, "it is not listed");
    if (target.host === "localhost" || isIP(target.host) !== 0) return null;
    return (addresses) => this.#filter(target, addresses);
  }

  #filter({ host, port }: Target, addresses: readonly string[]): readonly string[] {
    const own = listOwnAddresses();
    const inner = addresses.filter((address) => isPrivateAddress(address) || own.includes(address));
    const hosts = inner.map((address) => normalizeHost(address) ?? address);
    const [first] = hosts;
    if (first === undefined) return addresses;
    const entries = [...this.#allow, ...this.#trusted].filter((entry) => (entry.port ?? port) === port);
    const listed = hosts.filter((address) => entries.some((entry) => matchesHost(entry, address)));
    if (listed.length > 0) return listed;
    throw new Refusal({ host: first, port }, `${host} resolves to the private address ${first}, which is not listed`);
  }
}

/** Whether `target` is one of `origins`, whose hosts may begin with `*.`. */
export function isAmong(target: Target, origins: readonly string[]): boolean {
  return origins.flatMap(parseOriginEntry).some((entry) => matchesEntry(entry, target));
}

function parseOriginEntry(address: string): OriginEntry[] {
  const plain = address.replace("://*.", "://");
  const origin = splitAddress(plain)?.origin;
  const entry = origin && parseEntry(origin.host);
  return entry ? [{ ...entry, isWildcard: plain !== address, port: origin.port, isSecure: origin.isSecure }] : [];
}
