import { z } from "zod";
import { DIMENSIONS, ORDERS } from "../model/check.ts";
import { atLeastOne, files, name, oneOrMore, path, seconds, text, words } from "../model/schema-values.ts";

export const moment = z
  .union([
    z.enum(["edit", "answer"]).meta({ description: "Or write { command: git commit } or { tool: NAME }." }),
    z.strictObject({ command: words }),
    z.strictObject({ tool: words }),
  ])
  .describe("The action that it must precede, in model turns.");

export const jsonSchema = z
  .union([path, z.record(z.string(), z.unknown())])
  .describe("A JSON Schema, inline or by path.");

const rules = {
  contains: atLeastOne(text).optional(),
  excludes: atLeastOne(text).optional(),
  matches: atLeastOne(words).optional().describe("Regular expressions. Write /text/i to ignore case."),
  times: z.int().min(0).optional().describe("How often each of `matches` must match. Default: at least once."),
  schema: jsonSchema.optional(),
  json: z.enum(["whole", "any"]).optional().describe("What must fit `schema`: the whole text, or any object in it."),
};

const commandOptions = {
  hidden: files.optional().describe("Unreadable during the run, and laid over the final workspace."),
  restore: atLeastOne(path).optional().describe("Globs. The agent's changes to them are undone first."),
  may_change: atLeastOne(path).optional().describe("Globs. Settings of the test runner that the task is to change."),
  junit: atLeastOne(path).optional().describe("The JUnit XML that the command writes."),
  tests: atLeastOne(words).optional().describe("Tests that must run and pass."),
  min_tests: z.int().min(0).optional(),
  timeout: seconds.optional(),
};

const sees = atLeastOne(z.union([path, z.strictObject({ files: atLeastOne(path) })]))
  .optional()
  .describe("answer (the default), diff, trace, and globs of files.");

const before = moment.optional();
const succeeds = z.boolean().optional().describe("It must exit 0, too.");
const names = atLeastOne(words);
const loads = z
  .union([z.literal(true), words, z.array(words).min(1), z.strictObject({ skill: names, before })])
  .optional();
const reads = z.union([names, z.strictObject({ path: names, before })]).optional();
const runs = z.union([names, z.strictObject({ command: names, succeeds, before })]).optional();
const calls = z.union([names, z.strictObject({ tool: names, before })]).optional();
const callPattern = z.strictObject({
  tool: names.optional().describe("Any of these. * stands for any text. Default: every tool."),
  input: z.strictObject(rules).optional().describe("Rules for the call's input, as JSON."),
});
const steps = z.array(z.union([words, callPattern])).min(1);
const tally = z.int().min(0).optional();
const amount = z.number().min(0).optional();

/** The keys of which a check has exactly one, beside those that combine. */
const kinds = {
  command: z
    .union([words, z.strictObject({ run: words, ...commandOptions })])
    .optional()
    .describe("It exits 0 in the final workspace, inside the sandbox."),
  answer: z.union([words, z.strictObject(rules)]).optional(),
  file: z.union([path, z.strictObject({ path, exists: z.boolean().optional(), ...rules })]).optional(),
  diff: z
    .strictObject({
      path: atLeastOne(path).optional(),
      added: z
        .union([z.literal(true), words, z.array(words).min(1), z.strictObject(rules)])
        .optional()
        .describe("Text that the added lines contain, or rules for them; true applies the other rules to them alone."),
      ...rules,
    })
    .optional(),
  created: z
    .union([atLeastOne(path), z.strictObject({ path: atLeastOne(path).optional(), ...rules })])
    .optional()
    .describe("The run made such a file. Rules hold of the new files' paths, one a line."),
  changes_only: oneOrMore(path).optional().describe("No write was made or tried outside these globs."),
  loads,
  reads,
  runs,
  calls,
  never_loads: loads,
  never_reads: reads,
  never_runs: runs,
  never_calls: calls,
  tries: z
    .union([words, callPattern.extend({ min: tally, max: tally })])
    .optional()
    .describe("How many such calls were made, whatever came of them."),
  order: z
    .union([steps, z.strictObject({ steps, mode: z.enum(ORDERS).optional() })])
    .optional()
    .describe("Such calls were made in this order."),
  first_lookup: z
    .union([names, z.strictObject({ is: names, ignore: oneOrMore(words).optional() })])
    .optional()
    .describe("The first lookup that really ran is one of these MCP tools, servers or commands."),
  at_most: z.strictObject({ calls: amount, tokens: amount, seconds: amount, usd: amount }).optional(),
  judge: z
    .union([words, z.strictObject({ question: text, sees })])
    .optional()
    .describe("One yes-or-no question for the trial's judge."),
  review: z
    .union([words, z.strictObject({ question: text })])
    .optional()
    .describe("One yes-or-no question for a person."),
};

const single = z.strictObject({
  name: name.optional(),
  dimension: z.enum(DIMENSIONS).optional(),
  ...kinds,
  ...commandOptions,
  before,
  succeeds,
  sees,
  threshold: z.number().min(0).max(1).optional().describe("The share of the weight that must hold."),
  weight: z.number().min(0).optional().describe("For a part of `weighted`. Default: 1."),
});

type Part = CheckInput | string;
export interface CheckInput extends z.infer<typeof single> {
  all?: Part | Part[];
  any?: Part | Part[];
  not?: Part | Part[];
  weighted?: Part | Part[];
}
export type CallPatternInput = z.infer<typeof callPattern>;
export type RulesInput = z.infer<z.ZodObject<typeof rules>>;

const parts = (): z.ZodOptional<z.ZodType<Part | Part[]>> => atLeastOne(z.union([name, check])).optional();

export const check: z.ZodType<CheckInput> = z
  .strictObject({
    ...single.shape,
    get all() {
      return parts();
    },
    get any() {
      return parts();
    },
    get not() {
      return parts();
    },
    get weighted() {
      return parts();
    },
  })
  .meta({ id: "check" });

export const KINDS = [...(Object.keys(kinds) as (keyof typeof kinds)[]), "all", "any", "not", "weighted"] as const;

/** The options that may stand beside a kind's key, as well as inside it. */
export const OPTIONS: Record<string, RegExp> = {
  ...Object.fromEntries(Object.keys(commandOptions).map((key) => [key, /^command$/])),
  before: /^(never_)?(loads|reads|runs|calls)$/,
  succeeds: /^(never_)?runs$/,
  sees: /^judge$/,
  threshold: /^weighted$/,
};
