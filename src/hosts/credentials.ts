// A login as an adapter describes it, and the address that the user has paired it with.
import type { Fields } from "../util/json.ts";

export interface Login {
  /** The login's name in messages, such as "ANTHROPIC_API_KEY" or "the ChatGPT login". It is never the secret. */
  source: string;
  /** Whether it is borrowed from the host's saved login, which the host finds by itself in the user's own home. */
  lent?: boolean;
  /** Whether it is only keys that the user may have set for another host. It then does not make this host a default. */
  shared?: boolean;
  /** An API key, which `launch` passes in the host's way. There it is a dummy, for which the gateway sends the key. */
  key?: string;
  /** Other API keys to keep from the run. Those in variables whose names end in `API_KEY` need not be listed. */
  keys?: string[];
  env?: Record<string, string>;
  /** Files by path under the run's home. They hold no refresh token, since the user loses one that a run rotates. */
  files?: Record<string, string>;
  /** The user's files that hold its credentials. A bare run, which has no tools, may read them. */
  credentialFiles?: string[];
  /** Any other values in `env` and `files` that must not reach the results. */
  secrets?: string[];
}

/** An address that the user has paired with their login, such as a company's gateway. */
export interface Route {
  address: string;
  /** The variables or settings that give the host this address. With neither, the address becomes the `base_url`. */
  env?: Record<string, string>;
  settings?: Fields;
  /** False if an entry with this `base_url` would be sent a different key from the one paired with the address. */
  isBaseUrl?: false;
}
