// What the readers of suites that span many files share.
import { z } from "zod";
import { isCommonTool } from "../../checks/calls/tool-names.ts";
import type { CheckInput } from "../../checks/schema.ts";
import { isMeasure } from "../../model/measure.ts";
import { type Fields, fields, isFields } from "../../util/json.ts";
import { suggestion } from "../../util/suggest.ts";
import { clip, literally } from "../../util/text.ts";
import { Mistakes } from "../mistakes.ts";
import type { CaseInput } from "../schema/case.ts";
import type { TrialFile } from "../schema/trial.ts";
import { conform } from "../validate.ts";
import type { Located, Path } from "../yaml.ts";
import type { Imported, Uncarried } from "./imported.ts";

/** A part of one of their files. */
export type Part = Pick<Located, "value" | "place">;

export function partOf({ value, place }: Part, key: string | number): Part {
  const inner = Array.isArray(value) ? value[Number(key)] : fields(value)[key];
  return { value: inner, place: (path) => place([key, ...path]) };
}

/** One item or a list, as a list. */
export function partsOf(part: Part): Part[] {
  if (Array.isArray(part.value)) return part.value.map((_, index) => partOf(part, index));
  return part.value === undefined || part.value === null ? [] : [part];
}

export interface PlacedCheck {
  check: CheckInput;
  place: string;
}

/** Gathers a suite's cases, mistakes and losses, each with its place in their files. */
export class Suite {
  readonly mistakes = new Mistakes();
  readonly withheld = new Set<string>();
  readonly filesRead = new Set<string>();
  readonly cases: CaseInput[] = [];
  readonly #uncarried = new Map<string, Uncarried>();
  readonly #places: { own: string; checks: string[] }[] = [];
  readonly #ids = new Set<string>();

  /** Lists what a trial does differently, or not at all. With no `id` it is about every case. */
  lose(place: string, what: string, id: string | null = null, graded = false): void {
    this.#uncarried.set(JSON.stringify([place, what, id]), { place, case: id, what, graded });
  }

