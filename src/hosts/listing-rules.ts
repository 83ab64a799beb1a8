// Describes how a host finds, parses and lists skills under its default settings. `check` predicts from this alone.
import type { User } from "./user.ts";

export interface SkillTraits {
  /** The folders that it reads. Of two skills of one name, the one in the earlier folder wins. */
  roots: { home: string[]; project: string[] };
  /** Where the user's environment moves the home's folders that hold `roots`. Null marks one that the host ignores. */
  moved?(user: User): Record<string, string | null>;
  /** Whether the user trusts the project, for a host that ignores a project's skills until they do. */
  trusts?(user: User, project: string): boolean;
  /** How deep it looks under a root: one folder; through category folders; or inside other skills too. */
  depth: "flat" | "categories" | "everywhere";
  /** Whether a SKILL.md may itself be a link. */
  linkedFile: boolean;
  /** Whether a `.md` file of another name will do in place of SKILL.md. */
  anyFileName?: boolean;
  parser: ParserTraits;
  /** What it does with a description of more than `most` characters, or bytes of UTF-8. */
  limit: { most: number; unit: "characters" | "bytes"; beyond: "cut" | "refused" } | null;
  /** The frontmatter key whose text it adds to the description. */
  addition?: string;
  /** How to hide a skill from the model, if frontmatter cannot. The text completes a sentence that begins "Set". */
  hiddenBy?: string;
  /** Whether `paths` keeps a skill out of the listing until a matching file is touched. */
  gatesOnPaths: boolean;
  /** Matches what the host replaces with arguments, in the body of a skill that is called by name. */
  placeholder: RegExp | null;
  /** Whether the model gets no descriptions at all. */
  namesOnly: boolean;
  /** How many characters of listing fit before the host cuts anything, after deducting its built-in skills. */
  budget: number | null;
  /** How many characters a skill takes in the listing, apart from its description. */
  entryCost(name: string): number;
  /** Past the budget: the last skills lose their descriptions, or are left out, or all descriptions are shortened. */
  overflow: "names" | "dropped" | "shortened";
  clash: {
    /** What two skills must share in order to clash. */
    by: "folder" | "name";
    /** `both`: it lists every copy. `any`: the winner changes from one start to the next. */
    winner: "home" | "project" | "both" | "any";
    /**
     * Within one root: the first or last by path wins, or the first by folder, or the others go by their folders'
     * names.
     */
    tie: "first" | "last" | "first-folder" | "renamed";
  };
  /** The built-in skills that stay in the listing beside a user's skill of the same name. */
  rivals: string[];
  /** The built-in skills that a user's skill of the same name replaces. */
  replaceable: string[];
  /** Null if it has no way to install a plugin of skills. */
  plugins: PluginTraits | null;
}

/** The ways in which frontmatter commonly fails to be YAML. */
export const YAML_FAULTS = [
  /** `description: Use when: asked` */
  "colon",
  /** An unquoted colon on the first line of a value that has several lines. */
  "wrapped-colon",
  /** An unquoted colon on a later line of such a value. */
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
  /** The YAML faults in spite of which the host reads what the author meant. */
  forgives: YamlFault[];
  /** The parts without which the host drops the skill. */
  requires: ("frontmatter" | "name" | "description")[];
  /** The part of the body that the host uses in place of a description that it could not read. */
  fallback: "line" | "paragraph" | null;
  /** Whether the host keeps only the first line of a value with a fault that it forgives. */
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

export interface PluginTraits {
  /** The paths of a plugin's manifest. The host reads the first that exists. */
  manifests: string[];
  /** The paths of a marketplace's manifest, in the same way. */
  marketplaces: string[];
  /** Folders where authors mistakenly put a plugin's skills. `check` looks there, but the host reads only `skills`. */
  mistakenFolders?: string[];
  needsManifest: boolean;
  /** Further paths of a plugin's manifest, which it reads only when it installs from a marketplace. */
  offeredManifests?: string[];
  /** Whether a marketplace's entry takes a missing manifest's place only if it has more than a name and a source. */
  needsDescribedEntry?: boolean;
  /** Whether it ignores the skills paths in a marketplace's entry. */
  ignoresEntryPaths?: boolean;
  /** Whether it still searches `skills` when the manifest names other paths. */
  addsSkillPaths?: boolean;
  /** Whether it keeps a plugin's skill beside another of the same name, by putting the plugin's name first. */
  prefixesNames?: boolean;
  /** Whether it finds a SKILL.md at the plugin's root. */
  rootSkill: boolean;
  /** Whether skills that the plugin only links to survive the install. */
  followsLinks: boolean;
  /** What makes it refuse a whole plugin. */
  refuses: ("author-text" | "undotted-path" | "agents-folder")[];
  /** Whether it also loads a plugin that lies in one of its skill roots. */
  inRoots?: boolean;
  /** Returns the path of the host's copy of a plugin, for a host that keeps that copy until the version changes. */
  cache?(user: User, plugin: { marketplace: string; name: string; version: string }): string;
}
