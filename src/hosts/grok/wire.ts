// Where Grok sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import type { WireTraits } from "../wire-traits.ts";
import { parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: ["https://api.x.ai", "https://cli-chat-proxy.grok.com", "https://auth.x.ai"],
  caVariables: ["GROK_EXTRA_CA_BUNDLE"],
  parseAction: ({ name, input }) => parseAction(name, fields(input)),
};
