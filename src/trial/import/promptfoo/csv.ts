// Reads a promptfoo CSV of tests. Each column is a variable, unless its name begins with two underscores.
import type { Fields } from "../../../util/json.ts";
import { shortPath } from "../../../util/paths.ts";
import { readOpenTable } from "../../../util/table.ts";
import { omitUndefined, type SourceValue } from "../values.ts";
import { isAssertionType, splitList } from "./assertion-types.ts";
import type { ConfigFiles } from "./files.ts";

const SPECIAL = ["__expected", "__description", "__prefix", "__suffix", "__metric", "__threshold", "__providerOutput"];
const NUMBERED = Array.from({ length: 50 }, (_, index) => `__expected${index}`);
/** The column that sets the threshold of a row's first assertion, or of the one with this number. */
const THRESHOLD = /^__config:__expected(\d*):threshold$/;
/** What promptfoo gives `cost` and `latency` in a cell that names no threshold. */
const DEFAULT_THRESHOLD = "0.75";

/** Converts each row to the form of a YAML test. `variables` are those that the prompts use. */
export function readTestTable(path: string, variables: readonly string[], files: ConfigFiles): SourceValue[] {
  const { suite } = files;
  const likely = [...variables, ...SPECIAL, ...NUMBERED];
  const rows = suite.mistakes.attempt(() => readOpenTable(path, shortPath(path), likely)) ?? [];
  return rows.map(({ place, cells }) => {
    const entries = Object.entries(cells);
    const cell = (name: string): string | undefined => cells[`__${name}`] || undefined;
    const filled = entries.filter(([name, value]) => name.startsWith("__") && value);
    for (const [name] of filled.filter(
      ([one]) => !/^__(expected|metadata)/.test(one) && !THRESHOLD.test(one) && !SPECIAL.includes(one),
    ))
      suite.lose(place, `the column "${name}".`);
    if (!entries.some(([name]) => name.startsWith("__expected")))
      for (const [name] of entries.filter(([one]) => /^_?expected\d*$/i.test(one)))
        suite.lose(place, `the column "${name}" as assertions: it is a variable. For those, call it __expected.`);
    const thresholds = new Map(
      filled.flatMap(([name, text]) => {
        const number = THRESHOLD.exec(name)?.[1];
        return number === undefined ? [] : [[Number(number || 1) - 1, { threshold: text.replace(",", ".") }] as const];
      }),
    );
    const value = omitUndefined({
      description: cell("description"),
      vars: Object.fromEntries(entries.filter(([name]) => !name.startsWith("__"))),
      assert: filled
        .filter(([name]) => name.startsWith("__expected"))
        .map(([, text], index) =>
          omitUndefined({ ...parseAssertionCell(text), ...thresholds.get(index), metric: cell("metric") }),
        ),
      threshold: cell("threshold")?.replace(",", "."),
      options: omitUndefined({ prefix: cell("prefix"), suffix: cell("suffix") }),
      providerOutput: cell("providerOutput"),
    });
    return { value, place: () => place };
  });
}

const OLD_NAMES: Record<string, string> = { fn: "javascript", eval: "javascript", grade: "llm-rubric" };

/** Parses `type: value` or `type(threshold): value`. Any other text is what the answer must equal. */
function parseAssertionCell(cell: string): Fields {
  if (/^file:\/\/.*\.([cm]?[jt]s|py)(:\w+)?$/.test(cell)) return { type: "javascript", value: cell };
  const form =
    /^((?:not-)?(?:trajectory:|similar:(?=(?:cosine|dot|euclidean)\b))?[a-z1-]+)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?$/s;
  const [, given = "", threshold, written] = form.exec(cell) ?? [];
  const type = Object.hasOwn(OLD_NAMES, given) && written ? OLD_NAMES[given] : given;
  if (!type || !isAssertionType(type)) return { type: "equals", value: cell };
  const value = written?.trim() || undefined;
  // A list whose quotes are wrong stays text, so that the mistake is reported with the other assertions' mistakes.
  const items = value && /contains-(all|any)$/.test(type) ? splitList(value) : null;
  const usual = /(cost|latency)$/.test(type) ? DEFAULT_THRESHOLD : undefined;
  return omitUndefined({ type, threshold: threshold ?? usual, value: items ?? value });
}
