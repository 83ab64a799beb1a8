// The `Host` interface, which each host's adapter implements, and the data that an adapter takes and returns.
import type { Places } from "../model/job.ts";
import type { McpServer } from "../model/mocks.ts";
import type { Dialect } from "../model/script.ts";
import type { Hook, HookEvent, HostEntry } from "../model/trial.ts";
import type { SkillFile } from "../skill/skill-file.ts";
import type { LineReader } from "../trace/builder.ts";
import type { Fields } from "../util/json.ts";
import type { ConversationTraits, HostChannel, UserChannel } from "./conversation.ts";
import type { Login, ModelChoice, Route } from "./credentials.ts";
import type { SkillTraits } from "./listing-rules.ts";
import type { Ambient, AmbientSpec, RoleHome } from "./role.ts";
import type { SavedSessions } from "./sessions.ts";
import type { InstalledPlugin, SkillSwitch, User } from "./user.ts";
import type { WireTraits } from "./wire-traits.ts";

/** All that skilltrial knows about one coding agent. An adapter describes; it never spawns, confines or scores. */
export interface Host {
  /** The host's name in trial files. */
  name: string;
  title: string;
  /** The name of its program on PATH. */
  program: string;
  /** The version that skilltrial's tests run. */
  tested: string;
  /** Set if a run on the stand-in does not show which model the host would choose for a real provider. */
  hidesDefaultModel?: true;
  /** The peak memory of a run, with all its processes. It bounds the default `--jobs`. */
  megabytes?: number;
  /** The command that installs it. */
  install: string;
  /**
   * The oldest Node that it runs on, such as `22.19.0`, if its program is a script that needs a newer one than ours.
   */
  node?: string;
  /** Lists where the native program behind the launcher at `path` may be. Running it directly saves starting Node. */
  native?(path: string): string[];
  /**
   * For a host that unpacks itself into each new home. Returns the variables that make `--version` unpack into
   * `folder`, and the path of the unpacked program, if there is one. Runs share that folder, and can only read it.
   */
  unpack?(folder: string): { env: Record<string, string>; program?: string };
  /** Other programs that it needs on PATH, each with the way to get it. */
  requires?: Record<string, string>;
  can: Abilities;
  /** The host's names in other tools' eval formats, by format. An empty list claims every file of that format. */
  knownAs?: Record<string, string[]>;
  /** The workspace's instruction files. The host reads the first that exists. If none does, the last is created. */
  instructions: string[];
  /** Returns why the host cannot install this plugin, or null if it can. `read` reads the plugin's files. */
  refusePlugin?(read: (path: string) => string | null): string | null;

  skills: {
    /** The folder, under a home or a workspace, in which it must find an installed skill. */
    folder: string;
    /** Other folders under a run's home where it keeps skills of its own. */
    builtIn: string[];
    /** Parses the skills that a request shows the model. `text` is the request without the model's own words. */
    listed(text: string): Listed[];
    /** Whether the author hid this skill from the model on purpose. `read` gives its other files. */
    hidden(file: SkillFile, read: (path: string) => string | null): boolean;
    /** Builds a prompt that names the skill so that the host injects it. Absent if the host has no such syntax. */
    invoke?(skill: { name: string; plugin?: string }, prompt: string): string;
  };

  /** The rules from which `check` predicts the listing. Without them, `check` can only ask the host itself. */
  traits?: SkillTraits;

