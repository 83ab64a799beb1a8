// Renders a subset of Nunjucks: variables, a few filters, comments, `raw` and `if`. Nunjucks itself is not used,
// because it runs a template as code.
import { type Fields, fields } from "../../../util/json.ts";
import { clip } from "../../../util/text.ts";

/** A promptfoo feature that has no equivalent here. Its message completes "Not carried over: ". */
export class Unsupported extends Error {}

/** Returns what `make` does. If that throws an Unsupported, passes the message to `lose` and returns null. */
export function catchUnsupported<T>(make: () => T, lose?: (what: string) => void): T | null {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    lose?.(error.message);
    return null;
  }
}

const TAG = /\{%-?\s*raw\s*-?%\}(.*?)\{%-?\s*endraw\s*-?%\}|\{#.*?#\}|\{\{(-?)(.*?)(-?)\}\}|\{%(-?)(.*?)(-?)%\}/gs;
const LITERAL = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+(?:\.\d+)?|true\b|false\b`;
const OPERAND = String.raw`${LITERAL}|[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}\p{N}_]+|\[(?:\d+|"[^"]*"|'[^']*')\])*`;
const FILTER = String.raw`\s*\|\s*(\w+)(?:\(\s*((?:(?:${OPERAND})\s*(?:,\s*)?){0,3})\))?`;
const EXPRESSION = new RegExp(`^(${OPERAND})((?:${FILTER})*)$`, "u");

const toText = (value: unknown): string => (value === undefined || value === null ? "" : String(value));
const orElse = (value: unknown, other: unknown, always?: unknown): unknown =>
  (always ? !value : value === undefined) ? other : value;

const FILTERS: Record<string, (value: unknown, first?: unknown, second?: unknown) => unknown> = {
  default: orElse,
  d: orElse,
  safe: (value) => value,
  trim: (value) => toText(value).trim(),
  upper: (value) => toText(value).toUpperCase(),
  lower: (value) => toText(value).toLowerCase(),
  join: (value, mark) => [value ?? []].flat().join(toText(mark)),
  dump: (value, indent) => JSON.stringify(value, null, Number(indent ?? 0)),
};

/** Calls `onEmpty` for each variable that has no value and so is left empty. Throws an Unsupported. */
export function renderTemplate(template: string, vars: Fields, onEmpty: (name: string) => void = () => {}): string {
  /** For each open `if`, whether its present branch is taken. */
  const branches: boolean[] = [];
  let [result, end, trimsNext] = ["", 0, false];
  const write = (text: string): void => {
    if (branches.every(Boolean)) result += text;
  };
  const writeUpTo = (offset: number, trims: boolean): void => {
    const text = trimsNext ? template.slice(end, offset).trimStart() : template.slice(end, offset);
    write(trims ? text.trimEnd() : text);
  };
  for (const match of template.matchAll(TAG)) {
    const [whole, raw, left, expression, right, before, statement, after] = match;
    writeUpTo(match.index, Boolean(left || before));
    [end, trimsNext] = [match.index + whole.length, Boolean(right || after)];
    if (raw !== undefined) write(raw);
    if (statement !== undefined) applyStatement(statement.trim(), branches, vars);
    if (expression === undefined || !branches.every(Boolean)) continue;
    const value = evaluate(expression.trim(), vars);
    if (value === undefined) onEmpty(expression.trim());
    write(typeof value === "object" && value && !Array.isArray(value) ? JSON.stringify(value) : toText(value));
  }
  if (branches.length > 0) throw new Unsupported("a template whose {% if %} has no {% endif %}.");
  writeUpTo(template.length, false);
  return result;
}

function applyStatement(statement: string, branches: boolean[], vars: Fields): void {
  const [, not, condition] = /^if\s+(not\s+)?(.+)$/s.exec(statement) ?? [];
  if (condition) branches.push(Boolean(evaluate(condition, vars)) !== Boolean(not));
  else if (statement === "else" && branches.length > 0) branches.push(!branches.pop());
  else if (statement !== "endif" || branches.pop() === undefined)
    throw new Unsupported(`the template tag {% ${clip(statement, 80)} %}.`);
}

function evaluate(expression: string, vars: Fields): unknown {
  const [, operand, filters = ""] = (expression.length < 500 && EXPRESSION.exec(expression)) || [];
  if (operand === undefined) throw new Unsupported(`the template expression "${clip(expression, 80)}".`);
  return [...filters.matchAll(new RegExp(FILTER, "gu"))].reduce(
    (value, [, name = "", given = ""]) => {
      const filter = Object.hasOwn(FILTERS, name) && FILTERS[name];
      if (!filter) throw new Unsupported(`the template filter "${name}".`);
      const [first, second] = (given.match(new RegExp(OPERAND, "gu")) ?? []).map((one) => evaluateOperand(one, vars));
      return filter(value, first, second);
    },
    evaluateOperand(operand, vars),
  );
}

function evaluateOperand(operand: string, vars: Fields): unknown {
  if (/^["']/.test(operand))
    return operand.slice(1, -1).replace(/\\(.)/g, (_, char: string) => ({ n: "\n", t: "\t" })[char] ?? char);
  if (/^(true|false)$/.test(operand)) return operand === "true";
  if (/^-?\d/.test(operand)) return Number(operand);
  return [...operand.matchAll(/\[["'](.*?)["']\]|[^.[\]]+/g)].reduce((value: unknown, [plain, quoted = plain]) => {
    const owner = Array.isArray(value) ? value : fields(value);
    return Object.hasOwn(owner, quoted) ? (owner as Fields)[quoted] : undefined;
  }, vars);
}
