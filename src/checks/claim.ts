// The agent's claim that it succeeded or failed, which a case can ask for as a field of a JSON answer.

import type { RunRecord } from "../model/record.ts";
import { extractJson, type Fields, fields, hashJson, list } from "../util/json.ts";

const CLAIM = {
  type: "string",
  enum: ["success", "failure"],
  description: "success if you completed the task, and failure if you did not.",
};

/** The answer's schema for a case that asks for a claim and has no schema of its own. */
const SUMMARY = {
  type: "object",
  properties: { summary: { type: "string", description: "Your answer, or what you did." } },
  required: ["summary"],
  additionalProperties: false,
};

/** Adds the `claim` field to the schema of an answer. */
export function withClaim(given: Fields | null): Fields {
  const schema: Fields = given ?? SUMMARY;
  return {
    ...schema,
    properties: { ...fields(schema.properties), claim: CLAIM },
    required: [...new Set([...list(schema.required), "claim"])],
  };
}

/** Returns the agent's own words. An answer that is JSON only because a claim was asked for is unwrapped. */
export function unwrapAnswer(answer: string, schema: Fields | null): string {
  if (hashJson([schema]) !== hashJson([withClaim(null)])) return answer;
  const { summary } = fields(extractJson(answer));
  return typeof summary === "string" ? summary : answer;
}

/** Returns null unless the answer's JSON holds a claim. Nothing is inferred from its prose. */
export function readClaim(answer: string | null): RunRecord["claim"] {
  const { claim, success, status } = fields(extractJson(answer ?? ""));
  const said = String(claim ?? success ?? status).trim();
  return /^(success|true)$/i.test(said) ? "success" : /^(failure|false)$/i.test(said) ? "failure" : null;
}
