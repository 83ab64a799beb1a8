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
  hidden: files.optional().describe("Unreadable during the run, and laid over the final workspace."),
  restore: atLeastOne(path).optional().describe("Globs. The agent's changes to them are undone first."),
  may_change: atLeastOne(path).optional().describe("Globs. Settings of the test runner that the task is to change."),
  junit: atLeastOne(path).optional().describe("The JUnit XML that the command writes."),
  tests: atLeastOne(words).optional().describe("Tests that must run and pass."),
  min_tests: z.int().min(0).optional(),
  timeout: seconds.optional(),
};

export const command = defineKind({
  schema: z.union([words, z.strictObject({ run: words, ...options })]),
  description: "It exits 0 in the final workspace, inside the sandbox.",
  options,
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
