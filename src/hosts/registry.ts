// The hosts that trial files can name: the seven built-in ones, and any that a program registers.
import { InputError } from "../util/errors.ts";
import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { gemini } from "./gemini/index.ts";
import { grok } from "./grok/index.ts";
import type { Host } from "./host.ts";
import { opencode } from "./opencode/index.ts";
import { pi } from "./pi/index.ts";
import { SKILL_FOLDERS } from "./skill-folders.ts";

const hosts = new Map([claude, codex, opencode, grok, gemini, copilot, pi].map((host) => [host.name, host]));

/** Makes a host of your own known to trial files, in this process. */
export function registerHost(host: Host): void {
  if (hosts.has(host.name))
    throw new InputError({ place: "registerHost", message: `"${host.name}" is taken. Choose another name.` });
  hosts.set(host.name, host);
  SKILL_FOLDERS.add(host.skills.folder);
}

export function allHosts(): Host[] {
  return [...hosts.values()];
}

export function getHost(name: string): Host {
  const host = hosts.get(name);
  if (host) return host;
  const message = `no host is registered as "${name}". Give the file that exports it.`;
  throw new InputError({ place: "--adapter", message });
}
