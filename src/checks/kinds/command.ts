// The `command` check runs a command in a copy of the final workspace. Its grader is in ../command/.
import { z } from "zod";
import { atLeastOne, files, path, seconds, toList, words } from "../../util/schema-values.ts";
import { gradeCommand } from "../command/index.ts";
import { defineKind, parsePaths } from "../kind.ts";

export interface CommandCondition {
  kind: "command";
  command: string;
  /** The hash of the snapshot that is laid over the final workspace first. */
  hidden: string | null;
  /** Globs for the files that are put back as they were before the run. */
  restore: string[];
  /** Globs for the test runner's settings that the task is to change. The key is absent if there are none. */
  may_change?: string[];
  /** Globs for the JUnit XML that the command writes. */
  junit: string[];
  /** The names of tests that must run and pass. */
  tests: string[];
  min_tests: number | null;
  timeout: number;
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    command: CommandCondition;
  }
}

const DEFAULT_TIMEOUT_SECONDS = 300;

/** These may stand beside `command`, or inside it beside `run`. */
const options = {
  hidden: files
    .optional()
    .describe(
      "The agent cannot read these files. They are added to the final workspace before the command runs, and are written like a case's `files`.",
    ),
  restore: atLeastOne(path)
    .optional()
    .describe(
      "What these globs match is put back as it was before the run, and what the agent added there is removed.",
    ),
  may_change: atLeastOne(path)
    .optional()
    .describe("These globs name the test runner's settings that the task is meant to change."),
  junit: atLeastOne(path)
    .optional()
    .describe("These globs name the JUnit XML that the command writes inside the workspace."),
  tests: atLeastOne(words).optional().describe("These tests must run and pass. This needs `junit`."),
  min_tests: z
    .int()
    .min(0)
    .optional()
    .describe("At least this many tests must run, not counting skipped ones. This needs `junit`. Default: 1."),
  timeout: seconds.optional().describe("The command fails if it takes more than this many seconds. Default: 300."),
};

export const command = defineKind({
  schema: z.union([words, z.strictObject({ run: words, ...options })]),
  options,
  description: "This shell command exits 0 in the workspace that the agent left. It runs in the sandbox.",
  dimension: "outcome",
  parse(value, at, context, beside): CommandCondition {
    const { run, hidden, restore, may_change, junit, tests, min_tests, timeout } = {
      ...beside,
      ...(typeof value === "string" ? { run: value } : value),
    };
    const snapshot = hidden ? context.snapshotHidden(hidden, [...at.slice(0, -1), "hidden"]) : null;
    const reports = parsePaths(junit, at, context);
    if (!junit && (tests || min_tests)) {
      const key = tests ? "tests" : "min_tests";
      context.report(at, `"${key}" needs "junit": the XML file in which the command reports its tests.`);
    }
    return {
      kind: "command",
      command: run,
      hidden: snapshot,
      restore: parsePaths(restore, at, context),
      ...(may_change && { may_change: parsePaths(may_change, at, context) }),
      junit: reports,
      tests: toList(tests),
      min_tests: min_tests ?? null,
      timeout: timeout ?? DEFAULT_TIMEOUT_SECONDS,
    };
  },
  gradeWorkspace: gradeCommand,
  starts: "command",
});
