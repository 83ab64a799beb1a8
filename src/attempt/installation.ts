import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Host } from "../hosts/host.ts";
import { BlockedError, errorMessage } from "../model/errors.ts";
import { hashOf } from "../model/json.ts";
import { realPath } from "../model/paths.ts";
import { clip } from "../model/text.ts";
import { findProgram, searchPath } from "../sandbox/programs.ts";
import { toolchains } from "../sandbox/toolchains.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { cacheFolder, userOf } from "./user.ts";

export interface Installation {
  /** With its links resolved, so that a host that updates itself mid-batch does not change under us. */
  program: string;
  version: string;
  /** Where a host that unpacks itself has done so. */
  unpacked: string | null;
}

export function isInstalled(host: Host, env: NodeJS.ProcessEnv): boolean {
  return findProgram(host.program, env) !== null;
}

/** Without `asksVersion` the version is left empty, which saves a start of the host. */
export async function findInstallation(host: Host, env: NodeJS.ProcessEnv, asksVersion = true): Promise<Installation> {
  const found = findProgram(host.program, env);
  if (!found)
    throw new BlockedError(`${host.title} was not found: no \`${host.program}\` on PATH. Install it: ${host.install}`);
  const real = realpathSync(found);
  // A version manager's shim is one program under many names, and needs to be called by this one.
  const isShim = /\/(volta-shim|mise|asdf|snap)$/.test(real);
  const program = host.native?.(real).find((path) => existsSync(path)) ?? (isShim ? found : real);
  for (const [name, fix] of Object.entries(host.requires ?? {})) {
    if (!findProgram(name, env)) throw new BlockedError(`${host.title} needs \`${name}\` on PATH. ${fix}`);
  }
  if (!host.unpack) return { program, version: asksVersion ? await versionOf(host, program, env) : "", unpacked: null };

  const { size, mtimeMs } = statSync(program);
  const unpacked = join(
    realPath(cacheFolder(userOf(env))),
    "hosts",
    `${host.name}-${hashOf([program, size, mtimeMs])}`,
  );
  if (!existsSync(unpacked)) {
    mkdirSync(dirname(unpacked), { recursive: true });
    const partial = mkdtempSync(`${unpacked}.`);
    try {
      await versionOf(host, program, env, host.unpack(partial).env);
      // Another batch may have been quicker.
      if (!existsSync(unpacked)) renameSync(partial, unpacked);
    } finally {
      removeFolder(partial);
    }
  }
  const { env: variables, program: inner } = host.unpack(unpacked);
  const direct = inner && existsSync(inner) ? realpathSync(inner) : program;
  return { program: direct, version: asksVersion ? await versionOf(host, direct, env, variables) : "", unpacked };
}

async function versionOf(
  host: Host,
  program: string,
  env: NodeJS.ProcessEnv,
  more: Record<string, string> = {},
): Promise<string> {
  const home = mkdtempSync(join(tmpdir(), "skilltrial-version-"));
  try {
    const managers = toolchains(searchPath(env), [], env).env;
    const options = { env: { ...managers, PATH: env.PATH, HOME: home, ...more }, cwd: home, timeout: 120_000 };
    const running = promisify(execFile)(program, ["--version"], options);
    running.child.stdin?.end();
    const { stdout } = await running;
    return /\d+\.\d+\.\d+(?:-[\w.]*\w)?/.exec(stdout)?.[0] ?? clip(stdout, 40);
  } catch (error) {
    const cause = clip(errorMessage(error), 300);
    throw new BlockedError(`${host.title} does not start: ${cause}\nInstall it again: ${host.install}`);
  } finally {
    removeFolder(home);
  }
}
