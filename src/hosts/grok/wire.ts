// Where Grok sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import { XAI_ISSUER } from "../providers.ts";
import type { WireTraits } from "../wire-traits.ts";
import { API, findProvider, SESSION_API } from "./provider.ts";
import { parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: [API, SESSION_API, XAI_ISSUER],
  findProvider,
  caVariables: ["GROK_EXTRA_CA_BUNDLE"],
  summaryPrompt: /^Your task is to produce .* summary/,
  parseAction: ({ name, input }) => parseAction(name, fields(input)),
};
