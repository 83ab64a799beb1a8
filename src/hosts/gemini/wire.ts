// Where Gemini CLI sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import type { WireTraits } from "../wire-traits.ts";
import { hasFailed, parseAction, parseErrorOutcome } from "./tools.ts";

export const wire: WireTraits = {
  origins: ["generativelanguage", "cloudcode-pa", "aiplatform", "oauth2"].map(
    (name) => `https://${name}.googleapis.com`,
  ),
  parseAction: ({ name, input }) => parseAction(name, fields(input)),
  parseOutcome({ output, isError }, action) {
    if (isError) return parseErrorOutcome(action, output);
    return hasFailed(action, output) ? "failed" : "ok";
  },
};
