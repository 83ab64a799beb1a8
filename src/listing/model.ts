/** What a host shows its model of a skill, under the host's default settings. */
export type ListingStatus = "ok" | "cut" | "replaced" | "name-only" | "shadowed" | "absent";

export interface Showing {
  status: ListingStatus;
  /** As the model gets it. */
  description: string | null;
}

/** `error`: the skill fails on a host. What every host accepts is at most a `warning`. */
export type Severity = "error" | "warning" | "info";

const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];

export const worstFirst = (a: { severity: Severity }, b: { severity: Severity }): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

export interface Finding {
  rule: string;
  severity: Severity;
  /** The cause, and what follows from it. It does not name the hosts: `hosts` does. */
  message: string;
  /** Absolute, until the report makes it relative. */
  file: string;
  line: number;
  /** What to do, as a sentence. */
  fix: string;
  /** The hosts that it bites on; empty if it is about none in particular. */
  hosts: string[];
  /** Whether it explains a status other than `ok` on those hosts, so that a real host can confirm or refute it. */
  listing: boolean;
  /** Whether `--fix` repairs it. */
  fixable: boolean;
}

export interface FoundSkill {
  /** Absolute, as it was reached. For a lone Markdown file, that file. */
  path: string;
  /** Its SKILL.md, or the file that was meant to be one. */
  file: string;
  /** With `--installed`: every way to it, such as `.claude/skills/greet`, by links too. */
  places: { scope: "home" | "project"; path: string }[];
}

export interface FoundPlugin {
  name: string;
  /** Absolute. */
  folder: string;
  /** The marketplace that offers it. Users get the plugin through that, with all that its folder holds. */
  marketplace: { name: string; folder: string } | null;
}

/** Skills that really ship together, and so may crowd out or shadow one another. */
export interface Collection {
  /** Absolute. */
  root: string;
  skills: FoundSkill[];
  plugin: FoundPlugin | null;
  /** With `--installed`: they are judged where they are, and not as if freshly installed. */
  installed: { home: string; project: string } | null;
}

/** A skill after the static rules. */
export interface Examined extends FoundSkill {
  /** Its frontmatter's, else its folder's. */
  name: string;
  /** Its frontmatter's name as it is written, even where that could not be a folder's. */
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
  /** By host. Null for a host that cannot install it at all, as with a plugin of another host's format. */
  predictions: Record<string, Showing | null>;
  /** The hosts from whose model the author hid it on purpose. */
  hiddenFrom: string[];
}
