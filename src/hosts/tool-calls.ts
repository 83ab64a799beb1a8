// Helpers for the tool calls that several hosts have in common: shell commands, MCP, and OpenAI's `apply_patch`.
import { unescape as decoded } from "node:querystring";
import type { Action, HostEvent } from "../model/event.ts";
import { text } from "../util/json.ts";
import { shellQuote } from "../util/text.ts";

/** Returns a shell action's `cwd`, from the path or file URL that a call names, if it names one. */
export function parseCwd(folder: unknown): { cwd?: string } {
  const given = text(folder);
  const cwd = given.startsWith("file://") ? decoded(given.slice("file://".length)) : given;
  return cwd ? { cwd } : {};
}

/** Builds a command that writes a file and creates its folder, for a host with no tool that does both. */
export function buildWriteCommand(path: string, content: string): string {
  const file = shellQuote(path);
  return `mkdir -p "$(dirname ${file})" && printf %s ${shellQuote(content)} > ${file}`;
}

/**
 * Parses the name of an MCP tool that begins with its server's. One server's prefix may begin with another's, so the
 * longest that fits is taken. Returns null if the tool is none of these servers'.
 */
export function parseMcpAction(
  name: string,
  servers: readonly string[],
  formatPrefix: (server: string) => string,
): Action | null {
  const [server] = servers.filter((one) => name.startsWith(formatPrefix(one))).sort((a, b) => b.length - a.length);
  return server ? { kind: "mcp", server, tool: name.slice(formatPrefix(server).length) } : null;
}

/** Pairs a background command's start with its end, by the host's own id for it. Either may be read first. */
export class BackgroundCommands {
  readonly #known = new Map<string, { call?: string; ok?: boolean }>();

  note(task: string, update: { call: string } | { ok: boolean }): HostEvent[] {
    const { call, ok } = { ...this.#known.get(task), ...update };
    this.#known.set(task, { call, ok });
    return call === undefined || ok === undefined ? [] : [{ type: "exit", id: call, ok }];
  }
}

export function listPatchedFiles(patch: string): string[] {
  return [...patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)].map(([, path = ""]) => path);
}

export function buildAddPatch(path: string, content: string): string {
  const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
}
