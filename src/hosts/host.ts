import type { Places } from "../model/job.ts";
import type { Dialect } from "../model/script.ts";
import type { Hook, HookEvent, HostEntry, McpServer } from "../model/trial.ts";
import type { SkillFile } from "../skill/skill-file.ts";
import type { LineReader } from "../trace/builder.ts";
import type { Fields } from "../util/json.ts";
import type { SkillTraits } from "./listing-rules.ts";
import type { Ambient, AmbientSpec, RoleHome } from "./role.ts";
import type { SavedSessions } from "./sessions.ts";
import type { InstalledSetUp, User } from "./user.ts";

/** All that skilltrial knows about one coding agent. An adapter describes; it never spawns, confines or scores. */
export interface Host {
  /** As a trial file spells it. */
  name: string;
  title: string;
  /** Its command on PATH. */
  program: string;
  /** The version that our suites run. */
  tested: string;
  /** The stand-in cannot learn which model it would choose for a real provider. */
  hidesDefaultModel?: true;
  /** The peak memory of a run, with all its processes. It bounds the default `--jobs`. */
  megabytes?: number;
  /** The command that installs it. */
  install: string;
  /** Where the native program behind the launcher at `path` may be. Running it directly saves a start of Node. */
  native?(path: string): string[];
  /**
   * For a host that unpacks itself into each new home: the variables that make `--version` do so into `folder`, and
   * the program that is then there, if it is one. Runs share that folder, and can only read it.
   */
  unpack?(folder: string): { env: Record<string, string>; program?: string };
  /** Other programs that it needs on PATH, each with the way to get it. */
  requires?: Record<string, string>;
  can: Abilities;
  /** By the name of another tool's eval format: what such files call this host. An empty list claims the whole format. */
  knownAs?: Record<string, string[]>;
  /** The workspace's instruction files, of which it reads the first that exists. With none, the last is made. */
  instructions: string[];
  /** Why it cannot install this plugin, if it cannot. `read` gives the plugin's files. */
  refusePlugin?(read: (path: string) => string | null): string | null;

  skills: {
    /** The folder, under a home or a workspace, in which it must find an installed skill. */
    folder: string;
    /** Other folders under a run's home where it keeps skills of its own. */
    builtIn: string[];
    /** The skills that a request shows the model. `text` is all of the request that is not the model's own words. */
    listed(text: string): Listed[];
    /** Whether the author hid this skill from the model on purpose. `read` gives its other files. */
    hidden(file: SkillFile, read: (path: string) => string | null): boolean;
    /** A prompt that calls the skill by name, so that the host injects it. Absent if it has no such way. */
    invoke?(skill: { name: string; plugin?: string }, prompt: string): string;
  };

  /** What `check` predicts from. Without it, only the host itself can be asked. */
  traits?: SkillTraits;

  login: {
    /** The way in that the user has for runs in a fresh home, if any. */
    find(user: User): Login | null;
    /** The shortest way to one. */
    advice: string;
    /** The host's own variable for its address. A run that gets the user's login gets this variable too. */
    addressVariable?: string;
    /** Where the user's own environment or settings send this login. Default: to the value of `addressVariable`. */
    route?(user: User, login: Login | null): Route | null;
    /** The addresses of its own provider. A `base_url` under one of these may be sent the user's login. */
    providers?: string[];
    /** Matches the dotted names of the settings that choose its address. A variable's name begins `env.`. */
    addressSettings?: RegExp;
    /** Whether it reads variables from the `.env` at the root of a workspace. */
    readsDotEnv?: true;
  };
  /** What `home: own` opens. Without it the host cannot run there. */
  ownHome?(user: User): OwnHome;
  /** For `skill launch`: what keeps it logged in and set up in a role's home. `args` are the command's. */
  roleHome?(user: User, args: readonly string[]): RoleHome;
  /** Adds ambient skills to one command's prompt, beside what its own flags add. */
  ambient?(spec: AmbientSpec): Ambient;

  /** For `check --installed`: the user's plugins, and those settings of their home and project that bear on the listing. */
  installedSetUp?(user: User, project: string): InstalledSetUp;

  /** The tools that a bare run may still be offered, each of which is denied. Absent if `launch` ignores `bare`. */
  bareTools?: string[];
  /** Whether its own structured output takes this JSON Schema. If not, the prompt asks for it in words. */
  takesSchema?(schema: Fields): boolean;

  launch(spec: LaunchSpec): Launch;
  /** Paths in the workspace that the host writes unasked, and that are therefore no edit. */
  workspaceFiles?: string[];

  /** A new reader for one attempt's lines. */
  reader(): LineReader;
  /** What the evidence keeps of a line: null for one that only repeats others, or that may hold secrets. */
  condense?(line: string, source: string): string | null;
  /** For `usage`: where users' own sessions are, and how to read them. */
  saved?: SavedSessions;
  /** Whether its output says what a whole run cost. */
  reportsCost: boolean;

