// Parses a YAML file within the stated limits, and remembers the line of every key and item for error messages.

import type { CST, Document, LineCounter, Node, Pair, YAMLMap } from "yaml";
import { InputError, type Problem } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { cachedFor } from "../util/lists.ts";
import { explainErrors, loadYaml } from "../util/yaml.ts";
import { type Conversion, convertNode, MOST_PROBLEMS } from "./yaml-values.ts";

const { isMap, isNode, isScalar, isSeq } = loadYaml();

export type Path = readonly PropertyKey[];
/** Records a mistake at a path in the file. */
export type Report = (path: Path, message: string) => void;

/** A value, and a way back from any part of it to where the user wrote it. */
export interface Located {
  value: unknown;
  /** `trial.yaml:12`, for the key or item at `path`, or the nearest one above it that exists. */
  place(path: Path): string;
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

  const conversion: Conversion = { at, anchors: new Map(), problems: [] };
  const { value } = convertNode(document.contents, conversion);
  return { value, problems: conversion.problems, place: (path) => at(findOffset(document, path)) };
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

/** Each map's pairs by key. A map may have as many mistakes as keys, so a search for each would take quadratic time. */
const indexes = new WeakMap<YAMLMap, Map<unknown, Pair>>();

function findPair(map: YAMLMap, name: string): Pair | undefined {
  const index = cachedFor(
    indexes,
    map,
    () => new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.source, pair])),
  );
  return index.get(name);
}

function findOffset(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = (node as Node | null)?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? findPair(node, String(step)) : null;
    const next = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
    const marker = pair ? pair.key : next;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = next;
  }
  return offset;
}
