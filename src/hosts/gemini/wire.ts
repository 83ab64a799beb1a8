// Where Gemini CLI sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import { GOOGLE_APIS, GOOGLE_ISSUER } from "../providers.ts";
import { parseMcpAction } from "../tool-calls.ts";
import type { WireTraits } from "../wire-traits.ts";
import { API, CODE_ASSIST, findProvider } from "./provider.ts";
import { formatMcpName, hasFailed, parseAction, parseErrorOutcome } from "./tools.ts";

export const wire: WireTraits = {
  origins: [API, CODE_ASSIST, GOOGLE_ISSUER, GOOGLE_APIS, "https://play.googleapis.com"],
  findProvider,
  // A server's name may hold an underscore, so only the arm's own names show where it ends.
  parseAction: ({ name, input }, servers) =>
    parseMcpAction(name, servers, formatMcpName) ?? parseAction(name, fields(input)),
  parseOutcome({ output, isError }, action) {
    if (isError) return parseErrorOutcome(action, output);
    return hasFailed(action, output) ? "failed" : "ok";
  },
};
