// The schema of a host entry, which names a host with its model and provider.
import { z } from "zod";
import { name, repeats, variable, words } from "../../util/schema-values.ts";

const rate = z.number().min(0);
const price = z
  .strictObject({
    input: rate.describe("The price of input tokens."),
    cached: rate.optional().describe("The price of input tokens that are read from the cache. Default: `input`."),
    cache_write: rate.optional().describe("The price of tokens that are written to the cache. Default: `input`."),
    cache_write_1h: rate
      .optional()
      .describe(
        "The price of writing to the one-hour cache, which Claude Code uses on a subscription. Default: `cache_write`.",
      ),
    output: rate.describe("The price of output tokens."),
  })
  .describe("The model's prices, in US dollars for a million tokens.");

export const host = z.union([
  name,
  z.strictObject({
    host: name.describe("Which host to run, such as claude or codex."),
    name: name
      .optional()
      .describe("What reports call this entry. Two entries for one host need it. Default: the host's name."),
    model: words.optional().describe("The model, by the name that the host uses."),
    effort: words.optional().describe("The reasoning effort, by the name that the host uses."),
    base_url: z
      .string()
      .regex(/^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/, {
        error: "must be an http(s) address with no login or query in it",
        abort: true,
      })
      .refine((address) => URL.canParse(address), "has a host or a port that is not valid")
      .optional()
      .describe("The address of another provider or a local server, in the form that the host's own setting takes."),
    api_key_env: variable
      .optional()
      .describe(
        "The variable that holds the API key. Without it, a `base_url` gets a dummy key, and the host's own provider gets your usual login.",
      ),
    price: price.optional(),
    repeats: repeats
      .optional()
      .describe("How many runs each case and arm gets on this host. It overrides the trial's number."),
  }),
]);
