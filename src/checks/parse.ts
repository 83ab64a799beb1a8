// Turns one check of a trial file into its stored form. The check's kind parses its own value.
import { type Check, type Condition, listLeaves } from "../model/check.ts";
import { toItemsWithPaths } from "../util/schema-values.ts";
import type { CheckKind, KeyPath, ParseContext } from "./kind.ts";
import { type CheckInput, COMBINATORS, type Combinator, OPTIONS } from "./schema.ts";
import { getKind, isLeaf, KINDS } from "./table.ts";

type Key = keyof typeof KINDS | Combinator;

/** The keys of which a check has exactly one. */
const KEYS = [...Object.keys(KINDS), ...COMBINATORS] as Key[];

const isCombinator = (key: Key): key is Combinator => !Object.hasOwn(KINDS, key);

/** Returns the key that says what kind of check this is, if it has one. */
export function findKindKey(input: CheckInput): Key | undefined {
  return KEYS.find((key) => key in input);
}

/** Returns null if the check is unusable, in which case a mistake has been reported. */
export function parseCheck(input: CheckInput | string, name: string, at: KeyPath, context: ParseContext): Check | null {
  const condition = parseCondition(input, at, context, false);
  if (!condition) return null;
  const [first = condition] = listLeaves([condition]);
  const usual = isLeaf(first) ? getKind(first).dimension : "outcome";
  return { name, dimension: (typeof input === "object" && input.dimension) || usual, ...condition };
}

/** `isWeighted` says that the condition is a part of a `weighted` check. */
function parseCondition(
  input: CheckInput | string,
  at: KeyPath,
  context: ParseContext,
  isWeighted: boolean,
): Condition | null {
  if (typeof input === "string") return { kind: "named", name: input };
  const { report } = context;
  const [key, other] = KEYS.filter((one) => one in input);
  if (!key) {
    // If no key at all is left, the schema has already reported a misspelled one.
    if (Object.keys(input).length > 0) report(at, `this check needs one of: ${KEYS.join(", ")}.`);
    return null;
  }
  if (other) {
    report(at, `this check has both "${key}" and "${other}". Make them two checks, or put them under "all".`);
    return null;
  }
  for (const option of [...Object.keys(OPTIONS), "threshold"]) {
    if (option in input && !takesOption(key, option))
      report([...at, option], `"${option}" does not go with "${key}". Remove it.`);
  }
  if ("weight" in input && !isWeighted)
    report([...at, "weight"], '"weight" counts only in a part of "weighted". Put the check there, or remove it.');
  if (input[key] === undefined) return null;
  if (isCombinator(key)) return parseCombination(key, input, [...at, key], context);
  const kind: CheckKind = KINDS[key];
  return kind.parse(input[key], [...at, key], context, { ...input });
}

function takesOption(key: Key, option: string): boolean {
  return isCombinator(key) ? key === "weighted" && option === "threshold" : option in (KINDS[key].options ?? {});
}

function parseCombination(kind: Combinator, input: CheckInput, at: KeyPath, context: ParseContext): Condition | null {
  const parts = toItemsWithPaths(input[kind], at);
  const of = parts.map(([part, place]) => (part ? parseCondition(part, place, context, kind === "weighted") : null));
  if (!of.every((part) => part !== null)) return null;
  if (kind !== "weighted") return { kind, of };
  const weights = parts.map(([part]) => (typeof part === "string" ? 1 : (part.weight ?? 1)));
  if (!("threshold" in input)) context.report(at, '"weighted" needs "threshold" beside it: a share, such as 0.8.');
  if (!weights.some(Boolean)) context.report(at, 'every "weight" is 0. Give some part a weight.');
  return { kind, of, weights, threshold: input.threshold ?? 1 };
}
