// Makes one attempt at a job: sets up its folders, runs its host in the sandbox, and saves the evidence. Every run
// goes through attempt(), whether it is local or queued, real or rehearsed.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Launch } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import type { Job, Look, Places } from "../model/job.ts";
import type { StandIn } from "../stand-in/server.ts";
import type { Trace } from "../trace/trace.ts";
import { EditHook } from "./edit-hook.ts";
import { saveEvidence } from "./evidence.ts";
import { isHopeless } from "./failure.ts";
import { prepareHostCommand } from "./launch.ts";
import { listLoginSecrets, resolveAccess, STAND_IN_LOGIN } from "./login.ts";
import type { Machine } from "./machine.ts";
import { Recorder } from "./recorder.ts";
import { type StandInOptions, startJobStandIn } from "./rehearse.ts";
import { resolveArm } from "./resolve-arm.ts";
import { prepareRunDirs } from "./run-dirs.ts";
import { supervise } from "./supervise.ts";
import { findOwnHome } from "./user.ts";

export interface AttemptOptions extends StandInOptions {
  /** Ends the attempt as `interrupted`. Its evidence is still saved. */
  signal?: AbortSignal;
  /** More links for the run's home. They are not part of the job, because a job may come from another machine. */
  links?: Launch["links"];
  /** Called once the host has been started. */
  onStart?(): void;
  /** Asked whenever the trace or the looks change. Once it returns true, the attempt is stopped early. */
  isSettled?(trace: Trace, looks: readonly Look[]): boolean;
  /** Asked before each request to a model is forwarded. If it returns false, the attempt ends as `interrupted`. */
  maySpend?(): boolean | Promise<boolean>;
  /** Called with the trace so far, whenever it changes. */
  onTrace?(trace: Trace): void;
  /** Called with the run's real folders, after the host has ended and before they are removed. */
  onEnd?(places: Places): void;
}

export interface AttemptOutput {
  /** The folder of evidence, in the machine's scratch folder. The caller must scrub it of `secrets`, and remove it. */
  evidence: string;
  secrets: string[];
}

/** Runs one job. A failure of the host or its provider is recorded in the evidence; only our own failures throw. */
export async function attempt(given: Job, machine: Machine, options: AttemptOptions = {}): Promise<AttemptOutput> {
  const job = given.bare ? removeEquipment(given) : given;
  const host = getHost(job.host.host);
  const { user, scratch } = machine;

  // 1. Choose the login. Its secrets are listed both before and after the run, because the host may renew it.
  const access = job.script ? { login: STAND_IN_LOGIN, route: null } : resolveAccess(job.host, host, user, job.home);
  const ownLogins = (job.home === "own" && host.ownHome?.(user).logins) || [];
  const secretsBefore = listLoginSecrets(access.login, ownLogins, user);

  await scratch.waitForRemovals();
  const folder = scratch.newFolder();
  const evidence = `${folder}.evidence`;
  const recorder = new Recorder(host, evidence);
  let standIn: StandIn | null = null;
  let editHook: EditHook | null = null;
  try {
    // 2. Make the run's home and workspace, and start the stand-in if the job has a script.
    const dirs = await prepareRunDirs(folder, job, host, machine);
    mkdirSync(evidence);
    standIn = await startJobStandIn(job, host, dirs.seen, options);

    // 3. Build the host's command line, with the arm, the hook that watches for edits, and the sandbox.
    const arm = resolveArm(job, dirs.seen, machine.path, user);
    const installation = await machine.getInstallation(host);
    const ownHome = job.home === "own" ? findOwnHome(host, user) : null;
    editHook = new EditHook(dirs, host, machine.getTemplate(job).whole);
    const context = { job, host, machine, installation, access, ownHome, dirs, arm, standIn, editHook };
    const command = prepareHostCommand(context, options.links);

    // 4. Run the host and record its output, until it exits or there is a reason to stop it.
    const result = await supervise(command, context, recorder, options, (trace) => {
      options.onTrace?.(trace);
      // A host that has reported its end is left to exit, because it has yet to write its totals.
      if (trace.end) return null;
      if (options.isSettled?.(trace, context.editHook.looks)) return "settled";
      return isHopeless(job, trace) ? "fault" : null;
    });
    for (const path of command.reports) recorder.recordReport(join(dirs.real.home, path));

    // 5. Save how the attempt ended and what the agent changed, before the run's folders are removed.
    saveEvidence(evidence, context, result, recorder.builder.trace());
    options.onEnd?.(dirs.real);
    return {
      evidence,
      secrets: [...arm.secrets, ...secretsBefore, ...listLoginSecrets(access.login, ownLogins, user)],
    };
  } finally {
    recorder.close();
    editHook?.close();
    await standIn?.close();
    scratch.discard(folder);
  }
}

/** A bare run has no tools with which to use any of these, and a host would still show its model some of them. */
function removeEquipment(job: Job): Job {
  return { ...job, workspace: [], skills: [], plugins: [], instructions: null, ambient: undefined, hooks: [], mcp: {} };
}
