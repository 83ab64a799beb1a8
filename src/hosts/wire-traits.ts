// What an adapter says so that its host's runs can be scored from the model's traffic.
import type { IncomingHttpHeaders } from "node:http";
import type { Action, CallOutcome } from "../model/event.ts";
import type { HostEntry } from "../model/trial.ts";
import type { Fields } from "../util/json.ts";
import type { WireCall } from "../wire/format.ts";
import type { Login, Route } from "./credentials.ts";
import type { User } from "./user.ts";

export interface WireTraits {
  /**
   * The origins that the host reaches by itself. The host part may begin with `*.`. A refused request to one of them is
   * not reported as blocked. Without `findProvider`, they are all the model's.
   */
  origins: string[];
  /** The addresses that it calls once at its start if the run has plugins, and does without if they are refused. */
  calledForPlugins?: string[];
  /** Says how one login reaches its provider. Without this, a scripted run is given the stand-in as its `base_url`. */
  findProvider?(query: ProviderQuery): Provider;
  /** The variables that make it trust a CA file, if it does not read NODE_EXTRA_CA_CERTS. */
  caVariables?: string[];
  /** Says what a call does. `servers` are the names of the arm's MCP servers. */
  parseAction(call: WireCall, servers: readonly string[]): Action;
  /** Says how a call ended, from what the model was told. Default: `failed` if the format marks an error. */
  parseOutcome?(result: { output: string; isError: boolean }, action: Action): CallOutcome;
  /** The tool whose input is the structured answer. A call to it counts as the reply's text. */
  answerTool?: string;
  /**
   * Matches the message with which it asks for a summary of a long conversation, if that request still offers tools.
   */
  summaryPrompt?: RegExp;
  /** Finds the host's own id for the agent that a request is from. Without one, agents are told apart by content. */
  findThread?(headers: IncomingHttpHeaders, body: Fields): string | null;
}

export interface ProviderQuery {
  entry: HostEntry;
  /**
   * The login that a real run would use, or null if we find none. In the user's own home the host may still have one.
   */
  login: Login | null;
  user: User;
  isOwnHome: boolean;
  /** The arm's variables, with the login's over them. */
  env: Readonly<Record<string, string>>;
  /** The arm's settings for this host. */
  settings: Fields;
}

/** How a host with no `base_url` reaches its provider. */
export interface Provider {
  /** The origins that are sent the login. The gateway ends TLS for them, and reads their traffic. */
  origins: string[];
  /** For each of `origins` that serves other things too, the paths that the host needs there. */
  paths?: Record<string, RegExp>;
  /** The origins that issue or renew its tokens. They are tunnelled, so the gateway never holds a refresh token. */
  issuers?: string[];
  /** The origins that a run must not reach even on an open network, such as one that would renew the user's login. */
  denied?: string[];
  /** For a login with several providers' keys, the origins that each key may be sent to. */
  keyOrigins?: ReadonlyMap<string, string[]>;
  /** How the stand-in plays this provider. If it cannot, a scripted run is given the stand-in as its `base_url`. */
  rehearsal?: Rehearsal;
  /** Gives the host a base URL in place of the proxy. `toBaseUrl` returns the gateway's address for a provider's. */
  fallback?(toBaseUrl: (address: string) => string): Route;
  /** Whether the user's own settings would override the run's proxy, so that `fallback` must be used. */
  avoidsProxy?: boolean;
}

export interface Rehearsal {
  /** A made-up login of the same kind as the real one. Its `source` names that kind. */
  login: Login;
  /** Answers a request to one of the provider's other endpoints. If it returns nothing, the answer is 404. */
  serve?(request: { path: string; headers: IncomingHttpHeaders }): { status?: number; json: unknown } | undefined;
}
