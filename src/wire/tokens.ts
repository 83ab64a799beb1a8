// Turns each provider's usage into token counts that mean the same for all of them.
import { sumTokens, type Tokens } from "../model/event.ts";
import { count, type Fields, fields, list, text } from "../util/json.ts";

/** Builds token counts. A value that is missing, or is not a count, is taken as zero. */
export function buildTokens(...counts: [input: unknown, cached: unknown, written: unknown, output: unknown]): Tokens {
  const [input = 0, cached = 0, cacheWrite = 0, output = 0] = counts.map((value) => count(value) ?? 0);
  return { input, cached, cacheWrite, output };
}

/** Adds the cached tokens to an input count that leaves them out. */
export function includeCache(tokens: Tokens): Tokens {
  return { ...tokens, input: tokens.input + tokens.cached + tokens.cacheWrite };
}

/** Returns null for counts that are all zero, which is what a server sends that does not count. */
export function keepReported(tokens: Tokens): Tokens | null {
  return tokens.input + tokens.output > 0 ? tokens : null;
}

export function parseAnthropicTokens(usage: Fields): Tokens {
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } = usage;
  const tokens = buildTokens(input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens);
  const cacheWrite1h = Math.min(tokens.cacheWrite, count(fields(usage.cache_creation).ephemeral_1h_input_tokens) ?? 0);
  return includeCache({ ...tokens, ...(cacheWrite1h > 0 && { cacheWrite1h }) });
}

/** The steps of a reply that the API bills, but leaves out of its counts and reports only under `iterations`. */
const SEPARATE_STEPS = /^(advisor_message|compaction)$/;

/** Counts the tokens of one reply, with those of an advisor that it consulted and of a compaction that it caused. */
export function sumAnthropicTokens(usage: Fields): Tokens {
  const separate = list(usage.iterations)
    .map(fields)
    .filter(({ type }) => SEPARATE_STEPS.test(text(type)));
  return sumTokens([usage, ...separate].map(parseAnthropicTokens)) ?? parseAnthropicTokens(usage);
}

/** Reads the usage of Chat Completions and of Responses, with the names that compatible servers give to the cache. */
export function parseOpenaiTokens(usage: Fields): Tokens {
  const details = fields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const tokens = buildTokens(
    usage.prompt_tokens ?? usage.input_tokens,
    details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? usage.cache_read_input_tokens,
    details.cache_write_tokens ?? usage.cache_creation_input_tokens,
    usage.completion_tokens ?? usage.output_tokens,
  );
  const cache = tokens.cached + tokens.cacheWrite;
  const rest = Math.max(0, (count(usage.total_tokens) ?? 0) - tokens.input - tokens.output);
  const reasoning = fields(usage.completion_tokens_details ?? usage.output_tokens_details).reasoning_tokens;
  if (cache > tokens.input || (rest === cache && rest !== reasoning)) return includeCache(tokens);
  // xAI and Google leave reasoning out of the output count, but not out of the total.
  return { ...tokens, output: tokens.output + rest };
}

/** Gemini counts thinking apart from the answer, and the results of its own tools apart from the prompt. */
export function parseGeminiTokens(usage: Fields): Tokens {
  const add = (...values: unknown[]): number => values.reduce<number>((sum, value) => sum + (count(value) ?? 0), 0);
  const input = add(usage.promptTokenCount, usage.toolUsePromptTokenCount);
  const output = add(usage.candidatesTokenCount, usage.thoughtsTokenCount);
  return buildTokens(input, usage.cachedContentTokenCount, 0, output);
}
