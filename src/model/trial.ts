// A trial once it is resolved: defaults are filled in, and files are named by the hash of their snapshot.
// It is stored in trial.json, and so is spelled like the trial file.

import type { Fields } from "../util/json.ts";
import type { Check, Moment } from "./check.ts";
import type { Gate, Hypothesis } from "./measure.ts";
import type { Script } from "./script.ts";

export interface Trial {
  seed: number;
  /** Where neither the case, the arm nor the host entry says. They count in that order. */
  repeats: number;
  home: "fresh" | "own";
  sandbox: SandboxSettings;
  hosts: HostEntry[];
  arms: Arm[];
  cases: Case[];
  /** Measured on every run. They never affect `pass`. */
  observe: Check[];
  judge: HostEntry | null;
  /** Null compares each arm with the first. */
  compare: Hypothesis[] | null;
  gates: Gate[];
  /** Set by `--against`: the arm `base` is `arm` with the skill under test as it was at this commit. */
  against?: { ref: string; commit: string; arm: string };
  /** Set where it was read from another tool's files. */
  imported?: { format: string; uncarried: Uncarried[] };
}

/** Something in another tool's file that a trial cannot do. */
export interface Uncarried {
  /** In their file. */
  place: string;
  /** Null if it is about every case. */
  case: string | null;
  what: string;
  /** It was something that had to hold. */
  graded: boolean;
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
  repeats: number | null;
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

export interface AmbientSkill extends Skill {
  /** Its variables, each with its line in SKILL.md. */
  uses: { name: string; line: number }[];
}

export type Install = "home" | "project" | "none";

export interface ArmSkill extends Skill {
  install: Install;
  /** The plugin that brings it, and its folder there. */
  plugin?: { name: string; path: string };
}

export interface Plugin {
  name: string;
  input: string;
  install: Install;
  /** Set where the snapshot is a whole marketplace: its name, the plugin's folder in it, and whether the host reads it. */
  marketplace?: { name: string; path: string; readable: boolean };
}

export const HOOK_EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** In Claude Code's terms: its events, its tool names, its input and its reply. */
export interface Hook {
  event: HookEvent;
  /** A pattern for the whole tool name. Empty matches every tool. */
  matcher: string;
  command: string;
  timeout: number;
}

export type McpServer =
  { command: string; args: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> };

/** What an arm gives the agent. */
export interface Equipment {
  /** Those that plugins bring are here too. */
  skills: ArmSkill[];
  plugins: Plugin[];
  instructions: string | null;
  hooks: Hook[];
  mcp: Record<string, McpServer>;
  /** Snapshots of the scripts that hooks and MCP servers run. Their commands say `{scripts}/HASH/name`. */
  scripts: string[];
  /** A value may hold `${NAME}`, which is filled in from the user's environment when a run starts. */
  env: Record<string, string>;
}

export interface Arm extends Equipment {
  name: string;
  /** These are not among `skills`. */
  ambient?: AmbientSkill[];
  prompt_prefix: string | null;
  /** Laid over each case's workspace. */
  files: string[];
  /** These three are by host entry or host; `*` stands for any. */
  model: Record<string, string>;
  effort: Record<string, string>;
  settings: Record<string, Fields>;
  repeats: number | null;
  only: { hosts: string[] | null; cases: string[] | null; tags: string[] | null };
}

export interface Expectation {
  should_trigger: boolean;
  before: Moment;
  /** Globs, relative to the installed skill. */
  then_reads: string[];
}

/** Where a workspace came from, if that is more than a folder. */
export interface Origin {
  /** As the trial file has them, less any login. */
  git: string | null;
  path: string | null;
  ref: string | null;
  commit: string | null;
  /** The snapshot before `setup`. */
  input: string;
  /** Less any login too. */
  setup: string | null;
  setup_timeout: number;
}

export interface Case {
  id: string;
  prompt: string;
  /** For ambient skills. The prompt has them already. */
  vars?: Record<string, string>;
  tags: string[];
  /** Snapshots that are laid over one another, in order. */
  workspace: string[];
  /** Of the first of them. */
  origin?: Origin;
  /** The skill under test. An arm's own version of it takes its place. With none, a negative case is about them all. */
  skill: Skill | null;
  expectation: Expectation | null;
  checks: Check[];
  /** The JSON Schema of the answer. With `claim`, it has that property too. */
  output_schema: Fields | null;
  claim: boolean;
  /** Commands on the agent's PATH, each with its script. */
  stubs: Record<string, string>;
  repeats: number | null;
  timeout: number;
  /** What a rehearsal plays, by arm. */
  scripts: Record<string, Script>;
}
