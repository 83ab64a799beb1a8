import { type Fields, fields, isFields, list, text } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import type { LaunchPlugin, Route } from "./host.ts";

/** The name by which hosts that read Claude Code's plugins know a skill. */
export function qualified({ name, plugin }: { name: string; plugin?: string }): string {
  return plugin ? `${plugin}:${name}` : name;
}

/** The commands that install the plugins which come from marketplaces. `verb` is the host's word for it. */
export function fromMarketplaces(plugins: readonly LaunchPlugin[], verb: string): string[][] {
  const folders = distinct(plugins.map(({ marketplace }) => marketplace?.folder));
  return [
    ...folders.map((folder) => ["plugin", "marketplace", "add", folder]),
    ...plugins.flatMap(({ name, marketplace }) =>
      marketplace ? [["plugin", verb, `${name}@${marketplace.name}`]] : [],
    ),
  ];
}

/** Linux takes no single argument of more than 128 KiB. */
const LONGEST_ARGUMENT = 100_000;

export function fitsAnArgument(schema: Fields): boolean {
  return Buffer.byteLength(JSON.stringify(schema)) <= LONGEST_ARGUMENT;
}

const KEYWORDS = new Set([
  ...["type", "title", "description", "enum", "const", "anyOf"],
  ...["properties", "required", "additionalProperties", "items", "minItems", "maxItems"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
]);
const DEEPEST = 5;

/**
 * Whether a provider's strict mode surely takes the schema: an object whose properties, at each level, are all required
 * and closed to others. It errs towards no, since a schema that is refused fails every run, and wording always serves.
 */
export function isStrict(schema: Fields): boolean {
  return schema.type === "object" && !("anyOf" in schema) && isStrictPart(schema, 0);
}

function isStrictPart(part: unknown, depth: number): boolean {
  if (!isFields(part) || depth > DEEPEST || !Object.keys(part).every((key) => KEYWORDS.has(key))) return false;
  const areStrict = (parts: readonly unknown[]): boolean => parts.every((one) => isStrictPart(one, depth + 1));
  if ("anyOf" in part) return !("type" in part) && areStrict(list(part.anyOf));
  const types = [part.type].flat().map(text);
  if (types.includes("") || (types.includes("array") && !areStrict([part.items]))) return false;
  if (!types.includes("object")) return true;
  const [names, required] = [Object.keys(fields(part.properties)), list(part.required)];
  const isClosed = part.additionalProperties === false && names.length > 0 && names.length === required.length;
  return (
    isClosed && names.every((name) => required.includes(name)) && areStrict(Object.values(fields(part.properties)))
  );
}

/** The variables of `env` that are set and whose names match. */
export function variablesLike(env: NodeJS.ProcessEnv, names: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])),
  );
}

/** The values of those variables whose names say that they are secret. */
export function secretsIn(env: Readonly<Record<string, string>>): string[] {
  return Object.values(variablesLike(env, /KEY|TOKEN|SECRET|PASSWORD/i));
}

/** The route that these address variables give, of which the first that is set counts. Null if none is set. */
export function routeByVariables(env: NodeJS.ProcessEnv, names: readonly string[]): Route | null {
  const set = variablesLike(env, new RegExp(`^(${names.join("|")})$`));
  const address = names.map((name) => set[name]).find(Boolean);
  return address ? { address, env: set } : null;
}
