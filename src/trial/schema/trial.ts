// The schema of a trial file. It validates the file, and is exported as JSON Schema for editors.

import { z } from "zod";
import { check } from "../../checks/schema.ts";
import { name, oneOrMore, path, repeats, seconds, stubs, words } from "../../util/schema-values.ts";
import { gate, hypothesis } from "./analysis.ts";
import { arm } from "./arm.ts";
import { caseDefaults, caseSource, trialCase, workspace } from "./case.ts";
import { host } from "./host.ts";
import { mocks } from "./mocks.ts";
import { pairwise } from "./pairwise.ts";

const sandbox = z.strictObject({
  read: oneOrMore(path).optional().describe("Runs may read these paths of your machine."),
  write: oneOrMore(path)
    .optional()
    .describe("Runs may write to these paths of your machine. All runs write to the real files."),
  copy: oneOrMore(path).optional().describe("Each run gets its own writable copy of these paths."),
  workspace: z
    .enum(["write", "read-only"])
    .optional()
    .describe("Whether the agent may write to its workspace. Default: `write`."),
  network: oneOrMore(words)
    .optional()
    .describe(
      "What runs may reach besides the model. An entry is `packages`, `NAME`, `*.NAME`, `NAME:PORT` or `open`. Default: nothing.",
    ),
});

const sample = z
  .strictObject({
    size: z.int().min(1).describe("How many cases to draw."),
    by: words
      .optional()
      .describe(
        "The draw is balanced by this: should_trigger, tags, skill, or a field of the case file. Default: `should_trigger`.",
      ),
  })
  .describe("Runs only a seeded sample of the cases, which is the same in every arm.");

export const trialSchema = z
  .strictObject({
    $schema: z.string().optional().describe("Tells an editor where the JSON Schema is. skilltrial ignores it."),
    skill: path
      .optional()
      .describe(
        "The skill under test, as a path or as the name of a skill that the arms install. Default: the arms' only skill.",
      ),
    routers: oneOrMore(words)
      .optional()
      .describe("These skills are meant to load first, so they are never counted as taking another skill's prompt."),
    library: path
      .optional()
      .describe(
        "A skill library, as a folder or a git URL. Arms may then name its roles, and its skills as NAME or NAME@VERSION.",
      ),
    workspace: workspace.optional(),
    hosts: z
      .union([host, z.array(host).min(1)])
      .optional()
      .describe("The hosts to run on. Default: those that are installed and logged in."),
    repeats: repeats.optional().describe("How many runs each case gets in each arm and on each host. Default: 3."),
    sequential: z
      .boolean()
      .optional()
      .describe("Stops repeating an arm once its comparisons and gates are decided. Default: `false`."),
    seed: z.int().optional().describe("Decides the order of the runs, and the sample. Default: 1."),
    timeout: seconds.optional().describe("How many seconds a run may take. Default: 600."),
    max_requests: z
      .int()
      .min(1)
      .optional()
      .describe(
        "The most requests that a run, with its sub-agents, may send to its model. One more is an error, so that a loop ends early. Default: 300.",
      ),
    home: z
      .enum(["fresh", "own"])
      .optional()
      .describe("With `own`, runs use your real login and set-up instead of a fresh home. Default: `fresh`."),
    sandbox: sandbox
      .optional()
      .describe("What runs may read, write and reach. Anything beyond the project needs your consent."),
    guard: oneOrMore(path).optional().describe("A change under any of these paths stops the batch."),
    withhold: oneOrMore(path)
      .optional()
      .describe(
        "No run may read these files and folders, such as answer keys. They are also left out of every snapshot.",
      ),
    stubs: stubs.optional(),
    mocks: mocks
      .optional()
      .describe("Canned answers to MCP tools, commands and HTTP requests, for all arms and cases."),
    arms: z
      .record(name, arm)
      .optional()
      .describe(
        "The ways to equip the agent, each under its name. Default: `skill`, and `none` for the cases that have checks or a pairwise question.",
      ),
    every_arm: arm
      .optional()
      .describe("What all arms share. Its lists and texts are joined with each arm's own, and its maps are merged."),
    defaults: caseDefaults
      .optional()
      .describe("These keys are merged into each case. `{case}` in a path or a check stands for the case's id."),
    sample: sample.optional(),
    compare: oneOrMore(hypothesis)
      .optional()
      .describe("The statistical tests between arms. Default: each arm against the first."),
    gates: oneOrMore(gate).optional().describe("What must hold on each host for the exit code to be 0."),
    observe: z
      .record(name, z.union([name, check]))
      .optional()
      .describe("Named checks that are recorded on every run, and never decide whether it passes."),
    judge: host.optional().describe("The host and model that answer `judge` checks and `pairwise` questions."),
    pairwise: pairwise.optional(),
    cases: z
      .union([z.array(trialCase).min(1), caseSource, path])
      .describe("The prompts, each with what is expected of it. This may also name a file of cases."),
  })
  .meta({ title: "skilltrial trial file" });

export type TrialFile = z.infer<typeof trialSchema>;
export type HostInput = z.infer<typeof host>;

/** The JSON Schema of a trial file, as it ships in `trial.schema.json`. */
export function trialJsonSchema(): object {
  return z.toJSONSchema(trialSchema, { io: "input" });
}
