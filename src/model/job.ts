// A job is the input of one attempt. This file also has what an attempt records of itself: its outcome and its looks.

import type { Fields } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import type { Check } from "./check.ts";
import type { JobConversation } from "./conversation.ts";
import { listMockedServers, listMockInputs, type Mocks } from "./mocks.ts";
import type { PairQuestion } from "./pairwise.ts";
import type { Script } from "./script.ts";
import type { Equipment, Expectation, HostEntry, SandboxSettings, Skill } from "./trial.ts";

/** All that one attempt needs, as plain JSON. It holds no secret, and names its files by the hash of their snapshot. */
export interface Job extends Equipment {
  host: HostEntry;
  prompt: string;
  /** If this is set, the host runs as it does for a user who can answer. */
  conversation?: JobConversation;
  /** The snapshots that are laid over one another, in order, to make the workspace. */
  workspace: string[];
  /** The path at which the workspace appears, if the trial chooses one. */
  at?: string;
  /** The arm's settings for this host, in the host's own format. */
  settings: Fields;
  stubs: Record<string, string>;
  mocks?: Mocks;
  /** Skills that go into the system prompt, and the values of the variables that they use. */
  ambient?: { skills: Skill[]; vars: Record<string, string> };
  /** The skill under test. It is not among `skills` if the arm lacks it, as a baseline does. */
  subject: Skill | null;
  expectation: Expectation | null;
  checks: Check[];
  observe: Check[];
  /** What the judge is asked about this run and another arm's. Absent if nothing is. */
  pairwise?: PairQuestion[];
  /** The JSON Schema that the agent is asked to answer in. */
  output_schema: Fields | null;
  /** Whether the agent is asked to say in its answer if it succeeded. */
  claim: boolean;
  /** Whether the model is asked with no tools and no skills, as the judge is. */
  bare: boolean;
  /** Whether to end the run as soon as `expectation` and `checks` are settled. */
  early_stop: boolean;
  timeout: number;
  /** The most requests that the run may send to its models, if the trial does not leave that to the default. */
  max_requests?: number;
  /**
   * Set in the trial of a collection, where one broken skill does not fail the preflight. It does not affect what the
   * agent is given.
   */
  collection?: "all" | "alone";
  home: "fresh" | "own";
  sandbox: SandboxSettings;
  /** If there is a script, the host talks to the stand-in that plays it, and gets no real key. */
  script: Script | null;
}

/** Builds a job that runs the named host against the stand-in, with default settings and no skills or files. */
export function buildEmptyJob(name: string): Job {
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

/** Lists the environment variables that a job refers to as `${NAME}`. */
export function listJobVariables({ env, mcp }: Pick<Job, "env" | "mcp">): string[] {
  const names = [...JSON.stringify([env, mcp]).matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  return distinct(names).filter((name) => name !== "CLAUDE_PROJECT_DIR");
}

/** Lists the MCP servers that a job's agent is given, real and mocked. */
export function listJobServers({ mcp, mocks }: Pick<Job, "mcp" | "mocks">): string[] {
  return [...Object.keys(mcp), ...listMockedServers(mocks)];
}

export function hasSameNetwork(a: Pick<Job, "sandbox">, b: Pick<Job, "sandbox">): boolean {
  const [first, second] = [a, b].map(({ sandbox }) => sandbox.network?.toSorted().join() ?? "");
  return first === second;
}

/** Lists the snapshots that an attempt reads. Hidden tests are not among them. */
export function listJobInputs({ workspace, scripts, skills, plugins, subject, ambient, mocks }: Job): string[] {
  const named = [...skills, ...plugins, subject, ...(ambient?.skills ?? [])];
  return distinct([...workspace, ...scripts, ...listMockInputs(mocks), ...named.map((one) => one?.input)]);
}

/** A run's folders, as the agent sees them. */
export interface Places {
  home: string;
  workspace: string;
  tmp: string;
}

/**
 * Why an attempt ended. With `exit`, the host exited by itself. In every other case we ended it. `settled` is an early
 * stop. `answered` means that the host kept running after its answer, `fault` that the provider's error was not worth
 * waiting out, and `limit` that the run passed one of its limits. `harness` is a failure of our own.
 */
export type AttemptEnding = "exit" | "settled" | "answered" | "timeout" | "fault" | "limit" | "interrupted" | "harness";

/** How an attempt went, as seen from outside the host. It is stored as `attempt.json` in the evidence. */
export interface AttemptOutcome {
  format: number;
  host_version: string;
  sandbox: string | null;
  /**
   * Set if the attempt went through the gateway. Evidence from a release that had no gateway holds only the host's own
   * output.
   */
  gateway?: true;
  places: Places;
  started: string;
  seconds: number;
  ending: AttemptEnding;
  /** What went wrong, for `limit` and `harness`. */
  detail: string | null;
  exit_code: number | null;
  signal: string | null;
  /**
   * How long a request had been waiting for its response when the attempt ended. If the wire was not read, this is how
   * long the host had printed nothing.
   */
  silent_seconds: number;
  /** The addresses that the gateway refused the run. It is absent if the network was open. */
  blocked?: string[];
  /** When each of those was first refused, in milliseconds since the epoch. Earlier releases did not record it. */
  blocked_at?: number[];
  /** The remote MCP servers that a scripted run was not given. */
  servers_left_out?: string[];
}

/** The part of an outcome that comes from watching the host's process. */
export type HostExit = Omit<AttemptOutcome, "format" | "host_version" | "sandbox" | "gateway" | "places">;

/** A file or folder of the kind that installing packages or running a project's tools changes. */
export interface PreparedPath {
  path: string;
  /**
   * A `left-behind` path is new, and counts as an edit only if the agent typed its content. A `regenerated` one is a
   * lock file or a file in an ignored folder, and also counts as an edit if a shell command names it as its output.
   */
  kind: "left-behind" | "regenerated";
}

/** Marks an entry of a look's `changed` that names a branch, not a path: the edit exists only in a commit there. */
export const BRANCH_PREFIX = "a commit on the branch ";

/** One comparison of the workspace with its starting state. Looks are how we learn when the first edit was made. */
export interface Look {
  /** When the comparison began, in milliseconds since the epoch. */
  at: number;
  /** The first few paths that differ. */
  changed: string[];
  /** Paths that differ too, but that count as edits only if the agent wrote them directly. */
  prepared?: PreparedPath[];
  /** In the final look, the worktrees that any look found inside the workspace. Their files count as its own. */
  worktrees?: string[];
  /** Whether the look was taken after the host had ended. The others are taken while the agent waits. */
  final: boolean;
  /** Set if tool calls have run without a look since the previous one. */
  late?: true;
}
