// Recognises the providers' APIs through which a key could spend or store outside what a run's record counts.
import { decodePercents } from "./entries.ts";

/** Each pattern matches a whole segment of a path, in lower case, with `-` written as `_`. */
const ACCOUNT_APIS: readonly (readonly [name: string, segment: RegExp])[] = [
  ["batches", /^(batch(es)?|batchgeneratecontent|asyncbatchembedcontent|batchpredictionjobs|model_invocation_jobs?)$/],
  ["stored files", /^(files|uploads?|vector_stores|filesearchstores|cachedcontents|containers)$/],
  ["fine-tuning", /^(fine_?tun(e|es|ing)|tunedmodels|tuningjobs|model_customization_jobs)$/],
  ["administration", /^(organi[sz]ations?|admin)$/],
  ["key management", /^((admin_)?api_?keys|keys|create_api_key|client_secrets|auth_tokens)$/],
];

/** LiteLLM manages keys under `/key/`. `/key` and `/key/info` only describe the key in use, and hosts ask for them. */
const KEY_ACTION = /\/key\/(?!info$)./;

/** A deployment, a model or a company's base path may have any name, so a plain path to a model is always let through. */
const MODEL_CALL =
  /^(\/\w[\w.:@-]*)*(\/(completions|messages|count_tokens|responses|embeddings)|:(streamG|g)enerateContent|:countTokens)$/;

/** Names the account-level API that `path` belongs to, or returns null. */
export function findAccountApi(path: string): string | null {
  const [pathname = ""] = path.split("?");
  if (MODEL_CALL.test(pathname)) return null;
  // Servers differ in how often they decode a path, and in what they take to end a segment.
  const segments = decodePercents(decodePercents(pathname))
    .toLowerCase()
    .replaceAll("-", "_")
    .split(/\W+/)
    .filter((segment) => segment !== "");
  if (KEY_ACTION.test(`/${segments.join("/")}`)) return "key management";
  return ACCOUNT_APIS.find(([, pattern]) => segments.some((segment) => pattern.test(segment)))?.[0] ?? null;
}
