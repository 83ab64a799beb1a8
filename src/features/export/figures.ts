// Compares the numbers and verdicts in two tables, apart from their wording and layout.
import { type Fields, fields, isFields } from "../../util/json.ts";
import { groupBy } from "../../util/lists.ts";
import { clip } from "../../util/text.ts";

/** Keys whose strings are results, and so are compared like numbers. */
const VERDICT_KEYS = new Set(["verdict", "state", "gated"]);
/** Keys that identify an item of a list, so that a release may reorder the list. */
const IDENTITY_KEYS = [
  "case",
  "arm",
  "over",
  "host",
  "measure",
  "name",
  "family",
  "rule",
  "kind",
  "expected",
  "k",
  "repeat",
];
/** Keys that hold advice and remarks, which a release may word differently. */
const WORDING_KEYS = new Set(["ladders", "notes", "caveats", "moments", "why", "format"]);

/** Joins every number and verdict of a summary into one text, without names. Scrubbing must leave it unchanged. */
export function serializeFigures(value: unknown, key = ""): string {
  if (typeof value === "string") return VERDICT_KEYS.has(key) ? value : "";
  if (typeof value !== "object" || value === null) return String(value);
  const parts = Object.entries(value).map(([own, item]) => serializeFigures(item, own));
  return `(${parts.sort().join()})`;
}

export interface Mismatch {
  /** Such as `rows[skill, claude].pass.hits`. */
  figure: string;
  held: unknown;
  rebuilt: unknown;
  /** The case, arm and host that the figure is about, as far as it names them. */
  about: Fields;
}

/** Finds the figures of `held` that `rebuilt` lacks or changes. With `exact`, texts and extra keys count too. */
export function compareFigures(
  held: unknown,
  rebuilt: unknown,
  exact: boolean,
): { figures: number; mismatches: Mismatch[] } {
  const mismatches: Mismatch[] = [];
  let figures = 0;
  const visit = (a: unknown, b: unknown, figure: string, key: string, about: Fields): void => {
    if (!exact && WORDING_KEYS.has(key)) return;
    if (Array.isArray(a) && Array.isArray(b)) {
      for (const [label, own, other] of alignItems(a, b)) {
        const { case: id = about.case, arm = about.arm, host = about.host } = fields(own ?? other);
        visit(own, other, `${figure}[${label}]`, key, { case: id, arm, host });
      }
    } else if (isFields(a) && isFields(b)) {
      for (const own of new Set(Object.keys(exact ? { ...a, ...b } : a)))
        visit(a[own], b[own], figure ? `${figure}.${own}` : own, own, about);
    } else {
      const isText = typeof a === "string" && typeof b === "string";
      if (isText && !exact && !VERDICT_KEYS.has(key) && !IDENTITY_KEYS.includes(key)) return;
      if (typeof a === "number") figures++;
      if (!isSame(a, b)) mismatches.push({ figure, held: a, rebuilt: b, about });
    }
  };
  visit(held, rebuilt, "", "", {});
  return { figures, mismatches };
}

/** Processors and versions of Node differ in the last digits of a logarithm. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number") return a === b;
  return Math.abs(a - b) <= 1e-9 * Math.max(Math.abs(a), Math.abs(b)) + 1e-15;
}

/** Pairs the items of two lists by the identity keys that `held` uses, or else by position. */
function alignItems(held: readonly unknown[], rebuilt: readonly unknown[]): [string, unknown, unknown][] {
  const keys = IDENTITY_KEYS.filter((key) => key in fields(held[0] ?? rebuilt[0]));
  const labelled = (items: readonly unknown[]): Map<string, unknown> => {
    const labelOf = (item: unknown): string => keys.flatMap((key) => fields(item)[key] ?? []).join(", ");
    return new Map(
      [...groupBy(items, labelOf).values()].flatMap((own) =>
        own.map((item, at) => {
          const position = own.length > 1 || keys.length === 0 ? String(at) : "";
          return [[labelOf(item), position].filter(Boolean).join(" #"), item] as const;
        }),
      ),
    );
  };
  const [a, b] = [labelled(held), labelled(rebuilt)];
  return [...new Set([...a.keys(), ...b.keys()])].map((label) => [label, a.get(label), b.get(label)]);
}

export const formatValue = (value: unknown): string =>
  value === undefined ? "nothing" : clip(JSON.stringify(value), 80);