  login: {
    /** Finds the user's login for runs in a fresh home. Returns null if they have none. */
    find(user: User): Login | null;
    /** Tells a user who has no login the quickest way to get one. */
    advice: string;
    /** The host's own variable for its address. A run that gets the user's login gets this variable too. */
    addressVariable?: string;
    /** Finds where the user's environment or settings send this login. Default: the value of `addressVariable`. */
    route?(user: User, login: Login | null): Route | null;
    /** The addresses of its own provider. A `base_url` under one of these may be sent the user's login. */
    providers?: string[];
    /** Matches the dotted names of the settings that choose its address. A variable's name begins `env.`. */
    addressSettings?: RegExp;
    /** Whether it reads variables from the `.env` at the root of a workspace. */
    readsDotEnv?: true;
  };
  /**
   * Finds the model that the user has chosen in their environment or settings. Without this, the host's default runs.
   */
  findModelChoice?(user: User, entry: HostEntry): ModelChoice;
  /** Lists the user's files that a run with `home: own` can reach. Without this, the host cannot run there. */
  ownHome?(user: User): OwnHome;
  /** Says what keeps the host logged in and set up in a role's home. `args` are those of the launched command. */
  roleHome?(user: User, args: readonly string[]): RoleHome;
  /** Adds ambient skills to one command's prompt, beside what its own flags add. */
  ambient?(spec: AmbientSpec): Ambient;

  /** Reads the user's plugins, and their settings that affect the listing, for `check --installed`. */
  installedSetUp?(user: User, project: string): InstalledSetUp;
  /** Lists the plugins that the user has enabled, for `check --installed` and `usage`. */
  installedPlugins?(user: User, project: string): InstalledPlugin[];

  /** The tools that a bare run may still be offered, each of which is denied. Absent if `launch` ignores `bare`. */
  bareTools?: string[];
  /** Whether the host's structured output accepts this JSON Schema. If not, the prompt describes the schema. */
  takesSchema?(schema: Fields): boolean;

  /** Set if `launch` can start it for a conversation. */
  conversation?: ConversationTraits;

  launch(spec: LaunchSpec): Launch;
  /** Paths in the workspace that the host writes by itself, and that therefore do not count as edits. */
  workspaceFiles?: string[];

  /** Creates a reader for one attempt's lines. A host with `wire` traits needs none. */
  reader?(): LineReader;
  /** Returns what the evidence keeps of a line, or null for a line that repeats others or may hold secrets. */
  condense?(line: string, source: string): string | null;
  /** Where users' own sessions are saved and how to read them, for `usage`. */
  saved?: SavedSessions;
  /** Whether its output says what a whole run cost. */
  reportsCost: boolean;

  /** How its model traffic is read. Without this, runs are scored from `reader`, and the host must run `witness`. */
  wire?: WireTraits;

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
  /** Whether its output shows the provider's `retry-after`. This matters only where the wire cannot be read. */
  retryAfter: boolean;
  /** Whether `launch` attaches a bare run's `images` to its prompt. */
  images?: boolean;
}

/** A skill as the host's listing shows it to the model. */
export interface Listed {
  name: string;
  /** Null where only the name is shown. */
  description: string | null;
  /** The author's parts of the description, in order, if the host splits it under labels of its own. */
  parts?: string[];
}

export type { Login, ModelChoice, Route, User };

/** The host's files in the user's home, as absolute paths. */
export interface OwnHome {
  /** The host's folders, the main one first. They must be writable, because the host refreshes its login there. */
  write: string[];
  /** Settings, instructions and skills. A run can only read them, and the guard watches them. */
  settings: string[];
  /** Instructions and skills that the host always reads. Where the sandbox can, a bare run finds them empty. */
  masked?: string[];
  /** Files that a run may read, but that the host rewrites in daily use, so that the guard must not watch them. */
  state: string[];
  /** Past sessions. Where the sandbox can, a run gets an empty folder in their place. */
  history: string[];
  /** JSON or TOML files that may hold a login. Their tokens must not reach the results. */
  logins: string[];
}

/** What `check --installed` needs to know of a user's own settings for a host. */
interface InstalledSetUp {
  /** The user's folders that the host must be able to read, besides those of skills. */
  read: string[];
  /** The settings to start the host with. Nothing in them may run a command, or send the request elsewhere. */
  settings: Fields;
  env?: Record<string, string>;
  /** Finds the setting that hides a skill or its description. `folder` is where the host finds the skill. */
  findSwitch?(skill: { name: string; folder: string }): SkillSwitch | null;
}

