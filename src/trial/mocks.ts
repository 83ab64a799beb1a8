// Resolves `mocks` at one place in a trial file: reports each mistake, and snapshots the files that hold answers.

import { basename } from "node:path";
import { reportBadPatterns } from "../checks/text/rules.ts";
import { findCommandFault, splitCommand } from "../mocks/commands.ts";
import { isTextName } from "../mocks/files.ts";
import { findRouteFault } from "../mocks/routes.ts";
import { listPatterns } from "../mocks/values.ts";
import { type MockResponse, type Mocks, type MockTool, splitToolKey } from "../model/mocks.ts";
import { buildTree, makeFileEntry } from "../snapshot/tree.ts";
import { decodeText, findEncodingFault } from "../util/encoding.ts";
import { type Fields, fields, isFields, mapValues } from "../util/json.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { cached, cachedFor } from "../util/lists.ts";
import { toItemsWithPaths } from "../util/schema-values.ts";
import { clip } from "../util/text.ts";
import type { Mistakes } from "./mistakes.ts";
import type { MocksInput, ResponseInput, ToolInput } from "./schema/mocks.ts";
import type { Sources } from "./sources.ts";
import { resolveToolList } from "./tool-lists.ts";
import { resolveJsonSchema } from "./user-schema.ts";
import type { Path } from "./yaml.ts";

type Kind = keyof MocksInput;
type Responses = (string | ResponseInput)[];
type EntryInput = string | Responses | (ResponseInput & { responses?: Responses });

const SERVER_NAME = /^[A-Za-z0-9][\w-]*$/;
const TOOL_NAME = /^[\w.-]{1,128}$/;
const BODY_KEYS = ["text", "stdout", "json", "file", "error"] as const;

/** `defaults` is resolved for every case, and its files need be read only once. */
const resolved = new WeakMap<Sources, Map<string, Mocks | undefined>>();

/** Returns undefined if there are none. */
export function resolveMocks(
  given: MocksInput | undefined,
  at: Path,
  sources: Sources,
  mistakes: Mistakes,
): Mocks | undefined {
  if (!given) return undefined;
  const known = cachedFor(resolved, sources, () => new Map());
  return cached(known, JSON.stringify([at, given]), () => readMocks(given, at, sources, mistakes));
}

function readMocks(given: MocksInput, at: Path, sources: Sources, mistakes: Mistakes): Mocks | undefined {
  const mocks: Mocks = { servers: {}, tools: {}, commands: {}, http: {} };
  for (const [key, entry] of Object.entries(given.tools ?? {})) {
    const place = [...at, "tools", key];
    const { from, ...rest }: ToolInput = typeof entry === "object" && !Array.isArray(entry) ? entry : {};
    const fault = findToolKeyFault(key, typeof entry === "object" && "from" in entry, Object.keys(rest));
    if (!sources.mockPlaces.has(key)) sources.mockPlaces.set(key, mistakes.findPlace(place));
    if (fault) sources.report(place, fault);
    else if (key.includes(".")) mocks.tools[key] = resolveTool(entry, rest, place, sources);
    else if (from) {
      const list = resolveToolList(from, [...place, "from"], sources, mistakes);
      if (list) mocks.servers[key] = list;
    }
  }
  for (const [kind, findFault] of [
    ["commands", findCommandFault],
    ["http", findRouteFault],
  ] as const) {
    for (const [key, entry] of Object.entries<EntryInput>(given[kind] ?? {})) {
      const fault = findFault(key);
      if (fault) sources.report([...at, kind, key], fault);
      else mocks[kind][key] = resolveResponses(kind, entry, [...at, kind, key], sources);
    }
  }
  return Object.values(mocks).some((part) => Object.keys(part).length > 0) ? mocks : undefined;
}

function findToolKeyFault(key: string, hasFrom: boolean, others: readonly string[]): string | null {
  const { server, tool } = splitToolKey(key);
  if (key === "from") return '"from" needs the name of its server, as in "tracker: { from: tools.json }".';
  if (hasFrom && tool) return `"from" lists all of a server's tools. Put it under the key "${server}".`;
  if (hasFrom && others.length > 0) return `"${others[0]}" is for one tool. Put it under the key "${key}.TOOL".`;
  if (SERVER_NAME.test(server) && (hasFrom ? server === key : TOOL_NAME.test(tool))) return null;
  const example = /^mcp__([\w-]+?)__([\w-]+)$/.exec(key)?.slice(1).join(".") ?? "tracker.get_issue";
  return `"${clip(key, 60)}" must be a server and its tool, such as ${example}, in letters, digits, - and _.`;
}

