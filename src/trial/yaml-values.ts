// Turns a YAML document's nodes into plain values, and notices text that YAML would silently misread.
// The library's `toJS` cannot do this safely. Its `maxAliasCount` counts uses and not bytes, so a value that lets 2,000
// cases share one anchor also lets a small file expand to gigabytes. It also takes quadratic time over aliases.
import type { Alias, Node, Scalar, YAMLMap } from "yaml";
import { InputError, type Problem } from "../util/errors.ts";
import { isFields } from "../util/json.ts";
import { formatMegabytes, LIMITS } from "../util/limits.ts";
import { clip } from "../util/text.ts";
import { loadYaml, NO_BREAK } from "../util/yaml.ts";

const { isAlias, isMap, isNode, isScalar, isSeq } = loadYaml();

/** More mistakes than this are not listed. */
export const MOST_PROBLEMS = 1000;

interface Converted {
  value: unknown;
  /** Roughly the value's bytes, with every alias written out. */
  size: number;
  depth: number;
}

export interface Conversion {
  at(offset: number): string;
  anchors: Map<string, Converted & { node: Node }>;
  /** The node that each alias stands for. */
  targets: Map<Alias, Node>;
  problems: Problem[];
}

export function convertNode(node: unknown, conversion: Conversion): Converted {
  if (!isNode(node)) return { value: null, size: 1, depth: 0 };
  const place = (of: unknown = node): string => conversion.at((isNode(of) ? of : node).range?.[0] ?? 0);
  if (isAlias(node)) {
    const target = conversion.anchors.get(node.source);
    if (target) {
      conversion.targets.set(node, target.node);
      return target;
    }
    throw new InputError({
      place: place(),
      message: `no &${node.source} is set above. If this is text, put it in quotes.`,
    });
  }
  const result: Converted = { value: null, size: 16, depth: 0 };
  const convertChild = (item: unknown): unknown => {
    const { value, size, depth } = convertNode(item, conversion);
    result.size += size;
    result.depth = Math.max(result.depth, depth + 1);
    // The limit is checked before the value is used, since a merge would copy it.
    if (result.size <= LIMITS.yamlExpandedBytes && result.depth <= LIMITS.yamlDepth) return value;
    const limits = `${formatMegabytes(LIMITS.yamlExpandedBytes)} or ${LIMITS.yamlDepth} levels`;
    throw new InputError({ place: place(), message: `its aliases expand to more than ${limits}, which is the limit.` });
  };
  const report = (of: unknown, message: string): void => {
    if (conversion.problems.length < MOST_PROBLEMS) conversion.problems.push({ place: place(of), message });
  };
  // `prompt: !important fix it` would silently lose its first word.
  if (node.tag && !node.tag.startsWith("tag:yaml.org,")) {
    report(node, `YAML takes "${clip(node.tag, 40)}" for a tag. If this is text, put it in quotes.`);
  }
  if (isScalar(node)) {
    // `prompt: Book room #12 today` would end at "room".
    if (node.type === "PLAIN" && typeof node.value === "string" && /^\d/.test(node.comment ?? "")) {
      const comment = clip(`#${node.comment}`, 40);
      report(node, `YAML takes "${comment}" for a comment. Put the text in quotes, or a space after the #.`);
    }
    result.value = convertScalar(node);
    result.size += node.source?.length ?? 0;
  } else if (isSeq(node)) result.value = node.items.map(convertChild);
  else if (isMap(node)) result.value = convertMap(node, convertChild, report, place);
  if (node.anchor) conversion.anchors.set(node.anchor, { ...result, node });
  return result;
}

function convertScalar({ value, source }: Scalar): unknown {
  if (typeof value === "symbol") return "<<";
  const isLossy = typeof value === "number" && source !== undefined && String(value) !== source;
  return isLossy ? new Numeral(source, value) : value;
}

function convertMap(
  map: YAMLMap,
  convertChild: (item: unknown) => unknown,
  report: (of: unknown, message: string) => void,
  findPlace: (of: unknown) => string,
): unknown {
  const own = new Map<string, unknown>();
  const merged = new Map<string, unknown>();
  for (const pair of joinThousands(map)) {
    const [given, value] = [convertChild(pair.key), convertChild(pair.value)];
    const key = given instanceof Numeral ? given.written : given;
    if (typeof key === "object" && key !== null) {
      report(pair.key, "a key must be plain text. If these brackets are text, put the whole value in quotes.");
    } else if (String(key).startsWith("\u00a0")) {
      throw new InputError({ place: findPlace(pair.key), message: NO_BREAK });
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

/** YAML reads `{ wants: Up to 10,000 rows. }` as two keys, the second with no value. They are made one text again. */
function joinThousands({ flow, items }: YAMLMap): YAMLMap["items"] {
  const pairs: YAMLMap["items"] = [];
  for (const pair of items) {
    const [before, { key, value }] = [pairs.at(-1)?.value, pair];
    const isPlain = (node: unknown): node is Scalar => isScalar(node) && node.type === "PLAIN";
    const isSplit =
      flow && value === null && isPlain(before) && isPlain(key) && key.range?.[0] === (before.range?.[1] ?? 0) + 1;
    if (!isSplit || !/\d,\d{3}(?!\d)/.test(`${before.source?.slice(-1)},${key.source?.slice(0, 4)}`)) pairs.push(pair);
    else {
      const joined = `${before.source},${key.source}`;
      Object.assign(before, { value: joined, source: joined, range: key.range && before.range?.with(1, key.range[1]) });
    }
  }
  return pairs;
}

/** A number that does not print as written, such as `1.10` or `007`. The schema decides if it is text or a number. */
export class Numeral {
  readonly written: string;
  readonly #value: number;

  constructor(written: string, value: number) {
    this.written = written;
    this.#value = value;
  }

  toJSON(): number {
    return this.#value;
  }
}
