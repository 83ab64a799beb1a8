// The schema of an arm, with its hooks and MCP servers.
import { z } from "zod";
import { HOOK_EVENTS, type HookEvent } from "../../model/trial.ts";
import {
  atLeastOne,
  files,
  mcpServer,
  name,
  oneOrMore,
  path,
  repeats,
  seconds,
  text,
  variable,
  words,
} from "../../util/schema-values.ts";
import { mocks } from "./mocks.ts";

const install = z
  .enum(["home", "project", "none"])
  .describe("The default is home. With none, the skill is readable but not installed.");

const folderKeys = z.strictObject({
  path: path.describe("The folder that holds it."),
  ref: words
    .optional()
    .describe("Takes the folder as it is at this branch, tag or commit of the repository around it."),
  install: install.optional().describe("Where it is installed. Default: the arm's `install`."),
});
const folder = z.union([path, folderKeys]);
const cases = atLeastOne(name).optional().describe("Only the cases with these ids get this skill. Default: all.");
const without = atLeastOne(words)
  .optional()
  .describe("This arm's copy of the skill lacks these sections, files and folders.");
const placebo = z
  .boolean()
  .optional()
  .describe(
    "Keeps the skill's name, description and length, and replaces its text with neutral text. Default: `false`.",
  );
const skill = z.union([path, folderKeys.extend({ cases, without, placebo })]);

function isMatcher(matcher: string): boolean {
  try {
    return matcher === "*" || Boolean(new RegExp(matcher));
  } catch {
    return false;
  }
}

const hookGroups = z
  .array(
    z.strictObject({
      matcher: z
        .string()
        .refine(isMatcher, "must be a regular expression")
        .optional()
        .describe("A regular expression for the names of the tools that these hooks apply to. Default: every tool."),
      hooks: z
        .array(
          z.strictObject({
            type: z.literal("command").optional().describe("Only hooks that run a command are supported."),
            command: words.describe("The shell command that the hook runs."),
            timeout: seconds.optional().describe("How many seconds the command may take."),
            statusMessage: z
              .string()
              .optional()
              .describe("It is accepted and ignored, since no run has a screen to show it on."),
          }),
        )
        .describe("The hooks of this group."),
    }),
  )
  .optional();

const events = Object.fromEntries(HOOK_EVENTS.map((event) => [event, hookGroups])) as Record<
  HookEvent,
  typeof hookGroups
>;

/** With or without the `hooks` key that Claude Code's files put around the events. */
export const hooks = z.union([
  z.strictObject(events),
  z.strictObject({ hooks: z.strictObject(events), description: z.string().optional() }),
]);

const servers = z.record(
  z.string().regex(/^[A-Za-z0-9][\w-]*$/, "must be a name of letters, digits, - and _"),
  mcpServer,
);

/** With or without the `mcpServers` key. */
export const mcp = z.union([z.strictObject({ mcpServers: servers }), servers]);

const byHost = z.union([words, z.record(name, words)]);

export const arm = z.strictObject({
  role: name
    .optional()
    .describe("A role of the trial's `library`. The arm gets the role's triggered and ambient skills."),
  skills: oneOrMore(skill)
    .optional()
    .describe(
      "The skills to install. Each is a skill's folder, a folder of skills, a glob, or a library's NAME or NAME@VERSION.",
    ),
  alone: z
    .boolean()
    .optional()
    .describe("Gives each case only the skill that it is about, and the `routers`. Default: `false`."),
  plugins: oneOrMore(folder).optional().describe("The plugins to install. Each host installs them in its own way."),
  install: install
    .optional()
    .describe(
      "Where the arm's skills and plugins are installed, including those of `every_arm`. With `none` they are readable, but no host looks there. Default: `home`.",
    ),
  instructions: text
    .optional()
    .describe("This text is appended to the instruction file that the host reads in the workspace, such as AGENTS.md."),
  prompt_prefix: text.optional().describe("This text is put before each prompt, with a blank line after it."),
  files: files.optional().describe("Files to add to the workspace, as in a case. They are added after the case's own."),
  hooks: z
    .union([path, ...hooks.options])
    .optional()
    .describe(
      "Hooks in Claude Code's JSON format, inline or by path. Each event has a list of hook groups. They are translated for each host.",
    ),
  mcp: z
    .union([path, ...mcp.options])
    .optional()
    .describe("MCP servers in Claude Code's JSON format, inline or by path. They are translated for each host."),
  mocks: mocks.optional().describe("Mocks for this arm. They take precedence over those at the top level."),
  env: z
    .record(variable, z.string())
    .optional()
    .describe(
      `Variables for the host, and for the servers that "mcp" starts. \${NAME} is read from your environment when a run starts, and is not stored.`,
    ),
  model: byHost
    .optional()
    .describe("The model for this arm, as one name or a map by host. It overrides the host entry and `--model`."),
  effort: byHost
    .optional()
    .describe("The reasoning effort for this arm, as one level or a map by host. It overrides the host entry."),
  settings: z
    .record(name, z.record(z.string(), z.unknown()))
    .optional()
    .describe("A map by host. Each value is merged into that host's own settings."),
  repeats: repeats
    .optional()
    .describe("How many runs each case gets in this arm. It overrides the host entry's and the trial's number."),
  only: z
    .strictObject({
      hosts: atLeastOne(name).optional().describe("The arm runs only on these hosts."),
      cases: atLeastOne(name).optional().describe("The arm runs only the cases with these ids."),
      tags: atLeastOne(name).optional().describe("The arm runs only the cases with one of these tags."),
    })
    .optional()
    .describe("The arm runs only where all the given keys match."),
});

export type ArmInput = z.infer<typeof arm>;
export type HooksInput = z.infer<typeof hooks>;
export type McpInput = z.infer<typeof mcp>;
export type ServersInput = z.infer<typeof servers>;
