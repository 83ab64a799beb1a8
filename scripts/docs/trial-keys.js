// Renders every key of a trial file from its JSON Schema, as blocks of Markdown.
import { COMBINATORS, OPTIONS } from "../../src/checks/schema.ts";
import { KINDS } from "../../src/checks/table.ts";
import { trialJsonSchema } from "../../src/trial/schema/trial.ts";
import { code, escapeText, formatTable, linkToHeading } from "./markdown.js";

const SCHEMA = trialJsonSchema();

/**
 * The maps that get a table of their own, each found by the path to one of its keys, with the page that explains it.
 * The keys of any other map follow the key that holds it, as `price.input` does.
 */
const SECTIONS = [
  ["Top level", "cases", "trial-file.md"],
  ["Case", "cases.prompt", "trial-file.md#cases"],
  ["Arm", "arms.skills", "trial-file.md#arms"],
  ["Skill entry", "arms.skills.path", "trial-file.md#arms"],
  ["Hook group", "arms.hooks.Stop.matcher", "trial-file.md#hooks-and-mcp-servers"],
  ["Local MCP server", "arms.mcp.command", "trial-file.md#hooks-and-mcp-servers"],
  ["Remote MCP server", "arms.mcp.url", "trial-file.md#hooks-and-mcp-servers"],
  ["Host entry", "hosts.host", "hosts.md"],
  ["Workspace", "workspace.git", "workspaces.md"],
  ["Sandbox", "sandbox.read", "safety.md"],
  ["Check", "cases.checks.name", "case-checks.md"],
  ["Text rules", "cases.checks.answer.contains", "case-checks.md#text"],
  ["Call pattern", "cases.checks.order.tool", "case-checks.md#calls-by-count-and-order"],
  ["Comparison", "compare.arm", "statistics.md"],
  ["Gate", "gates.arm", "statistics.md"],
  ["Pairwise question", "pairwise.question", "judge.md"],
  ["Mocks", "mocks.tools", "mocks.md"],
  ["Tool response", "mocks.tools.responses.when", "mocks.md"],
  ["Command response", "mocks.commands.responses.when", "mocks.md"],
  ["HTTP response", "mocks.http.responses.when", "mocks.md"],
  ["Script step", "cases.script.load", "trial-file.md#rehearsals"],
].map(([title, path, page]) => ({ title, page, map: findMap(path) }));

/** Follows a reference, and keeps a description that stands beside it. */
function resolve({ $ref, allOf, ...own }) {
  if (allOf) return { ...resolve(allOf[0]), ...own };
  return $ref ? { ...resolve(SCHEMA.$defs[$ref.split("/").at(-1)]), ...own } : own;
}

/** Lists the forms that a value may take. */
function listForms(schema) {
  const resolved = resolve(schema);
  return resolved.anyOf?.flatMap(listForms) ?? [resolved];
}

/** Lists the maps with fixed keys that a value may be, or may hold in a list or under names of the user's choice. */
function listMaps(schema) {
  return listForms(schema).flatMap((form) => {
    const inner = form.items ?? form.additionalProperties;
    return form.properties ? form : inner ? listMaps(inner) : [];
  });
}

function findMap(path) {
  const findHolder = (schema, key) => listMaps(schema).find(({ properties }) => key in properties);
  const keys = path.split(".");
  const holder = keys.slice(0, -1).reduce((schema, key) => findHolder(schema, key).properties[key], SCHEMA);
  return findHolder(holder, keys.at(-1));
}

const getKeys = (map) => Object.keys(map.properties);
const getDescription = (map, key) => map.properties[key] && resolve(map.properties[key]).description;
const hasSameKey = (a, b, key) => key in b.properties && getDescription(a, key) === getDescription(b, key);

/** Finds the section that has this map's keys. The map may add keys to it, or lack one, as `defaults` lacks `id`. */
function matchSection(map) {
  const matches = SECTIONS.map((section) => ({
    section,
    added: getKeys(map).filter((key) => !hasSameKey(map, section.map, key)),
    lacking: getKeys(section.map).filter((key) => !hasSameKey(section.map, map, key)),
  }));
  return matches.find(({ section, lacking }) => lacking.length <= (getKeys(section.map).length > 10 ? 1 : 0));
}