  /** Whether the case has lost something that had to hold, and so gets a review. */
  isReviewed(id: string): boolean {
    return [...this.#uncarried.values()].some((one) => one.graded && one.case === id);
  }

  refuse(place: string, message: string): null {
    this.mistakes.add({ place, message });
    return null;
  }

  /** What our YAML reader only doubts, their tool reads in the same way. So it is told, and refuses nothing. */
  parse(read: () => Located): Part | null {
    const located = this.mistakes.attempt(read);
    for (const problem of located?.problems ?? []) {
      if (problem.message.includes("for a comment")) this.lose(problem.place, problem.message);
      else this.mistakes.add(problem);
    }
    return located;
  }

  /** A map as `schema` wants it, or null after a mistake. A newer version may have more keys: those are listed. */
  read<T extends z.ZodObject>(schema: T, part: Part, id: string | null = null): z.infer<T> | null {
    const known = Object.keys(schema.shape);
    const isKept = ([key, value]: [string, unknown]): boolean => {
      if (value === null || key.startsWith("x-")) return false;
      if (known.includes(key) || suggestion(key, known, "").startsWith("Did")) return true;
      this.lose(part.place([key]), `the key "${clip(key, 60)}".`, id);
      return false;
    };
    const value = isFields(part.value) ? Object.fromEntries(Object.entries(part.value).filter(isKept)) : part.value;
    let isSound = true;
    const result = conform(schema, value, (path, message) => {
      isSound = false;
      this.refuse(part.place(path), message);
    });
    return isSound ? ((result ?? null) as z.infer<T> | null) : null;
  }

  /** A case id that is not yet taken. */
  idFor(wanted: string): string {
    return freeName(wanted, this.#ids);
  }

  add(one: CaseInput, place: string, checks: readonly PlacedCheck[]): void {
    const names = new Set<string>();
    // A measure's name, and the name of a lost assertion's review, are not for a check.
    const named = checks.map(({ check }) => {
      const isTaken = check.name && (isMeasure(check.name) || check.name.startsWith("uncarried"));
      return check.name ? { ...check, name: freeName(isTaken ? `check-${check.name}` : check.name, names) } : check;
    });
    this.cases.push(defined({ ...one, checks: named.length > 0 ? named : undefined }));
    this.#places.push({ own: place, checks: checks.map((check) => check.place) });
  }

  /** A check on such a tool means nothing on a host that calls it otherwise. */
  noteTool(tool: string, place: string, id: string): void {
    if (!isCommonTool(tool) && !tool.includes("*"))
      this.lose(place, `other hosts' names for the tool "${clip(tool, 60)}": it is matched by this name alone.`, id);
  }

  /** `elsewhere` places what is in no case. */
  finish(format: string, base: string, file: Omit<TrialFile, "cases">, elsewhere: (at: Path) => string): Imported {
    this.mistakes.throwIfAny();
    const place = (at: Path): string => {
      const own = at[0] === "cases" ? this.#places[Number(at[1])] : undefined;
      return (at[2] === "checks" && own?.checks[Number(at[3])]) || own?.own || elsewhere(at);
    };
    const [uncarried, withheld] = [[...this.#uncarried.values()], [...this.withheld]];
    return {
      format,
      base,
      file: { ...defined(file), cases: this.cases },
      place,
      uncarried,
      withheld,
      read: [...this.filesRead],
    };
  }
}

/** Their label as a name of ours, numbered if `taken` has it. It is then taken. */
export function freeName(wanted: string, taken: Set<string>): string {
  const plain = plainName(wanted);
  let name = plain;
  for (let n = 2; taken.has(name); n++) name = `${plain}-${n}`;
  taken.add(name);
  return name;
}

export function plainName(label: string): string {
  return clip(label.replace(/[,\p{Cc}]/gu, " "), 180) || "unnamed";
}

export function defined<T extends Fields>(map: T): T {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined)) as T;
}

/** For a key that is read elsewhere, or is only a note for people. */
export const anything = z.unknown().optional();

// Other tools' texts and regular expressions, as the rules of a check.

const START = String.raw`(?<![\s\S])`;
const END = String.raw`(?![\s\S])`;

/**
 * In ours, ^ and $ match at every line, and \p{...} is always a Unicode class. In theirs, that takes the flag `m` or `u`,
 * so the pattern is rewritten where it lacks the flag.
 */
export function patternFor(source: string, flags = ""): string {
  const rewriteEscape = (part: string): string => (/^\\p$/i.test(part) && !flags.includes("u") ? part.slice(1) : part);
  const rewritten = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|[$^]/gs, (part) => {
    if (part !== "^" && part !== "$") return part.replace(/\\./gs, rewriteEscape);
    return flags.includes("m") ? part : part === "^" ? START : END;
  });
  return `/${rewritten || "(?:)"}/${flags.replace(/[^isu]/g, "")}`;
}

/** The rule that a text holds `part`. `contains` would refuse a blank, and take a name such as README.md for a slip. */
export function ruleToHold(part: string, flags: "" | "i" = ""): { contains: string } | { matches: string } {
  const isPlain = flags === "" && /\S/.test(part) && !/^\S*[./]\S*$/.test(part);
  return isPlain ? { contains: part } : { matches: patternFor(literally(part), flags) };
}

// Assertions that a skill was used, or was not, as a case's trigger expectation.

/** One of `skills` was used, or with `wanted: false` none. */
export interface SkillUse {
  skills: string[];
  wanted: boolean;
  place: string;
}

/**
 * A case has one trigger verdict: for the first skill that must load, else for what must not. `rest` is what that
 * leaves unsaid. `all` names every skill that the arms bring.
 */
export function triggerOf<T extends SkillUse>(
  uses: readonly T[],
  all: readonly string[],
): { trigger: Pick<CaseInput, "should_trigger" | "skill">; rest: T[] } {
  const positive = uses.find(({ wanted, skills }) => wanted && skills.length === 1);
  const unwanted = uses.flatMap(({ wanted, skills }) => (wanted ? [] : skills));
  const isAboutAll = !positive && all.length > 1 && all.every((name) => unwanted.includes(name));
  const covered = positive?.skills ?? (isAboutAll ? all : unwanted.slice(0, 1));
  if (covered.length === 0) return { trigger: {}, rest: [...uses] };
  const should_trigger = positive !== undefined;
  const rest = uses.filter(
    ({ wanted, skills }) => wanted !== should_trigger || skills.some((name) => !covered.includes(name)),
  );
  return { trigger: { should_trigger, ...(!isAboutAll && { skill: covered[0] }) }, rest };
}

export function checkOfUse({ skills, wanted, place }: SkillUse): PlacedCheck {
  const loads = skills.map((name) => ({ loads: name }));
  return { place, check: wanted ? (loads.length === 1 && loads[0]) || { any: loads } : { never_loads: skills } };
}
