// Converts the graders of Vally.
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { fields, mapValues } from "../../../util/json.ts";
import { sum } from "../../../util/lists.ts";
import { oneOrMore, path, toList, words } from "../../../util/schema-values.ts";
import { escapeRegExp, shellJoin } from "../../../util/text.ts";
import type { CaseInput } from "../../schema/case.ts";
import { buildContainsRule } from "../check-patterns.ts";
import { anything, getChild, listChildren, omitUndefined, optionalWords, type SourceValue } from "../values.ts";
import {
  buildCallRule,
  buildCommandCheck,
  buildRubricQuestion,
  type CallCount,
  HAS_ANSWER,
  negateIf,
  toCallPattern,
} from "./checks.ts";
import { variables } from "./equipment.ts";
import { compileForeignPattern, toMatchRule } from "./patterns.ts";
import { type Grader, LOST_JUDGE_SETTINGS, type Rule, type Scope, Unconvertible } from "./scope.ts";

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const AMOUNT = /(\d+(?:\.\d*)?)\s*(ms|s|m|h|d)/g;
export const duration = z
  .string()
  .regex(RegExp(String.raw`^\s*(${AMOUNT.source}\s*)+$`), "must be a time with its unit, such as 90s or 5m")
  .optional();

export function toSeconds(written: string): number {
  return sum([...written.matchAll(AMOUNT)].map(([, amount, unit = ""]) => Number(amount) * (UNIT_SECONDS[unit] ?? 1)));
}

const filled = z.string().min(1);
const negate = z.boolean().optional();
const most = z.int().min(0);

const grader = z.strictObject({
  type: words,
  name: words.optional(),
  turn: z.int().min(0).optional(),
  scope: anything,
  config: anything,
});
const call = z.strictObject({
  name: words,
  command: words.optional(),
  path: words.optional(),
  args: z.record(words, z.string()).optional(),
  pattern: words.optional(),
  min_count: z.int().min(1).optional(),
});
const judged = {
  prompt: words.optional(),
  scoring: z.enum(["binary", "scale_1_5", "scale_1_10"]).optional(),
  threshold: z.number().min(0).max(1).optional(),
  evidence: optionalWords,
  model: anything,
  reasoning_effort: anything,
  output_delivery: anything,
};
const command = {
  command: words,
  args: z.array(z.string()).optional(),
  sub_path: path.optional(),
  env: variables,
  timeout: duration,
  expected_exit_code: z.int().optional(),
  stdout_contains: oneOrMore(filled).optional(),
  stderr_contains: oneOrMore(filled).optional(),
  stdout_matches: optionalWords,
  stdout_not_matches: optionalWords,
};

/** What Vally's judge is given where a stimulus has no rubric. */
const DEFAULT_CRITERIA = ["The task that was asked for is done, and done correctly.", "The answer is clear."];
const SCALE_TOPS = { binary: 1, scale_1_5: 5, scale_1_10: 10 };

const NO_EQUAL: Record<string, string> = {
  program: "whose program is given Vally's own record of the run",
  panel: "which combines the votes of several models",
  "transcript-contains": "which searches all of the agent's messages",
  "transcript-matches": "which searches all of the agent's messages",
};

interface Context {
  scope: Scope;
  /** The stimulus's rubric. */
  criteria: string[];
  hidden: CaseInput["files"];
  /** The index of the stimulus's last turn. */
  lastTurn: number;
}