  /** How the stand-in calls its tools. */
  dialect: Dialect;
}

/** What an arm may ask of a host. A trial that asks for more is refused before any spend. */
export interface Abilities {
  plugins: boolean;
  /** The events at which a hook runs and its reply is honoured. */
  hooks: HookEvent[];
  mcp: ("stdio" | "http")[];
  effort: boolean;
  /** Whether its output shows the provider's `retry-after`. If not, only our own back-off applies. */
  retryAfter: boolean;
}

export interface Listed {
  name: string;
  /** Null where only the name is shown. */
  description: string | null;
  /** Where the host splits a description under labels of its own: the author's parts of it, in order. */
  parts?: string[];
}

export type { User };

export interface Login {
  /** For people: "ANTHROPIC_API_KEY", "the ChatGPT login". Never the secret. */
  source: string;
  /** It is taken from the host's saved login, which the host uses by itself in the user's own home. */
  lent?: boolean;
  /** An API key, which `launch` passes in the host's way. */
  key?: string;
  env?: Record<string, string>;
  /** By path under the run's home. Never a refresh token: one that a run rotates is lost to the user. */
  files?: Record<string, string>;
  /** Whatever else of `env` and `files` must not reach the results. */
  secrets?: string[];
}

/** An address that the user has paired with their login, such as a company's gateway. */
export interface Route {
  address: string;
  /** The variables or settings that give the host this address. With neither, it is launched with it as `base_url`. */
  env?: Record<string, string>;
  settings?: Fields;
  /** False if an entry's `base_url` would be sent another key than the one that is paired with this address. */
  isBaseUrl?: false;
}

/** Absolute paths in the user's home. */
export interface OwnHome {
  /** The host's folders, its main one first, which it must be able to write: it refreshes its login there. */
  write: string[];
  /** Settings, instructions and skills. A run can only read them, and the guard watches them. */
  settings: string[];
  /** Instructions and skills that the host cannot be told to leave out. Where the sandbox can, a bare run finds them empty. */
  masked?: string[];
  /** Files that a run may read, but that the host rewrites in daily use, so that the guard must not watch them. */
  state: string[];
  /** Past sessions. Where the sandbox can, a run gets an empty folder in their place. */
  history: string[];
  /** JSON or TOML files that may hold a login. Their tokens must not reach the results. */
  logins: string[];
}

export interface LaunchPlugin {
  name: string;
  folder: string;
  /** Where users get it from a marketplace, whose entry may say more than the plugin's own manifest. */
  marketplace: { name: string; folder: string } | null;
}

export interface LaunchSpec {
  entry: HostEntry;
  prompt: string;
  places: Places;
  /** Null only in the user's own home, where the host finds its login itself. */
  login: Login | null;
  /** Set for `home: own`. */
  user: User | null;
  /** A shell command that the host must run, and wait for, before each tool call. It prints nothing. */
  witness: string;
  /** The arm's. Commands are ready to run. The witness must run whatever these decide. */
  hooks: Hook[];
  mcp: Record<string, McpServer>;
  /** To install by the host's own mechanism. */
  plugins: LaunchPlugin[];
  /** The arm's settings for this host, to merge over ours. */
  settings: Fields;
  /** The answer's, for the host's own structured output. Only ever one that `takesSchema` has accepted. */
  schema: Fields | null;
  /** The model must get no tools, skills, MCP servers or instruction files, the host's and the user's included. */
  bare: boolean;
  /** The folder of `unpack`. */
  unpacked: string | null;
  /** Whether our sandbox is around the host. */
  confined: boolean;
  /** Whether `entry.base_url` is the stand-in's. Nothing else may then be contacted. */
  scripted: boolean;
}

export interface Launch {
  /** Arguments for runs of the host's program before the real one, in the same sandbox: `plugin add ...`. */
  setup?: string[][];
  /** Node's own flags, which are used where the host's program is a JavaScript file. Its children do not get them. */
  nodeFlags?: string[];
  args: string[];
  /** Added to HOME, PATH, TMPDIR and the login's variables. */
  env: Record<string, string>;
  /** Standard input, which is then closed. A prompt goes here: in argv, an agent's `pkill -f` can match its host. */
  stdin: string;
  /** By path under the run's home. */
  files: Record<string, string>;
  /** Folders whose entries are each linked into a folder under the run's home, unless it has one of that name. */
  links?: { from: string; into: string }[];
  transcripts?: Transcripts;
  /** JSON files under the run's home that the host writes as it ends. The reader gets each as one line. */
  reports?: string[];
}

/**
 * JSON Lines files that hold what the stream leaves out. They are read as they grow. One that the host replaces is read
 * again from its start, as more lines of the same source.
 */
export interface Transcripts {
  /** As the host sees it. */
  folder: string;
  /** Matches a file's path under `folder`. */
  pattern: RegExp;
  /** In a folder that other sessions share: whether the file with this first line is this run's. */
  isOurs?(firstLine: string): boolean;
}
