import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import type { Host, Launch } from "../hosts/host.ts";
import type { Job, Places } from "../model/job.ts";
import { expandHome, isWithin, realPath } from "../model/paths.ts";
import type { Rule } from "../sandbox/policy.ts";
import { type Tree, writeTree } from "../snapshot/tree.ts";
import { homeTree } from "./layout.ts";
import type { Site } from "./site.ts";

const run = promisify(execFile);

/** One attempt's folders. */
export interface Room {
  folder: string;
  /** Where they really are. */
  real: Places & { hook: string };
  /** Where the agent sees them. */
  seen: Places & { hook: string };
  /** What the workspace began as. */
  start: Tree;
  /** The trial's own `sandbox` paths. */
  rules: Rule[];
}

/** The same in every run, so that two repeats send the same prompt and the provider's cache can hit. */
const FIXED = { home: "/run/agent/home", workspace: "/run/agent/workspace", hook: "/run/agent/hook", tmp: "/tmp" };

export async function prepareRoom(folder: string, job: Job, host: Host, site: Site): Promise<Room> {
  const [home, workspace, tmp, hook] = [
    join(folder, "home"),
    join(folder, "workspace"),
    join(folder, "tmp"),
    join(folder, "hook"),
  ];
  const real = { home, workspace, tmp, hook };
  const template = site.template(job);
  for (const path of [tmp, hook]) mkdirSync(path);
  writeTree(homeTree(job, host, site.inputs), home);
  const [rules] = await Promise.all([
    openPaths(folder, home, job, site),
    run("cp", ["-a", template.folder, workspace]),
    run("mkfifo", [join(hook, "ask"), join(hook, "go")]),
  ]);
  return { folder, real, seen: site.sandbox?.moves ? FIXED : real, start: template.tree, rules };
}

/** Tools look for `~/.m2` under HOME, so what is opened in the user's home appears in the run's too. */
async function openPaths(folder: string, home: string, { sandbox }: Job, { user }: Site): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const access of ["copy", "read", "write"] as const) {
    for (const path of sandbox[access].map((given) => expandHome(given, user.home))) {
      const inHome = isWithin(path, user.home) ? join(home, relative(user.home, path)) : null;
      const isFree = inHome !== null && !existsSync(inHome);
      if (isFree) mkdirSync(dirname(inHome), { recursive: true });
      if (access === "copy") {
        const copy = isFree ? inHome : join(folder, `copy-${rules.length}`);
        await run("cp", ["-RpH", path, copy]);
        rules.push({ path, access: "write", source: copy });
      } else {
        if (isFree) symlinkSync(realPath(path), inHome);
        rules.push({ path, access });
      }
    }
  }
  return rules;
}

/** Writes what the host's launch and login need into the run's home. */
export function furnish(room: Room, files: Readonly<Record<string, string>>, links: Launch["links"] = []): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(room.real.home, path);
    mkdirSync(dirname(file), { recursive: true });
    // Never through a link: `sandbox: { write }` may have put the user's own file there.
    if (!lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, content, { mode: 0o600 });
  }
  for (const { from, into } of links) {
    mkdirSync(join(room.real.home, into), { recursive: true });
    for (const name of existsSync(from) ? readdirSync(from) : []) {
      const link = join(room.real.home, into, name);
      if (!existsSync(link)) symlinkSync(join(from, name), link);
    }
  }
}
