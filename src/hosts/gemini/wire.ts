// Where Gemini CLI sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import { GOOGLE_APIS, GOOGLE_ISSUER } from "../providers.ts";
import type { WireTraits } from "../wire-traits.ts";
import { API, CODE_ASSIST, findProvider } from "./provider.ts";
import { formatMcpName, hasFailed, parseAction, parseErrorOutcome } from "./tools.ts";

export const wire: WireTraits = {
  origins: [API, CODE_ASSIST, GOOGLE_ISSUER, GOOGLE_APIS, "https://play.googleapis.com"],
  findProvider,
  parseAction({ name, input }, servers) {
    // A server's name may hold an underscore, so only the arm's own names show where it ends.
    const [server] = servers.filter((one) => name.startsWith(formatMcpName(one))).sort((a, b) => b.length - a.length);
    if (server) return { kind: "mcp", server, tool: name.slice(formatMcpName(server).length) };
    return parseAction(name, fields(input));
  },
  parseOutcome({ output, isError }, action) {
    if (isError) return parseErrorOutcome(action, output);
    return hasFailed(action, output) ? "failed" : "ok";
  },
};
