import type { User } from "./user.ts";

/** How a host finds, reads and lists skills under its default settings. `check` predicts from this alone. */
export interface SkillTraits {
  /** The folders that it reads. Of two skills of one name, the one in the earlier folder wins. */
  roots: { home: string[]; project: string[] };
  /** Where the user's environment puts folders of the home that hold `roots`. Null for one that it then does not read. */
  moved?(user: User): Record<string, string | null>;
  /** For a host that ignores the skills of a project until the user trusts it. */
  trusts?(user: User, project: string): boolean;
  /** How deep it looks under a root: one folder; through category folders; or inside other skills too. */
  depth: "flat" | "categories" | "everywhere";
  /** Whether a SKILL.md may itself be a link. */
  linkedFile: boolean;
  parser: ParserTraits;
  /** What it does with a description of more than `most` characters, or bytes of UTF-8. */
  limit: { most: number; unit: "characters" | "bytes"; beyond: "cut" | "refused" } | null;
  /** The frontmatter key whose text it adds to the description. */
  addition?: string;
  /** How an author hides a skill from its model, where the frontmatter cannot: the end of a sentence that begins "Set". */
  hiddenBy?: string;
  /** Whether `paths` keeps a skill out of the listing until a matching file is touched. */
  gatesOnPaths: boolean;
  /** What it replaces with arguments, in the body of a skill that is called by name. */
  placeholder: RegExp | null;
  /** Whether the model gets no descriptions at all. */
  namesOnly: boolean;
  /** The characters of listing that it takes before it cuts anything, its built-in skills deducted. */
  budget: number | null;
  /** The characters that a skill costs in the listing, beside its description. */
  entryCost(name: string): number;
  /** Past the budget: the last skills lose their descriptions, or are left out, or all descriptions are shortened. */
  overflow: "names" | "dropped" | "shortened";
  clash: ClashTraits;
  /** Its own skills that stay in the listing beside a namesake. */
  rivals: string[];
  /** Its own skills that a namesake replaces. */
  replaceable: string[];
  /** Null if it has no way to install a plugin of skills. */
  plugins: PluginTraits | null;
}

/** The ways in which frontmatter commonly fails to be YAML. */
export const YAML_FAULTS = [
  /** `description: Use when: asked` */
  "colon",
  /** The same, on the first of a value's several lines. */
  "wrapped-colon",
  /** The same, on a later line. */
  "late-colon",
  /** A value of several lines that begins with a character that YAML reserves, or holds a ` #`. */
  "wrapped-indicator",
  /** `description: **Bold** words` */
  "asterisk",
  /** A line that is indented with a tab. */
  "tab",
  /** A value that begins with a character that YAML reserves: `argument-hint: [a] [b]`. */
  "indicator",
  /** `description: "Say "hi" back"` */
  "quotes",
  "duplicate-key",
  "other",
] as const;

export type YamlFault = (typeof YAML_FAULTS)[number];

export type ValueType = "string" | "number" | "boolean" | "list" | "map";

export interface ParserTraits {
  /** What may come before the opening `---`. */
  skips: ("bom" | "blank-lines")[];
  /** The faults in spite of which it reads what the author meant. */
  forgives: YamlFault[];
  /** Without these it drops the skill. */
  requires: ("frontmatter" | "name" | "description")[];
  /** What of the body stands in for a description that it could not read. */
  fallback: "line" | "paragraph" | null;
  /** Of a value with a fault that it forgives, it keeps only the first line. */
  firstLineOnly?: boolean;
  /** It drops a skill in which one of these keys has a value of another type. */
  types: Record<string, ValueType[]>;
  /** It drops a skill whose name does not match. */
  names?: RegExp;
  /** What it does with a file that is not UTF-8. `decoded`: UTF-16 is read, and anything else garbled. */
  otherEncodings: "dropped" | "garbled" | "decoded";
  /** Whether it reads a file of more than 1 MiB. */
  hugeFiles: boolean;
}

interface ClashTraits {
  /** What makes two skills namesakes. */
  by: "folder" | "name";
  /** `both`: it lists every copy. `any`: the winner changes from one start to the next. */
  winner: "home" | "project" | "both" | "any";
  /** Within one root: the first or last by path wins, or the others are listed under their folders' names. */
  tie: "first" | "last" | "renamed";
}

export interface PluginTraits {
  /** Paths in a plugin, of which it reads the first that exists. */
  manifests: string[];
  /** The same, for a marketplace. */
  marketplaces: string[];
  /** Folders of a plugin where authors put skills for it. `check` looks there; the host itself reads only `skills`. */
  mistakenFolders?: string[];
  needsManifest: boolean;
  /** Whether it finds a SKILL.md at the plugin's root. */
  rootSkill: boolean;
  /** Whether skills that the plugin only links to survive the install. */
  followsLinks: boolean;
  /** What makes it refuse a whole plugin. */
  refuses: ("author-text" | "undotted-path")[];
  /** Whether it also loads a plugin that lies in one of its skill roots. */
  inRoots?: boolean;
  /** For a host that keeps its copy until the version changes: where that copy is. */
  cache?(user: User, plugin: { marketplace: string; name: string; version: string }): string;
}
