import { type ChildProcess, execFile, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Host, User } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { hashOf } from "../model/json.ts";
import { realPath } from "../model/paths.ts";
import { shipped } from "../model/shipped.ts";
import type { Sandbox } from "../sandbox/policy.ts";
import { searchPath } from "../sandbox/programs.ts";
import { type Toolchains, toolchains } from "../sandbox/toolchains.ts";
import { REPOSITORY } from "../snapshot/by-products.ts";
import { scanFolder } from "../snapshot/folder.ts";
import { initRepository } from "../snapshot/git.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { removeFolder, type Tree, treeOf, under, writeTree } from "../snapshot/tree.ts";
import { type FileWatcher, fileWatcher } from "./file-watch.ts";
import { findInstallation, type Installation } from "./installation.ts";
import { workspaceKey, workspaceTree } from "./layout.ts";
import { MARK } from "./processes.ts";
import { Renewals } from "./renewal.ts";
import { cacheFolder, userOf } from "./user.ts";
import { textsKey, type WatchList, watchLists } from "./watch-list.ts";

export interface SiteOptions {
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
export class Site {
  readonly user: User;
  readonly inputs: Inputs;
  readonly sandbox: Sandbox | null;
  readonly hidden: readonly string[];
  readonly path: readonly string[];
  readonly toolchains: Toolchains;
  readonly renewals: Renewals;
  /** Holds every run's folder, and goes when the site is closed. */
  readonly scratch: string;
  readonly #reaper: ChildProcess;
  readonly #installations = new Map<string, Promise<Installation>>();
  readonly #templates = new Map<string, { folder: string; tree: Tree }>();
  readonly #repositories = new Map<string, Tree>();
  readonly #watchLists = new Map<string, WatchList>();
  readonly #watchers = new Map<string, (prompt: string) => WatchList>();
  readonly #fileWatchers = new Map<string, FileWatcher>();
  readonly #starts = new Map<string, Tree>();
  readonly #wholes = new WeakMap<Tree, Tree>();
  readonly #chores = new Set<ChildProcess>();
  readonly #versions: boolean;
  #isClosed = false;
  #folders = 0;

  constructor({ env, inputs, sandbox, hidden, versions = true }: SiteOptions) {
    this.#versions = versions;
    this.user = userOf(env);
    this.renewals = new Renewals(this.user);
    this.inputs = inputs;
    this.sandbox = sandbox;
    this.scratch = realpathSync(mkdtempSync(join(tmpdir(), "skilltrial-")));
    this.#reaper = startReaper(this.scratch);
    // Only a folder that exists can be hidden, and the preflight is about to make this one.
    if (sandbox) makeIfAllowed(cacheFolder(this.user));
    const all = [...ALWAYS_HIDDEN, ...homes(this.user), cacheFolder(this.user), dirname(this.scratch), ...hidden];
    this.hidden = [...new Set(all.map(realPath))].filter((path) => path !== "/" && existsSync(path));
    // Last, so that hosts written for Node start even where PATH lacks it.
    // Real paths: a folder that is reached by a link (as with fnm) holds relative links that only work from there.
    this.path = [...new Set([...searchPath(env), dirname(process.execPath)].map(realPath))];
    this.toolchains = toolchains(this.path, this.hidden, env);
  }

  /** A new, empty folder. Its name is the mark that its processes carry. */
  newFolder(): string {
    const folder = join(this.scratch, `${basename(this.scratch)}-${++this.#folders}-run`);
    mkdirSync(folder);
    return folder;
  }

  /** Runs a program on the scratch space. It ends with the site, even if we are killed. */
  chore(program: string, args: readonly string[]): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) throw new Error("The site is closed.");
      const env = { ...process.env, [MARK]: basename(this.scratch) };
      const child = execFile(program, args, { env }, (error) => {
        this.#chores.delete(child);
        if (error || this.#isClosed) reject(error ?? new Error("The site is closed."));
        else resolve();
      });
      this.#chores.add(child);
    });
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

  /** The job's workspace with its repository, made once and copied for each run. */
  template(job: Job): { folder: string; tree: Tree } {
    const key = hashOf(workspaceKey(job));
    return cached(this.#templates, key, () => {
      const folder = join(this.scratch, `template-${key}`);
      const tree = this.startOf(job);
      writeTree(tree, folder);
      initRepository(folder);
      return { folder, tree };
    });
  }

  hasTemplate(job: Job): boolean {
    return this.#templates.has(hashOf(workspaceKey(job)));
  }

  /** What the job's workspace begins as, with its repository. */
  wholeStartOf(job: Job): Tree {
    const start = this.startOf(job);
    const whole = this.#wholes.get(start) ?? treeOf([...start.entries, ...this.repository(job).entries]);
    this.#wholes.set(start, whole);
    return whole;
  }

  /** The .git folder of the job's template. */
  repository(job: Job): Tree {
    const { folder } = this.template(job);
    return cached(this.#repositories, folder, () => treeOf(under(REPOSITORY, scanFolder(join(folder, REPOSITORY)))));
  }

  watchList(job: Job): WatchList {
    // A workspace is read once, however many cases share it.
    const key = textsKey(job);
    const withPrompt = cached(this.#watchers, key, () => watchLists(job, hostNamed(job.host.host), this.inputs));
    return cached(this.#watchLists, key + job.prompt, () => withPrompt(job.prompt));
  }

  fileWatcher(glob: string, job: Job): FileWatcher {
    const key = hashOf([glob, job.prompt, textsKey(job)]);
    return cached(this.#fileWatchers, key, () => fileWatcher(glob, job, hostNamed(job.host.host), this.inputs));
  }

  close(): void {
    this.#isClosed = true;
    for (const child of this.#chores) child.kill("SIGKILL");
    removeFolder(this.scratch);
    this.#reaper.stdin?.end("\n");
  }
}

function makeIfAllowed(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch {
    // A read-only home has no cache.
  }
}

const MOST_CACHED = 2000;

function cached<T>(cache: Map<string, T>, key: string, make: () => T): T {
  if (!cache.has(key)) {
    if (cache.size >= MOST_CACHED) cache.clear();
    cache.set(key, make());
  }
  return cache.get(key) as T;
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

/** A shell that waits on a pipe from us. If the pipe closes with no goodbye, even by `kill -9`, it cleans up. */
function startReaper(scratch: string): ChildProcess {
  const reaper = shipped("dist/attempt/reaper.js");
  const args = ["-c", 'read -r goodbye || exec "$@"', "reaper", process.execPath, reaper, scratch];
  const child = spawn("/bin/sh", args, { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.stdin?.on("error", () => {});
  child.unref();
  return child;
}
