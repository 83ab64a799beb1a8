import { type Fields, fields, hashOf, jsonIn, list } from "../model/json.ts";
import type { RunRecord } from "../model/record.ts";

const CLAIM = {
  type: "string",
  enum: ["success", "failure"],
  description: "success if you completed the task, and failure if you did not.",
};

const SUMMARY = {
  type: "object",
  properties: { summary: { type: "string", description: "Your answer, or what you did." } },
  required: ["summary"],
  additionalProperties: false,
};

/** The schema of an answer that ends on a claim. */
export function withClaim(given: Fields | null): Fields {
  const schema: Fields = given ?? SUMMARY;
  return {
    ...schema,
    properties: { ...fields(schema.properties), claim: CLAIM },
    required: [...new Set([...list(schema.required), "claim"])],
  };
}

/** What the agent said, out of the wrapping that a claim alone has put around it. */
export function wordsIn(answer: string, schema: Fields | null): string {
  if (hashOf([schema]) !== hashOf([withClaim(null)])) return answer;
  const { summary } = fields(jsonIn(answer));
  return typeof summary === "string" ? summary : answer;
}

/** Null unless the answer holds one. What its prose suggests is no claim. */
export function claimIn(answer: string | null): RunRecord["claim"] {
  const { claim, success, status } = fields(jsonIn(answer ?? ""));
  const said = String(claim ?? success ?? status).trim();
  return /^(success|true)$/i.test(said) ? "success" : /^(failure|false)$/i.test(said) ? "failure" : null;
}
