import { z } from "zod";
import { files, path, seconds, words } from "../../model/schema-values.ts";

const ref = words.regex(/^[^\s\0:*+-][^\0:*]*$/, "must be a branch, a tag or a commit");

export const workspace = z
  .union([
    path,
    z.strictObject({
      git: path.optional().describe("A repository: its URL, or its path."),
      path: path.optional().describe("A folder. Beside `git`, one inside that repository."),
      ref: ref.optional().describe("A branch, tag or commit. Default with `git`: the default branch."),
      setup: words
        .regex(/^[^\0]*$/, "must be a command")
        .optional()
        .describe("A shell command, such as npm ci. It runs once in the sandbox, and what it makes is cached."),
      setup_timeout: seconds.optional().describe("Seconds. Default: 900."),
    }),
  ])
  .describe("What each run starts from: a folder, or { git, ref, setup }. Default: empty.");

export const solution = files.describe(
  "A patch file, or an overlay like `files`, that solves the task. Only `plan --validate` sees it.",
);

export type WorkspaceInput = z.infer<typeof workspace>;
