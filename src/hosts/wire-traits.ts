// What an adapter says so that its host's runs can be scored from the model's traffic.
import type { IncomingHttpHeaders } from "node:http";
import type { Action, CallOutcome } from "../model/event.ts";
import type { Fields } from "../util/json.ts";
import type { WireCall } from "../wire/format.ts";

export interface WireTraits {
  /** The origins that the host reaches for its models and its login. The host part may begin with `*.`. */
  origins: string[];
  /** The variables that make it trust a CA file, if it does not read NODE_EXTRA_CA_CERTS. */
  caVariables?: string[];
  /** Says what a call does. `servers` are the names of the arm's MCP servers. */
  parseAction(call: WireCall, servers: readonly string[]): Action;
  /** Says how a call ended, from what the model was told. Default: `failed` if the format marks an error. */
  parseOutcome?(result: { output: string; isError: boolean }, action: Action): CallOutcome;
  /** The tool whose input is the structured answer. A call to it counts as the reply's text. */
  answerTool?: string;
  /** Finds the host's own id for the agent that a request is from. Without one, agents are told apart by content. */
  findThread?(headers: IncomingHttpHeaders, body: Fields): string | null;
}
