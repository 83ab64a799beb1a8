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
  Parser,
  type YAMLError,
} from "yaml";
import { InputError, type Problem } from "../model/errors.ts";
import { LIMITS, megabytes } from "../model/limits.ts";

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
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "silent" });
  const documents = [...composer.compose(tokens(source, lines, at), true, source.length)];
  const [document, second] = documents.filter((one, index) => index === 0 || one.contents?.toJSON() !== null);
  if (!document) throw new InputError({ place: at(0), message: "could not be read as YAML." });
  if (second)
    throw new InputError({
      place: at(second.range[0]),
      message: "a second YAML document begins here. Remove the `---`.",
    });
  const syntax = new Map(document.errors.toReversed().map((error) => [at(error.pos[0]), explain(error)]));
  if (syntax.size > 0) throw new InputError(...[...syntax].reverse().map(([place, message]) => ({ place, message })));

  const walk: Walk = { at, anchors: new Map(), problems: [] };
  const { value } = convert(document.contents, walk);
  return { value, problems: walk.problems, place: (path) => at(offsetOf(document, path)) };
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

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs for indenting. Use spaces.";
  if (code === "BLOCK_AS_IMPLICIT_KEY")
    return 'a value holds ": ", or a line is indented too far. Quote the value, or line the key up.';
  return `not valid YAML: ${message.replace(/\.$/, "")}. Check the quotes and the indenting here.`;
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
    return value;
  };
  if (isScalar(node)) {
    // `1.10` and `007` are kept as written, for the keys that take text.
    const isLossy = typeof node.value === "number" && node.source !== undefined && String(node.value) !== node.source;
    result.value = typeof node.value === "symbol" ? "<<" : isLossy ? node.source : node.value;
    result.size += node.source?.length ?? 0;
  } else if (isSeq(node)) result.value = node.items.map(child);
  else if (isMap(node)) {
    const own = new Map<string, unknown>();
    const merged: [string, unknown][] = [];
    for (const { key, value } of node.items) {
      const name = String(child(key));
      if (own.has(name)) walk.problems.push({ place: place(key), message: `"${name}" is given twice. Remove one.` });
      if (name === "<<")
        merged.push(
          ...[child(value)]
            .flat()
            .toReversed()
            .flatMap((map) => Object.entries(map ?? {})),
        );
      else own.set(name, child(value));
    }
    result.value = Object.fromEntries([...merged, ...own]);
  }
  if (result.size > LIMITS.yamlExpandedBytes || result.depth > LIMITS.yamlDepth) {
    const limits = `${megabytes(LIMITS.yamlExpandedBytes)} or ${LIMITS.yamlDepth} levels`;
    throw new InputError({ place: place(), message: `its aliases expand to more than ${limits}, which is the limit.` });
  }
  if (node.anchor) walk.anchors.set(node.anchor, result);
  return result;
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = (node as Node | null)?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && (key.source ?? key.value) === String(step))
      : null;
    const next = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
    const marker = pair ? pair.key : next;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = next;
  }
  return offset;
}
