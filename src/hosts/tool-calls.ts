import { unescape as decoded } from "node:querystring";
import type { HostEvent } from "../model/event.ts";
import { text } from "../util/json.ts";
import { shellWord } from "../util/text.ts";

/** A shell action's `cwd`, from the path or file URL that a call names, if it names one. */
export function workingIn(folder: unknown): { cwd?: string } {
  const given = text(folder);
  const cwd = given.startsWith("file://") ? decoded(given.slice("file://".length)) : given;
  return cwd ? { cwd } : {};
}

/** A command that writes a file and makes its folder, for a host with no tool that does both. */
export function commandWriting(path: string, content: string): string {
  const file = shellWord(path);
  return `mkdir -p "$(dirname ${file})" && printf %s ${shellWord(content)} > ${file}`;
}

/** For a host that names a background command by an id of its own. Its start and its end may be read in either order. */
export class Backgrounds {
  readonly #known = new Map<string, { call?: string; ok?: boolean }>();

  note(task: string, news: { call: string } | { ok: boolean }): HostEvent[] {
    const { call, ok } = { ...this.#known.get(task), ...news };
    this.#known.set(task, { call, ok });
    return call === undefined || ok === undefined ? [] : [{ type: "exit", id: call, ok }];
  }
}

// The format of OpenAI's `apply_patch` tool, which several hosts offer.

export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)].map(([, path = ""]) => path);
}

export function patchAdding(path: string, content: string): string {
  const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
}
