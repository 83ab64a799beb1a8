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
  read: oneOrMore(path).optional(),
  write: oneOrMore(path).optional(),
  copy: oneOrMore(path).optional().describe("Each run gets its own copy."),
  workspace: z.enum(["write", "read-only"]).optional(),
  network: oneOrMore(words)
    .optional()
    .describe("What runs may reach besides the model: packages, NAME, *.NAME, NAME:PORT, or open. Default: nothing."),
});

const sample = z
  .strictObject({
    size: z.int().min(1),
    by: words.optional().describe("What to stratify by: tags, should_trigger, skill, or a field of the case file."),
  })
  .describe("A seeded subset of the cases, the same in every arm.");

export const trialSchema = z
  .strictObject({
    $schema: z.string().optional().describe("For editors."),
    skill: path.optional().describe("The skill under test: a path, or the name of one that the arms bring."),
    routers: oneOrMore(words).optional().describe("Skills that are meant to load first, and take no other's prompt."),
    library: path
      .optional()
      .describe("A folder or a git URL. Arms may then name its roles, and its skills as NAME or NAME@VERSION."),
    workspace: workspace.optional(),
    hosts: z
      .union([host, z.array(host).min(1)])
      .optional()
      .describe("Default: those installed and logged in."),
    repeats: repeats.optional().describe("Runs of each case, arm and host. Default: 3."),
    sequential: z.boolean().optional().describe("Stop repeating an arm once its comparisons and gates are decided."),
    seed: z.int().optional().describe("Decides the order of runs, and the sample."),
    timeout: seconds.optional().describe("Seconds a run. Default: 600."),
    max_requests: z.int().min(1).optional().describe("The most requests that a run sends to its model. Default: 300."),
    home: z.enum(["fresh", "own"]).optional().describe("own: the user's real login and set-up."),
    sandbox: sandbox.optional(),
    guard: oneOrMore(path).optional().describe("A change under these paths stops the batch."),
    withhold: oneOrMore(path).optional().describe("Files and folders that no run may read, such as answer keys."),
    stubs: stubs.optional(),
    mocks: mocks.optional(),
    arms: z.record(name, arm).optional().describe("Default: `skill`, and `none` for the cases that have checks."),
    every_arm: arm.optional().describe("What all arms share."),
    defaults: caseDefaults.optional().describe("Merged into each case. {case} in a path stands for its id."),
    sample: sample.optional(),
    compare: oneOrMore(hypothesis).optional().describe("Default: each arm with the first, two-sided, as one family."),
    gates: oneOrMore(gate).optional().describe("What must hold, on each host, for exit 0."),
    observe: z
      .record(name, z.union([name, check]))
      .optional()
      .describe("Checks that are recorded on every run, and never affect pass."),
    judge: host.optional().describe("The host and model that answer `judge` checks and `pairwise`."),
    pairwise: pairwise.optional(),
    cases: z.union([z.array(trialCase).min(1), caseSource, path]),
  })
  .meta({ title: "skilltrial trial file" });

export type TrialFile = z.infer<typeof trialSchema>;
export type HostInput = z.infer<typeof host>;

/** The JSON Schema of a trial file, as it ships in `trial.schema.json`. */
export function trialJsonSchema(): object {
  return z.toJSONSchema(trialSchema, { io: "input" });
}
