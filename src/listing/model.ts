// The types that the static rules share: skills as they are found, findings, and each host's predicted listing.
/** What a host shows its model of a skill, under the host's default settings. */
export type ListingStatus = "ok" | "cut" | "replaced" | "name-only" | "shadowed" | "absent";

export interface ListingPrediction {
  status: ListingStatus;
  /** The description as the model gets it. */
  description: string | null;
}

/** An `error` means that the skill fails on some host. What every host accepts is at most a `warning`. */
export type Severity = "error" | "warning" | "info";

const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];

export const compareSeverity = (a: { severity: Severity }, b: { severity: Severity }): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

export interface Finding {
  rule: string;
  severity: Severity;
  /** The cause, and what follows from it. It does not name the hosts: `hosts` does. */
  message: string;
  /** An absolute path, until the report makes it relative. */
  file: string;
  line: number;
  /** What to do, as a sentence. */
  fix: string;
  /** The hosts that it affects. Empty if it is about no host in particular. */
  hosts: string[];
  /** Whether it explains a status other than `ok` on those hosts, so that a real host can confirm or refute it. */
  listing: boolean;
  /** Whether `--fix` repairs it. */
  fixable: boolean;
}

export interface FoundSkill {
  /** The skill's absolute path, with links left unresolved. For a lone Markdown file, it is that file. */
  path: string;
  /** Its SKILL.md, or the file that was meant to be one. */
  file: string;
  /** With `--installed`, every path that leads to the skill, through links too, such as `.claude/skills/greet`. */
  places: { scope: "home" | "project"; path: string }[];
  /** With `--installed`, the plugin that brings the skill, the hosts that have it, and those that cannot be asked. */
  owner?: { name: string; hosts: string[]; unasked: string[] };
}

export interface FoundPlugin {
  name: string;
  /** An absolute path. */
  folder: string;
  /** The marketplace that offers it. Users get the plugin through that, with all that its folder holds. */
  marketplace: { name: string; folder: string } | null;
}

/** How one host installs a plugin. */
export interface PluginInstall {
  /** Whether it comes from the marketplace, and not straight from its folder. */
  isOffered: boolean;
  /** The absolute path of the manifest that describes it to the host, or else of its folder. */
  file: string;
}

/** Skills that really ship together, and so may crowd out or shadow one another. */
export interface Collection {
  /** An absolute path. */
  root: string;
  skills: FoundSkill[];
  plugin: FoundPlugin | null;
  /** Set with `--installed`. The skills are then linted where they lie, and not as if freshly installed. */
  installed: { home: string; project: string } | null;
}

/** A skill with the findings and predictions of the static rules. */
export interface ExaminedSkill extends FoundSkill {
  /** The name in its frontmatter, or else its folder's name. */
  name: string;
  /** The name in its frontmatter as it is written, even if no folder could have that name. */
  declared: string | null;
  /** What the author meant the description to be, whatever a parser makes of it. Null if they wrote none. */
  description: string | null;
  /** Text that some hosts add to the description, such as `when_to_use`. */
  addition: string | null;
  /** Null if the file cannot be read, or is past the limit. Such a skill is not given to a host. */
  body: string | null;
  /** The line of the file on which the body begins. */
  bodyLine: number;
  findings: Finding[];
  /** The listing expected of each host. Null if a host does not have it, as with another host's installed plugin. */
  predictions: Record<string, ListingPrediction | null>;
  /** The hosts from whose model the author hid it on purpose. */
  hiddenFrom: string[];
  /** For a plugin's skill: how each host gets the plugin. Null where the skill is installed as a plain one instead. */
  installs: Record<string, PluginInstall | null>;
  /** For each host whose listing is full or nearly so: the fault to report if the host has no room for this skill. */
  crowding: Record<string, { finding: Finding; status: ListingStatus }>;
}
