import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Host } from "../hosts/host.ts";
import { BlockedError, errorMessage } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { findProgram, searchPath } from "../sandbox/programs.ts";
import { toolchains } from "../sandbox/toolchains.ts";
import { removeFolder } from "../snapshot/tree.ts";

export interface Installation {
  /** With its links resolved, so that a host that updates itself mid-batch does not change under us. */
  program: string;
  version: string;
}

export function isInstalled(host: Host, env: NodeJS.ProcessEnv): boolean {
  return findProgram(host.program, env) !== null;
}

export async function findInstallation(host: Host, env: NodeJS.ProcessEnv): Promise<Installation> {
  const found = findProgram(host.program, env);
  if (!found)
    throw new BlockedError(`${host.title} was not found: no \`${host.program}\` on PATH. Install it: ${host.install}`);
  const real = realpathSync(found);
  // A version manager's shim is one program under many names, and needs to be called by this one.
  const isShim = /\/(volta-shim|mise|asdf|snap)$/.test(real);
  const program = host.native?.(real).find((path) => existsSync(path)) ?? (isShim ? found : real);
  const home = mkdtempSync(join(tmpdir(), "skilltrial-version-"));
  try {
    const managers = toolchains(searchPath(env), [], env).env;
    const options = { env: { ...managers, PATH: env.PATH, HOME: home }, cwd: home, timeout: 60_000 };
    const running = promisify(execFile)(program, ["--version"], options);
    running.child.stdin?.end();
    const { stdout } = await running;
    return { program, version: /\d+\.\d+\.\d+(?:-[\w.]*\w)?/.exec(stdout)?.[0] ?? clip(stdout, 40) };
  } catch (error) {
    const cause = clip(errorMessage(error), 300);
    throw new BlockedError(`${host.title} does not start: ${cause}\nInstall it again: ${host.install}`);
  } finally {
    removeFolder(home);
  }
}
