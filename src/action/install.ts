// Installs the hosts and the sandbox that a runner lacks. Those that it has already are used as they are.
import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { isHostInstalled } from "../attempt/installation.ts";
import { allHosts, BlockedError, type Host } from "../index.ts";
import { buildAppArmorProfile } from "../sandbox/detect.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { log } from "./github.ts";

/** The packages of apt and Homebrew, by the program that they bring. */
const PACKAGES: Record<string, string> = { bwrap: "bubblewrap", rg: "ripgrep" };

export const createScratchFolder = (): string => mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), "skilltrial-"));

export function installHosts(names: readonly string[]): void {
  const { env } = process;
  const hosts = allHosts().filter(({ name }) => names.includes(name));
  const required = hosts.flatMap((one) => Object.keys(one.requires ?? {}));
  if (process.platform === "linux") installWithApt(["bwrap", ...required]);
  else if (listMissing(required).length > 0) runInstaller(["brew", "install", ...listMissing(required)]);
  const missing = hosts.filter((host) => !isHostInstalled(host, env));
  if (missing.length === 0) return;
  const folder = createScratchFolder();
  const packages = missing.map((host) => `${getPackageName(host)}@${host.tested}`);
  // Since version 12, npm runs only the install scripts that are allowed here. Some hosts are stubs until theirs has run.
  const allowScripts = Object.fromEntries(missing.map((host) => [getPackageName(host), true]));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, allowScripts }));
  runInstaller(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", ...packages]);
  env.PATH = [join(folder, "node_modules/.bin"), env.PATH].join(delimiter);
}

const getPackageName = ({ install }: Host): string => install.split(" ").at(-1) ?? "";

const listMissing = (programs: readonly string[]): string[] =>
  programs.filter((one) => !findProgram(one, process.env)).map((one) => PACKAGES[one] ?? one);

function installWithApt(programs: readonly string[]): void {
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo", "-n"];
  const missing = listMissing(programs);
  if (missing.length > 0) {
    runInstaller([...asRoot, "apt-get", "update", "-qq"]);
    runInstaller([...asRoot, "apt-get", "install", "-y", "-qq", "--no-install-recommends", ...missing]);
  }
  const { profile, isNeeded } = buildAppArmorProfile(findProgram("bwrap", process.env) ?? "");
  // The profile is loaded from stdin, so it leaves no file and lasts only until the next boot.
  if (isNeeded) runInstaller([...asRoot, "apparmor_parser", "--replace"], `${profile}\n`);
}

function runInstaller([program = "", ...args]: string[], input = ""): void {
  const command = [program, ...args].join(" ");
  log(`Running ${command}`);
  // Install scripts must not see a model's key. They run outside the checkout, so a pull request's .npmrc is not read.
  const isKept = (name: string): boolean => /^(npm_|node_auth)/i.test(name) || !/key|token|secret/i.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
  const { status, error, stderr } = spawnSync(program, args, { cwd: "/", env, input, encoding: "utf8" });
  if (status === 0) return;
  const next = 'Install it in an earlier step, and set the input "install" to false.';
  throw new BlockedError(`${command} failed: ${error?.message ?? stderr.trim().slice(-2000)}\n${next}`);
}