function formatMap(map) {
  const match = matchSection(map);
  if (!match) return code(`{ ${getKeys(map).join(", ")} }`);
  const { section, added, lacking } = match;
  const label = section.title.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
  const more = added.length > 0 ? ` with ${added.map(code).join(", ")}` : "";
  return `${linkToHeading(label, section.title)}${more}${lacking.map((key) => ` without ${code(key)}`)}`;
}

const SCALARS = { string: "text", integer: "whole number", number: "number", boolean: "boolean" };

/** Lists the types that a value may have. A list of the types before it is shortened to "a list of these". */
function listTypes(schema) {
  const types = [];
  const nest = (inner) => (inner.length > 1 ? `(${inner.join(" or ")})` : inner[0]);
  for (const form of listForms(schema)) {
    const values = form.enum ?? ("const" in form && [form.const]);
    if (values) types.push(...values.map(code));
    else if (form.properties) types.push(formatMap(form));
    else if (form.items) {
      const items = listTypes(form.items);
      types.push(items.every((item) => types.includes(item)) ? "a list of these" : `list of ${nest(items)}`);
    } else if (form.type === "object") types.push(`map of ${nest(listTypes(form.additionalProperties))}`);
    else types.push(SCALARS[form.type] ?? "anything");
  }
  return [...new Set(types)];
}

/** Returns the row of a key, and those of the described keys inside it that no section has. */
function listRows(map, key, section, prefix = "") {
  const schema = map.properties[key];
  const description = getDescription(map, key);
  if (!description)
    throw new Error(`"${prefix}${key}" in "${section.title}" has no description. Add .describe() to it.`);
  const [meaning, usual = ""] = description.split(/ Default: (.*)\.$/).map(escapeText);
  const row = [
    code(prefix + key),
    listTypes(schema).join(" or "),
    map.required?.includes(key) ? "required" : usual,
    meaning,
  ];
  const inner = listMaps(schema).flatMap((child) =>
    (matchSection(child)?.added ?? getKeys(child))
      // An option of a check may also stand inside its kind's key, and is listed once.
      .filter((name) => getDescription(child, name) && !hasSameKey(child, section.map, name))
      .flatMap((name) => listRows(child, name, section, `${prefix}${key}.`)),
  );
  return [row, ...inner.filter(([name], index) => inner.findIndex(([other]) => other === name) === index)];
}

function renderKeys(section, keys) {
  const rows = keys.flatMap((key) => listRows(section.map, key, section));
  return formatTable(["Key", "Type", "Default", "Meaning"], rows);
}

/** A check's keys are of three sorts, which get a table each. */
function renderCheck(section) {
  const kinds = [...Object.keys(KINDS), ...COMBINATORS];
  const options = Object.keys(OPTIONS).flatMap((key) => {
    const takers = Object.keys(KINDS).filter((kind) => KINDS[kind].options?.[key] && !kind.startsWith("never_"));
    return listRows(section.map, key, section).map((row) => [...row, takers.map(code).join(", ")]);
  });
  const common = getKeys(section.map).filter((key) => !kinds.includes(key) && !(key in OPTIONS));
  return [
    renderKeys(section, common),
    "### Kinds of check",
    "A check has exactly one of these keys. Its meaning says when the check passes.",
    renderKeys(section, kinds),
    "### Options of a check",
    "An option stands beside the key of its kind, or inside it. A `never_` kind takes the same options as its opposite.",
    formatTable(["Key", "Type", "Default", "Meaning", "Kinds"], options),
  ];
}

export function renderTrialKeys() {
  return SECTIONS.flatMap((section) => [
    `## ${section.title}`,
    `These keys are explained in [${section.page.split("#")[0]}](${section.page}).`,
    ...(section.title === "Check" ? renderCheck(section) : [renderKeys(section, getKeys(section.map))]),
  ]);
}
