// The trial file. This one schema checks it, and is exported as JSON Schema for editors.
import { z } from "zod";
import { LIMITS } from "../model/limits.ts";

const words = z.string().regex(/\S/, "must not be empty");
const name = z
  .string()
  .regex(/^[^\s,\p{Cc}]([^,\p{Cc}]{0,198}[^\s,\p{Cc}])?$/u, "must be a name of up to 200 characters, with no comma");
const path = words.regex(/^[^\0]*$/, "must be a path");
const oneOrMore = <T extends z.ZodType>(item: T): z.ZodUnion<[T, z.ZodArray<T>]> => z.union([item, z.array(item)]);
const repeats = z.int().min(1).max(LIMITS.runs);
const timeout = z.number().positive().max(LIMITS.timeoutSeconds);
const install = z
  .enum(["home", "project", "none"])
  .describe("home (the default), project, or none: readable but not installed.");

const price = z
  .strictObject({ input: z.number().min(0), cached: z.number().min(0).optional(), output: z.number().min(0) })
  .describe("US dollars for a million tokens. `cached` defaults to `input`.");

const host = z.union([
  name,
  z.strictObject({
    host: name,
    name: name.optional().describe("What reports call this entry. Two entries for one host need it."),
    model: words.optional(),
    effort: words.optional(),
    base_url: z
      .string()
      .regex(/^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/, "must be an http(s) address with no login or query in it")
      .optional()
      .describe("As the host's own setting takes it."),
    api_key_env: z
      .string()
      .regex(/^[A-Za-z_]\w{0,63}$/, "must be the name of a variable, such as MY_KEY, and not the key itself")
      .optional()
      .describe("The variable that holds the API key."),
    price: price.optional(),
  }),
]);

const skill = z.union([
  path,
  z.strictObject({
    path,
    ref: words.optional().describe("A branch, tag or commit of the repository around `path`."),
    install: install.optional(),
  }),
]);

const arm = z.strictObject({
  skills: oneOrMore(skill).optional(),
  install: install.optional(),
});

const files = z
  .union([path, z.array(path), z.record(path, z.union([z.string(), z.strictObject({ file: path })]))])
  .describe("Laid over the workspace: folders and files to copy in, or a map from a path to its text.");

export interface StepInput {
  load?: string | boolean;
  read?: string;
  write?: string | { path: string; content?: string };
  shell?: string;
  call?: { tool: string; input?: string | Record<string, unknown> };
  delegate?: TurnInput[];
  say?: string;
  pause?: number;
}
export type TurnInput = StepInput | StepInput[];

const step: z.ZodType<StepInput> = z
  .strictObject({
    load: z
      .union([name, z.literal(true)])
      .optional()
      .describe("A skill's name, or true for the skill under test."),
    read: path.optional().describe("A file. {skill} stands for the installed skill's folder."),
    write: z.union([path, z.strictObject({ path, content: z.string().optional() })]).optional(),
    shell: words.optional(),
    call: z
      .strictObject({ tool: words, input: z.union([z.string(), z.record(z.string(), z.unknown())]).optional() })
      .optional(),
    get delegate() {
      return script.optional().describe("A sub-agent's script.");
    },
    say: words.optional(),
    pause: z.number().min(0).max(LIMITS.timeoutSeconds).optional().describe("Seconds."),
  })
  .meta({ minProperties: 1, maxProperties: 1 });

const script: z.ZodType<TurnInput[]> = z.array(z.union([step, z.array(step).min(1)]));

const moment = z
  .union([z.enum(["edit", "answer"]), z.strictObject({ command: words }), z.strictObject({ tool: words })])
  .describe("The action that the load must precede. Default: the first edit, or the answer if there is none.");

const trialCase = z.strictObject({
  id: name.optional().describe("Default: the prompt's first words."),
  prompt: words,
  should_trigger: z.boolean().optional().describe("Whether the skill under test ought to load."),
  before: moment.optional(),
  then_reads: oneOrMore(path)
    .optional()
    .describe("Pages, as globs relative to the installed skill. One must be read in time too."),
  files: files.optional(),
  tags: oneOrMore(name).optional(),
  timeout: timeout.optional(),
  script: z
    .union([script, z.record(name, script)])
    .optional()
    .describe("What a rehearsal plays: a list of turns, or one for each arm."),
});

export const trialSchema = z
  .strictObject({
    $schema: z.string().optional().describe("For editors."),
    skill: path.optional().describe("The skill under test: a path, or the name of one that the arms bring."),
    workspace: path.optional().describe("The folder that each run starts from. Default: empty."),
    hosts: z
      .union([host, z.array(host).min(1)])
      .optional()
      .describe("Default: those installed and logged in."),
    repeats: repeats.optional().describe("Runs of each case, arm and host. Default: 3."),
    seed: z.int().optional().describe("Decides the order of runs."),
    timeout: timeout.optional().describe("Seconds a run. Default: 600."),
    home: z.enum(["fresh", "own"]).optional().describe("own: the user's real login and set-up."),
    sandbox: z
      .strictObject({
        read: oneOrMore(path).optional(),
        write: oneOrMore(path).optional(),
        copy: oneOrMore(path).optional().describe("Each run gets its own copy."),
        workspace: z.enum(["write", "read-only"]).optional(),
      })
      .optional(),
    guard: oneOrMore(path).optional().describe("A change under these paths stops the batch."),
    arms: z.record(name, arm).optional().describe("Default: one arm, `skill`."),
    cases: z.array(trialCase).min(1),
  })
  .meta({ title: "skilltrial trial file" });

export type TrialFile = z.infer<typeof trialSchema>;
export type HostInput = z.infer<typeof host>;
export type SkillInput = z.infer<typeof skill>;
export type ArmInput = z.infer<typeof arm>;
export type CaseInput = z.infer<typeof trialCase>;
export type FilesInput = z.infer<typeof files>;

/** The JSON Schema of a trial file, as it ships in `trial.schema.json`. */
export function trialJsonSchema(): object {
  return z.toJSONSchema(trialSchema, { io: "input" });
}

/** One item or a list, as a list, with each one's path in the file. */
export function itemsOf<T>(value: T | T[] | undefined, path: readonly PropertyKey[]): [T, PropertyKey[]][] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value.map((item, index) => [item, [...path, index]]) : [[value, [...path]]];
}
