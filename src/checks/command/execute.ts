import { bareRoom } from "../../attempt/room.ts";
import { runShell, type ShellResult } from "../../attempt/shell.ts";
import type { Site } from "../../attempt/site.ts";
import type { ConditionOf } from "../../model/check.ts";
import type { Job } from "../../model/job.ts";
import { hashOf } from "../../model/json.ts";
import { VERSION } from "../../model/shipped.ts";
import type { Tree } from "../../snapshot/tree.ts";
import type { WorkspaceGradingContext } from "../grading.ts";
import type { Test } from "./junit.ts";
import { readReports } from "./reports.ts";
import { layOut, type Workspace, workspaceFor } from "./workspace.ts";

export interface Execution extends ShellResult {
  /** Null without a report. */
  tests: Test[] | null;
  /** Why there is no report, where one was asked for. */
  fault: string | null;
}

/** One check of one job. */
export interface Task {
  condition: ConditionOf<"command">;
  job: Job;
  grading: WorkspaceGradingContext;
}

export async function execute({ condition, job, grading }: Task, workspace: Workspace): Promise<Execution> {
  const { site, signal } = grading;
  const { command, timeout, junit } = condition;
  const folder = site.scratch.newFolder();
  try {
    await site.scratch.catchUp();
    const room = await bareRoom(folder, workspace.tree, job, site);
    layOut(workspace, room.real.workspace);
    const result = await runShell({ command, timeout, sandbox: job.sandbox, signal }, room, site);
    const output = result.output.replaceAll(`${room.seen.workspace}/`, "./");
    const reported =
      junit.length > 0 && (await readReports(junit, room.real.workspace, room.seen.workspace, workspace.tree));
    return { ...result, output, tests: null, fault: null, ...reported };
  } finally {
    site.scratch.discard(folder);
  }
}

/** It changes with the rules for reading a report, so that `rescore` keeps no grade that older rules gave. */
const RULES_VERSION = 2;

/** A hash of all that an execution depends on, but for the programs and the opened paths of this machine. */
export function keyOf({ condition, job, grading }: Task, { tree, modes }: Workspace): string {
  const { command, timeout, junit } = condition;
  const { sandbox, path, toolchains } = grading.site;
  return hashOf([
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
  ]);
}

/** The command as it goes where no agent has been. */
export interface ControlRun extends Execution {
  workspace: Workspace;
}

const controls = new WeakMap<Site, Map<string, Promise<Execution>>>();

/** Made once for all the runs of a workspace, and kept in the results if it gave a report. */
export async function controlOf(task: Task, start: Tree): Promise<ControlRun> {
  const { site, store } = task.grading;
  const workspace = workspaceFor(task.condition, { start, final: start, edits: [], lost: [] }, task.job, site);
  const key = `control-${keyOf(task, workspace)}`;
  const tests = store.get(key)?.tests;
  if (tests) return { ending: "exit", code: null, output: "", tests, fault: null, workspace };

  const known = controls.get(site) ?? new Map<string, Promise<Execution>>();
  const pending = known.get(key) ?? execute(task, workspace);
  const isFirst = !known.has(key);
  controls.set(site, known.set(key, pending));
  const execution = await pending.catch((error: unknown) => {
    known.delete(key);
    throw error;
  });
  if (execution.ending === "interrupted" || execution.ending === "unstarted") known.delete(key);
  else if (isFirst && execution.ending === "exit" && execution.tests && !couldNotRun(execution))
    store.put(key, { pass: execution.code === 0, detail: "The untouched workspace.", tests: execution.tests });
  return { ...execution, workspace };
}

/** The shell's codes for a program that is not there, or cannot be run. */
export function couldNotRun({ code }: Execution): boolean {
  return code === 126 || code === 127;
}