function resolveTool(entry: EntryInput, own: ToolInput, at: Path, sources: Sources): MockTool {
  const { description, input: written, ...answer } = own;
  const input = resolveToolInput(written, [...at, "input"], sources);
  const isDeclared = Object.keys(own).length > 0;
  const hasNoAnswer = isDeclared && Object.keys(answer).length === 0;
  return {
    ...(description !== undefined && { description }),
    ...(input && { input: { ...input, type: "object" } }),
    responses: hasNoAnswer ? [] : resolveResponses("tools", isDeclared ? answer : entry, at, sources),
  };
}

function resolveToolInput(given: ToolInput["input"], at: Path, sources: Sources): Fields | null {
  const keys = Object.keys(fields(given));
  if (keys.length > 0 && !keys.some((key) => /^(type|properties|file|\$ref|(any|one|all)Of)$/.test(key))) {
    const example = `{ type: object, properties: { ${keys[0]}: { type: string } } }`;
    return sources.fail(at, `"input" is a JSON Schema, such as ${example}. To match a call, use "when".`);
  }
  const schema = resolveJsonSchema(given, at, sources);
  if (!schema || (schema.type ?? "object") === "object") return schema;
  return sources.fail(at, 'a tool\'s "input" must be of type object, with its arguments as "properties".');
}

function resolveResponses(kind: Kind, entry: EntryInput, at: Path, sources: Sources): MockResponse[] {
  let items = toItemsWithPaths<string | ResponseInput>(entry, at);
  if (typeof entry === "object" && "responses" in entry) {
    const other = Object.keys(entry).find((key) => key !== "responses");
    if (other) sources.report([...at, other], `"${other}" cannot stand beside "responses". Move it into that list.`);
    items = toItemsWithPaths(entry.responses, [...at, "responses"]);
  }
  const last = items.findIndex(([one]) => typeof one === "string" || (one && !("when" in one)));
  const [, unused] = (last >= 0 && items[last + 1]) || [];
  if (unused)
    sources.report(unused, 'this response is never used, since the one before it has no "when". Put that one last.');
  return items.flatMap(([one, place]) =>
    one === undefined ? [] : resolveResponse(kind, typeof one === "string" ? { text: one } : one, place, sources),
  );
}

function resolveResponse(kind: Kind, given: ResponseInput, at: Path, sources: Sources): MockResponse {
  const { when, stdout, text = stdout, json, error, stderr, exit, real, status, headers } = given;
  const [body, other] = BODY_KEYS.filter((key) => key in given);
  if (other)
    sources.report([...at, other], `a response has one answer, and this has "${body}" and "${other}". Remove one.`);
  const canned = real && [body, "stderr", "exit"].find((key) => key && key in given);
  if (canned) sources.report([...at, "real"], `with "real" the installed program answers. Remove "${canned}".`);
  reportBadPatterns(listPatterns(when, [...at, "when"]), "write the plain value", sources);
  if (typeof when === "string" && !splitCommand(when))
    sources.report([...at, "when"], `"when" must be more words of the command, such as "482 --json state".`);
  const file = given.file ? snapshotAnswer(given.file, [...at, "file"], sources) : undefined;
  const failure = {
    tools: { text: error, is_error: true as const },
    commands: { stderr: stderr ?? error, exit: exit ?? 1 },
    http: { text: error, status: status ?? 500 },
  }[kind];
  const response = { when, text, json, file, stderr, exit, real: real || undefined, status, headers };
  const all = Object.entries({ ...response, ...(error !== undefined && failure) });
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

/** The file is withheld, so that no workspace or skill holds a copy of it. */
function snapshotAnswer(given: string, at: Path, sources: Sources): MockResponse["file"] {
  const stats = sources.find(given, at);
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > LIMITS.bodyBytes) {
    sources.report(at, `${given} must be a file of up to ${formatMegabytes(LIMITS.bodyBytes)}.`);
    return undefined;
  }
  const [entry] = sources.runWithheld(() => sources.scanEntries(given, null, at));
  if (entry?.kind !== "file") return undefined;
  const [name, bytes] = [basename(given), entry.read()];
  const fault = isTextName(name) && findEncodingFault(bytes);
  if (fault) sources.report(at, `${given}:${fault.line} ${fault.message}`);
  const content = isTextName(name) ? Buffer.from(decodeText(bytes)) : bytes;
  return { input: sources.keep(buildTree([makeFileEntry(name, content)])), name };
}

/** Rewrites the paths in `mocks` as they are written. A key named `file` inside an answer or a `when` is data. */
export function mapMockPaths(mocks: unknown, change: (path: string) => string): unknown {
  const walk = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(walk);
    if (!isFields(value)) return value;
    return mapValues(value, (item, key) => {
      if (key === "responses") return walk(item);
      return typeof item === "string" && ["file", "from", "input"].includes(key) ? change(item) : item;
    });
  };
  return isFields(mocks) ? mapValues(mocks, (entries) => mapValues(fields(entries), walk)) : mocks;
}
