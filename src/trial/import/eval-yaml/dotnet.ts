// Reads the `scenarios` of dotnet/skills' own validator, which that repository used before Vally.
import { basename } from "node:path";
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { fields } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { path, seconds, toList, words } from "../../../util/schema-values.ts";
import { escapeRegExp, shellJoin } from "../../../util/text.ts";
import { buildContainsRule } from "../check-patterns.ts";
import { anything, getChild, listChildren, optionalWords, type SourceValue } from "../values.ts";
import {
  buildCallRule,
  buildCommandCheck,
  buildRubricQuestion,
  type CommandRule,
  countTools,
  HAS_ANSWER,
  negateIf,
  readCriteria,
} from "./checks.ts";
import { compileForeignPattern, convertPattern } from "./patterns.ts";
import { type Grader, type Scenario, type Scope, type StagedFile, SUBJECT, Unconvertible } from "./scope.ts";

/** The validator's own limits for a scenario and for a setup command. */
const SECONDS = 120;

const spec = z.strictObject({ scenarios: anything, config: anything });
const scenario = z.strictObject({
  name: words,
  prompt: words,
  setup: anything,
  assertions: anything,
  rubric: anything,
  timeout: seconds.optional(),
  expect_activation: z.boolean().optional(),
  expect_tools: optionalWords,
  reject_tools: optionalWords,
  max_turns: z.int().optional(),
  max_tokens: z.int().min(0).optional(),
});
const setup = z.strictObject({
  copy_test_files: z.boolean().optional(),
  files: anything,
  commands: optionalWords,
  additional_required_skills: optionalWords,
  additional_required_agents: optionalWords,
});
const file = z.strictObject({ path, source: path.optional(), content: z.string().optional() });

const typed = z.strictObject({ type: words });
const command = typed.extend({
  command_to_run: words,
  command_arguments: z.string().optional(),
  command_timeout: seconds.optional(),
  expected_exit_code: z.int().optional(),
  expected_std_output_contains: z.string().optional(),
  expected_std_error_contains: z.string().optional(),
  expected_std_output_matches: z.string().optional(),
  expected_std_error_matches: z.string().optional(),
});

export function readDotnet(top: SourceValue, scope: Scope): Scenario[] {
  scope.read(spec, top);
  scope.loseKeys(top, { config: '"config": --jobs sets how many runs go at once.' });
  return listChildren(getChild(top, "scenarios")).flatMap(
    (part) => readScenario(part, scope.enterCase(String(fields(part.value).name ?? ""))) ?? [],
  );
}

function readScenario(part: SourceValue, scope: Scope): Scenario | null {
  const [own, start] = [scope.read(scenario, part), getChild(part, "setup")];
  const given = scope.read(setup, start);
  if (!own || !given) return null;
  const { prompt, timeout = SECONDS, expect_activation = true, max_turns, max_tokens } = own;
  const at = (key: string): Pick<Grader, "name" | "place"> => ({ name: key, place: part.place([key]) });
  const graders: Grader[] = [
    { ...at("expect_activation"), [expect_activation ? "loads" : "avoids"]: [SUBJECT] },
    ...listChildren(getChild(part, "assertions")).flatMap((one) => {
      const type = String(fields(one.value).type ?? "");
      return scope.readGrader(type, undefined, one, () => {
        const check = convertAssertion(type, one, timeout, scope);
        return check && { check };
      });
    }),
    { ...at("expect_tools"), ...buildCallRule(countTools(toList(own.expect_tools))) },
    { ...at("reject_tools"), ...buildCallRule(countTools([], toList(own.reject_tools))) },
  ];
  // The validator lets a scenario forbid the skill tool without saying that the skill is to stay unloaded.
  if (own.expect_activation === undefined && toList(own.reject_tools).includes("skill")) graders.shift();
  if (max_tokens !== undefined) graders.push({ ...at("max_tokens"), check: { at_most: { tokens: max_tokens } } });
  if (max_turns !== undefined) scope.loseGraded(part.place(["max_turns"]), `"max_turns": at most ${max_turns} turns.`);
  const criteria = readCriteria(getChild(part, "rubric"));
  if (criteria.length > 0) {
    scope.lose(
      part.place(["rubric"]),
      "a rubric's scores beside the baseline's: the judge says whether a run scores 3 of 5.",
    );
    graders.push({ ...at("rubric"), rubric: { question: buildRubricQuestion(), criteria, sees: ["answer", "trace"] } });
  }
  for (const agent of toList(given.additional_required_agents))
    scope.loseGraded(start.place(["additional_required_agents"]), `the custom agent "${agent}", which no run has.`);
  const whole = given.copy_test_files ? [{ dest: ".", source: scope.folder, place: start.place([]) }] : [];
  return {
    scope,
    place: part.place([]),
    own: { prompt, timeout },
    staging: {
      files: [...whole, ...listChildren(getChild(start, "files")).flatMap((one) => readFile(one, scope) ?? [])],
      commands: { lines: toList(given.commands), seconds: SECONDS, place: start.place(["commands"]), mayFail: true },
    },
    graders,
    about: [],
    installs: [],
    needs: toList(given.additional_required_skills),
    equipment: {},
  };
}