export interface LaunchPlugin {
  name: string;
  folder: string;
  /** The marketplace that users install it from, whose entry may say more than the plugin's own manifest. */
  marketplace: { name: string; folder: string } | null;
}

/** An image, as a file that the host can read and as its content. */
export interface LaunchImage {
  path: string;
  mediaType: string;
  base64: string;
}

export interface LaunchSpec {
  entry: HostEntry;
  prompt: string;
  /** Whether a user will answer the agent. The launch must then have `converse`. */
  isConversation: boolean;
  places: Places;
  /** Null only in the user's own home, where the host finds its login itself. */
  login: Login | null;
  /** The user, for a run with `home: own`. Otherwise null. */
  user: User | null;
  /** The edit hook: a silent command that a host with no `wire` must run, and wait for, before each tool call. */
  witness: string;
  /** The arm's hooks, with their commands ready to run. The edit hook must run whatever they decide. */
  hooks: Hook[];
  mcp: Record<string, McpServer>;
  /** The plugins to install by the host's own mechanism. */
  plugins: LaunchPlugin[];
  /** The arm's settings for this host, to merge over ours. */
  settings: Fields;
  /** The answer's schema, for the host's structured output. It is set only if `takesSchema` has accepted it. */
  schema: Fields | null;
  /** The model must get no tools, skills, MCP servers or instruction files, the host's and the user's included. */
  bare: boolean;
  /** The images to attach to a bare run's prompt, in this order. It is absent if there are none. */
  images?: LaunchImage[];
  /** The host's version. It is empty where no results are recorded. */
  version: string;
  /** The folder that the host was unpacked into. See `Host.unpack`. */
  unpacked: string | null;
  /** Whether the host runs inside skilltrial's sandbox. */
  confined: boolean;
  /** Whether the stand-in plays the model. `login` is then made up, and the user's own must not be used or changed. */
  scripted: boolean;
  /** The variables that name the gateway and its CA. The host is given them, and no setting may override them. */
  proxyEnv: Record<string, string>;
  /** Whether the run can reach the package registries. */
  reachesPackages: boolean;
  /**
   * Whether the agent's commands must reach the gateway, for their mocks. A host's own sandbox must then allow that.
   */
  hasMocks?: boolean;
}

export interface Launch {
  /** Arguments for commands such as `plugin add`, which the host's program runs first, in the same sandbox. */
  setup?: string[][];
  /** Flags for Node, if the host's program is a JavaScript file. Its child processes do not get them. */
  nodeFlags?: string[];
  args: string[];
  /** Added to HOME, PATH, TMPDIR and the login's variables. */
  env: Record<string, string>;
  /** Standard input, which is then closed. A prompt goes here: in argv, an agent's `pkill -f` can match its host. */
  stdin: string;
  /**
   * For a conversation: standard input stays open, and `stdin` is the first message. `args` include `Host.ambient`'s.
   */
  converse?(user: UserChannel, args: readonly string[]): HostChannel;
  /** Files to write, by path under the run's home. */
  files: Record<string, string>;
  /** Each entry of `from` is linked into the folder `into` of the run's home, unless that name is taken there. */
  links?: { from: string; into: string }[];
  transcripts?: Transcripts;
  /** JSON files under the run's home that the host writes as it ends. The reader gets each as one line. */
  reports?: string[];
}

/**
 * JSON Lines files that hold what the stream leaves out. They are read at each request. If the host replaces a file, it
 * is read again from its start, as more lines of the same source.
 */
export interface Transcripts {
  /** The folder's path as the host sees it. */
  folder: string;
  /** Matches a file's path under `folder`. */
  pattern: RegExp;
  /** Whether the file with this first line belongs to this run, for a folder that other sessions share. */
  isOurs?(firstLine: string): boolean;
}
