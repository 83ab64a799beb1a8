// Validates a worker's options against its machine, so that a mistake is reported at the start and not at the first
// run.
import { hostname } from "node:os";
import { resolve } from "node:path";
import { isHostInstalled } from "../../attempt/installation.ts";
import { findEntryFault } from "../../attempt/network-list.ts";
import type { User } from "../../hosts/host.ts";
import { allHosts, getHost } from "../../hosts/registry.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import type { Sandbox } from "../../sandbox/policy.ts";
import { BlockedError, errorMessage, InputError } from "../../util/errors.ts";
import { expandHome, realPath } from "../../util/paths.ts";
import { suggestName } from "../../util/suggest.ts";
import { QUEUE_VARIABLE, type QueueAddress } from "./address.ts";
import type { Allowances } from "./admit.ts";
import { WORKER_NAME } from "./protocol.ts";

export interface WorkerOptions {
  /** `redis://` or `rediss://`. */
  queue: string;
  /** How many runs may be under way at once, over all batches. */
  jobs?: number;
  /** The hosts to serve. Default: those that are installed. */
  hosts?: readonly string[];
  /** The variables that a trial may name, in `api_key_env` or as `${NAME}`. */
  allowEnv?: readonly string[];
  /** What a trial on the worker's usual login may set in its host: `env.NAME`, a key, or a file of the workspace. */
  allowSettings?: readonly string[];
  /** What a trial's `sandbox` may open: to read or copy, and to write. */
  allowRead?: readonly string[];
  allowWrite?: readonly string[];
  /** What a trial's `sandbox.network` and MCP servers may reach, in entries like those of `sandbox.network`. */
  allowNetwork?: readonly string[];
  /** The worker's name in records. Default: the machine's name and the process id. */
  name?: string;
  /** Where keys, logins and hosts are looked for. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** On abort, the worker takes no more runs, and ends once those under way are delivered. */
  drain?: AbortSignal;
  /** On abort, the worker ends at once. Runs under way go back to the queue. */
  signal?: AbortSignal;
  onNote?(message: string): void;
}

export function resolveWorkerName({ name = `${hostname().slice(0, 60)}-${process.pid}` }: WorkerOptions): string {
  if (WORKER_NAME.test(name)) return name;
  throw new InputError({ place: "--name", message: "must be up to 80 letters, digits and . _ @ -" });
}

export function chooseServedHosts({ hosts: wanted }: WorkerOptions, { env }: User): string[] {
  const known = allHosts().map(({ name }) => name);
  const unknown = wanted?.find((name) => !known.includes(name));
  if (unknown)
    throw new InputError({
      place: "--host",
      message: `unknown host "${unknown}". ${suggestName(unknown, known, "hosts")}`,
    });
  const hosts = allHosts().filter((host) => (wanted ? wanted.includes(host.name) : isHostInstalled(host, env)));
  const missing = hosts.find((host) => !isHostInstalled(host, env));
  if (missing) throw new BlockedError(`${missing.title} is not on PATH. Install it: ${missing.install}`);
  if (hosts.length === 0) throw new BlockedError("No host is installed here. `skilltrial doctor` says how to get one.");
  return hosts.map(({ name }) => name);
}

/** Warns of each host that has no login, before a run is refused for that reason. */
export function listLoginNotes(hosts: readonly string[], user: User): string[] {
  return hosts
    .map(getHost)
    .filter(({ login }) => !login.find(user))
    .map(
      ({ title }) =>
        `${title} has no login here: it takes only rehearsals, and trials with a base_url or an api_key_env.`,
    );
}

export function resolveAllowances(
  options: WorkerOptions,
  { env, home }: User,
  { host, port, password }: QueueAddress,
): Allowances {
  const { allowEnv = [], allowSettings = [], allowRead = [], allowWrite = [], allowNetwork = [] } = options;
  for (const name of allowEnv) {
    const refuse = (message: string): InputError => new InputError({ place: "--allow-env", message });
    if (!/^\w+$/.test(name)) throw refuse("takes a variable's name, and no value. Export the value first.");
    const value = env[name] ?? "";
    const reveals = value === password || value.includes(`${host}:${port}`) || value.includes(options.queue);
    if (name === QUEUE_VARIABLE || reveals)
      throw refuse(`${name} holds the queue's address or password, which no agent may have. Leave it out.`);
  }
  const fault = allowNetwork.map(findEntryFault).find(Boolean);
  if (fault) throw new InputError({ place: "--allow-network", message: fault });
  const real = (paths: readonly string[]): string[] => paths.map((path) => realPath(resolve(expandHome(path, home))));
  return {
    env: allowEnv,
    settings: allowSettings,
    read: real(allowRead),
    write: real(allowWrite),
    network: allowNetwork,
  };
}

/** If there is no sandbox, the error leaves out the usual --no-sandbox advice, since a worker has no such flag. */
export function requireWorkerSandbox({ env }: User): Sandbox {
  try {
    return requireSandbox(env);
  } catch (error) {
    const lines = errorMessage(error).split("\n");
    const kept = lines.filter((line) => !line.includes("--no-sandbox"));
    throw new BlockedError(
      [...kept, "A worker runs what the queue gives it, and so never runs unconfined."].join("\n"),
    );
  }
}
