// Mends a `base_url` that cannot be right for its host, and says what else to try when its server knows no such path.
// The entry keeps the address as it was written, since that is part of a run's id.
import type { Host } from "../hosts/host.ts";
import type { Failure } from "./failure.ts";

/** Servers' instructions often give a whole endpoint, to which a host would add the same path again. */
const ENDPOINT = /\/(chat\/completions|responses|(?<=\/v1\/)messages)$/;
const VERSION = /\/v\d\w*$/;

/** The address is left alone for an adapter with no `wire` traits, whose host may want it in any form. */
export function mendBaseUrl(address: string, { dialect, wire }: Host): string {
  if (!wire) return address;
  const { origin, pathname } = new URL(address);
  const path = pathname.replace(/\/$/, "");
  const base = path.replace(ENDPOINT, "").replace(/(\/v1)+$/, "/v1");
  // A host with no base path adds the version itself.
  const mended = dialect.basePath === "" ? base.replace(/\/v1(beta)?$/, "") : base;
  return mended === path ? address : origin + mended;
}

/** What a server answers to a path that it does not serve: an error, or its web page. */
const UNKNOWN_PATH = /^The provider answered 40[45]\b|^The provider's response is not of the/;

/**
 * Advises on a `base_url` whose server did not know the path. A missing `/v1` cannot be added beforehand, since some
 * servers have their API at the root.
 */
export function adviseOnBaseUrl({ message }: Failure, address: string | null, host: Host): string | null {
  if (address === null || !UNKNOWN_PATH.test(message)) return null;
  const { basePath, wire } = host.dialect;
  const used = mendBaseUrl(address, host);
  if (basePath !== "" && !VERSION.test(new URL(used).pathname))
    return `The base_url may lack ${basePath}: try ${used}${basePath}.`;
  return `Check the model's name, and that ${used} serves the ${wire} format, which ${host.title} speaks.`;
}
