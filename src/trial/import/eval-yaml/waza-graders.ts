// Converts the graders of waza, and a task's `expected`. A task passes if every one does, whatever their weights.
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { parseSkillFile } from "../../../skill/skill-file.ts";
import { fields, mapValues, parseJson } from "../../../util/json.ts";
import { countBy } from "../../../util/lists.ts";
import { oneOrMore, path, toList, words } from "../../../util/schema-values.ts";
import { escapeRegExp } from "../../../util/text.ts";
import { buildContainsRule, toCheckPattern } from "../check-patterns.ts";
import {
  anything,
  getChild,
  listChildren,
  omitUndefined,
  optionalWords,
  type SourceValue,
  unlessEmpty,
} from "../values.ts";
import { allOf, buildCallRule, type CallCount, countTools, negateIf, toCallPattern } from "./checks.ts";
import { compileForeignPattern, convertPattern } from "./patterns.ts";
import { type Grader, LOST_JUDGE_SETTINGS, type Rule, type Scope, SUBJECT, Unconvertible } from "./scope.ts";
import { convertExpression } from "./waza-code.ts";

/** A longer text is too large for a regular expression. */
const LONGEST_SNAPSHOT = 20_000;

const texts = oneOrMore(z.string()).optional();
const most = z.int().min(0).optional();

const grader = z.strictObject({
  type: words.optional(),
  name: words.optional(),
  ref: anything,
  weight: anything,
  config: anything,
  assertions: texts,
});
const expected = z.strictObject({
  should_trigger: z.boolean().optional(),
  output_contains: texts,
  output_not_contains: texts,
  output_contains_any: texts,
  graders: anything,
  outcomes: anything,
  behavior: anything,
  tool_calls: anything,
});
/** Earlier versions had the types `keyword` and `regex`, with the last five of these. */
const textRules = {
  contains: texts,
  not_contains: texts,
  contains_cs: texts,
  not_contains_cs: texts,
  regex_match: texts,
  regex_not_match: texts,
  keywords: texts,
  must_contain: texts,
  must_not_contain: texts,
  must_match: texts,
  must_not_match: texts,
};
const content = z.strictObject({ path, must_match: texts, must_not_match: texts });
const expectedFile = z.strictObject({ path, snapshot: path.optional(), contains: texts });
const toolSpec = z.strictObject({
  tool: words,
  command_pattern: words.optional(),
  skill_pattern: words.optional(),
  path_pattern: words.optional(),
  args: z.record(words, z.record(words, z.unknown())).optional(),
});
const judged = {
  prompt: words.optional(),
  rubric: words.optional(),
  mode: z.enum(["independent", "pairwise"]).optional(),
  continue_session: z.boolean().optional(),
  evidence_context: anything,
  model: anything,
  reasoning_effort: anything,
};

interface Context {
  scope: Scope;
  /** The folders that a grader's files are looked for in. */
  fixtures: readonly string[];
}

