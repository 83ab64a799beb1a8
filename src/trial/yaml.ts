import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  type Pair,
  Parser,
  type Scalar,
  type YAMLMap,
} from "yaml";
import { InputError, type Problem } from "../model/errors.ts";
import { isFields } from "../model/json.ts";
import { LIMITS, megabytes } from "../model/limits.ts";
import { clip } from "../model/text.ts";
import { Numeral } from "./numeral.ts";
import { explain } from "./yaml-errors.ts";

/** More mistakes than this are not listed. */
export const MOST_PROBLEMS = 1000;

export type Path = readonly PropertyKey[];

/** A value, and a way back from any part of it to where the user wrote it. */
export interface Located {
  value: unknown;
  /** `trial.yaml:12`, for the key or item at `path`, or the nearest one above it that exists. */
  place(path: Path): string;
  /** Mistakes that did not keep the rest from being read. */
  problems: Problem[];
}

export function parseYaml(source: string, name: string): Located {
  const lines = new LineCounter();
  const at = (offset: number): string => `${name}:${lines.linePos(offset).line || 1}`;
  const document = onlyDocument(source, lines, at);
  const syntax = new Map<string, string>();
  for (const error of document.errors.slice(0, MOST_PROBLEMS)) {
    const { offset, message } = explain(error, source);
    if (!syntax.has(at(offset))) syntax.set(at(offset), message);
  }
  if (syntax.size > 0) throw new InputError(...[...syntax].map(([place, message]) => ({ place, message })));

  const walk: Walk = { at, anchors: new Map(), problems: [] };
  const { value } = convert(document.contents, walk);
  return { value, problems: walk.problems, place: (path) => at(offsetOf(document, path)) };
}

function onlyDocument(source: string, lines: LineCounter, at: (offset: number) => string): Document.Parsed {
  // The core schema and no more, so that a value is never a date, a set or bytes.
  const options = { schema: "core", resolveKnownTags: false, merge: true, uniqueKeys: false } as const;
  const composer = new Composer({ ...options, logLevel: "silent" });
  // The library makes an Error for each mistake. With their stacks, a file of nothing else fills the memory.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    let first: Document.Parsed | undefined;
    for (const document of composer.compose(tokens(source, lines, at), true, source.length)) {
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

/** The parser is fed by hand, so that a file past the limits is refused before it has filled the memory. */
function* tokens(source: string, lines: LineCounter, at: (offset: number) => string): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(source)) {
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

interface Converted {
  value: unknown;
  /** With every alias written out. */
  size: number;
  depth: number;
}

interface Walk {
  at(offset: number): string;
  anchors: Map<string, Converted>;
  problems: Problem[];
}

/** In one pass, where the library's own takes quadratic time over keys and aliases, and counts no bytes. */
function convert(node: unknown, walk: Walk): Converted {
  if (!isNode(node)) return { value: null, size: 1, depth: 0 };
  const place = (of: unknown = node): string => walk.at((isNode(of) ? of : node).range?.[0] ?? 0);
  if (isAlias(node)) {
    const target = walk.anchors.get(node.source);
    if (target) return target;
    throw new InputError({
      place: place(),
      message: `no &${node.source} is set above. If this is text, put it in quotes.`,
    });
  }
  const result: Converted = { value: null, size: 16, depth: 0 };
  const child = (item: unknown): unknown => {
    const { value, size, depth } = convert(item, walk);
    result.size += size;
    result.depth = Math.max(result.depth, depth + 1);
    // Before the value is used: a merge copies it.
    if (result.size <= LIMITS.yamlExpandedBytes && result.depth <= LIMITS.yamlDepth) return value;
    const limits = `${megabytes(LIMITS.yamlExpandedBytes)} or ${LIMITS.yamlDepth} levels`;
    throw new InputError({ place: place(), message: `its aliases expand to more than ${limits}, which is the limit.` });
  };
  const report = (of: unknown, message: string): void => {
    if (walk.problems.length < MOST_PROBLEMS) walk.problems.push({ place: place(of), message });
  };
  // `prompt: !important fix it` would lose its first word without a sound.
  if (node.tag && !node.tag.startsWith("tag:yaml.org,")) {
    report(node, `YAML takes "${clip(node.tag, 40)}" for a tag. If this is text, put it in quotes.`);
  }
  if (isScalar(node)) {
    if (isCutShort(node)) {
      const comment = clip(`#${node.comment}`, 40);
      report(node, `YAML takes "${comment}" for a comment. Put the text in quotes, or a space after the #.`);
    }
    result.value = scalarValue(node);
    result.size += node.source?.length ?? 0;
  } else if (isSeq(node)) result.value = node.items.map(child);
  else if (isMap(node)) result.value = convertMap(node, child, report);
  if (node.anchor) walk.anchors.set(node.anchor, result);
  return result;
}

function scalarValue({ value, source }: Scalar): unknown {
  if (typeof value === "symbol") return "<<";
  const isLossy = typeof value === "number" && source !== undefined && String(value) !== source;
  return isLossy ? new Numeral(source, value) : value;
}

/** `prompt: Fix issue #12 today` would end at "issue". */
function isCutShort({ type, value, comment }: Scalar): boolean {
  return type === "PLAIN" && typeof value === "string" && /^\d/.test(comment ?? "");
}

function convertMap(
  map: YAMLMap,
  child: (item: unknown) => unknown,
  report: (of: unknown, message: string) => void,
): unknown {
  const own = new Map<string, unknown>();
  const merged = new Map<string, unknown>();
  for (const pair of map.items) {
    const [given, value] = [child(pair.key), child(pair.value)];
    const key = given instanceof Numeral ? given.written : given;
    if (typeof key === "object" && key !== null) {
      report(pair.key, "a key must be plain text. If these brackets are text, put the whole value in quotes.");
    } else if (key === "<<") {
      const sources = [value].flat();
      if (!sources.every(isFields)) report(pair.key, '"<<" takes a map or a list of maps, such as *defaults.');
      for (const [name, item] of sources.filter(isFields).flatMap(Object.entries)) {
        if (!merged.has(name)) merged.set(name, item);
      }
    } else {
      if (own.has(String(key))) report(pair.key, `"${clip(String(key), 60)}" is given twice. Remove one.`);
      own.set(String(key), value);
    }
  }
  return Object.fromEntries([...merged, ...own]);
}

/** A map may have as many mistakes as keys, so it is not searched anew for each. */
const indexes = new WeakMap<YAMLMap, Map<unknown, Pair>>();

function pairAt(map: YAMLMap, name: string): Pair | undefined {
  const index = indexes.get(map) ?? new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.source, pair]));
  indexes.set(map, index);
  return index.get(name);
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = (node as Node | null)?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? pairAt(node, String(step)) : null;
    const next = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
    const marker = pair ? pair.key : next;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = next;
  }
  return offset;
}
