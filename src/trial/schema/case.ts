// The schema of a case, with its workspace and its rehearsal script.
import { z } from "zod";
import { check } from "../../checks/schema.ts";
import { LIMITS } from "../../util/limits.ts";
import {
  files,
  jsonSchema,
  moment,
  name,
  oneOrMore,
  path,
  repeats,
  seconds,
  stubs,
  text,
  vars,
  words,
} from "../../util/schema-values.ts";
import { host } from "./host.ts";
import { mocks } from "./mocks.ts";

const ref = words.regex(/^[^\s\0:*+-][^\0:*]*$/, "must be a branch, a tag or a commit");

export const workspace = z
  .union([
    path,
    z.strictObject({
      git: path.optional().describe("A git repository, as a URL or a path."),
      path: path.optional().describe("A folder. Together with `git`, it is a folder inside that repository."),
      ref: ref
        .optional()
        .describe(
          "The branch, tag or commit to take. With `path` alone, it is one of the repository around that folder. Default: with `git`, the default branch.",
        ),
      at: path
        .optional()
        .describe("The path at which runs see the workspace, such as /app. This needs the Linux sandbox."),
      setup: words
        .regex(/^[^\0]*$/, "must be a command")
        .optional()
        .describe(
          "A shell command that installs or builds, such as `npm ci`. It runs once in the sandbox, and what it makes is cached.",
        ),
      setup_timeout: seconds.optional().describe("How many seconds `setup` may take. Default: 900."),
    }),
  ])
  .describe(
    "The files that each run starts from. Each run gets its own copy, in a new git repository. Default: empty.",
  );

const solutionCommand = z.strictObject({
  run: words.describe("A shell command that does the task in the workspace."),
  files: files.optional().describe("These files are in the workspace while the command runs, and are then removed."),
});

const solution = z
  .union([solutionCommand, files])
  .describe("A patch, a script or a set of files that does the task. Only `plan --validate` sees it.");

export type SolutionCommand = z.infer<typeof solutionCommand>;
export type SolutionInput = z.infer<typeof solution>;
export type WorkspaceInput = z.infer<typeof workspace>;

export interface StepInput {
  load?: string | boolean;
  read?: string;
  write?: string | { path: string; content?: string };
  shell?: string;
  call?: { tool: string; server?: string; input?: string | Record<string, unknown> };
  delegate?: TurnInput[];
  say?: string;
  ask?: string | { question: string; options?: string[] };
  user?: string | { cannot_tell: string };
  pause?: number;
}
export type TurnInput = StepInput | StepInput[];

const step: z.ZodType<StepInput> = z
  .strictObject({
    load: z
      .union([z.literal(true), name])
      .optional()
      .describe("Loads this skill in the host's own way. `true` means the skill under test."),
    read: path.optional().describe("Reads this file with the host's file tool."),
    write: z
      .union([path, z.strictObject({ path, content: z.string().optional() })])
      .optional()
      .describe("Writes this file with the host's file tool."),
    shell: words
      .optional()
      .describe(
        "Runs this shell command in the workspace. `{skill}` stands for the skill's folder, as in `sh {skill}/scripts/NAME.sh`.",
      ),
    call: z
      .strictObject({
        tool: words.describe("The tool's name. An MCP tool may be written as server.tool."),
        server: words.optional().describe("The MCP server that has the tool."),
        input: z
          .union([z.string(), z.record(z.string(), z.unknown())])
          .optional()
          .describe("The tool's arguments."),
      })
      .optional()
      .describe("Calls any tool."),
    get delegate() {
      return script.optional().describe("Hands this script to a sub-agent.");
    },
    say: words.optional().describe("Says this text. A turn with no tool call ends the run, unless the user replies."),
    ask: z
      .union([words, z.strictObject({ question: words, options: z.array(words).min(2).max(4).optional() })])
      .optional()
      .describe("Asks through the host's question tool, or in words if the host has none."),
    user: z
      .union([words, z.strictObject({ cannot_tell: words })])
      .optional()
      .describe("What the simulated user says next. After the last such step, the user ends the conversation."),
    pause: z.number().min(0).max(LIMITS.timeoutSeconds).optional().describe("Waits for this many seconds."),
  })
  .meta({ minProperties: 1, maxProperties: 1 });

const script: z.ZodType<TurnInput[]> = z.array(z.union([step, z.array(step).min(1)]));

const user = z.union([
  words,
  z.strictObject({
    wants: text.optional().describe("What the user wants to achieve."),
    knows: text.optional().describe("What the user knows, and tells only if asked."),
    max_replies: z
      .int()
      .min(1)
      .max(LIMITS.replies)
      .optional()
      .describe("The most replies that the user gives. Default: 6."),
    model: host
      .optional()
      .describe(
        "The model that plays the user, as a name, HOST:MODEL or a host entry. Default: the judge, or else the run's host.",
      ),
  }),
]);

/** What `defaults` may hold. */
export const caseDefaults = z.strictObject({
  should_trigger: z
    .boolean()
    .optional()
    .describe("Whether the skill under test ought to load. Without this key, loads are recorded but not judged."),
  skill: path
    .optional()
    .describe("Which of several skills this case is about. Alone, it implies `should_trigger: true`."),
  before: moment
    .optional()
    .describe("The action that the load must come before. Default: the first edit, or the answer if there is none."),
  then_reads: oneOrMore(path)
    .optional()
    .describe(
      "Pages of the skill, as globs relative to its installed folder. The agent must also read one of them in time.",
    ),
  checks: oneOrMore(check).optional().describe("What must hold for a run to pass."),
  output_schema: jsonSchema
    .optional()
    .describe("The agent is asked to answer in this JSON Schema, which is given inline or by path."),
  claim: z.boolean().optional().describe("Asks the agent to end with a claim of success or failure. Default: `false`."),
  workspace: workspace.optional().describe("The workspace for this case. Default: the trial's."),
  solution: solution.optional(),
  files: files.optional(),
  stubs: stubs.optional(),
  mocks: mocks.optional().describe("Mocks for this case. They take precedence over the arm's."),
  tags: oneOrMore(name).optional().describe("Labels by which `--tag`, `only` and `sample` choose cases."),
  repeats: repeats
    .optional()
    .describe("How many runs this case gets in each arm and on each host. It overrides every other `repeats` key."),
  timeout: seconds.optional().describe("How many seconds a run of this case may take. Default: the trial's."),
  script: z
    .union([script, z.record(name, script)])
    .optional()
    .describe(
      "What the stand-in does in a rehearsal. It is a list of turns, or a map from arms to such lists. A turn is a step, or a list of steps.",
    ),
  prompt: text.optional().describe("What the user says first."),
  replies: z
    .union([text, z.array(text).max(LIMITS.replies)])
    .optional()
    .describe("What the user says next, in order, each time that the agent ends its turn or asks a question."),
  user: user.optional().describe("A model plays this user, and answers the agent once any `replies` are used up."),
  vars: vars.optional(),
});

export const trialCase = caseDefaults.extend({
  id: name.optional().describe("The name of the case in reports and flags. Default: the prompt's first words."),
});

export const caseSource = z.strictObject({
  from: path.describe("The path of a YAML, JSON, JSON Lines, CSV or TSV file of cases."),
  map: z
    .record(z.string(), words)
    .optional()
    .describe(
      "Gives the file's own name for each key of a case, as in `{ prompt: question }`. The file's other fields are then ignored.",
    ),
});

export type CaseInput = z.infer<typeof trialCase>;
export type CaseSource = z.infer<typeof caseSource>;
