// Finds what can bring a skill into a run that is about another: a hook, the instructions, a case or a second skill.

import { posix } from "node:path";
import type { Arm, Case, Plugin } from "../../model/trial.ts";
import { decodeEntry, readTreeText, type TreeEntry } from "../../snapshot/tree.ts";
import { fields, parseJson } from "../../util/json.ts";
import { cached, cachedFor, distinct } from "../../util/lists.ts";
import { isWithin } from "../../util/paths.ts";
import { hasName } from "../../util/text.ts";
import type { Loaded } from "../load.ts";

/** An arm, with the version of the trial that it is from. */
export type ArmVersion = Pick<Loaded, "trial" | "sources"> & { arm: Arm };

const REPOSITORY_FILE =
  /^((README|CHANGELOG|RELEASE.NOTES|LICEN[CS]E|CONTRIBUTING|CODE_OF_CONDUCT|SECURITY)(\.(md|txt))?|\.gitignore|\.github\/workflows\/.*)$/i;
/** The files of a plugin that a host runs, or gives its model, whatever the prompt is. */
const ALWAYS_USED = /(^|\/)hooks(\/|\.json$)|^\.opencode\/plugins?\/|^\.pi\/|^extensions\/|^GEMINI\.md$/;
const PLUGIN_MANIFEST = /(^|\/)(plugin|marketplace|package|gemini-extension)\.json$/;
const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"];
/** A script that reads skills by a pattern or a variable may read any of them. */
const ANY_SKILL = /(\*|\$\w+|\})["']?\/SKILL\.md|-name\s+["']?SKILL\.md|skills["']?\/\*/;

/** Whether a path in a plugin is one of a repository's own files, which no host reads. */
export const isRepositoryFile = (path: string): boolean => REPOSITORY_FILE.test(path);

/** Lists the entries of a plugin that are in none of its skills. */
export function listPluginEntries({ name, input }: Plugin, { arm, sources }: ArmVersion): TreeEntry[] {
  const folders = arm.skills.flatMap(({ plugin }) => (plugin?.name === name ? plugin.path : []));
  return sources.get(input).entries.filter(({ path }) => !folders.some((folder) => isWithin(path, folder)));
}

const readEntry = (entry: TreeEntry): string =>
  entry.kind === "file" ? (decodeEntry(entry) ?? "") : entry.kind === "link" ? entry.target : "";

/** Lists the texts in a value, without the `kind` of each check. */
const listTexts = (value: unknown): string[] =>
  typeof value === "string"
    ? [value]
    : Object.entries(value ?? {}).flatMap(([key, item]) => (key === "kind" ? [] : listTexts(item)));

export class Mentions {
  readonly #version: ArmVersion;
  /** The skills that have a case in which they should load. */
  #triggered: Set<string> | undefined;
  readonly #texts = new Map<string, string>();
  readonly #cases = new WeakMap<Case, string>();
  readonly #always = new Map<string, string | null>();
  readonly #leading = new Map<string, Map<string, string>>();

  constructor(version: ArmVersion) {
    this.#version = version;
  }

  /** Says why a skill or file may be in every run of the arm. Returns null if nothing suggests that it is. */
  explainAlwaysGiven(name: string): string | null {
    return cached(this.#always, name, () => {
      const { trial, arm, sources } = this.#version;
      if (trial.routers?.includes(name)) return "it is a router";
      const hooks = cached(this.#texts, "hooks", () => this.#readHooks());
      if (this.#listAliases(name).some((alias) => hasName(hooks, alias))) return "a hook names it";
      if (ANY_SKILL.test(hooks) && arm.skills.some((skill) => skill.name === name)) return "a hook may read any skill";
      const told = [
        ...listTexts([arm.instructions, arm.prompt_prefix, arm.settings, trial.observe]),
        ...(arm.ambient ?? []).flatMap(({ input }) => sources.get(input).entries.map(readEntry)),
        this.#readInstructions(arm.files),
      ];
      return told.some((text) => hasName(text, name)) ? "the arm's instructions or an observation name it" : null;
    });
  }

  /**
   * Maps each skill that names `name`, directly or through others, to the next skill on the way. A router names the
   * skills that it chooses between, so no way leads on through one.
   */
  listLeadingTo(name: string): Map<string, string> {
    return cached(this.#leading, name, () => {
      const { arm, sources } = this.#version;
      const found = new Map([[name, name]]);
      for (const target of found.keys()) {
        if (target !== name && this.explainAlwaysGiven(target)) continue;
        const aliases = this.#listAliases(target);
        for (const skill of arm.skills.filter((one) => !found.has(one.name))) {
          const text = cached(this.#texts, skill.input, () =>
            sources.get(skill.input).entries.map(readEntry).join("\n"),
          );
          if (aliases.some((alias) => hasName(text, alias))) found.set(skill.name, target);
        }
      }
      found.delete(name);
      return found;
    });
  }