export function readWazaGraders(top: SourceValue, task: SourceValue, context: Context): Grader[] {
  const { scope } = context;
  const part = getChild(task, "expected");
  const own = scope.read(expected, part, true) ?? {};
  const listed = [top, task, part].flatMap((owner) => listChildren(getChild(owner, "graders")));
  // A name alone refers to a grader of the eval file, which applies anyway. Of two with one name, the later counts.
  const byName = new Map(
    listed.filter(({ value }) => typeof value !== "string").map((one, index) => [fields(one.value).name ?? index, one]),
  );
  const graders = [...byName.values()].flatMap((one) => {
    const given = scope.read(grader, one, true);
    if (!given) return [];
    const { type = "ref", name, ref, assertions } = given;
    if (!given.type && !ref)
      return scope.suite.refuse(one.place([]), 'a grader needs a "type". Add one, such as text.') ?? [];
    scope.loseKeys(one, { weight: "graders' weights, which in waza too leave the verdict as it is." });
    const config = assertions ? { ...one, value: { ...fields(given.config), assertions } } : getChild(one, "config");
    return scope.readGrader(type, name, one, () => {
      if (ref) throw new Unconvertible("which is defined in another repository");
      return convertGrader(type, config, context);
    });
  });
  if (graders.some(({ check }) => JSON.stringify(check ?? "").includes('"answer"')) || own.output_not_contains)
    scope.lose(top.place([]), "the agent's earlier messages as a part of its output: checks read its last message.");
  const ungraded = (key: string): string => `"expected.${key}", which waza does not grade either.`;
  scope.loseKeys(part, {
    outcomes: ungraded("outcomes"),
    behavior: ungraded("behavior"),
    tool_calls: ungraded("tool_calls"),
  });
  const choices = toList(own.output_contains_any).map((one): CheckInput => ({ answer: buildContainsRule(one, "i") }));
  const rules: Record<string, Rule> = {
    output_contains: { check: convertText({ contains: own.output_contains }) },
    output_not_contains: { check: convertText({ not_contains: own.output_not_contains }) },
    output_contains_any: { check: unlessEmpty(choices) && { any: choices } },
    should_trigger: own.should_trigger === undefined ? {} : { [own.should_trigger ? "loads" : "avoids"]: [SUBJECT] },
  };
  return [...graders, ...Object.entries(rules).map(([name, rule]) => ({ name, place: part.place([name]), ...rule }))];
}

