// A login as an adapter describes it, and the address and the model that the user has paired it with.
import type { Fields } from "../util/json.ts";

export interface Login {
  /** The login's name in messages, such as "ANTHROPIC_API_KEY" or "the ChatGPT login". It is never the secret. */
  source: string;
  /** Whether it is borrowed from the host's saved login, which the host finds by itself in the user's own home. */
  lent?: boolean;
  /** Whether it is only keys that the user may have set for another host. It then does not make this host a default. */
  shared?: boolean;
  /** Set on a made-up login that stands for a subscription, whose user pays no API prices. */
  isSubscription?: boolean;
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
  /** The host's settings that go with it, under the arm's. They hold no secret. */
  settings?: Fields;
  /** Whether the host reads it from the macOS Keychain by itself. A real run may then read the login keychain. */
  inKeychain?: boolean;
  /** The command that prints the rest of the login. It is run only for a real run, and outside the sandbox. */
  command?: LoginCommand;
}

export interface LoginCommand {
  argv: string[];
  /** Returns null if the output holds no login that a run can use. */
  parse(output: string): Partial<Login> | null;
  /** How long an output may be used. Default: for as long as `parse` accepts it. */
  validMs?: number;
}

/** The model that the user's own host would ask for. */
export interface ModelChoice {
  /** It is used for an entry that names none. */
  model?: string | null;
  /** Matches the dotted names of the settings by which an arm or a workspace chooses a model in its place. */
  overriddenBy?: RegExp;
  /** The variables and settings that say what a model's name stands for. They apply to a named model too. */
  env?: Record<string, string>;
  settings?: Fields;
  /** Whether these names are for another provider than the host's own, which an entry's `api_key_env` would reach. */
  hasOtherProvider?: boolean;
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
