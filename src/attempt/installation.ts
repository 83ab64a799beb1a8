// Finds a host's program on this machine, unpacks it if it needs that, and learns its version.
import { execFile } from "node:child_process";
import { createReadStream, existsSync, mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { promisify } from "node:util";
import type { Host } from "../hosts/host.ts";
import { findProgram, findToolchains, listPathFolders } from "../sandbox/toolchains.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { renameUnlessThere } from "../util/atomic-write.ts";
import { BlockedError, errorMessage } from "../util/errors.ts";
import { hashJson, text } from "../util/json.ts";
import { realPath } from "../util/paths.ts";
import { clip } from "../util/text.ts";
import { CacheEntry, createUser, getCacheFolder } from "./user.ts";

export interface Installation {
  /** The program's path with links resolved, so that a host that updates itself mid-batch does not change under us. */
  program: string;
  version: string;
  /** The cache folder that holds the files of a host that unpacks itself. */
  unpacked: string | null;
  /** The Node that must run the program, whatever a run has on its PATH. It is set only for a host that needs its own. */
  node?: string;
}

export function isHostInstalled(host: Host, env: NodeJS.ProcessEnv): boolean {
  return findProgram(host.program, env) !== null;
}

/** Asking for the version starts the host, which can take seconds. With `none` the version is left empty. */
type VersionSource = "asked" | "remembered" | "none";

export async function findInstallation(
  host: Host,
  env: NodeJS.ProcessEnv,
  source: VersionSource = "asked",
  signal?: AbortSignal,
): Promise<Installation> {
  const found = findProgram(host.program, env);
  if (!found)
    throw new BlockedError(`${host.title} was not found: no \`${host.program}\` on PATH. Install it: ${host.install}`);
  const real = realpathSync(found);
  // A version manager's shim is one program under many names, so it must be called by the link's name.
  const isShim = /\/(volta-shim|mise|asdf|snap)$/.test(real);
  const program = host.native?.(real).find((path) => existsSync(path)) ?? (isShim ? found : real);
  for (const [name, fix] of Object.entries(host.requires ?? {})) {
    if (!findProgram(name, env)) throw new BlockedError(`${host.title} needs \`${name}\` on PATH. ${fix}`);
  }
  const node = await findHostNode(host, program, env, signal);
  const version = async (file: string, more?: Record<string, string>): Promise<string> => {
    const ask = (): Promise<string> => askVersion(host, node ? [node, file] : [file], env, more, signal);
    if (source === "none") return "";
    return source === "remembered" ? cacheVersion(file, env, ask) : ask();
  };
  if (!host.unpack) return { program, version: await version(program), unpacked: null, ...(node && { node }) };

  const { size, mtimeMs } = statSync(program);
  const name = `${host.name}-${hashJson([program, size, mtimeMs])}`;
  const unpacked = join(realPath(getCacheFolder(createUser(env))), "hosts", name);
  if (!existsSync(unpacked)) {
    mkdirSync(dirname(unpacked), { recursive: true });
    const partial = mkdtempSync(`${unpacked}.`);
    try {
      await askVersion(host, [program], env, host.unpack(partial).env, signal);
      renameUnlessThere(partial, unpacked);
    } finally {
      removeFolder(partial);
    }
  }
  const { env: variables, program: inner } = host.unpack(unpacked);
  const direct = inner && existsSync(inner) ? realpathSync(inner) : program;
  return { program: direct, version: await version(direct, variables), unpacked };
}

/**
 * Finds the Node that the program would run with in the user's shell, and throws if that is too old. Returns null
 * for a native program or a wrapper, which needs none or chooses its own.
 */
async function findHostNode(
  host: Host,
  program: string,
  env: NodeJS.ProcessEnv,
  signal?: AbortSignal,
): Promise<string | null> {
  const named = host.node && /^#! ?(?:\S*\/env +)?((?:\/\S*\/)?node)\s/.exec(await readStart(program))?.[1];
  if (!host.node || !named) return null;
  // Node itself is asked, since a version manager's shim chooses by the user's home and folder, which no run has.
  const asked = promisify(execFile)(
    findProgram(named, env) ?? process.execPath,
    ["-p", "process.versions.node + ' ' + process.execPath"],
    { env, timeout: 120_000, signal },
  );
  const { stdout } = await asked.catch(() => ({ stdout: "" }));
  const [, version, path] = /^(\d+\.\d+\.\d+)\S* (\/.*)$/m.exec(stdout) ?? [];
  if (version && path && version.localeCompare(host.node, "en", { numeric: true }) >= 0) return path;
  const found = version ? `${path} is ${version}` : `\`${named}\` does not start`;
  throw new BlockedError(
    `${host.title} needs Node ${host.node} or later, and ${found}. Put a newer \`node\` first on PATH, for example ` +
      `with \`nvm use\` or actions/setup-node. If \`${host.program}\` is then missing, install it: ${host.install}`,
  );
}

async function readStart(path: string): Promise<string> {
  return readText(createReadStream(path, { end: 255 })).catch(() => "");
}

/** Each upgrade replaces a package's own file, so its version can be cached. A wrapper or a shim is always asked. */
const IN_PACKAGE = /\/node_modules\/(?!(.*\/)?\.bin\/)/;

async function cacheVersion(program: string, env: NodeJS.ProcessEnv, ask: () => Promise<string>): Promise<string> {
  if (!IN_PACKAGE.test(program)) return ask();
  // The key uses the ctime, because a package's archive may give every version the same mtime.
  const { size, ino, ctimeMs } = statSync(program);
  const entry = new CacheEntry(createUser(env), "versions", hashJson([program, size, ino, ctimeMs]));
  const known = text(entry.read().version);
  if (known) return known;
  const version = await ask();
  entry.write({ version });
  return version;
}

async function askVersion(
  host: Host,
  [program = "", ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  more: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<string> {
  const home = mkdtempSync(join(tmpdir(), "skilltrial-version-"));
  try {
    const managers = findToolchains(listPathFolders(env), { all: [], sealed: [] }, env).env;
    const options = { env: { ...managers, PATH: env.PATH, HOME: home, ...more }, cwd: home, timeout: 120_000, signal };
    const running = promisify(execFile)(program, [...args, "--version"], options);
    running.child.stdin?.end();
    const { stdout } = await running;
    return /\d+\.\d+\.\d+(?:-[\w.]*\w)?/.exec(stdout)?.[0] ?? clip(stdout, 40);
  } catch (error) {
    const cause = clip(errorMessage(error), 300);
    const needs = host.node ? `It needs Node ${host.node} or later. If it has that, install` : "Install";
    throw new BlockedError(`${host.title} does not start: ${cause}\n${needs} it again: ${host.install}`);
  } finally {
    removeFolder(home);
  }
}