  /** Returns what a case says to the agent and asks of it, with the instruction files of its workspace. */
  readCase(one: Case): string {
    const { prompt, replies, user, checks, expectation, scripts, workspace } = one;
    return cachedFor(this.#cases, one, () =>
      [
        ...listTexts([prompt, replies, user, checks, expectation?.then_reads, scripts]),
        this.#readInstructions(workspace),
      ].join("\n"),
    );
  }

  /**
   * Whether a change in which skills load could show in this case. That holds if the case is judged on loads. It also
   * holds if its skill has no case with `should_trigger`, since no other case could then show that a sibling took over.
   */
  measuresLoads({ expectation, checks, skill }: Case): boolean {
    const { observe, gates, cases } = this.#version.trial;
    if (expectation !== null || /"kind":"(never_)?loads"/.test(JSON.stringify([checks, observe]))) return true;
    this.#triggered ??= new Set(cases.flatMap((one) => (one.expectation?.should_trigger && one.skill?.name) || []));
    return skill !== null && (!this.#triggered.has(skill.name) || gates.some(({ measure }) => measure === "loaded"));
  }

  /** A path to a skill has its folder's name, which may not be the skill's. */
  #listAliases(name: string): string[] {
    const { arm, sources } = this.#version;
    const folders = arm.skills
      .filter((skill) => skill.name === name)
      .map(({ plugin, input }) => posix.basename(plugin?.path ?? sources.origins.get(input) ?? name));
    return distinct([name, ...folders]).filter((alias) => alias !== ".");
  }

  #readInstructions(layers: readonly string[]): string {
    const read = (hash: string): string =>
      INSTRUCTION_FILES.map((path) => readTreeText(this.#version.sources.get(hash), path)).join("\n");
    return layers.map((hash) => cached(this.#texts, `instructions ${hash}`, () => read(hash))).join("\n");
  }

  /** Returns the text of the arm's hooks and of its plugins' hooks, with that of the files that those name. */
  #readHooks(): string {
    const { arm, sources } = this.#version;
    const own = arm.scripts.flatMap((hash) => sources.get(hash).entries.map(readEntry));
    const texts = [...arm.hooks.map(({ command }) => command), ...own];
    for (const plugin of arm.plugins) {
      const entries = listPluginEntries(plugin, this.#version).filter(({ path }) => !isRepositoryFile(path));
      const manifests = entries
        .filter(({ path }) => PLUGIN_MANIFEST.test(path))
        .map((one) => fields(parseJson(readEntry(one))));
      const unread = new Set(entries.filter(({ path, kind }) => kind !== "folder" && !PLUGIN_MANIFEST.test(path)));
      const found = ["", ...manifests.flatMap(({ hooks, contextFileName }) => listTexts([hooks, contextFileName]))];
      for (const text of found)
        for (const entry of unread) {
          if (!ALWAYS_USED.test(entry.path) && !hasName(text, posix.basename(entry.path))) continue;
          unread.delete(entry);
          found.push(readEntry(entry));
        }
      texts.push(...found);
    }
    return texts.join("\n");
  }
}
