import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { User } from "../hosts/host.ts";
import { type Fields, fields, parseJson } from "../model/json.ts";
import { writeWhole } from "../model/write-whole.ts";
import { cacheFolder } from "./user.ts";

/** One remembered answer in the user's cache folder. Losing it only costs the time to find it again. */
export class CacheEntry {
  readonly #user: User;
  readonly #file: string;

  constructor(user: User, kind: string, key: string) {
    this.#user = user;
    this.#file = join(cacheFolder(user), kind, `${key}.json`);
  }

  /** Empty if there is none. */
  read(): Fields {
    return fields(parseJson(this.#user.read(this.#file) ?? ""));
  }

  write(value: object): void {
    try {
      mkdirSync(dirname(this.#file), { recursive: true });
      writeWhole(this.#file, JSON.stringify(value));
    } catch {
      // A read-only home has no cache.
    }
  }
}
