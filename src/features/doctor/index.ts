// `skilltrial doctor`: finds out which hosts, logins, sandbox and git this machine has, and how to fix what is missing.
import { findInstallation, isHostInstalled } from "../../attempt/installation.ts";
import { createUser } from "../../attempt/user.ts";
import type { Host, User } from "../../hosts/host.ts";
import { allHosts } from "../../hosts/registry.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import { findProgram } from "../../sandbox/toolchains.ts";
import { BlockedError } from "../../util/errors.ts";

export interface HostDiagnosis {
  name: string;
  title: string;
  installed: boolean;
  /** Null if it is not installed, or does not start. */
  version: string | null;
  tested_version: string;
  /** Where a run's login would come from. The login is not tested, since that would take a request. */
  login: string | null;
  fixes: string[];
}

export interface Diagnosis {
  hosts: HostDiagnosis[];
  sandbox: { name: string | null; fix: string | null };
  git: { found: boolean; fix: string | null };
  /** Whether a trial can be run: git and the sandbox work, and some host is installed and logged in. */
  ready: boolean;
}

/** Reports what works on this machine, and the fix for what does not. It sends no request. */
export async function diagnose(env: NodeJS.ProcessEnv = process.env): Promise<Diagnosis> {
  const hosts = await Promise.all(allHosts().map((host) => diagnoseHost(host, createUser(env))));
  const sandbox: Diagnosis["sandbox"] = { name: null, fix: null };
  try {
    sandbox.name = requireSandbox(env).name;
  } catch (error) {
    sandbox.fix = getFix(error);
  }
  const found = findProgram("git", env) !== null;
  const git = { found, fix: found ? null : "Install git: each run gets a repository of its own." };
  const ready = found && sandbox.name !== null && hosts.some(({ version, login }) => version && login);
  return { hosts, sandbox, git, ready };
}

async function diagnoseHost(host: Host, user: User): Promise<HostDiagnosis> {
  const diagnosis: HostDiagnosis = {
    name: host.name,
    title: host.title,
    installed: isHostInstalled(host, user.env),
    version: null,
    tested_version: host.tested,
    login: host.login.find(user)?.source ?? null,
    fixes: [],
  };
  if (!diagnosis.installed) return { ...diagnosis, fixes: [`Install it: ${host.install}`] };
  try {
    diagnosis.version = (await findInstallation(host, user.env)).version;
  } catch (error) {
    diagnosis.fixes.push(getFix(error));
  }
  if (!diagnosis.login) diagnosis.fixes.push(host.login.advice);
  return diagnosis;
}

function getFix(error: unknown): string {
  if (error instanceof BlockedError) return error.message;
  throw error;
}
