// Makes one attempt at a job: sets up its folders, runs its host in the sandbox, and saves the evidence. Every run
// goes through attempt(), whether it is local or queued, real or rehearsed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Launch, User } from "../hosts/host.ts";
import { listKeychainFiles } from "../hosts/keychain.ts";
import { getHost } from "../hosts/registry.ts";
import { MockServer } from "../mocks/server.ts";
import type { Job, Places } from "../model/job.ts";
import { removeFolder } from "../snapshot/tree.ts";
import type { StandIn } from "../stand-in/server.ts";
import { withholdSecretDocuments } from "./document-secrets.ts";
import { type EditHook, openEditHook } from "./edit-hook.ts";
import { saveEvidence } from "./evidence.ts";
import type { PromptImage } from "./images.ts";
import { listInstallPath } from "./installs.ts";
import { prepareHostCommand } from "./launch.ts";
import { listLoginSecrets } from "./login.ts";
import { Looks } from "./looks.ts";
import type { Machine } from "./machine.ts";
import { connectToModel } from "./model-access.ts";
import type { RunNetwork } from "./network.ts";
import { findProviderPath, type ProviderPath } from "./provider-path.ts";
import { Recorder } from "./recorder.ts";
import { type StandInOptions, startJobStandIn } from "./rehearse.ts";
import { resolveArm } from "./resolve-arm.ts";
import { prepareRunDirs } from "./run-dirs.ts";
import { type Contact, Supervisor, type SupervisorOptions } from "./supervise.ts";
import { findOwnHome } from "./user.ts";

export interface AttemptOptions extends StandInOptions, SupervisorOptions {
  /** More links for the run's home. They are not part of the job, because a job may come from another machine. */
  links?: Launch["links"];
  /** The images that go with a bare run's prompt. */
  images?: readonly PromptImage[];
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
  const path = findProviderPath(job, host, machine);
  const run = (fallsBack: boolean): Promise<HostOutput> => runHost({ job, path, fallsBack }, machine, options);
  if (!path.isProxied || !path.provider?.fallback) return run(false);
  const installation = await machine.getInstallation(host);
  if (path.provider.avoidsProxy) machine.fallbacks.add(host, installation, job.home);
  if (machine.fallbacks.has(host, installation, job.home)) return run(true);

  // If no request arrives, nothing has been spent, and the host is tried with a base URL in place of the proxy.
  const first = await run(false);
  if (first.contact === "made" || options.signal?.aborted || (first.contact === "none" && !job.script)) return first;
  removeFolder(first.evidence);
  const second = await run(true);
  if (second.contact === "made") machine.fallbacks.add(host, installation, job.home);
  return second;
}

interface HostOutput extends AttemptOutput {
  contact: Contact;
}

async function runHost(
  { job, path, fallsBack }: { job: Job; path: ProviderPath; fallsBack: boolean },
  machine: Machine,
  options: AttemptOptions,
): Promise<HostOutput> {
  const host = getHost(job.host.host);
  const { user, scratch } = machine;

  // 1. List the login's secrets. They are listed again after the run, because the host may renew it.
  const ownLogins = (job.home === "own" && host.ownHome?.(user).logins) || [];
  const secretsBefore = listLoginSecrets(path.login, ownLogins, user);

  await scratch.waitForRemovals();
  const folder = scratch.newFolder();
  const evidence = `${folder}.out`;
  const recorder = new Recorder(host, job, evidence);
  let standIn: StandIn | null = null;
  let editHook: EditHook | null = null;
  let network: RunNetwork | null = null;
  try {
    // 2. Make the run's home and workspace, and start the stand-in if the job has a script.
    const dirs = await prepareRunDirs(folder, openCredentials(job, path, user), host, machine);
    const looks = new Looks(dirs, host, machine.getTemplate(job).whole);
    standIn = await startJobStandIn(job, host, dirs.seen, options, path.rehearsal?.serve);
    editHook = host.wire ? null : await openEditHook(dirs, scratch);

    // 3. Open the run's session at the gateway, and build the host's command line with the arm and the sandbox.
    const arm = resolveArm(job, dirs.seen, dirs.path, user, listInstallPath(dirs));
    const installation = await machine.getInstallation(host);
    const ownHome = job.home === "own" ? findOwnHome(host, user) : null;
    const supervisor = new Supervisor(job, host, recorder, looks, options);
    const mocks = job.mocks && new MockServer(job.mocks, machine.inputs);
    const run = { job, host, machine, installation, ownHome, dirs, arm, standIn, editHook, looks, mocks };
    const connection = await connectToModel({ ...run, path, fallsBack }, supervisor.watcher);
    network = connection.network;
    const context = { ...run, ...connection, images: options.images };
    const command = prepareHostCommand(context, options.links);

    // 4. Run the host and record its traffic and output, until it exits or there is a reason to stop it.
    const result = await supervisor.run(command, context);
    for (const path of command.reports) recorder.recordReport(join(dirs.real.home, path));

    // 5. Save how the attempt ended and what the agent changed, before the run's folders are removed.
    saveEvidence(evidence, context, result, recorder.tracer.trace(result));
    options.onEnd?.(dirs.real);
    // The dummy keys are scrubbed too, since someone who reads the evidence could mistake one for their real key.
    const dummies = listLoginSecrets(connection.login, [], user);
    const secrets = [...arm.secrets, ...secretsBefore, ...listLoginSecrets(path.login, ownLogins, user)];
    await withholdSecretDocuments(evidence, secrets, options.signal);
    return { evidence, contact: supervisor.contact, secrets: [...secrets, ...dummies] };
  } finally {
    network?.close();
    recorder.close();
    editHook?.close();
    await standIn?.close();
    scratch.discard(folder);
  }
}

/**
 * Lets a host read the keychain that holds its login. A bare run gets its login's other files too: it has no
 * `sandbox.read` of its own, and no tools with which to misuse them.
 */
function openCredentials(job: Job, { login }: ProviderPath, user: User): Job {
  const needed = login?.inKeychain ? listKeychainFiles(user) : (job.bare && login?.credentialFiles) || [];
  const files = needed.filter((file) => existsSync(file));
  return { ...job, sandbox: { ...job.sandbox, read: [...job.sandbox.read, ...files] } };
}

/**
 * Removes the workspace and the arm's equipment from a bare job. Such a run has no tools with which to use them, and a
 * host would still show some of them to its model.
 */
function removeEquipment(job: Job): Job {
  return {
    ...job,
    workspace: [],
    skills: [],
    plugins: [],
    instructions: null,
    ambient: undefined,
    hooks: [],
    mcp: {},
    mocks: undefined,
  };
}
