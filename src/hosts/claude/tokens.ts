import { sumTokens, type Tokens } from "../../model/event.ts";
import { count, type Fields, fields, list, text } from "../../util/json.ts";

/** A result's `usage` leaves sub-agents out. Its `modelUsage` includes them, and is cumulative. */
export function totalOf(result: Fields): Tokens | null {
  return sumTokens(
    Object.values(fields(result.modelUsage))
      .map(fields)
      .map((model) =>
        tokensFrom(model.inputTokens, model.cacheReadInputTokens, model.cacheCreationInputTokens, model.outputTokens),
      ),
  );
}

/** Null if the run used a model whose price Claude Code does not know. It charges for that at a guessed rate (2.1.358). */
export function reportedCost(result: Fields): number | null {
  const isGuess = Object.values(fields(result.modelUsage)).some((model) => fields(model).costBasis === "unknown");
  return isGuess ? null : count(result.total_cost_usd);
}

/** The steps of a reply that the API bills, but reports only under `iterations` and leaves out of the reply's counts. */
const SEPARATE_STEPS = /^(advisor_message|compaction)$/;

/** The tokens of one reply, with those of an advisor that it consulted and of a compaction that it caused. */
export function tokensOf(usage: Fields): Tokens {
  const separate = list(usage.iterations)
    .map(fields)
    .filter(({ type }) => SEPARATE_STEPS.test(text(type)));
  return sumTokens([usage, ...separate].map(readCounts)) ?? readCounts(usage);
}

function readCounts(usage: Fields): Tokens {
  return tokensFrom(
    usage.input_tokens,
    usage.cache_read_input_tokens,
    usage.cache_creation_input_tokens,
    usage.output_tokens,
  );
}

/** Anthropic's input count leaves the cache out. */
function tokensFrom(...counts: [fresh: unknown, read: unknown, written: unknown, output: unknown]): Tokens {
  const [fresh = 0, cached = 0, cacheWrite = 0, output = 0] = counts.map((value) => count(value) ?? 0);
  return { input: fresh + cached + cacheWrite, cached, cacheWrite, output };
}
