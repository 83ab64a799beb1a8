import type { CST, Document, LineCounter, Node, Pair, YAMLMap } from "yaml";
import { InputError, type Problem } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { yaml } from "../model/yaml.ts";
import { explainErrors } from "../model/yaml-errors.ts";
import { convert, MOST_PROBLEMS, type Walk } from "./yaml-values.ts";

const { isMap, isNode, isScalar, isSeq } = yaml();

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
  const lines = new (yaml().LineCounter)();
  const at = (offset: number): string => `${name}:${lines.linePos(offset).line || 1}`;
  const document = onlyDocument(source, lines, at);
  const syntax = new Map<string, string>();
  for (const { offset, message } of explainErrors(document, source, MOST_PROBLEMS)) {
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
  const composer = new (yaml().Composer)({ ...options, logLevel: "silent" });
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
  const parser = new (yaml().Parser)(lines.addNewLine);
  lines.addNewLine(0);
  let lexemes = 0;
  for (const lexeme of new (yaml().Lexer)().lex(source)) {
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
