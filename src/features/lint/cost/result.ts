// The types of what `check` reports about a collection: what it costs, and which of its skills may collide.

/** What a text adds to a request. */
export interface TextCost {
  characters: number;
  /** Always an estimate, at four bytes of UTF-8 a token, since no provider is asked. */
  estimated_tokens: number;
  /** True if the characters were counted in a real host's request, and false if they are predicted from the file. */
  measured: boolean;
}

export interface SkillCost {
  name: string;
  path: string;
  /** Its entry in every request, with the host's labels and paths. Null if it is not listed. */
  listing: TextCost | null;
  /** What one load adds. Null if it is not listed, or its load fails. */
  body: TextCost | null;
  /** What the listing's budget takes from the model: the whole skill, its description, or the description's end. */
  pushed_out: "skill" | "description" | "end" | null;
}

export interface HookCost {
  plugin: string;
  path: string;
  /** What its hooks and context file add to the first request. Null if the host did not start. */
  injected: TextCost | null;
}

export interface HostCost {
  host: string;
  /** The skills that the host can install. */
  skills: SkillCost[];
  /** The skills that do not ship with the others, and so are not in `skills`: tests' fixtures, and those in hidden folders. */
  left_out: { name: string; path: string; why: "fixture" | "hidden" }[];
  /** The plugins that have hooks. Null if none was looked for: the host was not asked, or with `--installed`. */
  hooks: HookCost[] | null;
}

/** Two skills that a host shows in similar words. It is a hint, and no finding. */
export interface SimilarPair {
  skills: [string, string];
  paths: [string, string];
  /** The most similar first. `names_only` is true if the host shows neither description. */
  hosts: { host: string; similarity: number; names_only: boolean; predicted: boolean }[];
  /** The words that they share on the first of those hosts, the most telling first. */
  words: string[];
}