/** Returns null after a mistake. */
function convertGrader(type: string, config: SourceValue, context: Context): Rule | null {
  const { scope } = context;
  const read = <T extends z.ZodRawShape>(shape: T) => scope.read(z.strictObject(shape), config, true);
  const readEach = <T extends z.ZodObject>(key: string, schema: T) =>
    listChildren(getChild(config, key)).flatMap((one) => {
      const own = scope.read(schema, one, true);
      return own ? [{ ...own, place: one.place([]) }] : [];
    });
  switch (type) {
    case "text":
    case "keyword":
    case "regex": {
      const own = read(textRules);
      return own && { check: convertText(own) };
    }
    case "code": {
      const own = read({ assertions: oneOrMore(words), language: anything });
      return own && { check: allOf(toList(own.assertions).map(convertExpression)) };
    }
    case "file": {
      const own = read({ must_exist: optionalWords, must_not_exist: optionalWords, content_patterns: anything });
      const checks = [
        ...toList(own?.must_exist).map((file) => ({ file })),
        ...toList(own?.must_not_exist).map((one) => ({ file: { path: one, exists: false } })),
        ...readEach("content_patterns", content).flatMap((one) => [
          { file: omitUndefined({ path: one.path, matches: unlessEmpty(toList(one.must_match).map(toPattern)) }) },
          ...toList(one.must_not_match).map((pattern) => ({
            not: { file: { path: one.path, matches: toPattern(pattern) } },
          })),
        ]),
      ];
      return own && { check: allOf(checks) };
    }
    case "diff": {
      const own = read({ expected_files: anything, context_dir: path.optional(), update_snapshots: anything });
      const folders = context.fixtures.flatMap((folder) =>
        own?.context_dir ? [`${folder}/${own.context_dir}`, folder] : folder,
      );
      const checks = readEach("expected_files", expectedFile).flatMap((one) =>
        convertExpectedFile(one, folders, scope),
      );
      return own && { check: allOf(checks) };
    }
    case "json_schema": {
      const own = read({ schema: anything, schema_file: path.optional(), extract_json: z.boolean().optional() });
      if (!own) return null;
      const written =
        own.schema_file && scope.readText(own.schema_file, config.place(["schema_file"]), context.fixtures);
      const schema = unlessEmpty(fields(own.schema ?? parseJson(written ?? "")));
      if (!schema)
        return scope.suite.refuse(
          config.place([]),
          'it needs a "schema", or a "schema_file" that holds JSON. Add one.',
        );
      return { check: { answer: { schema, ...(!own.extract_json && { json: "whole" }) } } };
    }
    case "behavior": {
      const own = read({
        max_tool_calls: most,
        max_tokens: most,
        max_duration_ms: most,
        required_tools: optionalWords,
        forbidden_tools: optionalWords,
      });
      if (!own) return null;
      // A limit of 0 is no limit.
      const caps = { calls: own.max_tool_calls, tokens: own.max_tokens, seconds: (own.max_duration_ms ?? 0) / 1000 };
      const at_most = unlessEmpty(Object.fromEntries(Object.entries(caps).filter(([, cap]) => cap)));
      return buildCallRule(
        countTools(toList(own.required_tools), toList(own.forbidden_tools)),
        at_most ? [{ at_most }] : [],
      );
    }
    case "tool_calls": {
      const own = read({
        required_tools: optionalWords,
        forbidden_tools: optionalWords,
        min_calls: most,
        max_calls: most,
        expect: anything,
      });
      if (!own) return null;
      const tries = unlessEmpty(omitUndefined({ min: own.min_calls || undefined, max: own.max_calls || undefined }));
      const counts = countTools(toList(own.required_tools), toList(own.forbidden_tools));
      return buildCallRule([...counts, ...readEach("expect", toolSpec).map(convertToolSpec)], tries ? [{ tries }] : []);
    }
    case "tool_constraint": {
      const own = read({ expect_tools: anything, reject_tools: anything });
      const rejected = readEach("reject_tools", toolSpec).map((one) => ({ ...convertToolSpec(one), max: 0 }));
      return own && buildCallRule([...readEach("expect_tools", toolSpec).map(convertToolSpec), ...rejected]);
    }
    case "action_sequence": {
      const modes = z.enum(["exact_match", "in_order_match", "any_order_match"]);
      const own = read({ expected_actions: z.array(words).min(1), matching_mode: modes });
      if (!own) return null;
      if (own.matching_mode === "any_order_match")
        return buildCallRule(
          Object.entries(countBy(own.expected_actions)).map(([name, min]) => ({ ...toCallPattern(name), min })),
        );
      const steps = own.expected_actions.map((name) => toCallPattern(name));
      return { check: { order: { steps, mode: own.matching_mode === "exact_match" ? "exact" : "loose" } } };
    }
    case "skill_invocation": {
      const mode = z.enum(["exact_match", "in_order", "any_order"]).optional();
      const own = read({
        required_skills: optionalWords,
        forbidden_skills: optionalWords,
        mode,
        allow_extra: anything,
      });
      const loads = toList(own?.required_skills);
      const isOrdered = loads.length > 1 && own?.mode !== "any_order";
      const lost = isOrdered ? `the order in which skills load (${own?.mode}): ${loads.join(", ")}.` : undefined;
      if (!isOrdered && own?.mode === "exact_match" && loads.length > 0)
        scope.lose(config.place(["mode"]), '"exact_match" for skills: a run may load another one too.');
      return own && { loads, avoids: toList(own.forbidden_skills), lost };
    }
    case "trigger": {
      const own = read({ mode: z.enum(["positive", "negative"]), skill_path: path, threshold: anything });
      if (!own) return null;
      scope.lose(config.place([]), "the trigger grader's guess from keywords: a run shows whether the skill loads.");
      const name = own.skill_path.split("/").findLast((one) => !/^(SKILL\.md|\.{0,2})$/.test(one));
      if (own.skill_path.endsWith(".agent.md")) throw new Unconvertible("which is about a custom agent");
      return { [own.mode === "positive" ? "loads" : "avoids"]: [name ?? SUBJECT] };
    }
    case "prompt": {
      const own = read(judged);
      return own && convertJudge(own, config, context);
    }
    default:
      throw new Unconvertible(
        type === "program" ? "whose program is given waza's own record of the run" : "which has no equal here",
      );
  }
}

