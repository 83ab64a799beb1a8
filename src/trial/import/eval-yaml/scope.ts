// The form that the `eval.yaml` of Vally, waza and dotnet/skills are all read into, and the helper that reads their parts.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { fields, isFields } from "../../../util/json.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { isTypoOf } from "../../../util/suggest.ts";
import { clip } from "../../../util/text.ts";
import type { ArmInput } from "../../schema/arm.ts";
import type { CaseInput } from "../../schema/case.ts";
import { type Suite, slugifyDescription } from "../suite.ts";
import type { SourceValue } from "../values.ts";
import type { SkillFinder } from "./layout.ts";

export const LOST_JUDGE_SETTINGS = "the judge's model and settings. Choose them with --judge.";

/** Stands for the skill under test, whose name is not known until the whole file is read. */
export const SUBJECT = "*";

/** What a grader asks. Each part must hold, and `lost` says what cannot be checked. */
export interface Rule {
  check?: CheckInput;
  loads?: string[];
  avoids?: string[];
  /** The judge is asked `question` about `criteria`, less those that are about which skill was loaded. */
  rubric?: { question: string; criteria: string[]; sees: string[] };
  lost?: string;
}

export interface Grader extends Rule {
  name: string;
  place: string;
  /** Its part in the scenario's `threshold`. A grader with no weight must hold. */
  weight?: number;
}

export type StagedFile = { dest: string; place: string } & ({ source: string } | { content: string });

export interface Staging {
  files: StagedFile[];
  /** Shell commands, which run once the files are there. */
  commands?: { lines: string[]; seconds: number; place: string; mayFail?: boolean };
  repository?: { git: string; ref?: string };
}

export interface Scenario {
  scope: Scope;
  place: string;
  /** The keys of the case that need no more work. */
  own: CaseInput;
  staging: Staging;
  graders: Grader[];
  threshold?: number;
  /** The names that the skill under test may have, the likeliest first. */
  about: string[];
  /** The folders of the skills that the file installs, and the names of those that it needs. */
  installs: string[];
  needs?: string[];
  equipment: Pick<ArmInput, "env" | "mcp" | "instructions">;
}

/** Thrown for a part that has no equal in a trial. Its message says what that is. */
export class Unconvertible extends Error {}

/** An unknown key with such a name may be an assertion, so its case must not pass without it. */
const LIKE_AN_ASSERTION = /assert|grad|valid|verif|check|expect|requir|allow|forbid|reject|rubric|invariant|must/i;

/** Reads the parts of one file or, with an `id`, of one case in it. */
export class Scope {
  readonly suite: Suite;
  readonly path: string;
  readonly folder: string;
  readonly skills: SkillFinder;
  readonly id: string | null;
  /** What was lost here that could decide whether a run passes. */
  readonly lost: Grader[];

  constructor(suite: Suite, path: string, skills: SkillFinder, id: string | null = null, lost: readonly Grader[] = []) {
    this.suite = suite;
    this.path = path;
    this.folder = dirname(path);
    this.skills = skills;
    this.id = id;
    this.lost = [...lost];
  }

  /** A case's name is often a sentence, which would be awkward on a command line. */
  enterCase(given: string): Scope {
    const name = given.normalize();
    const id = /^[^\s,]{1,100}$/.test(name) ? name : slugifyDescription(name);
    return new Scope(this.suite, this.path, this.skills, this.suite.reserveId(id), this.lost);
  }

  lose(place: string, what: string): void {
    this.suite.lose(place, what, this.id);
  }

  loseGraded(place: string, what: string): void {
    this.lost.push({ name: "uncarried", place, lost: what });
  }

  /** Records a loss for each key of `texts` that `part` has. */
  loseKeys(part: SourceValue, texts: Record<string, string>): void {
    for (const [key, what] of Object.entries(texts))
      if ((fields(part.value)[key] ?? null) !== null) this.lose(part.place([key]), what);
  }

  /** Validates a map, and returns null after a mistake. An unknown key is a loss, and inside a grader a graded one. */
  read<T extends z.ZodObject>(schema: T, part: SourceValue, isInGrader = false): z.infer<T> | null {
    const known = Object.keys(schema.shape);
    const isKept = ([key, value]: [string, unknown]): boolean => {
      const isMisspelt = known.some((one) => isTypoOf(key, one) && !(one in fields(part.value)));
      if (value === null && isInGrader) this.lose(part.place([key]), `the key "${clip(key, 60)}", which has no value.`);
      if (value === null || key.startsWith("x-") || known.includes(key) || isMisspelt) return true;
      const what = `the key "${clip(key, 60)}".`;
      if (isInGrader || LIKE_AN_ASSERTION.test(key)) this.loseGraded(part.place([key]), what);
      else this.lose(part.place([key]), what);
      return false;
    };
    const given = part.value ?? {};
    const value = isFields(given) ? Object.fromEntries(Object.entries(given).filter(isKept)) : given;
    return this.suite.read(schema, { ...part, value }, this.id, "this entry");
  }

  /** Finds a path from the first of `folders` that has it. Returns null after a mistake. */
  find(given: string, place: string, folders: readonly string[] = [this.folder]): string | null {
    const paths = folders.map((folder) => resolve(folder, given));
    const message = `${given} does not exist (looked for ${shortPath(paths[0] ?? given)}). Check the path, or make it first.`;
    return paths.find((path) => existsSync(path)) ?? this.suite.refuse(place, message);
  }

  /** Reads a text file that becomes a part of the trial. Returns null after a mistake. */
  readText(given: string, place: string, folders?: readonly string[]): string | null {
    const path = this.find(given, place, folders);
    if (!path) return null;
    if (!isFile(path)) return this.suite.refuse(place, `${given} is not a file. Check the path.`);
    this.suite.filesRead.add(path);
    return this.suite.readText(path);
  }

  /** `convert` returns null after a mistake. `type` names the grader in a loss. */
  readGrader(type: string, name: string | undefined, part: SourceValue, convert: () => Rule | null): Grader[] {
    const named = { name: name ?? type, place: part.place([]) };
    try {
      const rule = convert();
      return rule ? [{ ...named, ...rule }] : [];
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      const settings = clip(JSON.stringify(fields(part.value).config ?? part.value), 400);
      return [{ ...named, lost: `the grader "${clip(type, 60)}", ${error.message}: ${settings}` }];
    }
  }

  /** Runs `convert` for something that a run depends on, and records a graded loss if it has no equal. */
  attempt<T>(place: string, what: string, convert: () => T): T | null {
    try {
      return convert();
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      this.loseGraded(place, `${what}, ${error.message}.`);
      return null;
    }
  }
}
