import type { Host, LaunchSpec } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";

const WORDING =
  "When you have finished, give your final answer as one JSON value that fits this JSON Schema, " +
  "with no other text and no code fence:";

/**
 * How the answer's schema reaches the model: by the host's own structured output, or else in words. The choice rests on
 * the host and the schema alone, so every arm gets the same. The words come last, since a /name must stay first.
 */
export function askedOf(host: Host, { prompt, output_schema }: Job): Pick<LaunchSpec, "prompt" | "schema"> {
  if (!output_schema) return { prompt, schema: null };
  // The draft's name tells a model nothing, and a host may refuse one that it does not know.
  const { $schema, ...schema } = output_schema;
  if (host.takesSchema?.(schema)) return { prompt, schema };
  return { prompt: `${prompt.trimEnd()}\n\n${WORDING}\n${JSON.stringify(schema)}`, schema: null };
}
