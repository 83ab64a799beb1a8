// Converts the six types of grader of `claude plugin eval` to checks.
import { z } from "zod";
import type { CallPatternInput } from "../../../checks/calls/call-pattern.ts";
import type { CheckInput } from "../../../checks/schema.ts";
import { errorMessage } from "../../../util/errors.ts";
import { fields } from "../../../util/json.ts";
import { path, words } from "../../../util/schema-values.ts";
import { clip } from "../../../util/text.ts";
import { toCheckPattern } from "../check-patterns.ts";
import { mentionsLoads } from "../load-statements.ts";
import type { Suite } from "../suite.ts";
import { anything, omitUndefined } from "../values.ts";
import type { GraderFile } from "./case-files.ts";

const source = z
  .union([z.enum(["last_message", "trace", "files", "mock_calls"]), z.strictObject({ source: z.enum(["file"]), path })])
  .optional();
const call = z.strictObject({ tool: words, input_match: z.string().optional() });
const step = z.union([words, call]);
const bound = z.int().min(0).optional();

const common = z.strictObject({
  type: z.enum(["regex", "tool_used", "tool_order", "file_exists", "llm", "baseline"]),
  name: anything,
  weight: z.number().positive().optional(),
  arm: z.enum(["with-only", "both"]).optional(),
});

const SCHEMAS = {
  regex: common.extend({
    pattern: z.string().optional(),
    flags: z.string().optional(),
    target: source,
    match: z
      .string()
      .regex(/^(contains|not_contains|count:\s*\d+)$/, 'must be contains, not_contains or "count:N"')
      .optional(),
  }),
  tool_used: common.extend({ ...call.shape, min: bound, max: bound }),
  tool_order: common.extend({ before: step, after: step }),
  file_exists: common.extend({ path, exists: z.boolean().optional() }),
  llm: common.extend({ criteria: words.optional(), focus: source }),
  baseline: common.extend({ baseline_file: path, criteria: words.optional() }),
};

type Type = keyof typeof SCHEMAS;
type Options<T extends Type> = z.infer<(typeof SCHEMAS)[T]>;

export interface Grader {
  name: string;
  place: string;
  arm: z.infer<typeof common>["arm"];
  /** The check, or a text that says what cannot be checked. */
  check: CheckInput | string;
}

interface Context {
  id: string;
  file: GraderFile;
  /** The names of the skills under test. */
  skills: readonly string[];
  suite: Suite;
}

/** Returns null after a mistake, and for a grader that cannot fail. */
export function readGrader(file: GraderFile, id: string, skills: readonly string[], suite: Suite): Grader | null {
  const { type: written, weight: given, arm: side } = fields(file.value);
  const shared = suite.read(common, { ...file, value: omitUndefined({ type: written, weight: given, arm: side }) }, id);
  if (!shared) return null;
  const { type, weight = 1, arm } = shared;
  if (weight !== 1) suite.lose(file.place(["weight"]), "graders' weights: a run passes only if every check does.", id);
  const check = buildCheck(type, { id, file, skills, suite });
  return check === null ? null : { name: file.name, place: file.place([]), arm, check };
}

function buildCheck<T extends Type>(type: T, context: Context): CheckInput | string | null {
  const options = context.suite.read(SCHEMAS[type], context.file, context.id);
  return options && BUILDERS[type](options as Options<T>, context);
}

const BUILDERS: { [T in Type]: (options: Options<T>, context: Context) => CheckInput | string | null } = {
  regex({ pattern, flags, target = "last_message", match = "contains" }, context) {
    const { file, suite } = context;
    const written = pattern ?? file.body;
    if (!written) return suite.refuse(file.place([]), 'a regex grader needs a "pattern". Add one.');
    if (/[vy]/.test(flags ?? "")) return `a pattern with the flags "${flags}" (${match}: ${clip(written, 200)}).`;
    const matches = convertRegex(written, flags, "pattern", context);
    const rules = omitUndefined({
      matches,
      times: match === "contains" ? undefined : Number(match.split(":")[1] ?? 0),
    });
    if (typeof target === "object") return { file: { path: target.path, ...rules } };
    if (target === "last_message") return { answer: rules };
    if (target === "files") return { created: rules };
    return `a pattern in "${target}", a log that only their tool writes (${match}: ${clip(written, 200)}).`;
  },

  tool_used({ min, max, ...called }, context) {
    const { file, suite, id } = context;
    if (max === 0 && min === undefined)
      suite.lose(file.place(["max"]), '"min: 1", the default, with which "max: 0" never passes. It is read as 0.', id);
    if (min === 0 && max === undefined) {
      suite.lose(file.place(["min"]), 'a grader with "min: 0" and no "max", which cannot fail.', id);
      return null;
    }
    return { tries: omitUndefined({ ...toCallPattern(called, context), min: min ?? (max === 0 ? 0 : 1), max }) };
  },

  tool_order({ before, after }, context) {
    const steps = [before, after].map((one) => toCallPattern(typeof one === "string" ? { tool: one } : one, context));
    return { order: { steps, mode: "first" } };
  },

  file_exists: ({ path: glob, exists = true }) => (exists ? { created: glob } : { not: { created: glob } }),

  llm({ criteria, focus = "last_message" }, { file, suite, id, skills }) {
    const rubric = criteria ?? file.body;
    if (!rubric) return suite.refuse(file.place([]), 'an llm grader needs "criteria". Write them in its body.');
    if (typeof focus === "object" && /\.(png|jpe?g|gif|webp)$/i.test(focus.path))
      return `a judgement of the image ${focus.path}: ${rubric}`;
    if (focus === "trace" && mentionsLoads(rubric, skills))
      return `a judgement of which skill was loaded, which the judge is not shown: ${rubric}`;
    suite.lose(file.place([]), "three votes on each llm grader: the judge is asked once, and must quote the work.", id);
    const sees =
      typeof focus === "object"
        ? `./${focus.path}`
        : { last_message: "answer", trace: ["trace", "answer"], files: "diff", mock_calls: "trace" }[focus];
    if (focus === "files" || focus === "mock_calls")
      suite.lose(file.place(["focus"]), `"focus: ${focus}": the judge sees the whole ${sees}.`, id);
    return { judge: { question: `Does the work pass these criteria?\n\n${rubric}`, sees } };
  },

  baseline: ({ baseline_file, criteria }, { file }) =>
    `a baseline grader: the run is at least as good as ${baseline_file}. ${criteria ?? file.body}`.trim(),
};

function toCallPattern({ tool: given, input_match }: z.infer<typeof call>, context: Context): CallPatternInput {
  const tool = /^skill$/i.test(given) ? "Skill" : given;
  context.suite.noteTool(tool, context.file.place([]), context.id);
  // Only one host puts the plugin's name into its servers' names, so the name without it is accepted too.
  const [, server, name] = /^mcp__plugin_[^_]+_(.+?)__(.+)$/.exec(tool) ?? [];
  const input = input_match ? { matches: convertRegex(input_match, "", "input_match", context) } : undefined;
  return omitUndefined({ tool: server ? [tool, `${server}.${name}`] : tool, input });
}

function convertRegex(pattern: string, flags: string | undefined, key: string, { file, suite }: Context): string {
  try {
    new RegExp(pattern, flags);
    return toCheckPattern(pattern, flags);
  } catch (error) {
    suite.refuse(file.place([key]), `${clip(errorMessage(error), 300)}. Write it as JavaScript does.`);
    return ".";
  }
}
