// Where Copilot sends its model traffic, and how that traffic is read.
import type { WireTraits } from "../wire-traits.ts";
import { findProvider, MODELS } from "./provider.ts";
import { parseAction } from "./tools.ts";

export const wire: WireTraits = {
  origins: [MODELS],
  findProvider,
  parseAction: ({ name, input }) => parseAction({ name, arguments: input }),
  parseOutcome: ({ output, isError }, { kind }) =>
    isError || (kind === "skill" && !output.includes("loaded successfully")) ? "failed" : "ok",
};
