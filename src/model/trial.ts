// A trial once it is resolved: defaults are filled in, and files are named by the hash of their snapshot.
// It is stored in trial.json, and so is spelled like the trial file.
import type { Script } from "./script.ts";

export interface Trial {
  seed: number;
  home: "fresh" | "own";
  sandbox: SandboxSettings;
  hosts: HostEntry[];
  arms: Arm[];
  cases: Case[];
}

export interface HostEntry {
  /** What records and reports call this entry. */
  name: string;
  host: string;
  model: string | null;
  effort: string | null;
  base_url: string | null;
  api_key_env: string | null;
  price: Price | null;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  cached: number;
  output: number;
}

export interface SandboxSettings {
  read: string[];
  write: string[];
  /** Each run gets its own copy of these. */
  copy: string[];
  workspace: "write" | "read-only";
}

export interface Skill {
  name: string;
  /** The hash of its snapshot. */
  input: string;
}

export interface ArmSkill extends Skill {
  install: "home" | "project" | "none";
}

export interface Arm {
  name: string;
  skills: ArmSkill[];
}

/** The action that a load must precede. The default is the first edit, or the final answer if there is none. */
export type Moment = "default" | "edit" | "answer" | { command: string } | { tool: string };

export interface Expectation {
  should_trigger: boolean;
  before: Moment;
  /** Globs, relative to the installed skill. */
  then_reads: string[];
}

export interface Case {
  id: string;
  prompt: string;
  tags: string[];
  /** Snapshots that are laid over one another, in order. */
  workspace: string[];
  /** The skill under test. An arm's own version of it takes its place. */
  skill: Skill | null;
  expectation: Expectation | null;
  repeats: number;
  timeout: number;
  /** What a rehearsal plays, by arm. */
  scripts: Record<string, Script>;
}