export function readVallyGraders(stimulus: SourceValue, context: Context): (Grader & { type: string })[] {
  const { scope, criteria, lastTurn } = context;
  const parts = listChildren(getChild(stimulus, "graders"));
  const types = parts.map(({ value }) => String(fields(value).type));
  if (criteria.length > 0 && !types.some((type) => /^(prompt|panel|pairwise)$/.test(type)))
    scope.lose(stimulus.place(["rubric"]), "a rubric that no grader uses, as it serves only `vally compare`.");
  return parts.flatMap((part) => {
    const own = scope.read(grader, part, true);
    if (!own) return [];
    const { name, turn, scope: agent } = own;
    if (own.type === "pairwise") {
      scope.lose(
        part.place([]),
        'the grader "pairwise": arms are compared by how many of their runs pass. To have a judge compare them, ask its question under "pairwise" in a trial file.',
      );
      if (types.includes("prompt")) return [];
    }
    const convert = (): Rule | null => {
      if (agent) throw new Unconvertible("which is about one agent's part of the run");
      // Only the last turn has its answer kept apart.
      const isOfLastAnswer = turn === lastTurn && /^(output-|prompt$)/.test(own.type);
      if (turn !== undefined && lastTurn > 0 && !isOfLastAnswer)
        throw new Unconvertible(`which is about turn ${turn} alone`);
      return convertGrader(own.type, getChild(part, "config"), context);
    };
    return scope.readGrader(own.type, name, part, convert).map((one) => ({ ...one, type: own.type }));
  });
}

/** Returns null after a mistake. */
function convertGrader(type: string, config: SourceValue, context: Context): Rule | null {
  const { scope } = context;
  const read = <T extends z.ZodRawShape>(shape: T) => scope.read(z.strictObject(shape), config, true);
  const kind = type.replace("-not-", "-");
  const expect = <T extends { negate?: boolean }>(own: T | null, build: (own: T) => CheckInput): Rule | null =>
    own && { check: negateIf(own.negate ?? kind !== type, build(own)) };
  const needs = (key: string): null => scope.suite.refuse(config.place([]), `"${type}" needs "${key}". Add it.`);
  switch (kind) {
    case "completed":
    case "exit-success":
      return read({}) && { check: HAS_ANSWER };
    case "output-contains": {
      const own = read({ substring: filled.optional(), value: filled.optional(), case_sensitive: negate, negate });
      const part = own?.value ?? own?.substring;
      if (!part) return own && needs("substring");
      return expect(own, ({ case_sensitive }) => ({ answer: buildContainsRule(part, case_sensitive ? "" : "i") }));
    }
    case "output-matches":
      return expect(read({ pattern: filled, negate }), (own) => ({ answer: toMatchRule(own.pattern) }));
    case "file-exists":
      return expect(read({ path, negate }), (own) => ({ file: own.path }));
    case "file-contains":
      return expect(read({ path, value: filled, negate }), (own) => ({
        file: { path: own.path, ...buildContainsRule(own.value) },
      }));
    case "file-matches":
      return expect(read({ path, pattern: filled, negate }), (own) => ({
        file: { path: own.path, ...toMatchRule(own.pattern) },
      }));
    case "diff-contains": {
      const own = read({ pattern: filled.optional(), value: filled.optional(), negate });
      const rules = own?.pattern ? toMatchRule(own.pattern) : own?.value ? buildContainsRule(own.value) : null;
      if (!rules) return own && needs("pattern");
      return { check: negateIf(kind !== type || own?.negate === true, { diff: rules }) };
    }
    case "diff-empty":
      return read({}) && { check: { not: { diff: {} } } };
    case "skill-invocation": {
      const own = read({ required: optionalWords, disallowed: optionalWords });
      if (own && !own.required && !own.disallowed) return needs("required");
      return own && { loads: toList(own.required), avoids: toList(own.disallowed) };
    }
    case "tool-calls":
      return read({ required: anything, disallowed: anything, sequence: anything }) && convertCalls(config, scope);
    case "tool-call-count": {
      const own = read({ max: most, tools: optionalWords });
      if (!own?.tools) return own && { check: { at_most: { calls: own.max } } };
      const tool = toList(own.tools).flatMap((name) => toList(toCallPattern(name).tool));
      return { check: { tries: { tool, max: own.max } } };
    }
    case "token-budget": {
      const own = read({ max: most });
      return own && { check: { at_most: { tokens: own.max } } };
    }
    case "wall-time": {
      const own = read({ max: duration.unwrap() });
      return own && { check: { at_most: { seconds: toSeconds(own.max) } } };
    }
    case "run-command": {
      const own = read(command);
      return own && { check: convertCommand(own, config, context) };
    }
    case "prompt":
    case "pairwise": {
      const own = read(judged);
      return own && convertJudge(own, config, context);
    }
    default:
      throw new Unconvertible(NO_EQUAL[kind] ?? "which has no equal here");
  }
}

