import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Host } from "../hosts/host.ts";
import { findProgram, searchPath, toolchains } from "../sandbox/toolchains.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { BlockedError, errorMessage } from "../util/errors.ts";
import { hashOf, text } from "../util/json.ts";
import { realPath } from "../util/paths.ts";
import { clip } from "../util/text.ts";
import { renameUnlessThere } from "../util/write-whole.ts";
import { CacheEntry, cacheFolder, userOf } from "./user.ts";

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

/** Asking takes a start of the host, which can be seconds. With `none` the version is left empty. */
type VersionSource = "asked" | "remembered" | "none";

export async function findInstallation(
  host: Host,
  env: NodeJS.ProcessEnv,
  source: VersionSource = "asked",
): Promise<Installation> {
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
  const version = async (file: string, more?: Record<string, string>): Promise<string> => {
    const ask = (): Promise<string> => versionOf(host, file, env, more);
    if (source === "none") return "";
    return source === "remembered" ? remembered(file, env, ask) : ask();
  };
  if (!host.unpack) return { program, version: await version(program), unpacked: null };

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
      renameUnlessThere(partial, unpacked);
    } finally {
      removeFolder(partial);
    }
  }
  const { env: variables, program: inner } = host.unpack(unpacked);
  const direct = inner && existsSync(inner) ? realpathSync(inner) : program;
  return { program: direct, version: await version(direct, variables), unpacked };
}

/** A package's own file is replaced by each upgrade. A wrapper or a shim is not, so it is asked every time. */
const IN_PACKAGE = /\/node_modules\/(?!(.*\/)?\.bin\/)/;

async function remembered(program: string, env: NodeJS.ProcessEnv, ask: () => Promise<string>): Promise<string> {
  if (!IN_PACKAGE.test(program)) return ask();
  // Not the mtime, which a package's archive may fix.
  const { size, ino, ctimeMs } = statSync(program);
  const entry = new CacheEntry(userOf(env), "versions", hashOf([program, size, ino, ctimeMs]));
  const known = text(entry.read().version);
  if (known) return known;
  const version = await ask();
  entry.write({ version });
  return version;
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
