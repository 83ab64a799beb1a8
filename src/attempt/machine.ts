import { existsSync, mkdirSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname } from "node:path";
import type { Host, User } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import type { Sandbox } from "../sandbox/policy.ts";
import { searchPath, type Toolchains, toolchains } from "../sandbox/toolchains.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import type { Tree } from "../snapshot/tree.ts";
import { hashOf } from "../util/json.ts";
import { cached } from "../util/lists.ts";
import { realPath } from "../util/paths.ts";
import { findInstallation, type Installation } from "./installation.ts";
import { workspaceKey, workspaceTree } from "./layout.ts";
import { Renewals } from "./login.ts";
import { Scratch, Template } from "./scratch.ts";
import { cacheFolder, userOf } from "./user.ts";

export interface MachineOptions {
  env: NodeJS.ProcessEnv;
  inputs: Inputs;
  /** Null runs agents unconfined. */
  sandbox: Sandbox | null;
  /** Folders that runs must not read, besides the user's home and one another's. */
  hidden: readonly string[];
  /** False where nothing is recorded, so that no host need be asked for its version. */
  versions?: boolean;
}

/** Besides secrets, these hold the sockets of local services such as Docker. */
const ALWAYS_HIDDEN = ["/run", "/var/run", "/tmp", "/var/tmp"];

/** The machine on which attempts run: what a job leaves out, and what attempts can share. */
export class Machine {
  readonly user: User;
  readonly inputs: Inputs;
  readonly sandbox: Sandbox | null;
  readonly hidden: readonly string[];
  readonly path: readonly string[];
  readonly toolchains: Toolchains;
  readonly renewals: Renewals;
  readonly scratch = new Scratch();
  readonly #installations = new Map<string, Promise<Installation>>();
  readonly #templates = new Map<string, Template>();
  readonly #starts = new Map<string, Tree>();
  readonly #versions: boolean;

  constructor({ env, inputs, sandbox, hidden, versions = true }: MachineOptions) {
    this.#versions = versions;
    this.user = userOf(env);
    this.renewals = new Renewals(this.user);
    this.inputs = inputs;
    this.sandbox = sandbox;
    // Only a folder that exists can be hidden, and the preflight is about to make this one.
    if (sandbox) makeIfAllowed(cacheFolder(this.user));
    const all = [
      ...ALWAYS_HIDDEN,
      ...homes(this.user),
      cacheFolder(this.user),
      dirname(this.scratch.folder),
      ...hidden,
    ];
    this.hidden = [...new Set(all.map(realPath))].filter((path) => path !== "/" && existsSync(path));
    // Last, so that hosts written for Node start even where PATH lacks it.
    // Real paths: a folder that is reached by a link (as with fnm) holds relative links that only work from there.
    this.path = [...new Set([...searchPath(env), dirname(process.execPath)].map(realPath))];
    this.toolchains = toolchains(this.path, this.hidden, env);
  }

  installation(host: Host): Promise<Installation> {
    return cached(this.#installations, host.name, () =>
      findInstallation(host, this.user.env, this.#versions ? "remembered" : "none"),
    );
  }

  /** What the job's workspace begins as. */
  startOf(job: Job): Tree {
    return cached(this.#starts, hashOf(workspaceKey(job)), () =>
      workspaceTree(job, hostNamed(job.host.host), this.inputs),
    );
  }

  template(job: Job): Template {
    return cached(this.#templates, hashOf(workspaceKey(job)), () => new Template(this.startOf(job), this.scratch));
  }

  close(): void {
    this.scratch.close();
  }
}

function makeIfAllowed(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch {
    // A read-only home has no cache.
  }
}

function homes(user: User): string[] {
  try {
    const { homedir, uid } = userInfo();
    // System accounts have homes such as /usr/sbin.
    return uid === 0 || uid >= 500 ? [user.home, homedir] : [user.home];
  } catch {
    return [user.home];
  }
}