function convertCalls(config: SourceValue, scope: Scope): Rule {
  const listCalls = (key: string): CallCount[] =>
    listChildren(getChild(config, key)).flatMap((part) => {
      const [unknown] = Object.keys(fields(part.value)).filter((one) => !(one in call.shape));
      // Without such a condition, a call that is allowed would be taken for one that is not.
      if (unknown) throw new Unconvertible(`which has the condition "${unknown}"`);
      const own = scope.read(call, typeof part.value === "string" ? { ...part, value: { name: part.value } } : part);
      if (!own) return [];
      const args = mapValues(
        omitUndefined({ ...own.args, command: own.command ?? own.args?.command, path: own.path ?? own.args?.path }),
        (pattern) => toMatchRule(pattern ?? ""),
      );
      const pattern = toCallPattern(compileForeignPattern(own.name, "JavaScript"), args);
      return [
        omitUndefined({ ...pattern, input: own.pattern ? toMatchRule(own.pattern) : undefined, min: own.min_count }),
      ];
    });
  const counts = [...listCalls("required"), ...listCalls("disallowed").map((one) => ({ ...one, max: 0 }))];
  const steps = listCalls("sequence").map(({ min, ...step }) => step);
  return buildCallRule(counts, steps.length > 0 ? [{ order: steps }] : []);
}

function convertCommand(own: z.infer<z.ZodObject<typeof command>>, config: SourceValue, context: Context): CheckInput {
  const list = (stream: "stdout" | "stderr", patterns: string[], isWanted = true) =>
    patterns.map((written) => ({ stream, pattern: compileForeignPattern(written, "JavaScript"), isWanted }));
  const rule = {
    command: own.args ? shellJoin([own.command, ...own.args]) : own.command,
    seconds: toSeconds(own.timeout ?? "30s"),
    folder: own.sub_path,
    env: own.env,
    exit: own.expected_exit_code ?? 0,
    outputs: [
      ...list("stdout", [...toList(own.stdout_contains).map(escapeRegExp), ...toList(own.stdout_matches)]),
      ...list("stderr", toList(own.stderr_contains).map(escapeRegExp)),
      ...list("stdout", toList(own.stdout_not_matches), false),
    ],
  };
  return omitUndefined({ ...buildCommandCheck(rule, config.place([]), context.scope), hidden: context.hidden });
}

function convertJudge(
  own: z.infer<z.ZodObject<typeof judged>>,
  config: SourceValue,
  { scope, criteria }: Context,
): Rule {
  const { prompt, scoring = "scale_1_5", threshold } = own;
  const evidence = toList(own.evidence);
  if (evidence.includes("golden_patch")) throw new Unconvertible("whose judge is shown the solution");
  if (scoring !== "binary") scope.lose(config.place([]), "a judge's part marks: it says whether the score is reached.");
  scope.loseKeys(config, { model: LOST_JUDGE_SETTINGS, reasoning_effort: LOST_JUDGE_SETTINGS });
  if (evidence.includes("repo")) scope.lose(config.place(["evidence"]), '"repo" as evidence: the judge sees the diff.');
  const all = [...toList(prompt), ...criteria];
  return {
    rubric: {
      question: buildRubricQuestion(SCALE_TOPS[scoring], threshold),
      criteria: all.length > 0 ? all : DEFAULT_CRITERIA,
      sees: ["answer", "trace", ...(evidence.some((one) => one !== "trajectory") ? ["diff"] : [])],
    },
  };
}
