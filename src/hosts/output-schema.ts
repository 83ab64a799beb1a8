// Decides whether a host's structured output can take an answer's JSON Schema.
import { type Fields, fields, isFields, list, text } from "../util/json.ts";

/** Linux refuses a single argument of more than 128 KiB. */
const LONGEST_ARGUMENT = 100_000;

export const BASIC_KEYWORDS = new Set([
  ...["type", "title", "description", "enum", "const", "anyOf"],
  ...["properties", "required", "additionalProperties", "items", "minItems", "maxItems"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
]);
const MAX_DEPTH = 5;

export function fitsAnArgument(schema: Fields): boolean {
  return Buffer.byteLength(JSON.stringify(schema)) <= LONGEST_ARGUMENT;
}

/**
 * Whether a provider's strict mode surely accepts the schema: every object in it requires all its properties and allows
 * no others. In doubt it says no, since a refused schema fails every run, and a schema in the prompt always works.
 */
export function isStrictSchema(schema: Fields): boolean {
  return schema.type === "object" && !("anyOf" in schema) && isStrictPart(schema, 0);
}

function isStrictPart(part: unknown, depth: number): boolean {
  if (!isFields(part) || depth > MAX_DEPTH || !Object.keys(part).every((key) => BASIC_KEYWORDS.has(key))) return false;
  const areStrict = (parts: readonly unknown[]): boolean => parts.every((one) => isStrictPart(one, depth + 1));
  if ("anyOf" in part) return !("type" in part) && areStrict(list(part.anyOf));
  const types = [part.type].flat().map(text);
  if (types.includes("") || (types.includes("array") && !areStrict([part.items]))) return false;
  if (!types.includes("object")) return true;
  const properties = fields(part.properties);
  const [names, required] = [Object.keys(properties), list(part.required)];
  const isClosed = part.additionalProperties === false && names.length > 0 && names.length === required.length;
  return isClosed && names.every((name) => required.includes(name)) && areStrict(Object.values(properties));
}
