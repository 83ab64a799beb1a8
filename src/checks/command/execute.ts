// Runs a check's command in the sandbox, on the agent's workspace or, as a control, on the untouched one.

import { stripVTControlCharacters } from "node:util";
import { listLoginSecrets } from "../../attempt/login.ts";
import type { Machine } from "../../attempt/machine.ts";
import { LIMIT_VARIABLES } from "../../attempt/resource-limits.ts";
import { makeEmptyRunDirs } from "../../attempt/run-dirs.ts";
import { runShell, type ShellResult } from "../../attempt/shell.ts";
import { listSecretValues } from "../../hosts/login.ts";
import { getHost } from "../../hosts/registry.ts";
import type { ConditionOf } from "../../model/check.ts";
import { type Job, listJobVariables } from "../../model/job.ts";
import type { TestFailure } from "../../model/record.ts";
import { createTextScrubber } from "../../results/scrub.ts";
import { getInstalls } from "../../snapshot/installs.ts";
import type { Tree } from "../../snapshot/tree.ts";
import { hashJson } from "../../util/json.ts";
import { cachedFor } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import type { WorkspaceGradingContext } from "../grading.ts";
import { listFailures } from "./failures.ts";
import type { TestResult } from "./junit.ts";
import { readReports } from "./reports.ts";
import { buildWorkspace, type CommandWorkspace, writeWorkspace } from "./workspace.ts";

/** How a command went. Its texts may be stored, since they hold no secret and name the workspace by relative paths. */
export interface Execution extends ShellResult {
  /** The tests in the JUnit report, or null if there is no report. */
  tests: TestResult[] | null;
  /** What the report says of the tests that failed. */
  failures?: TestFailure[];

  /** Why there is no report, if the check asked for one. */
  fault: string | null;
}

/** One `command` check of one job. */
export interface CommandTask {
  condition: ConditionOf<"command">;
  job: Job;
  grading: WorkspaceGradingContext;
}

export async function execute(
  { condition, job, grading }: CommandTask,
  workspace: CommandWorkspace,
): Promise<Execution> {
  const { machine, signal } = grading;
  const { command, timeout, junit } = condition;
  const folder = machine.scratch.newFolder();
  try {
    await machine.scratch.waitForRemovals();
    const dirs = await makeEmptyRunDirs(folder, workspace.tree, job, machine, getInstalls(workspace.tree));
    writeWorkspace(workspace, dirs.real.workspace);
    const result = await runShell(
      { command, timeout, sandbox: job.sandbox, mocks: job.mocks, signal, ownsRoot: true },
      dirs,
      machine,
    );
    const reported =
      junit.length > 0 && (await readReports(junit, dirs.real.workspace, dirs.seen.workspace, workspace.tree));
    const { tests, fault } = { tests: null, fault: null, ...reported };
    const redact = makeRedactor(job, machine, dirs.seen.workspace);
    return {
      ...result,
      // Colour codes are removed first, since one may stand in the middle of a secret or a path.
      output: redact(stripVTControlCharacters(result.output)),
      tests: tests?.map(({ name, status }) => ({ name: redact(name), status })) ?? null,
      failures: listFailures(tests ?? [], redact),
      fault: fault && redact(fault),
    };
  } finally {
    machine.scratch.discard(folder);
  }
}

/** A command is given no secret, but may read one through an opened path. Paths in its workspace become relative. */
function makeRedactor(job: Job, { user }: Machine, workspace: string): (text: string) => string {
  const variables = listJobVariables(job).map((name) => [name, user.env[name] ?? ""]);
  const scrub = createTextScrubber([
    ...listLoginSecrets(getHost(job.host.host).login.find(user), [], user),
    ...listSecretValues(Object.fromEntries(variables)),
    user.env[job.host.api_key_env ?? ""] ?? "",
  ]);
  return (text) => scrub(text).replaceAll(`file://${workspace}/`, "./").replaceAll(`${workspace}/`, "./");
}

/**
 * Raise this when the rules for reading a report change, so that `rescore` does not reuse a grade that older rules
 * gave.
 */
const RULES_VERSION = 2;

/** Hashes all that an execution depends on, except the programs and the opened paths of this machine. */
export function hashExecution({ condition, job, grading }: CommandTask, { tree, modes }: CommandWorkspace): string {
  const { command, timeout, junit } = condition;
  const { sandbox, path, toolchains, user } = grading.machine;
  return hashJson([
    VERSION,
    RULES_VERSION,
    command,
    timeout,
    junit,
    tree.hash,
    modes,
    job.sandbox,
    sandbox?.name,
    path,
    toolchains.env,
    ...(job.at ? [job.at] : []),
    ...(job.mocks ? [JSON.stringify([job.mocks.commands, job.mocks.http])] : []),
    // A command that was ended at a limit is run again once the user has set another.
    ...Object.values(LIMIT_VARIABLES).flatMap((name) => (user.env[name] ? `${name}=${user.env[name]}` : [])),
  ]);
}

/** An execution of the command in the untouched workspace, to which the one in the agent's workspace is compared. */
export interface ControlRun extends Execution {
  workspace: CommandWorkspace;
}

const controls = new WeakMap<Machine, Map<string, Promise<Execution>>>();

/** Runs the control once for all the runs that share a workspace, and stores it in the results if it gave a report. */
export async function runControl(task: CommandTask, start: Tree): Promise<ControlRun> {
  const { machine, store } = task.grading;
  const workspace = buildWorkspace(task.condition, { start, final: start, edits: [], lost: [] }, task.job, machine);
  const key = `control-${hashExecution(task, workspace)}`;
  const tests = store.get(key)?.tests;
  if (tests) return { ending: "exit", code: null, output: "", blocked: [], tests, fault: null, workspace };

  const known = cachedFor(controls, machine, () => new Map<string, Promise<Execution>>());
  const pending = known.get(key) ?? execute(task, workspace);
  const isFirst = !known.has(key);
  known.set(key, pending);
  const execution = await pending.catch((error: unknown) => {
    known.delete(key);
    throw error;
  });
  if (execution.ending === "interrupted" || execution.ending === "unstarted") known.delete(key);
  else if (isFirst && execution.ending === "exit" && execution.tests && !couldNotRun(execution))
    store.put(key, { pass: execution.code === 0, detail: "The untouched workspace.", tests: execution.tests });
  return { ...execution, workspace };
}

/** Whether the shell's exit code says that a program is missing or is not executable. */
export function couldNotRun({ code }: Execution): boolean {
  return code === 126 || code === 127;
}
