// A trial once it is resolved: defaults are filled in, and files are named by the hash of their snapshot. It is stored
// in trial.json, so its keys are spelled as in the trial file.

import type { Fields } from "../util/json.ts";
import type { Check, Moment } from "./check.ts";
import type { Gate, Hypothesis } from "./measure.ts";
import type { McpServer, Mocks } from "./mocks.ts";
import type { PairQuestion } from "./pairwise.ts";
import type { Script } from "./script.ts";

/** An experiment: each case is run with each arm on each host, `repeats` times. */
export interface Trial {
  seed: number;
  /** The default. A case, an arm or a host entry may override it, in that order of precedence. */
  repeats: number;
  home: "fresh" | "own";
  sandbox: SandboxSettings;
  hosts: HostEntry[];
  arms: Arm[];
  cases: Case[];
  /** Observations: checks that are measured on every run, but never affect `pass`. */
  observe: Check[];
  judge: HostEntry | null;
  /** Null compares each arm with the first. */
  compare: Hypothesis[] | null;
  gates: Gate[];
  /** Whether an arm stops once its comparisons and gates are decided. Absent if not. */
  sequential?: true | undefined;
  /** The skills that are meant to load first, and so take no prompt from another. Absent if there are none. */
  routers?: string[];
  /** Set by `--against`: the arm `base` is `arm` with the skill under test as it was at this commit. */
  against?: { ref: string; commit: string; arm: string };
  /** Set by `--since`. */
  since?: Since;
  /** Set if the trial was read from another tool's files. */
  imported?: { format: string; uncarried: Uncarried[] };
}

/** Which of a trial's cases the change since a git ref can affect. */
export interface Since {
  ref: string;
  commit: string;
  cases: { id: string; why: string }[];
  /** The ids of the other cases. */
  unaffected: string[];
}

/** Something in another tool's file that was not carried over, because a trial cannot express it. */
export interface Uncarried {
  /** Where it is in the other tool's file. */
  place: string;
  /** Null if it is about every case. */
  case: string | null;
  what: string;
  /** Whether the other tool required it for a pass. */
  graded: boolean;
  /** Set for a collection's eval file that has a mistake and is left out whole: its path within the collection. */
  broken_file?: string;
}

/** A host (a coding agent such as Codex) with the model and provider to use. One host may have several entries. */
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
  /** For tokens that are written to the cache. Without it, they cost what other input does. */
  cache_write?: number;
  /** For those that are kept there for an hour. Without it, they cost what other writes do. */
  cache_write_1h?: number;
  output: number;
}

/** The price that a host itself puts on a model. */
export interface HostRates {
  model: string;
  price: Price;
}

/** The paths that a trial opens to its runs, beyond their own folders. */
export interface SandboxSettings {
  read: string[];
  write: string[];
  /** Each run gets its own copy of these paths. */
  copy: string[];
  workspace: "write" | "read-only";
  /** The addresses and presets that runs may reach, as the trial wrote them. It is absent if there are none. */
  network?: string[];
}

export interface Skill {
  name: string;
  /** The hash of its snapshot. */
  input: string;
}

/** A skill whose whole body goes into the system prompt, so that the agent need not load it. */
export interface AmbientSkill extends Skill {
  /** The variables that it uses, each with its line in SKILL.md. */
  uses: { name: string; line: number }[];
  altered?: ArmSkill["altered"];
}

/** Where a skill or plugin goes: the run's home, the workspace, or (`none`) a folder that the host does not search. */
export type Install = "home" | "project" | "none";

export interface ArmSkill extends Skill {
  install: Install;
  /** The plugin that brings it, and its folder there. */
  plugin?: { name: string; path: string };
  /** If this is set, only these cases get the skill. A job's skills never have it. */
  cases?: string[];
  /** Set if the arm's `without` or `placebo` made this snapshot. A job's skills never have it. */
  altered?: "without" | "placebo";
}

