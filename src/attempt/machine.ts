// The machine on which attempts run. It supplies what a job leaves out (the user, PATH, the sandbox and the snapshots),
// and caches what attempts can share.

import { dirname } from "node:path";
import type { Gateway } from "../gateway/gateway.ts";
import type { Host, User } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import type { Sandbox } from "../sandbox/policy.ts";
import { findToolchains, listPathFolders, type Toolchains } from "../sandbox/toolchains.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { getInstalls } from "../snapshot/installs.ts";
import type { Tree, TreeEntry } from "../snapshot/tree.ts";
import { hashJson } from "../util/json.ts";
import { cached } from "../util/lists.ts";
import { realPath } from "../util/paths.ts";
import { findInstallation, type Installation } from "./installation.ts";
import { buildWorkspaceKey, buildWorkspaceTree } from "./layout.ts";
import { LoginRenewals } from "./login-renewals.ts";
import { MacSupport } from "./mac-support.ts";
import { makeOwnPython } from "./own-python.ts";
import { ProxyFallbacks } from "./proxy-fallback.ts";
import { decideReadable, type Readable } from "./readable.ts";
import { findMirrors, type Mirrors } from "./registries.ts";
import { buildRlimitPrefix, type ResourceLimits, readResourceLimits } from "./resource-limits.ts";
import { Scratch } from "./scratch.ts";
import { makeSetupInstalls, makeTemplate, type SetupInstalls, type Template } from "./template.ts";
import { createUser } from "./user.ts";

export interface MachineOptions {
  env: NodeJS.ProcessEnv;
  inputs: Inputs;
  /** Null runs agents unconfined. */
  sandbox: Sandbox | null;
  /** Folders that runs must not read, besides those that readable.ts hides on every machine. */
  hidden: readonly string[];
  /** Set to false if no results are recorded, so that hosts need not be asked for their versions. */
  versions?: boolean;
  /** Ends the wait for a host that is slow to say its version. */
  signal?: AbortSignal;
  /** Tells the user what attempts find out about this machine. */
  note?(message: string): void;
}

export class Machine {
  readonly user: User;
  readonly inputs: Inputs;
  readonly sandbox: Sandbox | null;
  readonly readable: Readable;
  readonly path: readonly string[];
  readonly toolchains: Toolchains;
  readonly renewals: LoginRenewals;
  readonly fallbacks: ProxyFallbacks;
  readonly limits: ResourceLimits;
  readonly rlimits: readonly string[];
  readonly scratch: Scratch;
  /** Null unless runs are confined on a Mac. */
  readonly mac: MacSupport | null;
  readonly #installations = new Map<string, Promise<Installation>>();
  readonly #templates = new Map<string, Template>();
  readonly #starts = new Map<string, Tree>();
  readonly #installs = new Map<string, SetupInstalls | null>();
  readonly #pythons = new Map<string, TreeEntry[]>();
  readonly #versions: boolean;
  readonly #signal: AbortSignal | undefined;
  #gateway: Promise<Gateway> | undefined;
  #mirrors: Mirrors | undefined;

  constructor({ env, inputs, sandbox, hidden, versions = true, signal, note }: MachineOptions) {
    // A bad limit throws, so the limits are read before anything is made that would need closing.
    this.limits = readResourceLimits(env);
    this.rlimits = buildRlimitPrefix(this.limits);
    this.scratch = new Scratch();
    this.#versions = versions;
    this.#signal = signal;
    this.user = createUser(env);
    this.renewals = new LoginRenewals(this.user);
    this.fallbacks = new ProxyFallbacks(this.user, note);
    this.inputs = inputs;
    this.sandbox = sandbox;
    this.readable = decideReadable(this.user, sandbox, this.scratch, hidden);
    this.mac = sandbox && this.scratch.mac && new MacSupport(this.scratch.mac, this.user, this.scratch.folder, note);
    // Node's folder is added last, so that hosts written for Node start even if PATH lacks it. Links are resolved,
    // since a folder that is reached by one (as with fnm) holds relative links that work only from its real path.
    this.path = [
      ...new Set([...(this.mac?.path ?? []), ...listPathFolders(env), dirname(process.execPath)].map(realPath)),
    ];
    this.toolchains = findToolchains(this.path, this.readable.hidden, env);
  }

  getInstallation(host: Host): Promise<Installation> {
    return cached(this.#installations, host.name, () =>
      findInstallation(host, this.user.env, this.#versions ? "remembered" : "none", this.#signal),
    );
  }

  /** The tree that the job's workspace begins as. */
  getStartTree(job: Job): Tree {
    return cached(this.#starts, hashJson(buildWorkspaceKey(job)), () =>
      buildWorkspaceTree(job, getHost(job.host.host), this.inputs),
    );
  }

  getTemplate(job: Job): Template {
    return cached(this.#templates, hashJson(buildWorkspaceKey(job)), () =>
      makeTemplate(this.getStartTree(job), this.scratch),
    );
  }

  /** What a workspace's `setup` installed in its home, or null if that is nothing. `name` is its snapshot's. */
  getSetupInstalls(name: string): SetupInstalls | null {
    return cached(this.#installs, name, () => makeSetupInstalls(getInstalls(this.inputs.get(name)), this.scratch));
  }

  getOwnPython(path: readonly string[]): TreeEntry[] {
    return cached(this.#pythons, path.join("\0"), () => makeOwnPython(path, this));
  }

  /** The gateway that all runs share. It is made for the first run that needs it. */
  getGateway(): Promise<Gateway> {
    this.#gateway ??= import("../gateway/gateway.ts").then(({ Gateway }) => new Gateway(this.user.env));
    return this.#gateway;
  }

  getMirrors(): Mirrors {
    this.#mirrors ??= findMirrors(this.user);
    return this.#mirrors;
  }

  close(): void {
    // Whoever asked for the gateway has been told if it could not be made.
    this.#gateway?.then((gateway) => gateway.close()).catch(() => {});
    this.mac?.close();
    this.scratch.close();
  }
}
