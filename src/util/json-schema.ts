// Validates values against the JSON Schemas that users write.
import type { Ajv, ValidateFunction } from "ajv";
import { errorMessage } from "./errors.ts";
import { type Fields, hashJson, text } from "./json.ts";
import { loadOnDemand } from "./on-demand.ts";

const loadOldDrafts = loadOnDemand<typeof Ajv>("ajv/dist/2019");
const loadDraft2020 = loadOnDemand<typeof Ajv>("ajv/dist/2020");

const compiled = new Map<string, ValidateFunction>();

function compileSchema(schema: Fields): ValidateFunction {
  const key = hashJson([JSON.stringify(schema)]);
  const { $schema, ...rest } = schema;
  const isOld = $schema === undefined ? /"items":\[/.test(JSON.stringify(rest)) : !text($schema).includes("2020-12");
  const Validator = isOld ? loadOldDrafts() : loadDraft2020();
  // Users' schemas carry keywords and formats of their own.
  const options = { strict: false, validateFormats: false, allErrors: true, logger: false } as const;
  const validator = compiled.get(key) ?? new Validator(options).compile(rest);
  compiled.set(key, validator);
  return validator;
}

/** Says why this is not a valid JSON Schema, or returns null. */
export function findSchemaFault(schema: Fields): string | null {
  try {
    compileSchema(schema);
    return null;
  } catch (error) {
    const message = errorMessage(error).replace(/^schema is invalid: /, "");
    return message.replaceAll("data/", "").split(", ")[0] ?? "";
  }
}

export function listSchemaErrors(value: unknown, schema: Fields): string[] {
  const validator = compileSchema(schema);
  if (validator(value)) return [];
  return (validator.errors ?? []).map(({ instancePath, message, params }) => {
    const which = params.additionalProperty ?? params.allowedValues?.join(", ") ?? params.allowedValue;
    return `${instancePath || "it"} ${message}${which === undefined ? "" : ` (${which})`}`;
  });
}
