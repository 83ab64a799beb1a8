// Builds the ending and the fault of a response, in the same words for every format.
import type { Fault } from "../model/event.ts";
import { clip, escapeControls } from "../util/text.ts";
import type { Outcome } from "./format.ts";

export const COMPLETE: Outcome = { ending: "complete", fault: null };

/** The provider has not said why the response ended. */
export const UNFINISHED = { ending: null, fault: null };

export const CAPPED = {
  ending: "capped",
  fault: {
    kind: "output-cap",
    message:
      "The model's last reply was cut off, at its limit on output or because its context was full. " +
      "Raise that limit, or give the server a larger context.",
  },
} satisfies Outcome;

/** `reason` is the provider's name for the ending, and `words` is its explanation, if it gave one. */
export function buildRefused(reason: string, words = ""): Outcome {
  const message = describe("The model refused, or the provider's content filter stopped it", reason, words);
  return buildOutcome({ kind: "refusal", message });
}

/** For a response that the provider ended early, for a reason that is neither a refusal nor a limit. */
export function buildFailed(reason: string, words = ""): Outcome {
  return buildOutcome({ kind: "provider", message: describe("The provider ended the response early", reason, words) });
}

export function buildOutcome(fault: Fault): Outcome {
  return { ending: fault.kind === "refusal" ? "refused" : "failed", fault };
}

/** Puts a provider's words on one line that is short and safe to print. */
export function excerpt(words: string, width = 500): string {
  return escapeControls(clip(words, width));
}

function describe(what: string, reason: string, words: string): string {
  return `${what} (${excerpt(reason, 80)})${words.trim() ? `: ${excerpt(words)}` : "."}`;
}
