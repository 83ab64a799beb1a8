// Parses a YAML file within the stated limits, and remembers the line of every key and item for error messages.

import type { Alias, CST, Document, LineCounter, Node, YAMLMap } from "yaml";
import { InputError, type Problem } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { cachedFor } from "../util/lists.ts";
import { explainErrors, loadYaml } from "../util/yaml.ts";
import { type Conversion, convertNode, MOST_PROBLEMS } from "./yaml-values.ts";

const { isAlias, isMap, isNode, isScalar, isSeq } = loadYaml();

export type Path = readonly PropertyKey[];
/** Records a mistake at a path in the file. */
export type Report = (path: Path, message: string) => void;

/** A value, and a way back from any part of it to where the user wrote it. */
export interface Located {
  value: unknown;
  /** `trial.yaml:12`, for the key or item at `path`, or the nearest one above it that exists. */
  place(path: Path): string;
  /** The place of the alias that copies the key or item at `path`. Null if it is not a copy. */
  findAlias?(path: Path): string | null;
  /** Mistakes that did not keep the rest from being read. */
  problems: Problem[];
}

export function parseYaml(source: string, name: string): Located {
  const lines = new (loadYaml().LineCounter)();
  const at = (offset: number): string => `${name}:${lines.linePos(offset).line || 1}`;
  const document = parseOneDocument(source, lines, at);
  const syntax = new Map<string, string>();
  for (const { offset, message } of explainErrors(document, source, MOST_PROBLEMS)) {
    if (!syntax.has(at(offset))) syntax.set(at(offset), message);
  }
  if (syntax.size > 0) throw new InputError(...[...syntax].map(([place, message]) => ({ place, message })));

  const conversion: Conversion = { at, anchors: new Map(), targets: new Map(), problems: [] };
  const { value } = convertNode(document.contents, conversion);
  return {
    value,
    problems: conversion.problems,
    place: (path) => at(findOffsets(document, conversion.targets, path).written),
    findAlias(path) {
      const { alias } = findOffsets(document, conversion.targets, path);
      return alias === undefined ? null : at(alias);
    },
  };
}

function parseOneDocument(source: string, lines: LineCounter, at: (offset: number) => string): Document.Parsed {
  // With only the core schema, a value is never a date, a set or bytes.
  const options = { schema: "core", resolveKnownTags: false, merge: true, uniqueKeys: false } as const;
  const composer = new (loadYaml().Composer)({ ...options, logLevel: "silent" });
  // The library makes an Error for each mistake. With stack traces, a file full of mistakes would fill the memory.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    let first: Document.Parsed | undefined;
    for (const document of composer.compose(parseWithinLimits(source, lines, at), true, source.length)) {
      first ??= document;
      if (document === first || (isScalar(document.contents) && document.contents.value === null)) continue;
      const message = "a second YAML document begins here. Remove the `---`.";
      throw new InputError({ place: at(document.range[0]), message });
    }
    if (!first) throw new InputError({ place: at(0), message: "could not be read as YAML." });
    return first;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/**
 * The library's `parseDocument` has no limits: on a few hundred kilobytes of brackets or dashes it stalls, or overflows
 * the stack. So its parser gets one token at a time, and is stopped at the limit.
 */
function* parseWithinLimits(source: string, lines: LineCounter, at: (offset: number) => string): Generator<CST.Token> {
  const parser = new (loadYaml().Parser)(lines.addNewLine);
  lines.addNewLine(0);
  let lexemes = 0;
  for (const lexeme of new (loadYaml().Lexer)().lex(source)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > LIMITS.yamlDepth) {
      throw new InputError({
        place: at(parser.offset),
        message: `is nested more than ${LIMITS.yamlDepth} deep, which is the limit.`,
      });
    }
    if (++lexemes > LIMITS.yamlTokens) {
      const message = `the file has more than ${LIMITS.yamlTokens} YAML tokens, which is the limit. Split the trial.`;
      throw new InputError({ place: at(parser.offset), message });
    }
  }
  yield* parser.end();
}

type Targets = Conversion["targets"];

/** A key or an item, its value, and the alias through which its map took it from another, if it did. */
interface Entry {
  marker: unknown;
  value: unknown;
  alias?: Alias | undefined;
}

/** Each map's entries by key. A map may have as many mistakes as keys, so a search for each would take quadratic time. */
const indexes = new WeakMap<YAMLMap, Map<unknown, Entry>>();

/** Includes the keys that `<<` brings. As in the map's value, its own keys come first, and then the earliest source. */
function indexEntries(map: YAMLMap, targets: Targets): Map<unknown, Entry> {
  const resolve = (node: unknown): unknown => (isAlias(node) ? targets.get(node) : node);
  return cachedFor(indexes, map, () => {
    const own = map.items.map(({ key, value }) => [isScalar(key) && key.source, { marker: key, value }] as const);
    const index = new Map<unknown, Entry>(own);
    for (const [, { value }] of own.filter(([name]) => name === "<<")) {
      const merged = resolve(value);
      for (const given of isSeq(merged) ? merged.items : [value]) {
        const [source, alias] = [resolve(given), [value, given].find(isAlias)];
        for (const [name, entry] of isMap(source) ? indexEntries(source, targets) : []) {
          if (!index.has(name)) index.set(name, { ...entry, alias: alias ?? entry.alias });
        }
      }
    }
    return index;
  });
}

/** Finds where the key or item at `path` is written, and the first alias on the way there. */
function findOffsets(document: Document, targets: Targets, path: Path): { written: number; alias: number | undefined } {
  let node: unknown = document.contents;
  let written = (node as Node | null)?.range?.[0] ?? 0;
  let alias: Alias | undefined;
  for (const step of path) {
    const parent = isAlias(node) ? targets.get(node) : node;
    const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
    const entry: Entry | undefined = isMap(parent)
      ? indexEntries(parent, targets).get(String(step))
      : { marker: item, value: item };
    if (!isNode(entry?.marker)) break;
    alias ??= isAlias(node) ? node : entry.alias;
    written = entry.marker.range?.[0] ?? written;
    node = entry.value;
  }
  return { written, alias: alias?.range?.[0] };
}
