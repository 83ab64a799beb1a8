import { type Fields, fields, isFields, list } from "../../model/json.ts";
import { fitsAnArgument } from "../schemas.ts";

/** It reads draft 7 (2.1.358), and will not start if a keyword is unknown to it. */
const KEYWORDS = new Set([
  ...[
    "type",
    "title",
    "description",
    "default",
    "examples",
    "enum",
    "const",
    "$comment",
    "$ref",
    "$defs",
    "definitions",
  ],
  ...["properties", "required", "additionalProperties", "minProperties", "maxProperties"],
  ...["items", "minItems", "maxItems", "uniqueItems", "contains", "anyOf", "oneOf", "allOf", "not"],
  ...["minLength", "maxLength", "pattern", "format"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
]);

/** The schema becomes a tool's input, which the provider holds to a plain object with plain names. */
export function takesSchema(schema: Fields): boolean {
  const isPlain = schema.type === "object" && !["anyOf", "oneOf", "allOf"].some((key) => key in schema);
  const hasPlainNames = Object.keys(fields(schema.properties)).every((name) => /^[\w.-]{1,64}$/.test(name));
  return isPlain && hasPlainNames && isKnown(schema) && fitsAnArgument(schema);
}

function isKnown(part: unknown): boolean {
  if (!isFields(part)) return !Array.isArray(part);
  const inner = [
    ...[part.properties, part.$defs, part.definitions].flatMap((named) => Object.values(fields(named))),
    ...[part.anyOf, part.oneOf, part.allOf].flatMap(list),
    ...[part.additionalProperties, part.items, part.contains, part.not],
  ];
  return Object.keys(part).every((key) => KEYWORDS.has(key)) && inner.every(isKnown);
}