export interface Plugin {
  name: string;
  input: string;
  install: Install;
  /** Set if the snapshot is a whole marketplace: its name, the plugin's folder in it, and whether the host reads it. */
  marketplace?: { name: string; path: string; readable: boolean };
}

export const HOOK_EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** A command that the host runs at an event. Events, tool names, input and reply are Claude Code's on every host. */
export interface Hook {
  event: HookEvent;
  /** A pattern for the whole tool name. Empty matches every tool. */
  matcher: string;
  command: string;
  timeout: number;
}

/** What an arm gives the agent. */
export interface Equipment {
  /** The arm's skills, including those that its plugins bring. */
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

/** One way to equip the agent, such as with a skill or without it. A trial compares its arms. */
export interface Arm extends Equipment {
  name: string;
  /** Ambient skills are not listed in `skills`. */
  ambient?: AmbientSkill[];
  /** `all` if a folder or a glob brought skills, and `alone` if each case gets only its own. Otherwise absent. */
  collection?: "all" | "alone";
  prompt_prefix: string | null;
  /** The arm's own mocks, laid over those at the top of the trial file. */
  mocks?: Mocks;
  /** Snapshots that are laid over each case's workspace. */
  files: string[];
  /** `model`, `effort` and `settings` are keyed by host entry or by host. The key `*` stands for any. */
  model: Record<string, string>;
  effort: Record<string, string>;
  settings: Record<string, Fields>;
  repeats: number | null;
  only: { hosts: string[] | null; cases: string[] | null; tags: string[] | null };
}

/** Whether a case should make the agent load the skill under test, and before which moment. */
export interface Expectation {
  should_trigger: boolean;
  before: Moment;
  /** Globs for pages, relative to the installed skill. One such page must be read before the moment too. */
  then_reads: string[];
}

/** Where a workspace came from, if it is more than a copy of a folder. */
export interface Origin {
  /** `git`, `path` and `ref` are as the trial file has them, with any login removed. */
  git: string | null;
  path: string | null;
  ref: string | null;
  commit: string | null;
  /** The snapshot before `setup`. */
  input: string;
  /** The command that prepares the workspace, with any login removed. */
  setup: string | null;
  setup_timeout: number;
}

/** A user who is played by a model. */
export interface SimulatedUser {
  wants: string | null;
  knows: string | null;
  max_replies: number;
  /** A host entry, or a model's name. Null stands for the judge, or else for the host entry of the run. */
  model: HostEntry | string | null;
}

/** A prompt, the workspace that it is given in, and what is expected of the agent. */
export interface Case {
  id: string;
  prompt: string;
  /** The values of the ambient skills' variables. They are already filled into `prompt`. */
  vars?: Record<string, string>;
  /** What the user says next, in order, each time that the agent hands the conversation back. */
  replies?: string[];
  /** Who answers once the replies are used up. */
  user?: SimulatedUser;
  tags: string[];
  /** Snapshots that are laid over one another, in order. */
  workspace: string[];
  /** Where the first of those snapshots came from. */
  origin?: Origin;
  /** The path at which the workspace appears, if the trial chooses one. */
  at?: string;
  /** The skill under test, unless the arm has its own version. If null, a negative case is about every skill. */
  skill: Skill | null;
  expectation: Expectation | null;
  checks: Check[];
  /** What the judge is asked about two arms' runs of this case. Absent if nothing is. */
  pairwise?: PairQuestion[];
  /** The JSON Schema of the answer. If `claim` is set, it includes the property for the claim. */
  output_schema: Fields | null;
  claim: boolean;
  /** Fake commands for the agent's PATH: the script of each, by its name. */
  stubs: Record<string, string>;
  mocks?: Mocks;
  repeats: number | null;
  timeout: number;
  /** Absent if the trial leaves the limit on a run's requests to the default. */
  max_requests?: number;
  /** The script that a rehearsal plays, by arm. */
  scripts: Record<string, Script>;
}
