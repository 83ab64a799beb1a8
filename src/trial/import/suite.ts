// Collects the cases that an importer reads from a format with many files, and gives them valid, distinct names.
import { readFileSync, statSync } from "node:fs";
import type { z } from "zod";
import { findEntryFault } from "../../attempt/network-list.ts";
import { isCommonTool } from "../../checks/calls/tool-names.ts";
import type { CheckInput } from "../../checks/schema.ts";
import { isMeasure } from "../../model/measure.ts";
import { decodeUserFile } from "../../util/encoding.ts";
import { isFields, text } from "../../util/json.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { shortPath } from "../../util/paths.ts";
import { suggestName } from "../../util/suggest.ts";
import { clip } from "../../util/text.ts";
import { readDataFile } from "../data-file.ts";
import { Mistakes } from "../mistakes.ts";
import type { CaseInput } from "../schema/case.ts";
import type { TrialFile } from "../schema/trial.ts";
import { validateInput } from "../validate.ts";
import type { Located, Path } from "../yaml.ts";
import type { Imported, Uncarried } from "./imported.ts";
import { omitUndefined, type SourceValue, unlessEmpty } from "./values.ts";

export interface PlacedCheck {
  check: CheckInput;
  place: string;
}

/** Collects a suite's cases, mistakes and losses (what is not carried over), each with its place in the files. */
export class Suite {
  readonly mistakes = new Mistakes();
  readonly withheld = new Set<string>();
  readonly filesRead = new Set<string>();
  readonly cases: CaseInput[] = [];
  readonly #uncarried = new Map<string, Uncarried>();
  readonly #places: { own: string; checks: string[] }[] = [];
  readonly #ids = new Set<string>();
  readonly #network = new Set<string>();

  /** Records what a trial does differently, or not at all. With no `id`, the loss applies to every case. */
  lose(place: string, what: string, id: string | null = null, graded = false): void {
    this.#uncarried.set(JSON.stringify([place, what, id]), { place, case: id, what, graded });
  }

  /** Whether the case has lost a graded assertion, and so gets a review. */
  isReviewed(id: string): boolean {
    return [...this.#uncarried.values()].some((one) => one.graded && one.case === id);
  }

  refuse(place: string, message: string): null {
    this.mistakes.add({ place, message });
    return null;
  }

  /** Reads a text file within the size limit. Returns null after a mistake. */
  readText(path: string): string | null {
    const name = shortPath(path);
    if (statSync(path).size > LIMITS.documentBytes)
      return this.refuse(name, `is larger than ${formatMegabytes(LIMITS.documentBytes)}, which is the limit.`);
    return this.mistakes.attempt(() => decodeUserFile(readFileSync(path), name));
  }

  /** The other tool also cuts text short at a `#`, so that problem is recorded as a loss and not as a mistake. */
  parse(read: () => Located): SourceValue | null {
    const located = this.mistakes.attempt(read);
    for (const problem of located?.problems ?? []) {
      if (problem.message.includes("for a comment")) this.lose(problem.place, problem.message);
      else this.mistakes.add(problem);
    }
    return located;
  }

  /** Parses a JSON, JSON Lines or YAML file. Returns null after a mistake. */
  parseFile(path: string): SourceValue | null {
    return this.parse(() => readDataFile(path, shortPath(path)));
  }

  /** Validates a map, and returns null after a mistake. An unknown key may be a newer version's, so it is a loss. */
  read<T extends z.ZodObject>(
    schema: T,
    part: SourceValue,
    id: string | null = null,
    called = "the file",
  ): z.infer<T> | null {
    const known = Object.keys(schema.shape);
    const isKept = ([key, value]: [string, unknown]): boolean => {
      if (value === null || key.startsWith("x-")) return false;
      if (known.includes(key) || suggestName(key, known, "").startsWith("Did")) return true;
      this.lose(part.place([key]), `the key "${clip(key, 60)}".`, id);
      return false;
    };
    const value = isFields(part.value) ? Object.fromEntries(Object.entries(part.value).filter(isKept)) : part.value;
    let isValid = true;
    const result = validateInput(schema, value, (path, message) => {
      isValid = false;
      this.refuse(part.place(path), message.replace(/^the file/, called));
    });
    return isValid ? ((result ?? null) as z.infer<T> | null) : null;
  }

  reserveId(wanted: string): string {
    return reserveName(wanted, this.#ids);
  }

  add(one: CaseInput, place: string, checks: readonly PlacedCheck[]): void {
    const names = new Set<string>();
    // A check may not be named like a measure, or like the review of a lost assertion.
    const named = checks.map(({ check }) => {
      const isTaken = check.name && (isMeasure(check.name) || check.name.startsWith("uncarried"));
      return check.name ? { ...check, name: reserveName(isTaken ? `check-${check.name}` : check.name, names) } : check;
    });
    this.cases.push(omitUndefined({ ...one, checks: unlessEmpty(named) }));
    this.#places.push({ own: place, checks: checks.map((check) => check.place) });
  }

  /** Records a loss for a tool that only some hosts have by this name, since the check means nothing on the others. */
  noteTool(tool: string, place: string, id: string): void {
    if (!isCommonTool(tool) && !tool.includes("*"))
      this.lose(place, `other hosts' names for the tool "${clip(tool, 60)}": it is matched by this name alone.`, id);
  }

  /** Adds an entry to the trial's `sandbox.network`, which all of its cases and arms share. */
  allowNetwork(entry: string, place: string): void {
    if (findEntryFault(entry)) this.lose(place, `access to "${clip(entry, 60)}", which is not a host's name.`);
    else this.#network.add(entry);
  }

  /** Allows the hosts that Claude Code's permission rules name, as in `WebFetch(domain:example.com)`. */
  allowFetchedDomains(rules: unknown, place: string): void {
    for (const [, domain] of [rules]
      .flat()
      .join()
      .matchAll(/\bWebFetch\(domain:([^)]*)\)/g))
      this.allowNetwork(text(domain).trim(), place);
  }

  /** `elsewhere` gives the place of a path that is not in any case. */
  finish(format: string, base: string, file: Omit<TrialFile, "cases">, elsewhere: (at: Path) => string): Imported {
    this.mistakes.throwIfAny();
    const place = (at: Path): string => {
      const own = at[0] === "cases" ? this.#places[Number(at[1])] : undefined;
      return (at[2] === "checks" && own?.checks[Number(at[3])]) || own?.own || elsewhere(at);
    };
    const [uncarried, withheld] = [[...this.#uncarried.values()], [...this.withheld]];
    const read = [...this.filesRead];
    const sandbox = this.#network.size > 0 ? { network: [...this.#network] } : undefined;
    const whole = { ...omitUndefined({ ...file, sandbox }), cases: this.cases };
    return { format, base, file: whole, place, uncarried, withheld, read };
  }
}

/** Makes a valid name from a label, numbers it if `taken` has it already, and adds it to `taken`. */
export function reserveName(wanted: string, taken: Set<string>): string {
  const plain = toPlainName(wanted);
  let name = plain;
  for (let n = 2; taken.has(name); n++) name = `${plain}-${n}`;
  taken.add(name);
  return name;
}

export function toPlainName(label: string): string {
  return clip(label.replace(/[,\p{Cc}]/gu, " "), 180) || "unnamed";
}

/** Makes a case's id. It is longer than one made from a prompt, since descriptions often begin alike. */
export function slugifyDescription(description: string): string {
  const words = description.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["case"];
  return [...words.join("-")].slice(0, 60).join("").replace(/-$/, "");
}