function readFile(part: SourceValue, scope: Scope): StagedFile | null {
  const own = scope.read(file, part);
  if (!own) return null;
  const [dest, place] = [own.path, part.place([])];
  if (own.content !== undefined) return { dest, place, content: own.content };
  if (!own.source) return scope.suite.refuse(place, 'a file needs "source" or "content". Add one.');
  // Earlier versions of the validator began this path at the skill's folder.
  const skill = scope.skills.find(basename(scope.folder));
  const source = scope.find(own.source, part.place(["source"]), distinct([scope.folder, skill]));
  return source ? { dest, place, source } : null;
}

/** Returns null after a mistake. Texts and patterns ignore capitals, except in files. */
function convertAssertion(type: string, part: SourceValue, timeout: number, scope: Scope): CheckInput | null {
  const read = <T extends z.ZodRawShape>(shape: T) => scope.read(typed.extend(shape), part, true);
  const isNegated = type.includes("_not_");
  switch (type.replace("_not_", "_")) {
    case "exit_success":
      return read({}) && HAS_ANSWER;
    case "output_contains": {
      const own = read({ value: words });
      return own && negateIf(isNegated, { answer: buildContainsRule(own.value, "i") });
    }
    case "output_matches": {
      const own = read({ pattern: words });
      return own && negateIf(isNegated, { answer: { matches: convertPattern(own.pattern, ".NET", "i") } });
    }
    case "file_exists": {
      const own = read({ path });
      return own && { file: { path: own.path, exists: !isNegated } };
    }
    case "file_contains": {
      const own = read({ path, value: words });
      const check = own && { file: { path: own.path, ...buildContainsRule(own.value) } };
      return own && check && isNegated ? { all: [{ file: own.path }, { not: check }] } : check;
    }
    case "run_command_and_assert": {
      const own = scope.read(command, part, true);
      return own && buildCommandCheck(toCommandRule(own, timeout), part.place([]), scope);
    }
    case "":
      return scope.suite.refuse(part.place([]), 'an assertion needs a "type". Add one, such as output_contains.');
    default:
      throw new Unconvertible("which is of no type that skilltrial knows");
  }
}

function toCommandRule(own: z.infer<typeof command>, timeout: number): CommandRule {
  // No shell reads the arguments: they are split at spaces, except between double quotes.
  const args = (own.command_arguments?.match(/(?:\\"|"(?:\\"|[^"])*"|\S)+/g) ?? []).map((word) =>
    word.replace(/\\"|"/g, (quote) => quote.slice(1)),
  );
  const outputs = (
    [
      ["stdout", escapeRegExp(own.expected_std_output_contains ?? "")],
      ["stderr", escapeRegExp(own.expected_std_error_contains ?? "")],
      ["stdout", own.expected_std_output_matches],
      ["stderr", own.expected_std_error_matches],
    ] as const
  ).flatMap(([stream, written]) =>
    written ? [{ stream, pattern: compileForeignPattern(written, ".NET", "i"), isWanted: true }] : [],
  );
  return {
    command: shellJoin([own.command_to_run, ...args]),
    seconds: own.command_timeout ?? timeout,
    exit: own.expected_exit_code ?? (outputs.length > 0 ? null : 0),
    outputs,
  };
}
