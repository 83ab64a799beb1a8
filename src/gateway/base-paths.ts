// The paths on a session's port that stand for models' addresses, for hosts that are given a base URL.
import { formatHost, type Origin, splitAddress } from "./entries.ts";
import type { ModelCall } from "./model-request.ts";
import { formatLogin } from "./user-proxy.ts";

const PREFIX = "/.gateway";
const BASE_PATH = /^\/\.gateway\/(?:([\w-]+)\.)?(\d+)(?=$|[/?])([^?]*)(?:\?(.*))?$/s;

export class BasePaths {
  readonly #token: string | null;
  readonly #bases: { url: URL; origin: Origin }[] = [];

  constructor(token: string | null) {
    this.#token = token;
  }

  /** The address's query and login stay here, since a client appends to its base URL and either may be a secret. */
  build(address: string): string {
    const url = new URL(address);
    const origin = splitAddress(url.href)?.origin;
    if (origin === undefined) throw new Error(`${url.protocol}//${url.host} is not an HTTP or HTTPS address.`);
    const known = this.#bases.findIndex((base) => base.url.href === url.href);
    const index = known === -1 ? this.#bases.push({ url, origin }) - 1 : known;
    return `${PREFIX}/${this.#token === null ? "" : `${this.#token}.`}${index}${url.pathname.replace(/^\/$/, "")}`;
  }

  /** The call that a path stands for, and the token that it carries. The caller checks that token. */
  find(path: string): { call: ModelCall; token: string } | null {
    const [, token = "", index, pathname, query] = BASE_PATH.exec(path) ?? [];
    const base = this.#bases[Number(index)];
    if (base === undefined) return null;
    const given = new URLSearchParams(query);
    const isGiven = (pair: string): boolean => [...new URLSearchParams(pair).keys()].every((name) => given.has(name));
    const added = base.url.search.slice(1).split("&");
    const whole = [query ?? "", ...added.filter((pair) => !isGiven(pair))].filter((part) => part !== "").join("&");
    const call = {
      origin: base.origin,
      path: `${pathname || "/"}${whole === "" ? "" : `?${whole}`}`,
      host: formatHost(base.origin),
      login: formatLogin(base.url),
    };
    return { call, token };
  }
}
