// Remembers which hosts cannot use the gateway as a proxy, as when they will not trust its CA. Such a host
// reaches its own provider through its base URL setting instead.
import { statSync } from "node:fs";
import type { Host, User } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import { hashJson } from "../util/json.ts";
import { VERSION } from "../util/package.ts";
import type { Installation } from "./installation.ts";
import { CacheEntry } from "./user.ts";

export class ProxyFallbacks {
  readonly #user: User;
  readonly #note: (message: string) => void;
  readonly #found = new Set<string>();
  readonly #noted = new Set<string>();

  constructor(user: User, note: (message: string) => void = () => {}) {
    this.#user = user;
    this.#note = note;
  }

  /** Whether the host is known to need its fallback. */
  has(host: Host, installation: Installation, home: Job["home"]): boolean {
    const key = buildKey(installation, home);
    if (!this.#found.has(key) && this.#openCache(key).read().needed !== true) return false;
    this.#tell(host);
    return true;
  }

  add(host: Host, installation: Installation, home: Job["home"]): void {
    const key = buildKey(installation, home);
    this.#found.add(key);
    // In the user's own home the cause may be a setting, which can change without our knowing.
    if (home === "fresh") this.#openCache(key).write({ needed: true });
    this.#tell(host);
  }

  #openCache(key: string): CacheEntry {
    return new CacheEntry(this.#user, "preflight-proxy", key);
  }

  #tell({ name, title }: Host): void {
    if (this.#noted.has(name)) return;
    this.#noted.add(name);
    const cause = `${title} does not use the gateway's proxy or trust its certificate here`;
    this.#note(`${cause}, so it reaches its provider through its base URL setting. Its requests may differ a little.`);
  }
}

/** The version is not always asked for, so the program's file tells when the host has changed. */
function buildKey({ program }: Installation, home: Job["home"]): string {
  return hashJson([VERSION, program, statSync(program, { throwIfNoEntry: false })?.mtimeMs, home]);
}
