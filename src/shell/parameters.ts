import { isKnown, type Reading } from "./reading.ts";
import type { Scope } from "./scope.ts";
import type { ParameterExpansionPart, Word } from "./syntax.ts";

/** Removal tries every cut, so it is kept to values the size of a path. */
const MAX_TRIMMED_LENGTH = 512;

/** The fields that `$name` stands for, or undefined where the text does not say. */
export function lookUp(name: string, scope: Scope): string[] | undefined {
  if (name === "@") return scope.positional;
  if (name === "*") return scope.positional && [scope.positional.join(" ")];
  if (/^[1-9]\d*$/.test(name)) return scope.positional && [scope.positional[Number(name) - 1] ?? ""];
  if (name === "PWD") return [scope.cwd];
  if (name === "OLDPWD") return scope.previousCwd === undefined ? undefined : [scope.previousCwd];
  return scope.variables.get(name)?.slice(0, 1);
}

/** The same for `${...}`. `expand` is called for each word within, known value or not, as it may hold commands. */
export function expandParameter(
  part: ParameterExpansionPart,
  scope: Scope,
  reading: Reading,
  expand: (word: Word) => string,
): string[] | undefined {
  const values = part.index
    ? elements(scope.variables.get(part.parameter), expand(part.index))
    : lookUp(part.parameter, scope);
  const operation = part.operation;
  const known = part.prefix || !values?.every(isKnown) ? undefined : values;
  switch (operation?.type) {
    case undefined:
      return part.prefix ? undefined : values;
    case "Default": {
      const operand = expand(operation.operand);
      const empty = known?.join("") === "" && operation.operator.startsWith(":");
      if (operation.operator.endsWith("+")) return known && [empty ? "" : operand];
      return empty ? [operand] : known;
    }
    case "Remove": {
      const pattern = expand(operation.operand);
      if (!known || !isKnown(pattern) || /[?[]|\*.*\*/s.test(pattern)) return undefined;
      if (known.some((value) => value.length > MAX_TRIMMED_LENGTH)) return undefined;
      reading.spend(8 * known.join("").length);
      return known.map((value) => trim(value, pattern, operation.operator));
    }
    case "Replace": {
      const [pattern, replacement] = [expand(operation.pattern), expand(operation.replacement)];
      if (!known || !isKnown(pattern) || /^$|[*?[]/.test(pattern)) return undefined;
      reading.spend(known.join("").length * (1 + replacement.length));
      if (operation.operator === "/") return known.map((value) => value.replace(pattern, () => replacement));
      return operation.operator === "//" ? known.map((value) => value.split(pattern).join(replacement)) : undefined;
    }
    default:
      reading.walk(operation, scope);
      return undefined;
  }
}

function elements(array: string[] | undefined, index: string): string[] | undefined {
  if (!array || index === "@") return array;
  if (index === "*") return [array.join(" ")];
  // An unknown element may stand for several, which shifts those after it.
  return /^-?\d+$/.test(index) && array.every(isKnown) ? [array.at(Number(index)) ?? ""] : undefined;
}

/** `#`, `##`, `%` and `%%`, for a pattern with at most one star. */
function trim(value: string, pattern: string, operator: string): string {
  const [head = "", tail] = pattern.split("*");
  const fromStart = operator.startsWith("#");
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step;
    const cut = fromStart ? value.slice(0, length) : value.slice(value.length - length);
    const fits = tail === undefined ? cut === head : cut.startsWith(head) && cut.slice(head.length).endsWith(tail);
    if (fits) return fromStart ? value.slice(length) : value.slice(0, value.length - length);
  }
  return value;
}