const toPattern = (written: string): string => convertPattern(written, "Go");

function convertText(own: z.infer<z.ZodObject<typeof textRules>>): CheckInput | undefined {
  const checks = Object.entries(own).flatMap(([key, parts]) =>
    toList(parts).map((part) => {
      const rules = key.endsWith("match")
        ? { matches: toPattern(part) }
        : buildContainsRule(part, key.endsWith("_cs") ? "" : "i");
      return negateIf(key.includes("not_"), { answer: rules });
    }),
  );
  return allOf(checks);
}

function convertExpectedFile(
  { path: file, snapshot, contains, place }: z.infer<typeof expectedFile> & { place: string },
  folders: readonly string[],
  scope: Scope,
): CheckInput[] {
  const whole = snapshot ? scope.readText(snapshot, place, folders) : null;
  if (whole && whole.length > LONGEST_SNAPSHOT)
    throw new Unconvertible(`whose snapshot ${snapshot} is too long to compare`);
  const parts = toList(contains).filter((part) => /^[+-]?[\s\S]/.test(part) && !/^[+-]$/.test(part));
  return [
    {
      file: omitUndefined({
        path: file,
        matches: whole === null ? undefined : toCheckPattern(`^${escapeRegExp(whole)}$`),
      }),
    },
    ...parts.map((part) =>
      negateIf(part.startsWith("-"), { file: { path: file, ...buildContainsRule(part.replace(/^[+-]/, "")) } }),
    ),
  ];
}

/** The patterns of a tool's name, command, skill and path ignore capitals. Those under `args` do not. */
function convertToolSpec(spec: z.infer<typeof toolSpec>): CallCount {
  const patterns = omitUndefined({ command: spec.command_pattern, skill: spec.skill_pattern, path: spec.path_pattern });
  const args = mapValues(spec.args ?? {}, (matcher) => {
    if ("equals" in matcher) return matcher.equals;
    if (typeof matcher.regex === "string") return { matches: toPattern(matcher.regex) };
    if (typeof matcher.contains === "string") return { matches: toCheckPattern(escapeRegExp(matcher.contains)) };
    throw new Unconvertible(`which matches an argument by "${Object.keys(matcher).join()}"`);
  });
  const matched = mapValues(patterns, (written) => ({ matches: convertPattern(written ?? "", "Go", "i") }));
  return toCallPattern(compileForeignPattern(spec.tool, "Go", "i"), { ...matched, ...args });
}

function convertJudge(own: z.infer<z.ZodObject<typeof judged>>, config: SourceValue, context: Context): Rule | null {
  const { scope, fixtures } = context;
  if (own.mode === "pairwise")
    throw new Unconvertible(
      'which compares a run with the baseline\'s. Ask its question under "pairwise" in a trial file',
    );
  if (!own.prompt && !own.rubric)
    return scope.suite.refuse(config.place([]), 'a prompt grader needs a "prompt". Add one.');
  if (!own.prompt && !own.rubric?.endsWith(".md")) throw new Unconvertible("whose rubric is built into waza");
  const page = own.prompt
    ? null
    : scope.readText(own.rubric ?? "", config.place(["rubric"]), [scope.folder, ...fixtures]);
  scope.loseKeys(config, { model: LOST_JUDGE_SETTINGS, reasoning_effort: LOST_JUDGE_SETTINGS });
  const files = listChildren(getChild(getChild(config, "evidence_context"), "files")).map(({ value }) => `./${value}`);
  return {
    rubric: {
      question:
        "Does the work pass, by these instructions? Say yes where they say to call set_waza_grade_pass, and no for set_waza_grade_fail.",
      criteria: [own.prompt ?? parseSkillFile(page ?? "").body],
      sees: [
        "answer",
        ...(own.continue_session || own.evidence_context ? ["trace"] : []),
        ...(own.continue_session ? ["diff"] : []),
        ...files,
      ],
    },
  };
}
