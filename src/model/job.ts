import type { Fields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import type { Check } from "./check.ts";
import type { Script } from "./script.ts";
import type { Equipment, Expectation, HostEntry, SandboxSettings, Skill } from "./trial.ts";

/** All that one attempt needs, as plain JSON. It holds no secret, and names its files by hash. */
export interface Job extends Equipment {
  host: HostEntry;
  prompt: string;
  workspace: string[];
  /** In the host's own terms. */
  settings: Fields;
  stubs: Record<string, string>;
  /** Skills that go into the system prompt, and the values of the variables that they use. */
  ambient?: { skills: Skill[]; vars: Record<string, string> };
  /** The skill under test, which `skills` need not hold. */
  subject: Skill | null;
  expectation: Expectation | null;
  checks: Check[];
  observe: Check[];
  /** The JSON Schema that the agent is asked to answer in. */
  output_schema: Fields | null;
  /** The answer says whether the agent succeeded. */
  claim: boolean;
  /** Only the model is wanted: it gets no tools and no skills. */
  bare: boolean;
  /** End the run once `expectation` and `checks` are settled. */
  early_stop: boolean;
  timeout: number;
  home: "fresh" | "own";
  sandbox: SandboxSettings;
  /** With a script the host talks to the stand-in, and gets no real key. */
  script: Script | null;
}

/** A host with its defaults and nothing else, in front of the stand-in. */
export function emptyJob(name: string): Job {
  return {
    host: {
      name,
      host: name,
      model: null,
      effort: null,
      base_url: null,
      api_key_env: null,
      price: null,
      repeats: null,
    },
    prompt: "Begin.",
    workspace: [],
    skills: [],
    plugins: [],
    instructions: null,
    hooks: [],
    mcp: {},
    scripts: [],
    env: {},
    settings: {},
    stubs: {},
    subject: null,
    expectation: null,
    checks: [],
    observe: [],
    output_schema: null,
    claim: false,
    bare: false,
    early_stop: false,
    timeout: 120,
    home: "fresh",
    sandbox: { read: [], write: [], copy: [], workspace: "write" },
    script: [],
  };
}

/** The machine's variables that a job names as `${NAME}`. */
export function variablesOf({ env, mcp }: Job): string[] {
  const names = [...JSON.stringify([env, mcp]).matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  return distinct(names).filter((name) => name !== "CLAUDE_PROJECT_DIR");
}

/** The snapshots that an attempt reads. Hidden tests are not among them. */
export function inputsOf({ workspace, scripts, skills, plugins, subject, ambient }: Job): string[] {
  const named = [...skills, ...plugins, subject, ...(ambient?.skills ?? [])];
  return distinct([...workspace, ...scripts, ...named.map((one) => one?.input)]);
}

/** A run's folders, as the agent sees them. */
export interface Places {
  home: string;
  workspace: string;
  tmp: string;
}

/** Why an attempt ended. All but `exit` mean that we ended it. */
export type Ending = "exit" | "settled" | "timeout" | "fault" | "limit" | "interrupted" | "harness";

/** What only the harness knows about an attempt: `attempt.json` in its evidence. */
export interface Outcome {
  format: number;
  host_version: string;
  sandbox: string | null;
  places: Places;
  started: string;
  seconds: number;
  ending: Ending;
  /** What went wrong, for `limit` and `harness`. */
  detail: string | null;
  exit_code: number | null;
  signal: string | null;
  /** How long the host had written nothing when the attempt ended. */
  silent_seconds: number;
}

/** A file or folder of the kind that installing packages or running a project's tools changes. */
export interface Prepared {
  path: string;
  /**
   * `left-behind` is new, and is an edit only if the agent typed its content. `regenerated` is a lock file, or a file in an
   * ignored folder, and is also an edit if a shell command names it as what it writes.
   */
  kind: "left-behind" | "regenerated";
}

/** Begins an entry of a look's `changed` that is no path: the edit is only in a commit on that branch. */
export const BRANCH_PREFIX = "a commit on the branch ";

/** One comparison of the workspace with its start. */
export interface Look {
  /** When it began, in milliseconds since the epoch. */
  at: number;
  /** The first few paths that differ. */
  changed: string[];
  /** What differs too, but is no edit unless the agent wrote it directly. */
  prepared?: Prepared[];
  /** In the final look: the worktrees that any look found inside the workspace. Their files count as the workspace's. */
  worktrees?: string[];
  /** Taken after the host had ended, not from its hook. */
  final: boolean;
  /** Since the look before, calls went ahead with none. */
  late?: true;
}
