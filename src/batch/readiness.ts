// What a batch verifies before it stores or spends anything, besides the preflight: hosts, logins, and keys in inputs.

import { mkdirSync } from "node:fs";
import { findRedirects, listJobSettings } from "../attempt/host-settings.ts";
import { listLoginNotes, listLoginSecrets, resolveAccess } from "../attempt/login.ts";
import type { Machine } from "../attempt/machine.ts";
import type { Host } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import { listTreeFiles } from "../snapshot/tree.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import { BlockedError, InputError } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { distinct, keepLastBy } from "../util/lists.ts";
import { stripLogins } from "../util/url-logins.ts";
import type { Progress } from "./progress.ts";
import type { WorkLeft } from "./resume.ts";

/** Shorter keys are not searched for: a local server's, such as `sk-no-key-required`, may well be in a README. */
const SHORTEST_REAL_KEY = 20;

/** Throws unless the host of each cell is installed and logged in. Returns the version of each host entry. */
export async function requireHosts(
  plan: Plan,
  cells: readonly Cell[],
  machine: Machine,
  tell: (progress: Progress) => void,
): Promise<Record<string, string>> {
  const entries = new Map(cells.map(({ host, job }) => [host, job.host]));
  const note = (message: string): void => tell({ type: "note", message });
  const lookups = [...entries.values()].map(async (entry): Promise<[string, string]> => {
    const host = getHost(entry.host);
    const { version } = await machine.getInstallation(host);
    const access = plan.rehearsal ? null : resolveAccess(entry, host, machine.user, plan.trial.home);
    if (access?.kind === "usual") refuseRedirects(cells, entry.name, host, machine);
    // A host makes its own folder at its first start, which it cannot do from inside the sandbox.
    const [own] = (plan.trial.home === "own" && host.ownHome?.(machine.user).write) || [];
    if (own) mkdirSync(own, { recursive: true, mode: 0o700 });
    if (access?.route)
      note(`${entry.name} sends its requests to ${stripLogins(access.route.address)}, as your own set-up of it does.`);
    const job = cells.find((cell) => cell.host === entry.name)?.job;
    if (access && job) listLoginNotes(access, job, machine.user).forEach(note);
    return [entry.name, version];
  });
  const settled = await Promise.allSettled(lookups);
  const errors = settled.flatMap((one) => (one.status === "rejected" ? [one.reason] : []));
  if (errors.length > 0)
    throw (
      errors.find((error) => !(error instanceof BlockedError)) ??
      new BlockedError(errors.map(({ message }) => message).join("\n"))
    );
  return Object.fromEntries(await Promise.all(lookups));
}

/** An arm's or a workspace's settings must not send the user's usual login to an address of the trial's choosing. */
function refuseRedirects(cells: readonly Cell[], entryName: string, host: Host, { inputs }: Machine): void {
  const jobs = cells.filter((cell) => cell.host === entryName).map((cell) => cell.job);
  for (const { job, settings } of listJobSettings(jobs, inputs)) {
    const [redirect] = findRedirects(settings, host);
    if (!redirect) continue;
    const place = redirect.file
      ? `the workspace's ${redirect.file}`
      : `arm ${cells.find((cell) => cell.job === job)?.arm}`;
    const cause = `${redirect.name} would send your login for ${host.title} to ${stripLogins(redirect.value)}.`;
    const next = `Remove that setting, or give the host entry "${job.host.name}" a "base_url", with an "api_key_env" if that address needs a key.`;
    throw new InputError({ place, message: `${cause} ${next}` });
  }
}

/** Returns a note for each host entry that is about to run in another version than its finished runs used. */
export function noteNewVersions(
  { trial }: Plan,
  { versions }: WorkLeft,
  now: Readonly<Record<string, string>>,
): string[] {
  return trial.hosts.flatMap(({ name, host }) => {
    const earlier = [...(versions.get(name) ?? [])].filter((one) => one !== now[name]);
    if (now[name] === undefined || earlier.length === 0) return [];
    return `${getHost(host).title} is now version ${now[name]}, and earlier runs here used ${earlier.join(", ")}. The report will say so; a new --out keeps them apart.`;
  });
}

/** Returns a note for each host entry that has no run left, and whose program has changed since its runs. */
export async function noteOutdatedRuns({ trial }: Plan, work: WorkLeft, machine: Machine): Promise<string[]> {
  const { versions, pending } = work;
  const busy = new Set(pending.map(({ cell }) => cell.host));
  const done = trial.hosts.filter(({ name }) => versions.has(name) && !busy.has(name));
  const notes = done.map(async ({ name, host: hostName }) => {
    const host = getHost(hostName);
    // A missing or broken host is no error here, since stored results can be read without it.
    const installed = await machine.getInstallation(host).catch((error) => {
      if (error instanceof BlockedError) return null;
      throw error;
    });
    const earlier = [...(versions.get(name) ?? [])];
    if (!installed || earlier.includes(installed.version)) return [];
    return `${host.title} ${installed.version} is installed, but these runs are of ${earlier.join(", ")}, and none was made again. To try ${installed.version}, use a new --out.`;
  });
  return (await Promise.all(notes)).flat();
}

/** Snapshots are stored byte for byte, so a key in one, as in a `.env`, could not be scrubbed from the results. */
export function refuseKeysInInputs({ trial, cells, sources, user }: Plan): void {
  const simulatedUsers = cells.map(({ job }) => job.conversation?.user?.entry);
  const entries = keepLastBy(
    distinct([...trial.hosts, trial.judge, ...simulatedUsers]),
    (one) => `${one.host} ${one.api_key_env}`,
  );
  const keys = entries.flatMap(({ host, api_key_env: name }) => {
    const login = name ? { source: name, key: user.env[name] } : getHost(host).login.find(user);
    const secrets = listLoginSecrets(login, [], user).filter(({ length }) => length >= SHORTEST_REAL_KEY);
    return secrets.map((secret) => ({ secret, source: login?.source }));
  });
  if (keys.length === 0) return;
  for (const file of [...sources.trees.values()].flatMap(listTreeFiles)) {
    if (file.size > LIMITS.documentBytes) continue;
    const bytes = file.read();
    const leaked = keys.find(({ secret }) => bytes.includes(secret));
    if (!leaked) continue;
    const message = `holds the secret of ${leaked.source}, and would be copied into the results. Take it out of the workspace or skill.`;
    throw new InputError({ place: file.path, message });
  }
}
