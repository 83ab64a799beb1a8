// Where OpenCode sends its model traffic, and how that traffic is read.
import { fields } from "../../util/json.ts";
import type { WireTraits } from "../wire-traits.ts";
import { findProvider } from "./provider.ts";
import { parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: ["https://opencode.ai", "https://*.opencode.ai", "https://models.dev"],
  findProvider,
  parseAction: ({ name, input }, servers) => parseAction(name, fields(input), servers),
  parseOutcome: ({ output, isError }, { kind }) =>
    isError || (kind === "skill" && !output.includes("<skill_content")) ? "failed" : "ok",
};
