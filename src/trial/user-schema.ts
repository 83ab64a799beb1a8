// Reads a JSON Schema that a trial file holds or names, and builds a value of its shape for rehearsals.
import { InputError } from "../util/errors.ts";
import { type Fields, fields, isFields, list, mapValues } from "../util/json.ts";
import { findSchemaFault } from "../util/json-schema.ts";
import { shortPath } from "../util/paths.ts";
import { readDataFile } from "./data-file.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** Returns null if none is given, or if a mistake was reported. */
export function resolveJsonSchema(given: string | Fields | undefined, at: Path, sources: Sources): Fields | null {
  const path = typeof given === "string" ? given : Object.keys(given ?? {}).join() === "file" && String(given?.file);
  const schema = path ? readSchemaFile(path, at, sources) : given;
  if (schema === undefined) return null;
  const fault = isFields(schema) ? findSchemaFault(schema) : "it must be a map, such as { type: object }";
  if (fault) sources.report(at, `${path || "this"} is not a JSON Schema: ${fault}. Mend it.`);
  return fault ? null : fields(schema);
}

function readSchemaFile(given: string, at: Path, sources: Sources): unknown {
  if (!sources.stat(given, at)) return undefined;
  try {
    const { value, problems } = readDataFile(sources.resolve(given), shortPath(sources.resolve(given)));
    if (problems.length > 0) throw new InputError(...problems);
    return JSON.parse(JSON.stringify(value ?? null));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    sources.report(at, error.message);
    return undefined;
  }
}

/** The value does not try to meet the schema's patterns or formats. */
export function buildExampleValue(schema: Fields, root = schema, depth = 8): unknown {
  const sample = (part: unknown): unknown => (depth > 0 ? buildExampleValue(fields(part), root, depth - 1) : null);
  const descend = (part: unknown, key: string): unknown => fields(part)[key];
  if (typeof schema.$ref === "string") return sample(schema.$ref.split("/").slice(1).reduce<unknown>(descend, root));
  const given = ["const" in schema ? [schema.const] : [], list(schema.enum), list(schema.examples)].flat(1);
  if (given.length > 0) return given[0];
  const [option] = list(schema.anyOf ?? schema.oneOf);
  if (option && !schema.properties) return sample(option);
  const [type = schema.properties ? "object" : "string"] = [schema.type].flat();
  if (type === "object") return mapValues(fields(schema.properties), sample);
  if (type === "array")
    return Array.from({ length: Math.min(100, Number(schema.minItems ?? 0)) }, () => sample(schema.items));
  if (type === "number" || type === "integer") return schema.minimum ?? 1;
  return type === "string" ? "This is a rehearsal." : type === "boolean" ? true : null;
}
