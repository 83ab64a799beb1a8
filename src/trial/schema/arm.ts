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
  .describe("home (the default), project, or none: readable but not installed.");

const folderKeys = z.strictObject({
  path,
  ref: words.optional().describe("A branch, tag or commit of the repository around `path`."),
  install: install.optional(),
});
const folder = z.union([path, folderKeys]);
const cases = atLeastOne(name).optional().describe("The ids of the only cases that get this skill.");
const without = atLeastOne(words)
  .optional()
  .describe("The headings and files that this arm's copy of the skill lacks.");
const placebo = z.boolean().optional().describe("The same name, description and length, with neutral text.");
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
      matcher: z.string().refine(isMatcher, "must be a regular expression").optional(),
      hooks: z.array(
        z.strictObject({
          type: z.literal("command").optional(),
          command: words,
          timeout: seconds.optional(),
          statusMessage: z.string().optional().describe("Passed over: no run has a screen to show it on."),
        }),
      ),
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
  role: name.optional().describe("A role of the trial's `library`. It brings its triggered and its ambient skills."),
  skills: oneOrMore(skill).optional().describe("Each is a skill, a folder of skills, or a glob."),
  alone: z.boolean().optional().describe("Each case gets only the skill that it is about, and the routers."),
  plugins: oneOrMore(folder).optional(),
  install: install.optional(),
  instructions: text.optional().describe("Appended to the workspace's instruction file, such as AGENTS.md."),
  prompt_prefix: text.optional(),
  files: files.optional(),
  hooks: z
    .union([path, ...hooks.options])
    .optional()
    .describe("Claude Code's JSON, inline or by path. It is translated for each host."),
  mcp: z
    .union([path, ...mcp.options])
    .optional()
    .describe("Claude Code's JSON, inline or by path. It is translated for each host."),
  mocks: mocks.optional(),
  env: z.record(variable, z.string()).optional(),
  model: byHost.optional().describe("One name, or a map by host."),
  effort: byHost.optional().describe("One level, or a map by host."),
  settings: z.record(name, z.record(z.string(), z.unknown())).optional().describe("By host, in that host's own terms."),
  repeats: repeats.optional(),
  only: z
    .strictObject({
      hosts: atLeastOne(name).optional(),
      cases: atLeastOne(name).optional(),
      tags: atLeastOne(name).optional(),
    })
    .optional(),
});

export type ArmInput = z.infer<typeof arm>;
export type HooksInput = z.infer<typeof hooks>;
export type McpInput = z.infer<typeof mcp>;
export type ServersInput = z.infer<typeof servers>;
